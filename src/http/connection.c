#include "http/connection.h"

#include <string.h>

ptrdiff_t sbx_http_await_input(struct sbx_http_connection *connection, struct sbx_error *err)
{
    if (connection->start == connection->end) {
        struct sbx_stream *source = &connection->tcp->stream;
        ptrdiff_t count = source->read(source, connection->input, sizeof connection->input, err);
        if (count <= 0)
            return count;
        connection->start = 0;
        connection->end = (size_t)count;
    }
    return (ptrdiff_t)(connection->end - connection->start);
}

/* A response may run to the connection's end. Nothing else may. */
static int take_end(struct sbx_http *message, struct sbx_error *err)
{
    if (message->has_head && llhttp_message_needs_eof(&message->parser))
        llhttp_finish(&message->parser);
    return message->is_complete ? 0
                                : sbx_fail(err, SBX_INVALID_REQUEST,
                                           "the connection ended in the middle of a message");
}

int sbx_http_read_more(struct sbx_http_connection *connection, struct sbx_http *message,
                       struct sbx_error *err)
{
    bool wants_body = message->has_head;
    size_t body_size = message->body.size;
    for (;;) {
        ptrdiff_t taken = sbx_http_feed(message, connection->input + connection->start,
                                        connection->end - connection->start, err);
        if (taken < 0)
            return -1;
        connection->start += (size_t)taken;
        if (wants_body ? message->is_complete || message->body.size > body_size : message->has_head)
            return 0;
        ptrdiff_t count = sbx_http_await_input(connection, err);
        if (count <= 0)
            return count < 0 ? -1 : take_end(message, err);
    }
}

static struct sbx_stream *below(struct sbx_stream *stream)
{
    return &((struct sbx_http_connection *)stream)->tcp->stream;
}

static ptrdiff_t connection_read(struct sbx_stream *stream, void *data, size_t size,
                                 struct sbx_error *err)
{
    struct sbx_http_connection *self = (struct sbx_http_connection *)stream;
    if (self->start == self->end && size >= sizeof self->input)
        return below(stream)->read(below(stream), data, size, err);
    ptrdiff_t waiting = sbx_http_await_input(self, err);
    if (waiting <= 0)
        return waiting;
    size_t count = SBX_MIN(size, (size_t)waiting);
    memcpy(data, self->input + self->start, count);
    self->start += count;
    return (ptrdiff_t)count;
}

static int connection_write(struct sbx_stream *stream, const void *data, size_t size,
                            struct sbx_error *err)
{
    return below(stream)->write(below(stream), data, size, err);
}

static void connection_interrupt(struct sbx_stream *stream)
{
    below(stream)->interrupt(below(stream));
}

static void connection_close(struct sbx_stream *stream)
{
    below(stream)->close(below(stream));
    free(stream);
}

int sbx_http_connection_open(struct sbx_tcp *tcp, struct sbx_http_connection **out,
                             struct sbx_error *err)
{
    struct sbx_http_connection *self = malloc(sizeof *self);
    if (!self) {
        sbx_tcp_close(&tcp);
        return sbx_fail_memory(err);
    }
    /* Field by field, so that the pages of `input` are touched only when needed. */
    self->stream = (struct sbx_stream){connection_read, connection_write, connection_interrupt,
                                       connection_close};
    self->tcp = tcp;
    self->start = self->end = 0;
    *out = self;
    return 0;
}
