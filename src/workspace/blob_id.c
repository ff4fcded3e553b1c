#include "workspace/blob_id.h"

#include <string.h>

#include "base/sha1.h"

struct sbx_blob_id sbx_blob_id(const void *data, size_t size)
{
    char header[32];
    snprintf(header, sizeof header, "blob %zu", size);
    struct sbx_sha1 digest = sbx_sha1(header, strlen(header) + 1, data, size);
    struct sbx_blob_id id;
    for (size_t i = 0; i < sizeof digest.bytes; i++)
        snprintf(id.text + 2 * i, 3, "%02x", digest.bytes[i]);
    return id;
}
