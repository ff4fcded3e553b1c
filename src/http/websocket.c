#include "http/websocket.h"

#include <string.h>

#include "base/clock.h"
#include "base/system.h"

enum {
    CONTINUATION = 0x0,
    TEXT = 0x1,
    BINARY = 0x2,
    CLOSE = 0x8,
    PING = 0x9,
    PONG = 0xA,
    FINAL = 0x80,
    MASKED = 0x80,

    LARGEST_CONTROL = 125,
    SIZE_IN_TWO = 126,
    SIZE_IN_EIGHT = 127,
    LARGEST_HEADER = 14,
    PIECE = 32 << 10,

    SILENCE_MS = 25000,
    PATIENCE_MS = 600000,
    PARTING_MS = 200,
};

struct control {
    int opcode; /* 0 if there is none */
    size_t size;
    uint8_t data[LARGEST_CONTROL];
};

struct websocket {
    struct sbx_stream stream;
    struct sbx_http_connection *connection;
    bool is_client;

    /* The reader's. */
    uint64_t left; /* of the frame's payload */
    uint64_t position;
    uint8_t mask[4];
    bool is_within_message;
    bool has_ended;

    /* A reader never waits for a writer, which may be waiting for the other side's reader. It
     * leaves its control frame for the writer to send. */
    struct sbx_mutex mutex;
    struct sbx_condition written;
    bool is_writing;
    struct control owed;
};

static void apply_mask(uint8_t *data, size_t size, const uint8_t *mask, uint64_t position)
{
    uint8_t turned[sizeof(uint64_t)];
    for (size_t i = 0; i < sizeof turned; i++)
        turned[i] = mask[(position + i) % 4];
    uint64_t wide_mask = 0;
    memcpy(&wide_mask, turned, sizeof wide_mask);
    size_t done = 0;
    for (uint64_t word = 0; size - done >= sizeof word; done += sizeof word) {
        memcpy(&word, data + done, sizeof word);
        word ^= wide_mask;
        memcpy(data + done, &word, sizeof word);
    }
    for (; done < size; done++)
        data[done] ^= turned[done % sizeof turned];
}

/* Returns its size. A client's ends with the mask. */
static size_t put_header(const struct websocket *self, int opcode, size_t size, uint8_t *header)
{
    size_t extra = size <= LARGEST_CONTROL ? 0 : size <= UINT16_MAX ? 2 : 8;
    header[0] = (uint8_t)(FINAL | opcode);
    header[1] = (uint8_t)(!extra ? size : extra == 2 ? SIZE_IN_TWO : SIZE_IN_EIGHT);
    for (size_t i = 0; i < extra; i++)
        header[2 + i] = (uint8_t)((uint64_t)size >> 8 * (extra - 1 - i));
    if (!self->is_client)
        return 2 + extra;
    header[1] |= MASKED;
    memcpy(header + 2 + extra, &(uint64_t){sbx_random()}, 4);
    return 2 + extra + 4;
}

static int put_frame(struct websocket *self, int opcode, const uint8_t *data, size_t size,
                     struct sbx_error *err)
{
    struct sbx_stream *out = &self->connection->stream;
    uint8_t piece[LARGEST_HEADER + PIECE];
    size_t used = put_header(self, opcode, size, piece);
    uint8_t mask[4] = {0};
    if (self->is_client)
        memcpy(mask, piece + used - sizeof mask, sizeof mask);
    for (size_t done = 0; used || done < size; used = 0) {
        if (!used && !self->is_client)
            return out->write(out, data + done, size - done, err);
        size_t count = SBX_MIN(size - done, (size_t)PIECE);
        memcpy(piece + used, data + done, count);
        if (self->is_client)
            apply_mask(piece + used, count, mask, done);
        if (out->write(out, piece, used + count, err) < 0)
            return -1;
        done += count;
    }
    return 0;
}

/* Sends what is owed, and lets the next writer in. */
static void stop_writing(struct websocket *self)
{
    SBX_LOCKED(&self->mutex);
    while (self->owed.opcode) {
        struct control control = self->owed;
        self->owed.opcode = 0;
        sbx_unlock(&self->mutex);
        put_frame(self, control.opcode, control.data, control.size, NULL);
        sbx_lock(&self->mutex);
    }
    self->is_writing = false;
    sbx_wake_all(&self->written);
}

static void send_control(struct websocket *self, const struct control *control)
{
    sbx_lock(&self->mutex);
    self->owed = *control;
    bool was_writing = self->is_writing;
    self->is_writing = true;
    sbx_unlock(&self->mutex);
    if (!was_writing)
        stop_writing(self);
}

static int websocket_write(struct sbx_stream *stream, const void *data, size_t size,
                           struct sbx_error *err)
{
    struct websocket *self = (struct websocket *)stream;
    sbx_lock(&self->mutex);
    while (self->is_writing)
        sbx_wait(&self->written, &self->mutex, SBX_NEVER);
    self->is_writing = true;
    sbx_unlock(&self->mutex);
    int status = put_frame(self, BINARY, size ? data : "", size, err);
    stop_writing(self);
    return status;
}

