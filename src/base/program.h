/* Running another program of the user's. */
#pragma once

#include "base/cancel.h"

/* NULL unless it is in one of PATH's absolute folders. On Windows only NAME.exe counts: a .cmd file
 * would have its arguments read by cmd.exe, for which no quoting is safe. */
char *sbx_program_on_path(const char *name);

/* Runs it to its end, with no shell or input, dropping its output. `argv` starts with the program's
 * path and ends with NULL. At the deadline or on cancellation it is killed, and this fails. */
int sbx_run_program(const char *const *argv, int64_t deadline, const struct sbx_cancel *cancel,
                    int *exit_status, struct sbx_error *err);

/* Likewise for a line that the user gave for this system's shell, with three files for its stdin,
 * stdout and stderr. */
int sbx_run_shell(const char *line, const char *const files[3], int64_t deadline,
                  const struct sbx_cancel *cancel, int *exit_status, struct sbx_error *err);
