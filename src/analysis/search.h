#pragma once

#include "base/core.h"

/* As memmem(), which Windows lacks. `wanted` is not empty. */
const uint8_t *sbx_find_bytes(const uint8_t *data, size_t size, const void *wanted,
                              size_t wanted_size);