static ptrdiff_t receive_some(struct websocket *self, void *data, size_t size,
                              struct sbx_error *err)
{
    struct sbx_stream *in = &self->connection->stream;
    for (;;) {
        struct sbx_error why;
        int64_t deadline = self->connection->tcp->read_deadline = sbx_deadline_in(SILENCE_MS);
        ptrdiff_t count = in->read(in, data, size, &why);
        if (count >= 0)
            return count;
        if (why.code != SBX_TIMEOUT || sbx_time_left(deadline))
            return sbx_fail(err, why.code, "%s", why.message);
        send_control(self, &(struct control){PING});
    }
}

static int fail_cut_off(struct sbx_error *err)
{
    return sbx_fail(err, SBX_INTERNAL, "the connection ended in the middle of a WebSocket frame");
}

static int receive_exactly(struct websocket *self, uint8_t *data, size_t size,
                           struct sbx_error *err)
{
    for (size_t done = 0; done < size;) {
        ptrdiff_t count = receive_some(self, data + done, size - done, err);
        if (count <= 0)
            return count < 0 ? -1 : fail_cut_off(err);
        done += (size_t)count;
    }
    return 0;
}

static bool is_in_order(const struct websocket *self, uint8_t first, uint8_t second)
{
    if (((second & MASKED) != 0) == self->is_client)
        return false;
    switch (first & ~FINAL) { /* with the reserved bits */
    case CONTINUATION:
        return self->is_within_message;
    case TEXT:
    case BINARY:
        return !self->is_within_message;
    case CLOSE:
    case PING:
    case PONG:
        return first & FINAL && (second & ~MASKED) <= LARGEST_CONTROL;
    default:
        return false;
    }
}

static int take_control(struct websocket *self, int opcode, struct sbx_error *err)
{
    struct control control = {PONG, (size_t)self->left};
    self->left = 0;
    if (receive_exactly(self, control.data, control.size, err) < 0)
        return -1;
    apply_mask(control.data, control.size, self->mask, 0);
    if (opcode == PING)
        send_control(self, &control);
    self->has_ended = opcode == CLOSE;
    return 0;
}

/* Reads a frame's header; a control frame, whole. */
static int next_frame(struct websocket *self, struct sbx_error *err)
{
    uint8_t header[LARGEST_HEADER] = {0};
    ptrdiff_t count = receive_some(self, header, 1, err);
    self->has_ended = count == 0;
    if (count <= 0 || receive_exactly(self, header + 1, 1, err) < 0)
        return count ? -1 : 0;
    if (!is_in_order(self, header[0], header[1]))
        return sbx_fail(err, SBX_INVALID_REQUEST, "a WebSocket frame is malformed");
    size_t size = header[1] & ~MASKED;
    size_t extra = size == SIZE_IN_EIGHT ? 8 : size == SIZE_IN_TWO ? 2 : 0;
    if (receive_exactly(self, header + 2, extra + (self->is_client ? 0 : 4), err) < 0)
        return -1;
    self->left = extra ? 0 : size;
    for (size_t i = 0; i < extra; i++)
        self->left = self->left << 8 | header[2 + i];
    memcpy(self->mask, header + 2 + extra, sizeof self->mask);
    self->position = 0;
    int opcode = header[0] & ~FINAL;
    if (opcode >= CLOSE)
        return take_control(self, opcode, err);
    self->is_within_message = !(header[0] & FINAL);
    return 0;
}

static ptrdiff_t websocket_read(struct sbx_stream *stream, void *data, size_t size,
                                struct sbx_error *err)
{
    struct websocket *self = (struct websocket *)stream;
    while (!self->left && !self->has_ended)
        if (next_frame(self, err) < 0)
            return -1;
    if (self->has_ended)
        return 0;
    ptrdiff_t count = receive_some(self, data, (size_t)SBX_MIN(size, self->left), err);
    if (count <= 0)
        return count < 0 ? -1 : fail_cut_off(err);
    if (!self->is_client)
        apply_mask(data, (size_t)count, self->mask, self->position);
    self->position += (uint64_t)count;
    self->left -= (uint64_t)count;
    return count;
}

static void websocket_interrupt(struct sbx_stream *stream)
{
    struct sbx_stream *below = &((struct websocket *)stream)->connection->stream;
    below->interrupt(below);
}

static void websocket_close(struct sbx_stream *stream)
{
    static const uint8_t normal_closure[] = {1000 >> 8, 1000 & 0xFF};
    struct websocket *self = (struct websocket *)stream;
    self->connection->tcp->write_patience = PARTING_MS;
    put_frame(self, CLOSE, normal_closure, sizeof normal_closure, NULL);
    if (self->is_client)
        self->connection->stream.close(&self->connection->stream);
    free(self);
}

int sbx_websocket_open(struct sbx_http_connection *connection, bool is_client,
                       struct sbx_stream **out, struct sbx_error *err)
{
    struct websocket *self = malloc(sizeof *self);
    if (!self) {
        if (is_client)
            connection->stream.close(&connection->stream);
        return sbx_fail_memory(err);
    }
    *self = (struct websocket){
        {websocket_read, websocket_write, websocket_interrupt, websocket_close},
        connection,
        is_client,
    };
    connection->tcp->write_patience = PATIENCE_MS;
    *out = &self->stream;
    return 0;
}
