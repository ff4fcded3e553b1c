#include "server/router.h"

#include <string.h>

#include "base/clock.h"
#include "base/system.h"
#include "base/text.h"
#include "http/url.h"
#include "sandbox/remote/server_paths.h"
#include "server/checks.h"
#include "server/gateway.h"
#include "server/log.h"
#include "server/operations.h"
#include "server/records.h"
#include "server/routes.h"
#include "server/tenants.h"
#include "server/tokens.h"

enum {
    LONGEST_LOGGED_PATH = 200
};

static const int statuses[] = {
    [SBX_INTERNAL] = 500,    [SBX_INVALID_REQUEST] = 400, [SBX_NOT_FOUND] = 404,
    [SBX_CONFLICT] = 409,    [SBX_UNAUTHORIZED] = 401,    [SBX_DENIED] = 403,
    [SBX_UNSUPPORTED] = 422, [SBX_NO_CAPACITY] = 503,     [SBX_TIMEOUT] = 504,
    [SBX_CANCELLED] = 409,   [SBX_FAILED] = 422,
};

/* A call, with what only the router needs. */
struct passage {
    struct sbx_api_call call;
    int64_t began;
    json_t *holder;             /* of the token */
    struct sbx_tenant *counted; /* whose limits the request counts against */
};

static void passage_free(struct passage *self)
{
    if (self->counted)
        sbx_tenant_leave(self->counted);
    json_decref(self->holder);
    json_decref(self->call.path);
    json_decref(self->call.query);
    json_decref(self->call.body);
    json_decref(self->call.record);
}

static struct passage passage_new(struct sbx_api *api, struct sbx_exchange *http)
{
    struct passage self = {{api, http, .path = json_object(), .query = json_object()}, sbx_now()};
    snprintf(self.call.request_id, sizeof self.call.request_id, "%016llx",
             (unsigned long long)sbx_random());
    return self;
}

static void add_usual_fields(const struct sbx_api_call *call)
{
    sbx_exchange_add_field(call->http, "X-Request-Id", call->request_id);
    sbx_exchange_add_field(call->http, "Cache-Control", "no-store");
    sbx_exchange_add_field(call->http, "X-Content-Type-Options", "nosniff");
}

int sbx_respond(struct sbx_api_call *call, const char *type, const void *data, size_t size,
                struct sbx_error *err)
{
    return sbx_exchange_respond(call->http, call->status ? call->status : 200, type, data, size,
                                err);
}

static void send_json(struct sbx_api_call *call, const json_t *answer)
{
    SBX_AUTO_JSON json_t *shown = sbx_hide_server_paths(answer, call->api->homes);
    SBX_AUTO_BUF struct sbx_buf text = {0};
    sbx_buf_add_json(&text, shown, JSON_COMPACT);
    sbx_buf_add_char(&text, '\n');
    if (text.failed)
        call->status = statuses[SBX_INTERNAL];
    sbx_respond(call, "application/json", text.data, text.failed ? 0 : text.size,
                &(struct sbx_error){0});
}

static void send_error(struct sbx_api_call *call, const struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *answer = sbx_error_to_json(err);
    sbx_json_set_text(answer, "request_id", call->request_id);
    if (call->status < 400)
        call->status = call->http->refusal ? call->http->refusal : statuses[err->code];
    if (err->code == SBX_UNAUTHORIZED)
        sbx_exchange_add_field(call->http, "WWW-Authenticate", "Bearer");
    if (call->status == 429)
        sbx_exchange_add_field(call->http, "Retry-After", "1");
    send_json(call, answer);
}

/* Neither the query nor the body is logged, as either may hold a secret. */
static void account_for(const struct passage *self, const struct sbx_error *failure)
{
    const struct sbx_api_call *call = &self->call;
    const struct sbx_exchange *http = call->http;
    int64_t duration = sbx_now() - self->began;
    sbx_count_request(&call->api->metrics, call->route ? call->route->method : "",
                      call->route ? call->route->path : "", http->status, duration);
    sbx_log_info(
        "request",
        json_pack("{s:s, s:s, s:s, s:o, s:i, s:I, s:s*, s:s*, s:s*}", "request_id",
                  call->request_id, "peer", http->peer, "method", http->method, "path",
                  sbx_json_from_bytes(http->path, strnlen(http->path, LONGEST_LOGGED_PATH)),
                  "status", http->status, "duration_ms", (json_int_t)duration, "tenant",
                  call->tenant ? call->tenant->name : NULL, "token", call->token, "code",
                  failure ? sbx_code_name(failure->code) : NULL));
    if (failure && failure->code == SBX_INTERNAL)
        sbx_log_error("request_failed", failure);
}

static int find_route(struct sbx_api_call *call, struct sbx_error *err)
{
    const struct sbx_exchange *http = call->http;
    SBX_AUTO_BUF struct sbx_buf allowed = {0};
    for (const struct sbx_route *route = call->api->routes; route->method; route++) {
        if (!sbx_path_fits(route->path, http->path, call->path))
            continue;
        bool is_probe = sbx_equal(http->method, "HEAD") && route->access == SBX_OPEN_TO_ANYONE;
        if (sbx_equal(route->method, is_probe ? "GET" : http->method)) {
            call->route = route;
            return 0;
        }
        sbx_buf_add_item(&allowed, ", ", route->method);
    }
    if (!allowed.size) {
        sbx_fail(err, SBX_NOT_FOUND, "there is no route %.200s", http->path);
        return sbx_hint(err, "/v1/openapi.json lists them");
    }
    call->status = 405;
    sbx_exchange_add_field(call->http, "Allow", allowed.data);
    return sbx_fail(err, SBX_INVALID_REQUEST, "that route takes %s, not %s", allowed.data,
                    http->method);
}

