#include "server/log.h"

#include "base/clock.h"
#include "base/stream.h"
#include "base/thread.h"

enum {
    LARGEST_BACKLOG = 1 << 20,
    FLUSH_MS = 1000
};

/* A process has one stderr, and a write to it cannot be interrupted. */
static struct {
    struct sbx_mutex mutex;
    struct sbx_condition changed;
    struct sbx_buf backlog;
    bool has_writer;
    bool is_writing;
    int64_t dropped;
} shared;

static struct sbx_buf await_lines(void)
{
    SBX_LOCKED(&shared.mutex);
    shared.is_writing = false;
    sbx_wake_all(&shared.changed);
    while (!shared.backlog.size)
        sbx_wait(&shared.changed, &shared.mutex, SBX_NEVER);
    struct sbx_buf lines = shared.backlog;
    shared.backlog = (struct sbx_buf){0};
    shared.is_writing = true;
    return lines;
}

static void write_lines(void *unused)
{
    (void)unused;
    struct sbx_stream *stream = sbx_standard_stream(SBX_STDERR);
    for (;;) {
        SBX_AUTO_BUF struct sbx_buf lines = await_lines();
        stream->write(stream, lines.data, lines.size, NULL);
    }
}

static void add_line(const char *level, const char *event, json_t *details)
{
    SBX_AUTO_JSON json_t *entry =
        json_pack("{s:s, s:s, s:s}", "time", sbx_timestamp_text(sbx_wall_clock()).text, "level",
                  level, "event", event);
    json_object_update_new(entry, details);
    SBX_AUTO_BUF struct sbx_buf line = {0};
    sbx_buf_add_json(&line, entry, JSON_COMPACT | JSON_ENSURE_ASCII);
    sbx_buf_add_char(&line, '\n');

    SBX_LOCKED(&shared.mutex);
    if (!shared.has_writer)
        shared.has_writer = sbx_thread_start(write_lines, NULL, NULL, NULL) == 0;
    if (line.failed || shared.backlog.size > LARGEST_BACKLOG)
        shared.dropped++;
    else
        sbx_buf_add(&shared.backlog, line.data, line.size);
    sbx_wake_all(&shared.changed);
}

void sbx_log_info(const char *event, json_t *details)
{
    add_line("info", event, details);
}

void sbx_log_error(const char *event, const struct sbx_error *err)
{
    add_line("error", event, sbx_error_to_json(err));
}

void sbx_log_flush(void)
{
    int64_t deadline = sbx_deadline_in(FLUSH_MS);
    SBX_LOCKED(&shared.mutex);
    while ((shared.backlog.size || shared.is_writing) &&
           sbx_wait(&shared.changed, &shared.mutex, deadline))
        continue;
}

int64_t sbx_log_lines_dropped(void)
{
    SBX_LOCKED(&shared.mutex);
    return shared.dropped;
}
