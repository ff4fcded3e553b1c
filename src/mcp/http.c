/* One request a POST. Its answer is JSON, or an event stream once there is news or a long wait. */
#include "mcp/http.h"

#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "mcp/sessions.h"
#include "sandbox/remote/server_paths.h"

#define EVENT_STREAM "text/event-stream"

enum {
    QUIET_MS = 1500 /* after this, bytes must flow, or a proxy may give up */
};

struct reply {
    struct sbx_mcp_outlet outlet;
    struct sbx_exchange *exchange;
    int64_t began;
    bool may_stream;
    bool is_stateless;
    const char *homes;
};

static const char *field(const struct sbx_exchange *exchange, const char *name)
{
    return sbx_http_field(&exchange->request, name);
}

static void respond(struct sbx_exchange *exchange, int status, const json_t *message)
{
    SBX_AUTO_BUF struct sbx_buf text = {0};
    sbx_buf_add_json(&text, message, JSON_COMPACT | JSON_REAL_PRECISION(15));
    sbx_exchange_respond(exchange, status, "application/json", text.data, text.size, NULL);
}

/* Takes the refusal. */
static void refuse(struct sbx_exchange *exchange, int status, const json_t *request,
                   json_t *refusal)
{
    json_object_set(refusal, "id", json_object_get(request, "id"));
    respond(exchange, status, refusal);
    json_decref(refusal);
}

static void stream(struct reply *self, const char *text)
{
    if (!self->exchange->status) {
        sbx_exchange_add_field(self->exchange, "X-Accel-Buffering", "no");
        sbx_exchange_begin(self->exchange, 200, EVENT_STREAM, NULL);
    }
    sbx_exchange_send(self->exchange, text, strlen(text), NULL);
}

static int status_of(const struct reply *self, const json_t *response)
{
    int64_t code = sbx_json_int(json_object_get(response, "error"), "code", 0);
    if (self->outlet.is_malformed)
        return 400;
    /* To a client with a session, 404 would mean that the session is gone. */
    return self->is_stateless && code == SBX_RPC_METHOD_NOT_FOUND ? 404 : 200;
}

static void send_message(struct sbx_mcp_outlet *outlet, const json_t *message)
{
    struct reply *self = (struct reply *)outlet;
    SBX_AUTO_JSON json_t *shown = sbx_hide_server_paths(message, self->homes);
    if (!self->exchange->status && !json_object_get(message, "method")) {
        respond(self->exchange, status_of(self, message), shown);
    } else if (self->may_stream) {
        SBX_AUTO_BUF struct sbx_buf event = {0};
        sbx_buf_add_text(&event, "event: message\ndata: ");
        sbx_buf_add_json(&event, shown, JSON_COMPACT | JSON_REAL_PRECISION(15));
        sbx_buf_add_text(&event, "\n\n");
        stream(self, sbx_buf_text(&event));
    }
}

/* A stateless client cancels by hanging up; the others send a notification. */
static bool is_awaited(struct sbx_mcp_outlet *outlet)
{
    struct reply *self = (struct reply *)outlet;
    if (self->may_stream && sbx_now() - self->began > QUIET_MS)
        stream(self, ": working\n\n");
    return !self->is_stateless || !sbx_exchange_is_abandoned(self->exchange);
}

static bool mirrors(const char *header, const char *value)
{
    SBX_AUTO_BUF struct sbx_buf encoded = {0};
    sbx_buf_add_text(&encoded, "=?base64?");
    sbx_buf_add_base64(&encoded, value, strlen(value));
    sbx_buf_add_text(&encoded, "?=");
    return sbx_equal(header, value) || sbx_equal(header, sbx_buf_text(&encoded));
}

/* A proxy may route or filter by these headers, so they must say what the body does. */
static json_t *check_headers(const struct reply *self, const json_t *message, const char *revision)
{
    const json_t *params = json_object_get(message, "params");
    const char *method = sbx_json_string(message, "method");
    const char *name_key = sbx_equal(method, "resources/read") ? "uri"
                           : sbx_equal(method, "tools/call") || sbx_equal(method, "prompts/get")
                               ? "name"
                               : NULL;
    const struct {
        const char *header;
        const char *value;
    } pairs[] = {
        {"MCP-Protocol-Version", revision},
        {"Mcp-Method", method},
        {"Mcp-Name", name_key ? sbx_rpc_name(params, name_key) : NULL},
    };
    for (size_t i = 0; i < SBX_COUNT(pairs); i++) {
        const char *header = field(self->exchange, pairs[i].header);
        bool is_required = self->is_stateless && json_object_get(message, "id");
        if (pairs[i].value && (header ? !mirrors(header, pairs[i].value) : is_required))
            return sbx_rpc_error(SBX_RPC_HEADER_MISMATCH,
                                 "the header %s must be \"%.80s\", as in the body", pairs[i].header,
                                 pairs[i].value);
    }
    return NULL;
}

