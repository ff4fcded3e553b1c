#include "backend/jail/log.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/debug.h"
#include "base/posix/fd.h"
#include "base/text.h"

enum {
    LARGEST_PIPE = 1 << 20,
    LONGEST_TAIL_LINE = 300
};

int sbx_log_open(struct sbx_log *log, void (*on_line)(void *context, const char *line),
                 void *context, struct sbx_error *err)
{
    *log = (struct sbx_log){-1, on_line, context};
    return sbx_log_open_pipe(log, err);
}

int sbx_log_open_pipe(struct sbx_log *log, struct sbx_error *err)
{
    int fds[2];
    if (pipe2(fds, O_CLOEXEC) < 0)
        return sbx_fail_os(err, "create a pipe");
    fcntl(fds[0], F_SETFL, O_NONBLOCK);
    log->fd = fds[0];
    return fds[1];
}

void sbx_log_close(struct sbx_log *log)
{
    sbx_close_fd(&log->fd);
}

static void add_to_tail(struct sbx_log *log)
{
    size_t added = SBX_MIN(log->line_size, LONGEST_TAIL_LINE) + strlen(" | ");
    size_t size = strlen(log->tail);
    size_t dropped = size + added < sizeof log->tail ? 0 : size + added + 1 - sizeof log->tail;
    memmove(log->tail, log->tail + dropped, size - dropped);
    snprintf(log->tail + size - dropped, added + 1, "%s%.*s", size ? " | " : "", LONGEST_TAIL_LINE,
             log->line);
}

static void end_line(struct sbx_log *log)
{
    if (log->line_size == 0)
        return;
    log->line[log->line_size] = '\0';
    sbx_debug(SBX_DEBUG_VERBOSE, "inside: %s", log->line);
    if (!log->not_for_tail || !sbx_starts_with(log->line, log->not_for_tail))
        add_to_tail(log);
    if (log->on_line)
        log->on_line(log->context, log->line);
    log->line_size = 0;
}

bool sbx_log_read(struct sbx_log *log)
{
    /* Bounded, so that a flood cannot keep the caller here. */
    for (size_t total = 0; total <= LARGEST_PIPE;) {
        char chunk[4096];
        ssize_t count = read(log->fd, chunk, sizeof chunk);
        if (count == 0)
            end_line(log);
        if (count <= 0)
            return count < 0 && (errno == EAGAIN || errno == EINTR);
        for (ssize_t i = 0; i < count; i++) {
            if (chunk[i] == '\n')
                end_line(log);
            else if (log->line_size + 1 < sizeof log->line)
                log->line[log->line_size++] = chunk[i];
        }
        total += (size_t)count;
    }
    return true;
}

const char *sbx_log_tail(const struct sbx_log *log)
{
    return *log->tail ? log->tail : "(nothing)";
}
