/* The action log: a sandbox's commands, put together from its audit log. */
#pragma once

#include "base/json.h"

/* [{number, time, by, agent_id, command, cwd, env[], status, exit_code, signal, error, duration_ms,
 *   stdout, stderr, truncated, risk, reasons[], programs[], approval, flags[],
 *   network[]{destination, outcome, count}}]
 *
 * The status is exited, signal, timeout, refused, failed (it did not start, or was cut off),
 * running, waiting (for approval), ended (in the background) or interrupted (by the sandbox's end).
 * A command from before there was a gate is assessed now, and has the flag `assessed_later`. */
json_t *sbx_actions_of(const json_t *record, const json_t *entries, bool is_live);

/* For an entry that tells of a network attempt: "host:port", with `outcome` set to allowed, refused
 * or failed. NULL for any other. */
char *sbx_attempt_in(const json_t *entry, const char **outcome);
