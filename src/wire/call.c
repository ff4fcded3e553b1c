#include <string.h>

#include "base/clock.h"
#include "base/debug.h"
#include "base/text.h"
#include "wire/peer.h"

struct sbx_call *sbx_call_new(struct sbx_peer *peer, const char *method, json_t *params)
{
    SBX_AUTO_JSON json_t *owned = params;
    SBX_AUTO_FREE char *name = sbx_copy(method);
    struct sbx_call *call = name ? calloc(1, sizeof *call) : NULL;
    if (!call)
        return NULL;
    call->peer = peer;
    call->method = SBX_TAKE(name);
    call->params = SBX_TAKE(owned);
    call->patience.deadline = SBX_NEVER;
    for (size_t i = 0; i < SBX_COUNT(call->streams); i++)
        call->streams[i].may_send = call->streams[i].may_receive = SBX_WINDOW;
    return call;
}

void sbx_call_free(struct sbx_call *call)
{
    sbx_lock(&call->peer->mutex);
    struct sbx_call **link = &call->peer->calls;
    while (*link && *link != call)
        link = &(*link)->next;
    if (*link)
        *link = call->next;
    sbx_unlock(&call->peer->mutex);

    sbx_parcels_free(&call->inbox);
    json_decref(call->params);
    json_decref(call->reply);
    json_decref(call->event);
    free(call->payload);
    free(call->method);
    free(call);
}

int sbx_call_forward(struct sbx_call *call, const struct sbx_message *message,
                     struct sbx_error *err)
{
    if (message->kind == SBX_MESSAGE_DATA)
        return sbx_call_write(call, message->stream, message->data, message->size, err);
    return message->kind == SBX_MESSAGE_END ? sbx_call_end(call, message->stream, err) : 0;
}

void sbx_call_forward_all(struct sbx_call *call, struct sbx_call *from)
{
    struct sbx_message message;
    while (sbx_call_next(from, &message, NULL) == 0 && sbx_call_forward(call, &message, NULL) == 0)
        continue;
}

void sbx_call_abandon(struct sbx_call *call)
{
    SBX_LOCKED(&call->peer->mutex);
    call->abandoned = true;
    sbx_wake_all(&call->changed);
}

void sbx_call_close(struct sbx_call **call)
{
    struct sbx_call *closing = SBX_TAKE(*call);
    if (!closing)
        return;
    sbx_cancel_unwatch(closing->patience.cancel, &closing->watch);
    sbx_lock(&closing->peer->mutex);
    bool unanswered = !closing->reply && !closing->peer->closed;
    sbx_unlock(&closing->peer->mutex);
    if (unanswered)
        sbx_peer_send(closing->peer, &(struct sbx_frame){SBX_FRAME_CANCEL, closing->id}, NULL);
    sbx_call_free(closing);
}

const char *sbx_call_method(const struct sbx_call *call)
{
    return call->method;
}

json_t *sbx_call_params(const struct sbx_call *call)
{
    return call->params;
}

struct sbx_cancel *sbx_call_cancellation(struct sbx_call *call)
{
    return &call->cancellation;
}

static int64_t next_deadline(const struct sbx_call *call)
{
    int64_t after_silence =
        call->patience.silence ? sbx_deadline_in(call->patience.silence) : SBX_NEVER;
    return SBX_MIN(call->patience.deadline, after_silence);
}

/* These take the peer's mutex as held. */

static int check_patience(const struct sbx_call *call, int64_t deadline, struct sbx_error *err)
{
    if (call->abandoned)
        return sbx_fail(err, SBX_CANCELLED, "interrupted");
    if (sbx_now() >= deadline)
        return sbx_fail(err, SBX_TIMEOUT, "timed out waiting for %s to answer \"%s\"",
                        call->peer->name, call->method);
    return 0;
}

static int await_change(struct sbx_call *call, int64_t deadline, struct sbx_error *err)
{
    if (call->peer->closed)
        return sbx_peer_fail_closed(call->peer, err);
    if (!sbx_peer_read_as_caller(call->peer, deadline))
        sbx_wait(&call->changed, &call->peer->mutex, deadline);
    return 0;
}

static int read_reply(const struct sbx_call *call, json_t **result, struct sbx_error *err)
{
    *result = json_object_get(call->reply, "result");
    if (json_is_object(*result))
        return 0;
    const json_t *error = json_object_get(call->reply, "error");
    return *sbx_json_text(error, "message")
               ? sbx_error_from_json(error, err)
               : sbx_fail(err, SBX_INTERNAL, "%s sent a reply with no result", call->peer->name);
}

