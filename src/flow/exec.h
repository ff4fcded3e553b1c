/* Running one command in a sandbox to its end. */
#pragma once

#include "flow/capture.h"

enum {
    SBX_STATUS_TIMED_OUT = 124,
    SBX_STATUS_NOT_EXECUTABLE = 126,
    SBX_STATUS_NOT_FOUND = 127,
    SBX_STATUS_SIGNAL = 128, /* plus its number */
};

/* Takes `command`, the guest's exec request. Gives {exit_code, signal, timed_out, stdout, stderr,
 * truncated, crashes, stub, notes}; a program that cannot start is a result too, with 126 or 127.
 * With `terminal` true in `command`, the program gets one. */
int sbx_exec(const struct sbx_context *context, struct sbx_session *session, json_t *command,
             json_t **result, struct sbx_error *err);
/* Likewise in a POSIX guest. In place of crashes and stub it gives `ending`: exited, signal,
 * timeout, out_of_memory, not_found or not_executable. */
int sbx_exec_posix(const struct sbx_context *context, struct sbx_session *session, json_t *command,
                   json_t **result, struct sbx_error *err);

/* What both do: passes the streams, to `capture` unless the context takes the output, and gives the
 * guest's reply. Even on failure `state` is set, for sbx_describe_risk(). */
int sbx_stream_command(const struct sbx_context *context, struct sbx_session *session,
                       json_t *command, struct sbx_capture *capture, json_t **state,
                       struct sbx_error *err);
/* Sets risk, risk_reasons and any approval. If the gate refused, makes that the ending and is true.
 */
bool sbx_describe_risk(const json_t *state, json_t *result);
/* After a failure. If nobody read the output any more, as in `sbx job -- yes | head`, sets signal
 * and exit_code as SIGPIPE would, and is true. */
bool sbx_describe_lost_reader(const json_t *state, json_t *result);
