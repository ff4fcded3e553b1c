/* The serving side of a channel. Calls get a thread each, so a stuck one blocks no other. Threads
 * are kept for the next call: under Wine, a new one's first window call costs milliseconds. */
#include "base/clock.h"
#include "base/task.h"
#include "wire/peer.h"

enum {
    MOST_WORKERS = 256
};

struct server {
    struct sbx_peer peer;
    sbx_call_handler *handler;
    void *context;
    sbx_get_ready *get_ready; /* until the first call, if the reader is to answer that */

    /* Under the peer's mutex */
    struct sbx_condition work;
    size_t unanswered;

    /* The reader's */
    struct sbx_task *workers[MOST_WORKERS];
    size_t worker_count;
};

static void send_error(struct sbx_peer *peer, uint32_t call, const struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *reply = json_pack("{s:o}", "error", sbx_error_to_json(err));
    if (sbx_peer_send_json(peer, SBX_FRAME_REPLY, call, reply, NULL) < 0)
        sbx_peer_interrupt(peer); /* or the caller would wait for ever */
}

static void answer(struct server *server, struct sbx_call *call)
{
    struct sbx_error err = {0};
    SBX_AUTO_JSON json_t *result = NULL;
    int status = server->handler(server->context, call, &result, &err);
    uint32_t id = call->id;
    sbx_call_free(call);

    /* Free before the reply leaves, so that the caller's next request finds this thread. */
    sbx_lock(&server->peer.mutex);
    server->unanswered--;
    sbx_unlock(&server->peer.mutex);

    SBX_AUTO_JSON json_t *reply =
        json_pack("{s:o}", "result", result ? SBX_TAKE(result) : json_object());
    if (status < 0 || sbx_peer_send_json(&server->peer, SBX_FRAME_REPLY, id, reply, &err) < 0)
        send_error(&server->peer, id, &err);
}

/* The oldest call that no worker has; NULL when the connection has ended and none is left. */
static struct sbx_call *claim_call(struct server *server)
{
    SBX_LOCKED(&server->peer.mutex);
    for (;;) {
        struct sbx_call *oldest = NULL;
        for (struct sbx_call *call = server->peer.calls; call; call = call->next)
            if (!call->claimed)
                oldest = call;
        if (oldest)
            oldest->claimed = true;
        if (oldest || server->peer.closed)
            return oldest;
        sbx_wait(&server->work, &server->peer.mutex, SBX_NEVER);
    }
}

static void work(void *server)
{
    for (struct sbx_call *call; (call = claim_call(server));)
        answer(server, call);
}

static int ensure_idle_worker(struct server *server, struct sbx_error *err)
{
    sbx_lock(&server->peer.mutex);
    bool idle = server->unanswered < server->worker_count;
    sbx_unlock(&server->peer.mutex);
    if (idle)
        return 0;
    if (server->worker_count == MOST_WORKERS)
        return sbx_fail(err, SBX_NO_CAPACITY, "%d requests are running already", MOST_WORKERS);
    if (sbx_task_start(work, server, &server->workers[server->worker_count], err) < 0)
        return -1;
    server->worker_count++;
    return 0;
}

static int answer_first(struct server *server, struct sbx_error *err)
{
    answer(server, claim_call(server));
    if (SBX_TAKE(server->get_ready)(err) < 0)
        return -1;
    ensure_idle_worker(server, NULL); /* if it fails, the next call is told */
    return 0;
}

static int on_request(struct sbx_peer *peer, const struct sbx_frame *frame, struct sbx_error *err)
{
    struct server *server = (struct server *)peer;
    SBX_AUTO_JSON json_t *request = sbx_frame_json(frame);
    const char *method = sbx_json_string(request, "method");
    json_t *params = json_object_get(request, "params");
    if (!method)
        return sbx_fail(err, SBX_INTERNAL, "it sent a request with no method");
    if (!server->get_ready && ensure_idle_worker(server, err) < 0) {
        send_error(peer, frame->call, err);
        return 0;
    }
    struct sbx_call *call =
        sbx_call_new(peer, method, json_is_object(params) ? json_incref(params) : json_object());
    if (!call)
        return sbx_fail_memory(err);
    call->id = frame->call;
    json_decref(SBX_TAKE(request)); /* before a worker shares the parameters */

    sbx_lock(&peer->mutex);
    call->next = peer->calls;
    peer->calls = call;
    server->unanswered++;
    sbx_unlock(&peer->mutex);
    sbx_wake_one(&server->work);
    return server->get_ready ? answer_first(server, err) : 0;
}

int sbx_peer_serve_at_once(struct sbx_stream *stream, sbx_call_handler *handler, void *context,
                           sbx_get_ready *get_ready, struct sbx_error *err)
{
    struct server server = {
        .peer = {.stream = stream, .name = "the caller", .on_request = on_request},
        .handler = handler,
        .context = context,
        .get_ready = get_ready,
    };
    if (sbx_peer_greet(&server.peer, err) < 0)
        return -1;
    int status = sbx_peer_read_all(&server.peer, err);
    sbx_wake_all(&server.work);
    for (size_t i = 0; i < server.worker_count; i++)
        sbx_task_join(server.workers[i]);
    return status;
}

int sbx_peer_serve(struct sbx_stream *stream, sbx_call_handler *handler, void *context,
                   struct sbx_error *err)
{
    return sbx_peer_serve_at_once(stream, handler, context, NULL, err);
}
