#include "server/channel.h"

#include "base/clock.h"
#include "base/path.h"
#include "base/text.h"
#include "http/websocket.h"
#include "ops/remote.h"
#include "ops/table.h"
#include "sandbox/audit.h"
#include "sandbox/remote/server_paths.h"
#include "sandbox/remote/traits.h"
#include "sandbox/state.h"
#include "server/checks.h"
#include "server/routes.h"
#include "server/tenants.h"
#include "server/tokens.h"

enum {
    MOST_CALLS = 32,
    STATUS_MS = 30000,
};

struct channel {
    struct sbx_api_call *request;
    char by[100];

    struct sbx_mutex mutex;
    struct sbx_session *session; /* set once */
    bool is_choosing;
    int calls;
};

struct relay {
    struct sbx_call *caller;
    struct sbx_call *supervisor;
};

static void upload(void *pointer)
{
    struct relay *relay = pointer;
    sbx_call_forward_all(relay->supervisor, relay->caller);
}

static int download(struct relay *relay, json_t **result, struct sbx_error *err)
{
    for (struct sbx_message message; sbx_call_next(relay->supervisor, &message, err) == 0;) {
        if (message.kind == SBX_MESSAGE_REPLY)
            return sbx_json_give(json_incref(message.json), result, err);
        if ((message.kind == SBX_MESSAGE_EVENT
                 ? sbx_call_event(relay->caller, message.json, err)
                 : sbx_call_forward(relay->caller, &message, err)) < 0)
            return -1;
    }
    return -1;
}

static int pass_on(const struct channel *self, struct sbx_session *session, struct sbx_call *call,
                   json_t **result, struct sbx_error *err)
{
    /* The client sets the deadline, and cancels when it passes. */
    struct sbx_patience patience = {sbx_call_cancellation(call), SBX_NEVER};
    const char *method = sbx_call_method(call);
    SBX_AUTO_JSON json_t *params = NULL;
    struct relay relay = {call};
    struct sbx_thread *uploader = NULL;
    if (sbx_channel_filter(method, sbx_call_params(call), self->by, &params, err) < 0 ||
        sbx_call_start(session->peer, method, params, patience, &relay.supervisor, err) < 0)
        return -1;
    int status =
        sbx_thread_start(upload, &relay, &uploader, err) < 0 ? -1 : download(&relay, result, err);
    sbx_call_abandon(relay.caller);
    sbx_call_abandon(relay.supervisor);
    sbx_thread_join(uploader);
    sbx_call_close(&relay.supervisor);
    return status;
}

static int describe(struct sbx_session *session, struct sbx_call *call, json_t **result,
                    struct sbx_error *err)
{
    struct sbx_patience patience = {sbx_call_cancellation(call), sbx_deadline_in(STATUS_MS)};
    json_t *status = NULL;
    if (sbx_peer_ask(session->peer, "status", NULL, patience, &status, err) < 0)
        return -1;
    return sbx_json_give(
        json_pack("{s:o, s:o}", "status", status, "backend", sbx_backend_to_json(session->backend)),
        result, err);
}

static int choose(struct channel *self, struct sbx_call *call, bool makes, struct sbx_session **out,
                  struct sbx_error *err)
{
    const struct sbx_tenant *tenant = self->request->tenant;
    sbx_lock(&self->mutex);
    bool is_first = !self->session && !self->is_choosing;
    self->is_choosing |= is_first;
    sbx_unlock(&self->mutex);
    if (!is_first)
        return sbx_fail(err, SBX_CONFLICT, "this channel has its sandbox already");
    int status = makes ? sbx_channel_make(tenant, call, out, err)
                       : sbx_open_sandbox(&tenant->context, NULL, out, err);
    SBX_LOCKED(&self->mutex);
    self->is_choosing = false;
    if (status == 0) {
        (*out)->owned = false; /* the supervisor knows whether it ends with this connection */
        self->session = *out;
    }
    return status;
}

static int answer_call(struct channel *self, struct sbx_session *session, struct sbx_call *call,
                       json_t **result, struct sbx_error *err)
{
    bool makes = sbx_equal(sbx_call_method(call), "make");
    if (makes || sbx_equal(sbx_call_method(call), "attach"))
        return (makes || !session) && choose(self, call, makes, &session, err) < 0
                   ? -1
                   : describe(session, call, result, err);
    return session ? pass_on(self, session, call, result, err)
                   : sbx_fail(err, SBX_INVALID_REQUEST, "the first call must be attach or make");
}

