/* One end of a channel: checks each arriving frame and hands it to its call. */
#include "wire/peer.h"

#include "base/clock.h"
#include "base/debug.h"
#include "base/solo.h"
#include "wire/local.h"

enum {
    LARGEST_OUTBOX = 64 << 20,
    MOST_CONTAINERS = 200000, /* twice those of the most controls */
    SOLO_MS = 30
};

int sbx_peer_fail_closed(const struct sbx_peer *peer, struct sbx_error *err)
{
    if (err)
        *err = peer->why_closed;
    return -1;
}

static int write_frame(struct sbx_peer *peer, const struct sbx_frame *frame, struct sbx_error *err)
{
    SBX_LOCKED(&peer->write_mutex);
    if (sbx_frame_write(peer->stream, &peer->frames_written, frame, err) == 0)
        return 0;
    /* Part of a frame may be out, so nothing can follow it. */
    sbx_peer_interrupt(peer);
    return sbx_fail_within(err, "lost the connection to %s", peer->name);
}

static int post_frame(struct sbx_peer *peer, const struct sbx_frame *frame, struct sbx_error *err)
{
    SBX_AUTO_BUF struct sbx_buf payload = {0};
    sbx_buf_add(&payload, frame->payload, frame->size);
    struct sbx_frame copy = *frame;
    copy.payload = payload.data;

    SBX_LOCKED(&peer->mutex);
    if (peer->closed)
        return sbx_peer_fail_closed(peer, err);
    if (payload.failed || peer->outbox.cost > LARGEST_OUTBOX ||
        sbx_parcels_add(&peer->outbox, &copy, NULL) < 0) {
        sbx_peer_interrupt(peer); /* or both sides would wait for the lost frame */
        return sbx_fail(err, SBX_NO_CAPACITY, "too much is waiting for %s to read it", peer->name);
    }
    payload.data = NULL;
    sbx_wake_one(&peer->outbox_changed);
    return 0;
}

/* False when the connection has ended. */
static bool next_to_write(struct sbx_peer *peer, struct sbx_frame *out)
{
    SBX_LOCKED(&peer->mutex);
    while (!peer->closed && !peer->outbox.first)
        sbx_wait(&peer->outbox_changed, &peer->mutex, SBX_NEVER);
    if (peer->outbox.cost >= SBX_FULL_OUTBOX)
        for (struct sbx_call *call = peer->calls; call; call = call->next)
            sbx_wake_all(&call->changed);
    return !peer->closed && sbx_parcels_take(&peer->outbox, out);
}

/* A write to a peer that has stopped reading blocks, and neither a deadline nor a cancellation can
 * end it. So callers leave their writing to this thread. The reader reports a failure. */
static void write_in_background(void *peer)
{
    for (struct sbx_frame frame; next_to_write(peer, &frame); free(frame.payload))
        write_frame(peer, &frame, NULL);
}

/* A short exchange fits in the stream, so it cannot block and needs no thread. */
static int send_as_caller(struct sbx_peer *peer, const struct sbx_frame *frame,
                          struct sbx_error *err)
{
    SBX_LOCKED(&peer->send_mutex);
    peer->sent += frame->size + SBX_FRAME_COST;
    if (sbx_peer_is_closed(peer))
        return sbx_peer_fail_closed(peer, err);
    if (peer->sent <= peer->stream->room) {
        write_frame(peer, frame, NULL);
        return 0;
    }
    if (!peer->writer && sbx_thread_start(write_in_background, peer, &peer->writer, err) < 0) {
        sbx_peer_interrupt(peer);
        return -1;
    }
    return post_frame(peer, frame, err);
}

int sbx_peer_send(struct sbx_peer *peer, const struct sbx_frame *frame, struct sbx_error *err)
{
    return peer->on_request ? write_frame(peer, frame, err) : send_as_caller(peer, frame, err);
}

int sbx_peer_send_json(struct sbx_peer *peer, enum sbx_frame_type type, uint32_t call,
                       const json_t *json, struct sbx_error *err)
{
    SBX_AUTO_BUF struct sbx_buf text = {0};
    sbx_buf_add_json(&text, json, JSON_COMPACT);
    if (text.failed)
        return sbx_fail_memory(err);
    if (text.size > SBX_LARGEST_MESSAGE)
        return sbx_fail(err, SBX_INVALID_REQUEST, "a message is larger than the limit of %d MiB",
                        SBX_LARGEST_MESSAGE >> 20);
    return sbx_peer_send(peer, &(struct sbx_frame){type, call, 0, (uint32_t)text.size, text.data},
                         err);
}

