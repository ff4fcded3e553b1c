/* Under Wine, the X server's own pixels. Asking it for them would copy them three times. */
#pragma once

#include "base/json.h"
#include "base/win32/win32.h"

/* `description` is {path, width, height}, or NULL. Before any picture is taken. */
int framebuffer_open(const json_t *description, struct sbx_error *err);

/* Rows from the top. NULL unless there is one, and `area` is all of it. */
const uint32_t *framebuffer_pixels(RECT area);