/* NULL when it has been refused. */
static json_t *read_message(struct sbx_exchange *exchange)
{
    SBX_AUTO_BUF struct sbx_buf body = {0};
    struct sbx_error err;
    if (sbx_exchange_read_body(exchange, SBX_RPC_LONGEST_LINE, &body, &err) < 0) {
        refuse(exchange, exchange->refusal ? exchange->refusal : 400, NULL,
               sbx_rpc_error(SBX_RPC_INVALID_REQUEST, "%s", err.message));
        return NULL;
    }
    SBX_AUTO(sbx_rpc_line_clear) struct sbx_rpc_line line = {0};
    json_t *refusal = NULL;
    sbx_rpc_line_add(&line, sbx_buf_text(&body), body.size);
    json_t *message = sbx_rpc_line_parse(&line, &refusal);
    if (!message)
        refuse(exchange, 400, NULL,
               refusal ? refusal : sbx_rpc_error(SBX_RPC_PARSE_ERROR, "the body is empty"));
    return message;
}

static void refuse_session(struct sbx_exchange *exchange, const json_t *request,
                           const struct sbx_error *why)
{
    refuse(exchange, why->code == SBX_NOT_FOUND ? 404 : 503, request,
           sbx_rpc_error(SBX_RPC_INVALID_REQUEST, "%s", why->message));
}

static void deliver(struct reply *reply, const struct sbx_mcp_session *session, json_t *message)
{
    bool is_request = json_object_get(message, "id") && json_object_get(message, "method");
    /* Without a session, the id in a cancellation could as well be another client's. */
    if (is_request || *session->id)
        sbx_mcp_receive(session->server, message, &reply->outlet);
    if (reply->exchange->status)
        return;
    if (is_request && reply->may_stream)
        stream(reply, ": cancelled\n\n");
    else
        sbx_exchange_respond(reply->exchange, 202, NULL, "", 0, NULL);
}

static void answer_post(struct sbx_mcp_endpoint *endpoint, const struct sbx_context *context,
                        const char *caller, struct sbx_exchange *exchange)
{
    SBX_AUTO_JSON json_t *message = read_message(exchange);
    if (!message)
        return;
    const json_t *meta = json_object_get(json_object_get(message, "params"), "_meta");
    const char *revision = sbx_rpc_name(meta, SBX_MCP_META("protocolVersion"));
    const char *accepted = field(exchange, "Accept");
    bool is_stateless = revision && !sbx_mcp_has_handshake(revision);
    bool opens = !is_stateless && sbx_equal(sbx_json_string(message, "method"), "initialize");
    struct reply reply = {
        {send_message, is_awaited, opens ? NULL : field(exchange, "MCP-Protocol-Version")},
        exchange,
        sbx_now(),
        accepted && strstr(accepted, EVENT_STREAM),
        is_stateless,
        endpoint->homes};
    json_t *mismatch = check_headers(&reply, message, revision);
    if (mismatch) {
        refuse(exchange, 400, message, mismatch);
        return;
    }

    const char *named = is_stateless ? NULL : field(exchange, "Mcp-Session-Id");
    const char *id = named ? named : "";
    SBX_AUTO_MCP_SESSION struct sbx_mcp_session *session = NULL;
    struct sbx_error err;
    if (sbx_mcp_session_hold(endpoint, context, caller, opens ? NULL : id, &session, &err) < 0) {
        refuse_session(exchange, message, &err);
        return;
    }
    if (opens)
        sbx_exchange_add_field(exchange, "Mcp-Session-Id", session->id);
    deliver(&reply, session, message);
}

void sbx_mcp_answer_http(struct sbx_mcp_endpoint *endpoint, const struct sbx_context *context,
                         const char *caller, struct sbx_exchange *exchange)
{
    const char *id = field(exchange, "Mcp-Session-Id");
    SBX_AUTO_MCP_SESSION struct sbx_mcp_session *session = NULL;
    struct sbx_error err;
    if (sbx_equal(exchange->method, "POST")) {
        answer_post(endpoint, context, caller, exchange);
    } else if (!id || !*id) {
        refuse(exchange, 400, NULL,
               sbx_rpc_error(SBX_RPC_INVALID_REQUEST, "Mcp-Session-Id must name what to end"));
    } else if (sbx_mcp_session_hold(endpoint, context, caller, id, &session, &err) < 0) {
        refuse_session(exchange, NULL, &err);
    } else {
        sbx_mcp_session_end(session);
        sbx_exchange_respond(exchange, 204, NULL, "", 0, NULL);
    }
}
