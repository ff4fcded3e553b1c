/* Calls over a channel. One side makes them and the other serves them, many at once.
 *
 * A call is a request and a reply. In between, either side may send events and the bytes of
 * numbered streams. Each stream has a window of its own, so a slow reader holds up nothing but its
 * sender, and a peer that ignores the window loses the connection. */
#pragma once

#include "base/cancel.h"
#include "base/json.h"
#include "base/stream.h"

struct sbx_peer;
struct sbx_call;

/* Making calls */

/* Takes the stream, also on failure. `name` is for messages: "the guest". */
int sbx_peer_connect(struct sbx_stream *stream, const char *name, struct sbx_peer **out,
                     struct sbx_error *err);
/* Ends the connection; calls fail from now on. */
void sbx_peer_interrupt(struct sbx_peer *peer);
/* Whether the connection has ended, by either side's doing. */
bool sbx_peer_is_closed(struct sbx_peer *peer);
/* Every call must be closed first. Accepts NULL. */
void sbx_peer_close(struct sbx_peer *peer);

/* What ends a call's waiting. */
struct sbx_patience {
    struct sbx_cancel *cancel;
    int64_t deadline; /* for the whole call */
    int64_t silence;  /* for any one wait, in ms; 0 is no limit */
};

int sbx_call_start(struct sbx_peer *peer, const char *method, const json_t *params,
                   struct sbx_patience patience, struct sbx_call **out, struct sbx_error *err);
/* Waits for the reply, passing over anything else. `result` may be NULL. */
int sbx_call_finish(struct sbx_call *call, json_t **result, struct sbx_error *err);
/* Cancels the call if it has no reply yet, and clears the variable. */
void sbx_call_close(struct sbx_call **call);
#define SBX_AUTO_CALL SBX_AUTO(sbx_call_close)

/* Start, finish and close. */
int sbx_peer_ask(struct sbx_peer *peer, const char *method, const json_t *params,
                 struct sbx_patience patience, json_t **result, struct sbx_error *err);

/* Serving them */

/* Runs on a thread of its own. Leaving *result NULL replies with an empty object. */
typedef int sbx_call_handler(void *context, struct sbx_call *call, json_t **result,
                             struct sbx_error *err);

/* Serves until the connection has ended and every handler has returned. */
int sbx_peer_serve(struct sbx_stream *stream, sbx_call_handler *handler, void *context,
                   struct sbx_error *err);
/* The same, for a first call that needs nothing more from the caller: it is answered before any
 * thread is started. `get_ready` runs next, while the caller is busy with that answer. */
typedef int sbx_get_ready(struct sbx_error *err);
int sbx_peer_serve_at_once(struct sbx_stream *stream, sbx_call_handler *handler, void *context,
                           sbx_get_ready *get_ready, struct sbx_error *err);

const char *sbx_call_method(const struct sbx_call *call);
/* Always an object. */
json_t *sbx_call_params(const struct sbx_call *call);
/* Requested when the caller cancels or goes away. Its watchers must not touch this channel. */
struct sbx_cancel *sbx_call_cancellation(struct sbx_call *call);

/* Both sides. One thread may receive while others send. */

enum sbx_message_kind {
    SBX_MESSAGE_DATA,
    SBX_MESSAGE_END,
    SBX_MESSAGE_EVENT,
    SBX_MESSAGE_REPLY
};

/* Valid until the next one. */
struct sbx_message {
    enum sbx_message_kind kind;
    int stream;
    const char *data;
    size_t size;
    json_t *json; /* the event or the result; always an object */
};

/* An error reply fails with that error. */
int sbx_call_next(struct sbx_call *call, struct sbx_message *out, struct sbx_error *err);
int sbx_call_write(struct sbx_call *call, int stream, const void *data, size_t size,
                   struct sbx_error *err);
int sbx_call_end(struct sbx_call *call, int stream, struct sbx_error *err);
int sbx_call_event(struct sbx_call *call, const json_t *event, struct sbx_error *err);
/* Passes another call's bytes, or the end of a stream, on to this one; other messages go nowhere.
 */
int sbx_call_forward(struct sbx_call *call, const struct sbx_message *message,
                     struct sbx_error *err);
/* Likewise with all that comes from `from`, until either call fails. */
void sbx_call_forward_all(struct sbx_call *call, struct sbx_call *from);
/* Makes every thread that waits on the call, now or later, fail. A handler can still reply. */
void sbx_call_abandon(struct sbx_call *call);

/* A call's stream 0 as an sbx_stream. Needs no closing. */
struct sbx_call_stream {
    struct sbx_stream stream;
    struct sbx_call *call;
    struct sbx_message unread;
};
struct sbx_call_stream sbx_call_as_stream(struct sbx_call *call);
