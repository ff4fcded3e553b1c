/* The server's life. */
#pragma once

#include "sandbox/context.h"

/* Returns when the context is cancelled. `options` are the checked flags of `sbx serve`. */
int sbx_serve(const struct sbx_context *context, const json_t *options, struct sbx_error *err);
