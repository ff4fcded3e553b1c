/* Starting a file that the user distrusts, and recording what it does. */
#pragma once

#include "sandbox/session.h"

/* `options` are those of `sbx detonate`. */
int sbx_detonate(const struct sbx_context *context, const json_t *options, json_t **result,
                 struct sbx_error *err);
/* Those that its machine is planned with. */
json_t *sbx_detonation_options(const struct sbx_context *context, const json_t *options);