/* Returns 1 with a frame, 0 when only the reply is left, or -1. */
static int take_frame(struct sbx_call *call, struct sbx_frame *out, struct sbx_error *err)
{
    int64_t deadline = next_deadline(call);
    SBX_LOCKED(&call->peer->mutex);
    for (;;) {
        if (check_patience(call, deadline, err) < 0)
            return -1;
        if (sbx_parcels_take(&call->inbox, out))
            return 1;
        if (call->reply)
            return 0;
        if (await_change(call, deadline, err) < 0)
            return -1;
    }
}

static void give_credit(struct sbx_call *call, const struct sbx_frame *frame)
{
    sbx_lock(&call->peer->mutex);
    int64_t credit = call->streams[frame->stream].consumed += frame->size + SBX_FRAME_COST;
    bool due = credit >= SBX_WINDOW / 4 && !call->reply;
    if (due) {
        call->streams[frame->stream].consumed = 0;
        call->streams[frame->stream].may_receive += credit;
    }
    sbx_unlock(&call->peer->mutex);
    if (!due)
        return;
    char amount[4] = {(char)credit, (char)(credit >> 8), (char)(credit >> 16),
                      (char)(credit >> 24)};
    struct sbx_frame grant = {SBX_FRAME_CREDIT, call->id, frame->stream, sizeof amount, amount};
    sbx_peer_send(call->peer, &grant, NULL);
}

int sbx_call_next(struct sbx_call *call, struct sbx_message *out, struct sbx_error *err)
{
    free(SBX_TAKE(call->payload));
    json_decref(SBX_TAKE(call->event));
    struct sbx_frame frame = {0};
    json_t *result = NULL;
    int status = take_frame(call, &frame, err);
    if (status < 0 || (status == 0 && read_reply(call, &result, err) < 0))
        return -1;
    if (result) {
        *out = (struct sbx_message){SBX_MESSAGE_REPLY, .json = result};
        return 0;
    }

    call->payload = frame.payload;
    if (frame.type == SBX_FRAME_END) {
        *out = (struct sbx_message){SBX_MESSAGE_END, frame.stream};
        return 0;
    }
    give_credit(call, &frame);
    if (frame.type == SBX_FRAME_DATA) {
        *out = (struct sbx_message){SBX_MESSAGE_DATA, frame.stream, frame.payload, frame.size};
        return 0;
    }
    call->event = sbx_frame_json(&frame);
    *out = (struct sbx_message){SBX_MESSAGE_EVENT, .json = call->event};
    return call->event ? 0
                       : sbx_fail(err, SBX_INTERNAL, "%s sent a broken event", call->peer->name);
}

int sbx_call_finish(struct sbx_call *call, json_t **result, struct sbx_error *err)
{
    struct sbx_message message = {0};
    while (message.kind != SBX_MESSAGE_REPLY)
        if (sbx_call_next(call, &message, err) < 0)
            return -1;
    if (result)
        *result = json_incref(message.json);
    return 0;
}

int sbx_peer_ask(struct sbx_peer *peer, const char *method, const json_t *params,
                 struct sbx_patience patience, json_t **result, struct sbx_error *err)
{
    SBX_AUTO_CALL struct sbx_call *call = NULL;
    if (sbx_call_start(peer, method, params, patience, &call, err) < 0)
        return -1;
    return sbx_call_finish(call, result, err);
}

/* Waits for room in the outbox and for `cost` of the stream's credit, and spends that. */
static int await_room(struct sbx_call *call, int stream, int64_t cost, struct sbx_error *err)
{
    int64_t deadline = next_deadline(call);
    SBX_LOCKED(&call->peer->mutex);
    for (;;) {
        json_t *result = NULL;
        if (check_patience(call, deadline, err) < 0 ||
            (call->reply && read_reply(call, &result, err) < 0))
            return -1;
        if (result)
            return sbx_fail(err, SBX_INTERNAL, "%s answered before it had everything",
                            call->peer->name);
        if (call->streams[stream].may_send >= cost && call->peer->outbox.cost < SBX_FULL_OUTBOX)
            break;
        if (await_change(call, deadline, err) < 0)
            return -1;
    }
    call->streams[stream].may_send -= cost;
    return 0;
}

