/* An operation's arguments as words, on the command line or in a test file. */
#pragma once

#include "ops/op.h"

/* Adds to `given`, for sbx_op_validate(), as far as it gets. `extra` lists more flags, such as
 * --json, and may be NULL. A flag's value is always the next word, even if that starts with a dash;
 * --no-FLAG turns a switch off. */
int sbx_parse_argv(const struct sbx_op *op, const struct sbx_param *const *extra,
                   char *const *words, size_t count, json_t *given, struct sbx_error *err);

/* "--keep-on-failure", or a positional's placeholder. */
char *sbx_param_label(const struct sbx_param *param);
/* Whether it is written without a flag. */
bool sbx_param_is_bare(const struct sbx_param *param);

/* Whether it has a parameter with this main name. */
bool sbx_op_takes(const struct sbx_op *op, const char *name);
