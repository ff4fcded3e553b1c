#pragma once

#include "base/core.h"

struct sbx_sha1 {
    uint8_t bytes[20];
};

/* Of `head` followed by `data`. Only for formats that prescribe it: it can be forged. */
struct sbx_sha1 sbx_sha1(const void *head, size_t head_size, const void *data, size_t size);
