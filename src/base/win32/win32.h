/* The boundary to Windows: handles and UTF-16. For code that is Windows-only anyway. */
#pragma once

#include <windows.h>

#include "base/stream.h"

#define SBX_AUTO_HANDLE SBX_AUTO(sbx_close_handle)

/* Accepts NULL and INVALID_HANDLE_VALUE, keeps GetLastError(), and clears the variable. */
void sbx_close_handle(HANDLE *handle);

/* Each returns a new string; NULL for NULL or when out of memory. */
wchar_t *sbx_wide(const char *text);
char *sbx_narrow(const wchar_t *text);
/* Absolute, and with the prefix that lifts the limit on length. */
wchar_t *sbx_wide_path(const char *path);
/* A path that Windows returned, without that prefix. */
char *sbx_narrow_path(const wchar_t *path);
/* The path behind an open file; NULL if there is none. */
char *sbx_path_of_handle(HANDLE file);

/* For the waiting functions. */
DWORD sbx_timeout_until(int64_t deadline);
int64_t sbx_wall_clock_from(FILETIME time);

/* Takes the handle, also on failure. Only an overlapped one can be interrupted, or be read and
 * written at once. */
int sbx_stream_from_handle(HANDLE handle, bool overlapped, struct sbx_stream **out,
                           struct sbx_error *err);
/* Of such a stream. It stays the stream's. */
HANDLE sbx_handle_of_stream(const struct sbx_stream *stream);

HANDLE sbx_standard_handle(enum sbx_standard_stream which);
/* What sbx_standard_stream() gives for a console: UTF-8 on our side, whatever its code page. */
struct sbx_stream *sbx_console_stream(enum sbx_standard_stream which);

/* A pipe whose `ours` end is overlapped and whose `theirs` end can be inherited. `direction` is
 * ours: PIPE_ACCESS_INBOUND, _OUTBOUND or _DUPLEX; a duplex pipe is overlapped at both ends. */
int sbx_create_pipe(DWORD direction, HANDLE *ours, HANDLE *theirs, struct sbx_error *err);

/* NULL on Windows. */
const char *sbx_version_of_wine(void);

struct sbx_process_options {
    const char *program; /* or NULL to search for the command line's first word */
    const char *command_line;
    const char *folder;
    wchar_t *environment;
    HANDLE standard[3]; /* inheritable, distinct, and all that the child inherits; NULL is NUL */
    DWORD flags;
    void *console; /* a pseudo console in place of `standard`, or NULL */
};
/* Leaves the reason for a failure in GetLastError(). */
bool sbx_create_process(const struct sbx_process_options *options, PROCESS_INFORMATION *out);
/* An inheritable handle to NUL. */
HANDLE sbx_open_null_device(void);