static int send_on_credit(struct sbx_call *call, const struct sbx_frame *frame,
                          struct sbx_error *err)
{
    if (await_room(call, frame->stream, frame->size + SBX_FRAME_COST, err) < 0)
        return -1;
    return sbx_peer_send(call->peer, frame, err);
}

static void abandon_on_cancel(void *call)
{
    sbx_call_abandon(call);
}

int sbx_call_start(struct sbx_peer *peer, const char *method, const json_t *params,
                   struct sbx_patience patience, struct sbx_call **out, struct sbx_error *err)
{
    SBX_AUTO_CALL struct sbx_call *call = sbx_call_new(peer, method, NULL);
    if (!call)
        return sbx_fail_memory(err);
    call->patience = patience;
    call->watch = (struct sbx_cancel_watch){abandon_on_cancel, call};
    sbx_cancel_watch(patience.cancel, &call->watch);

    sbx_lock(&peer->mutex);
    call->id = ++peer->last_id;
    call->next = peer->calls;
    peer->calls = call;
    sbx_unlock(&peer->mutex);

    sbx_debug(SBX_DEBUG_VERBOSE, "call %u to %s: %s", (unsigned)call->id, peer->name, method);
    SBX_AUTO_JSON json_t *request = json_pack("{s:s, s:O*}", "method", method, "params", params);
    if (sbx_cancel_check(patience.cancel, err) < 0 || await_room(call, 0, 0, err) < 0 ||
        sbx_peer_send_json(peer, SBX_FRAME_REQUEST, call->id, request, err) < 0)
        return -1;
    *out = SBX_TAKE(call);
    return 0;
}

int sbx_call_write(struct sbx_call *call, int stream, const void *data, size_t size,
                   struct sbx_error *err)
{
    if (stream < 0 || stream >= SBX_DATA_STREAMS)
        return sbx_fail(err, SBX_INTERNAL, "a call has no stream %d", stream);
    for (size_t done = 0; done < size;) {
        uint32_t chunk = (uint32_t)SBX_MIN(size - done, SBX_LARGEST_CHUNK);
        struct sbx_frame frame = {SBX_FRAME_DATA, call->id, (uint8_t)stream, chunk,
                                  (char *)data + done};
        if (send_on_credit(call, &frame, err) < 0)
            return -1;
        done += chunk;
    }
    return 0;
}

int sbx_call_end(struct sbx_call *call, int stream, struct sbx_error *err)
{
    return sbx_peer_send(call->peer, &(struct sbx_frame){SBX_FRAME_END, call->id, (uint8_t)stream},
                         err);
}

int sbx_call_event(struct sbx_call *call, const json_t *event, struct sbx_error *err)
{
    SBX_AUTO_BUF struct sbx_buf text = {0};
    sbx_buf_add_json(&text, event, JSON_COMPACT);
    if (text.failed || text.size > SBX_LARGEST_CHUNK)
        return sbx_fail(err, SBX_INTERNAL, "an event is too large to send");
    struct sbx_frame frame = {SBX_FRAME_EVENT, call->id, SBX_EVENT_STREAM, (uint32_t)text.size,
                              text.data};
    return send_on_credit(call, &frame, err);
}

static ptrdiff_t stream_read(struct sbx_stream *stream, void *data, size_t size,
                             struct sbx_error *err)
{
    struct sbx_call_stream *self = (struct sbx_call_stream *)stream;
    struct sbx_message *unread = &self->unread;
    while (unread->size == 0 || unread->stream != 0) {
        if (unread->kind == SBX_MESSAGE_REPLY ||
            (unread->kind == SBX_MESSAGE_END && !unread->stream))
            return 0;
        if (sbx_call_next(self->call, unread, err) < 0)
            return -1;
    }
    size_t count = SBX_MIN(size, unread->size);
    memcpy(data, unread->data, count);
    unread->data += count;
    unread->size -= count;
    return (ptrdiff_t)count;
}

static int stream_write(struct sbx_stream *stream, const void *data, size_t size,
                        struct sbx_error *err)
{
    return sbx_call_write(((struct sbx_call_stream *)stream)->call, 0, data, size, err);
}

struct sbx_call_stream sbx_call_as_stream(struct sbx_call *call)
{
    return (struct sbx_call_stream){.stream = {stream_read, stream_write}, .call = call};
}
