#include "analysis/search.h"

#include <string.h>

const uint8_t *sbx_find_bytes(const uint8_t *data, size_t size, const void *wanted,
                              size_t wanted_size)
{
    for (const uint8_t *end = data + size; (size_t)(end - data) >= wanted_size; data++) {
        data = memchr(data, *(const uint8_t *)wanted, (size_t)(end - data) - wanted_size + 1);
        if (!data || memcmp(data, wanted, wanted_size) == 0)
            return data;
    }
    return NULL;
}
