#pragma once

#include "ops/op.h"

/* For `job`, when its command is over: sets `changes` in its result, and with `applies` brings them
 * to the host. Either way it adds notes on what has become of them. */
int sbx_conclude_changes(const struct sbx_context *context, const struct sbx_session *session,
                         bool applies, json_t *result, struct sbx_error *err);

/* The id of the latest run with this id or name; without one, of the latest that worked on the
 * caller's folder. NULL if there is none. */
char *sbx_find_run(const struct sbx_context *context, const char *selector);
