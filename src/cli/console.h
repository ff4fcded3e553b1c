/* The user's terminal, or whatever stands in its place. */
#pragma once

#include "base/buf.h"
#include "base/stream.h"
#include "sandbox/approver.h"

/* From a second after the start, and only on a terminal, keeps one line on stderr that says what is
 * going on. `user` is unused. */
void sbx_console_progress(void *user, const char *text);
/* Prints a line above it, also where stderr is a log. */
void sbx_console_milestone(void *user, const struct sbx_buf *line);
/* Takes that line away, for good. */
void sbx_console_end_progress(void);

int sbx_console_write(enum sbx_standard_stream which, const struct sbx_buf *text);

/* A guest's output: untouched into a pipe or a file, but only as text onto a terminal. */
int sbx_console_guest_output(void *user, int stream, const char *data, size_t size,
                             struct sbx_error *err);

/* The person at the terminal; zeroed if there is none. */
struct sbx_approver sbx_console_approver(void);