int sbx_act_for(struct sbx_api_call *call, const char *tenant, struct sbx_error *err)
{
    if (sbx_equal(tenant, call->tenant->name))
        return 0;
    if (call->is_admin)
        return sbx_tenant_find(call->api, tenant, &call->tenant, err);
    sbx_fail(err, SBX_DENIED, "this token is of the tenant %s", call->tenant->name);
    return sbx_hint(err, "only an admin's can act for another");
}

static int identify(struct passage *self, struct sbx_error *err)
{
    struct sbx_api_call *call = &self->call;
    const char *token = sbx_bearer_token(sbx_http_field(&call->http->request, "Authorization"));
    if (sbx_token_check(call->api->store, token, &self->holder, err) < 0 ||
        sbx_tenant_find(call->api, sbx_json_text(self->holder, "tenant"), &call->tenant, err) < 0)
        return -1;
    call->token = sbx_json_text(self->holder, "id");
    call->is_admin = sbx_json_bool(self->holder, "admin");
    if (sbx_tenant_enter(call->tenant, err) < 0) {
        call->status = 429;
        return -1;
    }
    self->counted = call->tenant;
    if (call->route->access == SBX_NEEDS_ADMIN && !call->is_admin) {
        sbx_fail(err, SBX_DENIED, "only an admin's token can do that");
        return sbx_hint(err, "ask the server's operator");
    }
    SBX_AUTO_FREE char *tenant = sbx_query_value(call->http->query, "tenant");
    if (tenant && *tenant)
        return sbx_act_for(call, tenant, err);
    call->sees_all = call->is_admin;
    return 0;
}

/* Another tenant's sandbox gets the same answer as one that never was. */
static int find_sandbox(struct sbx_api_call *call, struct sbx_error *err)
{
    const char *selector = sbx_json_text(call->path, "id");
    if (!sbx_starts_with(call->route->path, SBX_SANDBOX_PATH) ||
        (call->route->op && sbx_equal(selector, "-")))
        return 0;
    if (sbx_record_find(call->tenant, selector, call->is_admin, &call->record, err) < 0)
        return -1;
    call->sandbox = sbx_json_text(call->record, "id");
    return sbx_act_for(call, sbx_json_text(call->record, "tenant"), err);
}

static int read_query_param(struct sbx_api_call *call, const struct sbx_param *param,
                            struct sbx_error *err)
{
    SBX_AUTO_FREE char *text = sbx_query_value(call->http->query, param->name);
    json_t *value = NULL;
    if (text && sbx_value_from_text(&param->type, text, &value, err) < 0)
        return sbx_fail_within(err, "%s", param->name);
    json_object_set_new(call->query, param->name, value);
    return 0;
}

static int read_request(struct sbx_api_call *call, struct sbx_error *err)
{
    const struct sbx_route *route = call->route;
    for (const struct sbx_param *const *param = route->query; param && *param; param++)
        if (read_query_param(call, *param, err) < 0)
            return -1;
    if (route->op && read_query_param(call, &sbx_param_await, err) < 0)
        return -1;
    /* A stranger's body is not worth memory or a wait. */
    if (route->reads_own_body || route->access == SBX_OPEN_TO_ANYONE)
        return 0;
    SBX_AUTO_BUF struct sbx_buf body = {0};
    if (sbx_exchange_read_body(call->http, SBX_LARGEST_BODY, &body, err) < 0)
        return -1;
    return sbx_parse_body(body.data, body.size, &call->body, err);
}

static int dispatch(struct passage *self, json_t **answer, struct sbx_error *err)
{
    struct sbx_api_call *call = &self->call;
    const struct sbx_http *request = &call->http->request;
    SBX_AUTO_FREE char *tunnel = sbx_tunnel_subdomain(call->api, sbx_http_field(request, "Host"));
    add_usual_fields(call);
    if (tunnel)
        return sbx_pass_to_tunnel(call, tunnel, err);
    if (sbx_check_host_and_origin(json_object_get(call->api->options, "host"),
                                  sbx_http_field(request, "Host"),
                                  sbx_http_field(request, "Origin"), err) < 0 ||
        find_route(call, err) < 0)
        return -1;
    if (call->route->access != SBX_OPEN_TO_ANYONE &&
        (identify(self, err) < 0 || find_sandbox(call, err) < 0))
        return -1;
    return read_request(call, err) < 0 ? -1 : call->route->handle(call, answer, err);
}

static void handle(void *api, struct sbx_exchange *http)
{
    SBX_AUTO(passage_free) struct passage self = passage_new(api, http);
    SBX_AUTO_JSON json_t *answer = NULL;
    struct sbx_error err;
    bool failed = dispatch(&self, &answer, &err) < 0;
    if (failed && !http->status)
        send_error(&self.call, &err);
    else if (!http->status)
        send_json(&self.call, answer);
    account_for(&self, failed ? &err : NULL);
}

static void refuse(void *api, struct sbx_exchange *http, int status, const struct sbx_error *why)
{
    SBX_AUTO(passage_free) struct passage self = passage_new(api, http);
    self.call.status = status;
    add_usual_fields(&self.call);
    send_error(&self.call, why);
    account_for(&self, why);
}

struct sbx_http_service sbx_router(struct sbx_api *api)
{
    return (struct sbx_http_service){handle, refuse, api};
}