/* A channel can last for hours, and a token that was revoked meanwhile gets nothing more. */
static int check_token(const struct sbx_api_call *request, struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *holder = NULL;
    const char *field = sbx_http_field(&request->http->request, "Authorization");
    return sbx_token_check(request->api->store, sbx_bearer_token(field), &holder, err);
}

/* Of the replies, only a status has such a path. The others are the guest's. */
static void hide_paths(const char *homes, int status, json_t **result, struct sbx_error *err)
{
    if (status < 0) {
        SBX_AUTO_JSON json_t *failure = sbx_error_to_json(err);
        SBX_AUTO_JSON json_t *shown = sbx_hide_server_paths(failure, homes);
        sbx_error_from_json(shown, err);
    } else if (json_object_get(*result, "folder") || json_object_get(*result, "status")) {
        SBX_AUTO_JSON json_t *reply = *result;
        *result = sbx_hide_server_paths(reply, homes);
    }
}

static int dispatch(void *context, struct sbx_call *call, json_t **result, struct sbx_error *err)
{
    struct channel *self = context;
    sbx_lock(&self->mutex);
    bool has_room = ++self->calls <= MOST_CALLS;
    struct sbx_session *session = self->session;
    sbx_unlock(&self->mutex);
    int status =
        has_room ? check_token(self->request, err)
                 : sbx_fail(err, SBX_NO_CAPACITY, "a channel carries %d calls at once", MOST_CALLS);
    if (status == 0)
        status = answer_call(self, session, call, result, err);
    hide_paths(self->request->api->homes, status, result, err);
    SBX_LOCKED(&self->mutex);
    self->calls--;
    return status;
}

static int open_named(const struct sbx_api_call *call, struct sbx_session **out,
                      struct sbx_error *err)
{
    if (!sbx_json_string(call->record, "ended_at"))
        return sbx_session_open(&call->tenant->context, call->sandbox, out, err);
    sbx_fail(err, SBX_NOT_FOUND, "sandbox %s has ended: %s", call->sandbox,
             sbx_json_text(call->record, "reason"));
    return sbx_hint(err, "`sbx list` shows those that are running");
}

static int serve_channel(struct sbx_api_call *call, json_t **answer, struct sbx_error *err)
{
    (void)answer;
    struct channel self = {call};
    snprintf(self.by, sizeof self.by, "remote %s", call->token);
    if (call->sandbox && open_named(call, &self.session, err) < 0)
        return -1;
    struct sbx_stream *stream = NULL;
    int status = sbx_websocket_accept(call->http, &stream, err);
    if (status == 0) /* how a client leaves is no failure of the request's */
        sbx_peer_serve(stream, dispatch, &self, NULL);
    sbx_stream_close(&stream);
    sbx_session_close(&self.session);
    return status;
}

const struct sbx_route sbx_route_channel = {
    "GET", SBX_SANDBOX_PATH "/channel",
    "A WebSocket that carries a client's calls to the sandbox: commands, files and its desktop",
    .handle = serve_channel};

const struct sbx_route sbx_route_new_channel = {
    "GET", "/v1/channel",
    "A channel whose first call picks the only sandbox, or boots one that ends with it",
    .handle = serve_channel};

static int list_backends(struct sbx_api_call *call, json_t **answer, struct sbx_error *err)
{
    return sbx_describe_served_backends(&call->tenant->context, answer, err);
}

const struct sbx_route sbx_route_backends = {
    "GET", "/v1/backends", "The server's backends: their traits, and why one cannot run",
    .handle = list_backends};

static int send_audit(struct sbx_api_call *call, json_t **answer, struct sbx_error *err)
{
    (void)answer;
    SBX_AUTO_FREE char *run = sbx_run_folder(sbx_tenant_home(call->tenant), call->sandbox);
    SBX_AUTO_FREE char *path = sbx_path_join(run, SBX_AUDIT_FILE);
    SBX_AUTO(sbx_file_unmap) struct sbx_mapping log = {0};
    if (sbx_file_map(path, &log, NULL) < 0)
        return sbx_fail(err, SBX_NOT_FOUND, "sandbox %s has no audit log any more", call->sandbox);
    return sbx_respond(call, "application/jsonl", log.size ? (const void *)log.data : "", log.size,
                       err);
}

const struct sbx_route sbx_route_audit = {"GET", SBX_SANDBOX_PATH "/audit",
                                          "A sandbox's audit log, one JSON object a line",
                                          .handle = send_audit};
