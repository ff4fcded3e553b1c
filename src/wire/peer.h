/* What call.c, peer.c and serve.c share. Everything else uses call.h. */
#pragma once

#include "wire/call.h"
#include "wire/frame.h"

enum {
    SBX_WINDOW = 1 << 20,
    SBX_FRAME_COST = 128, /* charged for each frame, so that tiny ones cannot pile up for free */
    SBX_FULL_OUTBOX = 1 << 18, /* requests and data wait from here on */
};

struct sbx_parcel {
    struct sbx_frame frame;
    struct sbx_parcel *next;
};

/* Starts zeroed. */
struct sbx_parcels {
    struct sbx_parcel *first;
    struct sbx_parcel *last;
    size_t cost;
};

/* Takes the frame's payload, unless it fails. */
int sbx_parcels_add(struct sbx_parcels *parcels, struct sbx_frame *frame, struct sbx_error *err);
/* False if there is none. The caller frees the payload. */
bool sbx_parcels_take(struct sbx_parcels *parcels, struct sbx_frame *out);
void sbx_parcels_free(struct sbx_parcels *parcels);

struct sbx_call {
    struct sbx_peer *peer;
    uint32_t id;
    char *method;
    json_t *params;
    struct sbx_patience patience;
    struct sbx_cancel_watch watch;  /* on the patience's token */
    struct sbx_cancel cancellation; /* for a handler */

    /* Under the peer's mutex */
    struct sbx_call *next;
    struct sbx_condition changed;
    struct sbx_parcels inbox;
    json_t *reply;
    bool abandoned;
    bool claimed; /* by a worker */
    struct {
        int64_t may_send;
        int64_t may_receive;
        int64_t consumed; /* and not yet given back as credit */
        bool ended;
    } streams[SBX_EVENT_STREAM + 1];

    /* The receiving thread's */
    char *payload;
    json_t *event;
};

struct sbx_peer {
    struct sbx_stream *stream;
    const char *name;
    struct sbx_thread *reader; /* these two on the calling side only */
    struct sbx_thread *writer; /* started when it is first needed */
    int64_t solo_until;        /* with no reader yet: how long its caller may do the reading */
    uint32_t frames_read;      /* these two are for whoever reads */
    bool greeted;

    struct sbx_mutex send_mutex; /* for that, and: */
    size_t sent;

    struct sbx_mutex write_mutex;
    uint32_t frames_written;

    struct sbx_mutex mutex;
    struct sbx_call *calls;
    struct sbx_parcels outbox; /* for the writer */
    struct sbx_condition outbox_changed;
    uint32_t last_id;
    bool closed;
    struct sbx_error why_closed;

    /* Set on the serving side only; called by the reader without the mutex. */
    int (*on_request)(struct sbx_peer *peer, const struct sbx_frame *frame, struct sbx_error *err);
};

int sbx_peer_greet(struct sbx_peer *peer, struct sbx_error *err);
/* Reads frames until the connection ends; 0 if it ended cleanly. */
int sbx_peer_read_all(struct sbx_peer *peer, struct sbx_error *err);
/* For a caller, holding the mutex, that would wait for a frame: false if it still must. */
bool sbx_peer_read_as_caller(struct sbx_peer *peer, int64_t deadline);
/* On the calling side this never blocks. */
int sbx_peer_send(struct sbx_peer *peer, const struct sbx_frame *frame, struct sbx_error *err);
int sbx_peer_send_json(struct sbx_peer *peer, enum sbx_frame_type type, uint32_t call,
                       const json_t *json, struct sbx_error *err);
/* Fails with the reason that the connection ended. */
int sbx_peer_fail_closed(const struct sbx_peer *peer, struct sbx_error *err);
/* NULL unless the payload is a JSON object. */
json_t *sbx_frame_json(const struct sbx_frame *frame);

/* Takes `params`. The call is not in the peer's list yet. */
struct sbx_call *sbx_call_new(struct sbx_peer *peer, const char *method, json_t *params);
/* Takes it out of the peer's list and frees it. */
void sbx_call_free(struct sbx_call *call);
