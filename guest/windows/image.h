/* The little that the guest reads of a program's file. */
#pragma once

#include "base/core.h"

bool is_console_image(const uint8_t *data, size_t size);
