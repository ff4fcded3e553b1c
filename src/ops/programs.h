/* What the operations on a sandbox's programs share. */
#pragma once

#include "ops/table.h"

enum {
    SBX_LINES_SHOWN = 20 /* of output or of a stack, beside other facts */
};

extern const struct sbx_param sbx_param_env;
int sbx_check_environment(const json_t *args, struct sbx_error *err);

/* The parameters that the guest's `exec` and `launch` have in common. */
json_t *sbx_start_request(const struct sbx_request *request);

void sbx_render_exit_code(const json_t *result, const char *prefix, struct sbx_buf *out);
void sbx_render_outputs(const json_t *result, size_t most_lines, struct sbx_buf *out);
