/* A client's side of the risk gate: saying who asks, and putting the supervisor's question to the
 * context's approver.
 *
 * The gate's verdict is `gate`: {risk, risk_reasons, approval, refused}. It is in the reply. It
 * also comes as an event after a question, before a failure, and at once if the call says
 * `awaits_gate`. */
#pragma once

#include "sandbox/session.h"

/* Adds to a request for exec or launch. */
void sbx_clearance_prepare(const struct sbx_context *context, json_t *request);

/* Deals with an event of such a call, and sets `gate` in `state` once the verdict is known. Does
 * nothing for one that is not the gate's. */
void sbx_clearance_hear(const struct sbx_context *context, struct sbx_session *session,
                        struct sbx_call *call, json_t *event, json_t *state);

/* sbx_session_ask() with those two, for a command whose streams are not wanted. */
int sbx_session_start_command(const struct sbx_context *context, struct sbx_session *session,
                              const char *method, json_t *params, json_t **result,
                              struct sbx_error *err);
