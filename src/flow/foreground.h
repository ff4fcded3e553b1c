/* What the user's terminal and signals have to do with a command in a sandbox. */
#pragma once

#include "flow/capture.h"

/* Whoever asks for a terminal wants it obeyed, not shown: the context for such a command. */
struct sbx_context sbx_context_with_terminal(const struct sbx_context *context);

/* Like sbx_stream_command(). With `terminal` true in `command`, the program gets one of the user's
 * size. A POSIX guest's command gets the user's signals too, and so follows that size. */
int sbx_attend_command(const struct sbx_context *context, struct sbx_session *session,
                       json_t *command, struct sbx_capture *capture, json_t **state,
                       struct sbx_error *err);
