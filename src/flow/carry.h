/* Carrying a workspace into a sandbox over its session, and its changes back. */
#pragma once

#include "sandbox/session.h"
#include "workspace/carried.h"

/* Before the sandbox boots: see sbx_cargo_survey(). */
int sbx_carry_survey(const struct sbx_context *context, const json_t *policy, bool for_windows,
                     struct sbx_cargo **out, struct sbx_error *err);

/* Into the guest's working folder. Sets `workspace` in the session's status. `cargo` may be NULL.
 */
int sbx_carry_in(const struct sbx_context *context, struct sbx_session *session,
                 const struct sbx_cargo *cargo, struct sbx_error *err);

/* What has changed since the last time; nothing unless the session's run has a carried workspace.
 * `result` may be NULL, and gets notes. */
int sbx_carry_back(struct sbx_session *session, json_t *result, struct sbx_error *err);
/* Likewise before a sandbox is stopped, which a guest that does not answer must not hold up. */
void sbx_carry_back_at_last(struct sbx_session *session);
/* Likewise after a command, whose own result a failure here must not take the place of. */
void sbx_carry_back_after_command(struct sbx_session *session, json_t *result);
