/* A connection on two streams: reading, writing, and leaving nothing behind. */
#include "mcp/server.h"

#include <string.h>

#include "base/clock.h"
#include "base/debug.h"
#include "mcp/connection.h"

enum {
    LAST_CALLS_MS = 2000 /* so that requests piped in by hand get their answers */
};

static void begin_closing(void *pointer)
{
    struct sbx_mcp *self = pointer;
    SBX_LOCKED(&self->mutex);
    self->closing = true;
    sbx_wake_all(&self->changed);
}

void sbx_mcp_send(struct sbx_mcp *self, json_t *message)
{
    SBX_AUTO_BUF struct sbx_buf line = {0};
    sbx_buf_add_json(&line, message, JSON_COMPACT | JSON_REAL_PRECISION(15));
    sbx_buf_add_char(&line, '\n');
    json_decref(message);
    sbx_lock(&self->writing);
    int status = line.failed ? -1 : self->output->write(self->output, line.data, line.size, NULL);
    sbx_unlock(&self->writing);
    if (status < 0)
        begin_closing(self);
}

static void finish_line(struct sbx_mcp *self, struct sbx_rpc_line *line)
{
    json_t *refusal = NULL;
    SBX_AUTO_JSON json_t *message = sbx_rpc_line_parse(line, &refusal);
    sbx_rpc_line_clear(line);
    if (message)
        sbx_mcp_receive(self, message, NULL);
    else if (refusal)
        sbx_mcp_send(self, refusal);
}

static void read_messages(void *pointer)
{
    struct sbx_mcp *self = pointer;
    struct sbx_rpc_line line = {0};
    char chunk[65536];
    for (ptrdiff_t count;
         (count = self->input->read(self->input, chunk, sizeof chunk, NULL)) > 0;) {
        for (const char *at = chunk, *end = chunk + count; at < end;) {
            const char *newline = memchr(at, '\n', (size_t)(end - at));
            sbx_rpc_line_add(&line, at, (size_t)((newline ? newline : end) - at));
            if (newline)
                finish_line(self, &line);
            at = newline ? newline + 1 : end;
        }
    }
    finish_line(self, &line);
    SBX_LOCKED(&self->mutex);
    self->input_ended = true;
    sbx_wake_all(&self->changed);
}

static void await_end(struct sbx_mcp *self)
{
    SBX_LOCKED(&self->mutex);
    while (!self->input_ended && !self->closing)
        sbx_wait(&self->changed, &self->mutex, SBX_NEVER);
    int64_t deadline = sbx_deadline_in(LAST_CALLS_MS);
    while (self->calls && !self->closing && sbx_wait(&self->changed, &self->mutex, deadline))
        continue;
}

static bool has_input_ended(struct sbx_mcp *self)
{
    SBX_LOCKED(&self->mutex);
    return self->input_ended;
}

int sbx_mcp_serve(const struct sbx_mcp_options *options, struct sbx_error *err)
{
    const struct sbx_context *context = options->context;
    struct sbx_mcp *self =
        sbx_mcp_new(context, (struct sbx_mcp_catalog){options->ops, options->toolsets});
    if (!self)
        return sbx_fail_memory(err);
    self->input = options->input;
    self->output = options->output;

    struct sbx_thread *reader = NULL;
    if (sbx_thread_start(read_messages, self, &reader, err) < 0) {
        sbx_mcp_free(self);
        return -1;
    }
    struct sbx_cancel_watch watch = {begin_closing, self};
    sbx_cancel_watch(context->cancel, &watch);
    if (sbx_cancel_check(context->cancel, NULL) < 0)
        begin_closing(self);
    await_end(self);
    /* A thread that is stuck in a read or a write may still touch the server. */
    bool is_quiet = sbx_mcp_wind_down(self) && has_input_ended(self);
    sbx_cancel_unwatch(context->cancel, &watch);
    sbx_debug(SBX_DEBUG_INFO, "the MCP connection has ended");

    sbx_mcp_sandboxes_release(&self->sandboxes);
    if (is_quiet) {
        sbx_thread_join(reader);
        sbx_mcp_free(self);
    }
    return 0;
}
