/* What a jailed program prints, read as lines and kept in bounded memory. */
#pragma once

#include "base/error.h"

/* Starts as SBX_NO_LOG. One thread at a time. */
struct sbx_log {
    int fd;
    void (*on_line)(void *context, const char *line);
    void *context;
    char line[1024]; /* the rest of a longer one is dropped */
    size_t line_size;
    char tail[700];
    const char *not_for_tail; /* how such lines start, or NULL */
};
#define SBX_NO_LOG ((struct sbx_log){.fd = -1})

/* Returns the descriptor for the program to write to. `on_line` may be NULL. */
int sbx_log_open(struct sbx_log *log, void (*on_line)(void *context, const char *line),
                 void *context, struct sbx_error *err);
/* Likewise, for one that has those set already. */
int sbx_log_open_pipe(struct sbx_log *log, struct sbx_error *err);
void sbx_log_close(struct sbx_log *log);

/* Takes in all that has been written so far, without waiting. False once the pipe has closed. */
bool sbx_log_read(struct sbx_log *log);
/* The last few lines, joined into one. */
const char *sbx_log_tail(const struct sbx_log *log);
