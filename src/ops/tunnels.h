#pragma once

#include "ops/op.h"

extern const struct sbx_op sbx_op_tunnel_create, sbx_op_tunnel_list, sbx_op_tunnel_delete;
extern const struct sbx_param sbx_param_exposures;

/* Refuses them before anything boots, where that can be told from the arguments. */
int sbx_check_exposures(const json_t *args, struct sbx_error *err);
/* Makes a tunnel for each of a new sandbox's `exposures`, and adds it to the session's status. */
int sbx_expose(const struct sbx_context *context, struct sbx_session *session, const json_t *args,
               struct sbx_error *err);