int sbx_peer_greet(struct sbx_peer *peer, struct sbx_error *err)
{
    char version[4] = {SBX_PROTOCOL_VERSION};
    return write_frame(peer, &(struct sbx_frame){SBX_FRAME_HELLO, 0, 0, 4, version}, err);
}

/* The two bytes of an empty object take a hundred times as many once they are parsed. */
static bool has_too_many_containers(const struct sbx_frame *frame)
{
    size_t count = 0;
    bool is_quoted = false;
    for (size_t i = 0; frame->size > MOST_CONTAINERS && i < frame->size; i++) {
        char c = frame->payload[i];
        i += c == '\\';
        is_quoted ^= c == '"';
        count += !is_quoted && (c == '{' || c == '[');
    }
    return count > MOST_CONTAINERS;
}

json_t *sbx_frame_json(const struct sbx_frame *frame)
{
    if (has_too_many_containers(frame))
        return NULL;
    SBX_AUTO_JSON json_t *json = json_loadb(frame->payload, frame->size, JSON_ALLOW_NUL, NULL);
    return json_is_object(json) ? SBX_TAKE(json) : NULL;
}

static uint32_t payload_number(const struct sbx_frame *frame)
{
    struct sbx_reader reader = {(const uint8_t *)frame->payload, frame->size};
    return (uint32_t)sbx_read_number(&reader, 4);
}

static int check_greeting(const struct sbx_frame *frame, struct sbx_error *err)
{
    if (frame->type != SBX_FRAME_HELLO)
        return sbx_fail(err, SBX_INTERNAL, "it did not start with its version");
    if (payload_number(frame) == SBX_PROTOCOL_VERSION)
        return 0;
    sbx_fail(err, SBX_UNSUPPORTED, "it speaks protocol %u, and this sbx speaks %d",
             (unsigned)payload_number(frame), SBX_PROTOCOL_VERSION);
    return sbx_hint(err, "use the parts of one sbx release together");
}

/* Takes the frame's payload. */
static int enqueue(struct sbx_call *call, struct sbx_frame *frame, struct sbx_error *err)
{
    if (call->reply || call->streams[frame->stream].ended)
        return sbx_fail(err, SBX_INTERNAL, "it sent data after the end");
    if (frame->type == SBX_FRAME_END)
        call->streams[frame->stream].ended = true;
    else if ((call->streams[frame->stream].may_receive -= frame->size + SBX_FRAME_COST) < 0)
        return sbx_fail(err, SBX_INTERNAL, "it sent more than it had credit for");
    return sbx_parcels_add(&call->inbox, frame, err);
}

static void abandon_locked(struct sbx_call *call)
{
    call->abandoned = true;
    sbx_cancel_request(&call->cancellation);
}

static int deliver(struct sbx_peer *peer, struct sbx_frame *frame, struct sbx_error *err)
{
    bool serving = peer->on_request;
    if (frame->type == SBX_FRAME_HELLO || (serving && frame->type == SBX_FRAME_REPLY) ||
        (!serving && (frame->type == SBX_FRAME_REQUEST || frame->type == SBX_FRAME_CANCEL)))
        return sbx_fail(err, SBX_INTERNAL, "it sent a frame of type %d out of turn", frame->type);
    if (frame->type == SBX_FRAME_REQUEST)
        return peer->on_request(peer, frame, err);

    SBX_LOCKED(&peer->mutex);
    struct sbx_call *call = peer->calls;
    while (call && call->id != frame->call)
        call = call->next;
    if (!call) /* it crossed with our reply or our cancellation */
        return 0;
    sbx_wake_all(&call->changed);
    switch (frame->type) {
    case SBX_FRAME_CANCEL:
        abandon_locked(call);
        return 0;
    case SBX_FRAME_CREDIT:
        if ((call->streams[frame->stream].may_send += payload_number(frame)) > SBX_WINDOW)
            return sbx_fail(err, SBX_INTERNAL, "it gave credit that it never received");
        return 0;
    case SBX_FRAME_REPLY:
        if (call->reply || !(call->reply = sbx_frame_json(frame)))
            return sbx_fail(
                err, SBX_INTERNAL,
                "it sent a reply twice, or one that is not JSON of at most %d objects and lists",
                MOST_CONTAINERS);
        return 0;
    default:
        return enqueue(call, frame, err);
    }
}

