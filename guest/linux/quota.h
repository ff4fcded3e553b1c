/* The limits on commands. The guest stays outside their control groups, so that it is never the
 * one to be starved or killed, and puts each command into them. */
#pragma once

#include "base/json.h"

/* `greeting` has `quota_files`, how many descriptors the supervisor has sent (wire/quota.h), and
 * `most_processes` if there is no control group to count them. With `in_container` there are
 * none, and the guest shares its commands' limits. */
int quota_init(const json_t *greeting, struct sbx_error *err);

/* In a child before exec. */
bool quota_enter(void);

/* How often a limit has struck since the sandbox started. */
struct quota_strikes {
    int64_t memory;
    int64_t processes;
};
struct quota_strikes quota_count_strikes(void);
