/* Operations that a server performs, in place of this process. */
#pragma once

#include "ops/op.h"

extern const struct sbx_param sbx_param_no_wait;
extern const struct sbx_op sbx_op_wait;

/* `given` are the caller's own arguments, which have been validated. */
int sbx_perform_on_server(const struct sbx_op *op, const struct sbx_context *context,
                          const json_t *given, json_t **result, struct sbx_error *err);
/* Likewise, but gives {operation} at once, which is for sbx_op_wait to present. */
int sbx_begin_on_server(const struct sbx_op *op, const struct sbx_context *context,
                        const json_t *given, const json_t *args, json_t **result,
                        struct sbx_error *err);

/* On a server, for a caller: {backends[], desktop, process}, each with a `problem` if it has one.
 */
int sbx_describe_served_backends(const struct sbx_context *context, json_t **out,
                                 struct sbx_error *err);

/* Adds `sbx doctor`'s checks of the server, and the names of its backends that can run. */
void sbx_check_server(const struct sbx_context *context, const char *backend, json_t *checks,
                      json_t *usable);