/* 1 for a frame, 0 at the end, or -1. */
static int read_frame(struct sbx_peer *peer, struct sbx_frame *frame, struct sbx_error *err)
{
    int status = sbx_frame_read(peer->stream, &peer->frames_read, frame, err);
    if (status <= 0)
        return status;
    sbx_debug(SBX_DEBUG_TRACE, "from %s: frame type %d, call %u, %u bytes", peer->name, frame->type,
              (unsigned)frame->call, (unsigned)frame->size);
    status = peer->greeted ? deliver(peer, frame, err) : check_greeting(frame, err);
    peer->greeted = true;
    free(frame->payload);
    return status < 0 ? -1 : 1;
}

static void note_end(struct sbx_peer *peer, int status, struct sbx_error why)
{
    if (status == 0)
        sbx_fail(&why, SBX_INTERNAL, "%s is gone", peer->name);
    else
        sbx_fail_within(&why, "lost the connection to %s", peer->name);
    sbx_peer_interrupt(peer);

    SBX_LOCKED(&peer->mutex);
    peer->closed = true;
    peer->why_closed = why;
    sbx_wake_one(&peer->outbox_changed);
    for (struct sbx_call *call = peer->calls; call; call = call->next) {
        if (peer->on_request)
            abandon_locked(call);
        sbx_wake_all(&call->changed);
    }
}

int sbx_peer_read_all(struct sbx_peer *peer, struct sbx_error *err)
{
    struct sbx_error why = {0};
    struct sbx_frame frame;
    int status = 0;
    while ((status = read_frame(peer, &frame, &why)) > 0)
        continue;
    note_end(peer, status, why);
    sbx_peer_fail_closed(peer, err);
    return status;
}

static void read_in_background(void *peer)
{
    sbx_peer_read_all(peer, NULL);
}

/* False if it is time for threads. */
static bool read_solo(struct sbx_peer *peer, int64_t deadline)
{
    struct sbx_error why = {0};
    struct sbx_frame frame = {0};
    if (!sbx_is_solo() || sbx_now() >= deadline || !sbx_solo_wait(peer->stream, deadline))
        return false;
    sbx_unlock(&peer->mutex);
    int status = read_frame(peer, &frame, &why);
    if (status <= 0)
        note_end(peer, status, why);
    sbx_lock(&peer->mutex);
    return true;
}

bool sbx_peer_read_as_caller(struct sbx_peer *peer, int64_t deadline)
{
    if (!peer->solo_until)
        return false;
    if (!read_solo(peer, SBX_MIN(deadline, peer->solo_until))) {
        peer->solo_until = 0;
        peer->closed =
            sbx_thread_start(read_in_background, peer, &peer->reader, &peer->why_closed) < 0;
    }
    return true;
}

static int connect_peer(struct sbx_stream *stream, const char *name, bool solo,
                        struct sbx_peer **out, struct sbx_error *err)
{
    struct sbx_peer *peer = calloc(1, sizeof *peer);
    if (!peer) {
        sbx_stream_close(&stream);
        return sbx_fail_memory(err);
    }
    peer->stream = stream;
    peer->name = name;
    peer->solo_until = solo ? sbx_deadline_in(SOLO_MS) : 0;
    if (sbx_peer_greet(peer, err) < 0 ||
        (!solo && sbx_thread_start(read_in_background, peer, &peer->reader, err) < 0)) {
        sbx_peer_close(peer);
        return -1;
    }
    *out = peer;
    return 0;
}

int sbx_peer_connect(struct sbx_stream *stream, const char *name, struct sbx_peer **out,
                     struct sbx_error *err)
{
    return connect_peer(stream, name, false, out, err);
}

int sbx_peer_connect_locally(struct sbx_stream *stream, const char *name, struct sbx_peer **out,
                             struct sbx_error *err)
{
    return connect_peer(stream, name, sbx_is_solo(), out, err);
}

void sbx_peer_interrupt(struct sbx_peer *peer)
{
    peer->stream->interrupt(peer->stream);
}

bool sbx_peer_is_closed(struct sbx_peer *peer)
{
    SBX_LOCKED(&peer->mutex);
    return peer->closed;
}

void sbx_peer_close(struct sbx_peer *peer)
{
    if (!peer)
        return;
    sbx_peer_interrupt(peer);
    sbx_thread_join(peer->reader);
    sbx_thread_join(peer->writer);
    sbx_parcels_free(&peer->outbox);
    sbx_stream_close(&peer->stream);
    free(peer);
}
