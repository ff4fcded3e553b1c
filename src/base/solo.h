/* `sbx exec` and `sbx job` are often over within milliseconds, of which threads would take a tenth.
 * So the command line stays solo, without any, for as long as it can. */
#pragma once

#include "base/cancel.h"
#include "base/stream.h"

/* Like sbx_cancel_on_interrupt(), but signals wait until the process starts its first thread. Until
 * then nothing in it may block for long. */
void sbx_solo_begin(struct sbx_cancel *cancel);
/* Starts that thread now, ahead of something that may block. */
void sbx_solo_leave(void);
/* If it has stayed solo, signals end the process from now on. */
void sbx_solo_end(void);
bool sbx_is_solo(void);

/* The rest is for a process that is solo. */

/* Whether a connection of base/ipc.h had something to read by the deadline. */
bool sbx_solo_wait(struct sbx_stream *connection, int64_t deadline);

/* Like sbx_spawn_self(), but the new process is a copy of this one that exits with run(context). */
int sbx_solo_fork(const char *argument, bool share_stderr, int (*run)(const void *context),
                  const void *context, struct sbx_stream **out, struct sbx_error *err);
