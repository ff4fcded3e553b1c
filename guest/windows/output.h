/* One of a program's output pipes, and the thread that empties it. */
#pragma once

#include "base/win32/win32.h"
#include "wire/call.h"

struct output;

/* With a call, what arrives is sent on as its stream `stream`; without, it is kept, up to a limit.
 * `theirs` is the end for the program. */
int output_open(struct sbx_call *call, int stream, struct output **out, HANDLE *theirs,
                struct sbx_error *err);

/* Returns once all that had been written before this call has been sent on or kept. It does not
 * wait for the pipe to close: a background process may hold that for ever. */
void output_flush(struct output *output);

/* Waits until nothing holds the other end. */
void output_await_end(struct output *output, int64_t deadline);

/* Adds the kept bytes to `out`, and returns how many were written in all. */
uint64_t output_copy(struct output *output, struct sbx_buf *out);

/* Later output is dropped, and the call is no longer used. Accepts NULL. */
void output_release(struct output *output);
