#include "sandbox/remote/api.h"

#include "base/clock.h"
#include "base/debug.h"
#include "base/text.h"
#include "http/websocket.h"
#include "sandbox/remote/mirror.h"

enum {
    LARGEST_ANSWER = 128 << 20,
    LARGEST_REFUSAL = 64 << 10,
    WAIT_MS = 20000, /* short enough for a proxy in front */
    FIRST_WAIT_MS = 500,
    ANSWER_MS = 120000,
    GREETING_MS = 30000,
    RETRIES = 3,
    RETRY_MS = 1000,
    TOO_MANY_REQUESTS = 429,
};

char *sbx_remote_sandbox_path(const char *selector, const char *rest)
{
    struct sbx_buf path = {0};
    sbx_buf_add_text(&path, "/v1/sandboxes/");
    sbx_buf_add_url_encoded(&path, selector ? selector : "-");
    sbx_buf_add_text(&path, rest);
    return sbx_buf_take(&path);
}

static struct sbx_http_request http_request(const struct sbx_remote *server, const char *target,
                                            struct sbx_cancel *cancel, int64_t patience)
{
    sbx_debug(SBX_DEBUG_VERBOSE, "request to %s: %s", server->address, target);
    return (struct sbx_http_request){&server->url,
                                     .target = target,
                                     .token = *server->token ? server->token : NULL,
                                     .authorities = *server->ca_file ? server->ca_file : NULL,
                                     .largest_body = LARGEST_REFUSAL,
                                     .deadline = sbx_deadline_in(patience),
                                     .cancel = cancel};
}

/* Its code must not pass for the server's word that something is not there. */
static int fail_unreachable(const struct sbx_remote *server, struct sbx_error *err)
{
    if (err->code == SBX_CANCELLED)
        return -1;
    bool is_untrusted = err->code == SBX_UNAUTHORIZED && sbx_starts_with(err->message, "its cert");
    if (err->code != SBX_UNAUTHORIZED && err->code != SBX_UNSUPPORTED)
        err->code = SBX_INTERNAL;
    sbx_fail_within(err, "server %s", server->address);
    if (is_untrusted)
        return sbx_hint(err,
                        "check the name; a private CA's certificate goes in SBX_CA_FILE, or in "
                        "`sbx config set-server --ca-file`");
    return *err->hint ? -1 : sbx_hint(err, "`sbx doctor` checks it; --server local works without");
}

static json_t *parse(const struct sbx_buf *body)
{
    SBX_AUTO_JSON json_t *value = json_loadb(sbx_buf_text(body), body->size, JSON_ALLOW_NUL, NULL);
    return json_is_object(value) ? SBX_TAKE(value) : NULL;
}

static int fail_foreign(const struct sbx_remote *server, int status, struct sbx_error *err)
{
    sbx_fail(err, SBX_INTERNAL, "%s answered with status %d, and not as sbx serve does",
             server->address, status);
    return sbx_hint(err, status / 100 == 3
                             ? "sbx follows no redirect: give the final URL, with https://"
                             : "check the URL, and that the server behind any proxy is running");
}

static int fail_refused(const struct sbx_remote *server, const struct sbx_http *response,
                        struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *error = parse(&response->body);
    if (!sbx_json_string(error, "code") || !sbx_json_string(error, "message"))
        return fail_foreign(server, response->parser.status_code, err);
    sbx_error_from_json(error, err);
    if (err->code != SBX_UNAUTHORIZED)
        return -1;
    sbx_fail_within(err, "server %s", server->address);
    return sbx_hint(err, "its operator makes one with `sbx token create`; put it in SANDBOX_TOKEN, "
                         "or pass it to `sbx config set-server --token-stdin`");
}

/* A request that was one too many has not been acted on. */
static bool is_worth_repeating(const struct sbx_http *response, int attempt)
{
    if (response->parser.status_code != TOO_MANY_REQUESTS || attempt == RETRIES)
        return false;
    sbx_sleep(RETRY_MS);
    return true;
}

int sbx_remote_fetch(const struct sbx_remote *server, struct sbx_remote_request request,
                     struct sbx_buf *body, struct sbx_error *err)
{
    SBX_AUTO_FREE char *json = request.body ? json_dumps(request.body, JSON_COMPACT) : NULL;
    if (!request.target || (request.body && !json))
        return sbx_fail_memory(err);
    struct sbx_http_request http = http_request(server, request.target, request.cancel, ANSWER_MS);
    http.method = request.method;
    http.json = json;
    http.largest_body = LARGEST_ANSWER;
    SBX_AUTO_HTTP struct sbx_http response = {0};
    int attempt = 0;
    do {
        if (sbx_http_fetch(&http, &response, NULL, err) < 0)
            return fail_unreachable(server, err);
    } while (is_worth_repeating(&response, attempt++));
    if (response.parser.status_code / 100 != 2) {
        SBX_AUTO_JSON json_t *other = request.takes_any_json ? parse(&response.body) : NULL;
        if (!other || json_object_get(other, "code"))
            return fail_refused(server, &response, err);
    }
    *body = response.body;
    response.body = (struct sbx_buf){0};
    return 0;
}

int sbx_remote_ask(const struct sbx_remote *server, struct sbx_remote_request request,
                   json_t **answer, struct sbx_error *err)
{
    SBX_AUTO_BUF struct sbx_buf body = {0};
    if (sbx_remote_fetch(server, request, &body, err) < 0)
        return -1;
    return (*answer = parse(&body)) ? 0 : fail_foreign(server, 200, err);
}

int sbx_remote_open_channel(const struct sbx_remote *server, const char *target,
                            struct sbx_cancel *cancel, struct sbx_peer **out, struct sbx_error *err)
{
    if (!target)
        return sbx_fail_memory(err);
    struct sbx_http_request http = http_request(server, target, cancel, GREETING_MS);
    SBX_AUTO_HTTP struct sbx_http response = {0};
    struct sbx_stream *stream = NULL;
    int attempt = 0;
    do {
        if (sbx_websocket_connect(&http, &response, &stream, err) < 0)
            return fail_unreachable(server, err);
    } while (is_worth_repeating(&response, attempt++));
    return stream ? sbx_peer_connect(stream, "the server", out, err)
                  : fail_refused(server, &response, err);
}

static int ask_for_operation(const struct sbx_context *context, struct sbx_remote_request request,
                             json_t **out, struct sbx_error *err)
{
    struct sbx_remote server;
    SBX_AUTO_JSON json_t *answer = NULL;
    if (sbx_remote_resolve(context->config, &server, err) < 0 ||
        sbx_remote_ask(&server, request, &answer, err) < 0)
        return -1;
    json_t *operation = json_object_get(answer, "operation");
    if (!sbx_json_string(operation, "id") || !sbx_json_string(operation, "state"))
        return fail_foreign(&server, 200, err);
    if (sbx_mirror_adopt_result(context->config, json_object_get(operation, "result"), err) < 0)
        return -1;
    return sbx_json_give(json_incref(operation), out, err);
}

int sbx_remote_submit(const struct sbx_context *context, const char *command, const json_t *args,
                      bool waits, json_t **operation, struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *body = json_copy((json_t *)args);
    SBX_AUTO_FREE char *rest = sbx_format("/%s?wait=%dms", command, waits ? FIRST_WAIT_MS : 0);
    if (!body || !rest)
        return sbx_fail_memory(err);
    sbx_replace_all(rest, ' ', '/');
    SBX_AUTO_FREE char *target =
        json_object_del(body, "sandbox") == 0
            ? sbx_remote_sandbox_path(sbx_json_string(args, "sandbox"), rest)
            : sbx_format("/v1/commands%s", rest);
    /* Not to be cancelled: without its id, the operation could not be. */
    return ask_for_operation(context, (struct sbx_remote_request){"POST", target, body}, operation,
                             err);
}

static bool has_ended(const json_t *operation)
{
    const char *state = sbx_json_string(operation, "state");
    return sbx_equal(state, "succeeded") || sbx_equal(state, "failed");
}

static char *operation_path(const char *id, int64_t wait)
{
    struct sbx_buf path = {0};
    sbx_buf_add_text(&path, "/v1/operations/");
    sbx_buf_add_url_encoded(&path, id);
    sbx_buf_printf(&path, "?wait=%dms", (int)SBX_MIN(wait, WAIT_MS));
    return sbx_buf_take(&path);
}

int sbx_remote_await(const struct sbx_context *context, const char *id, int64_t deadline,
                     json_t **operation, struct sbx_error *err)
{
    for (;;) {
        int64_t soonest = sbx_deadline_in(RETRY_MS);
        SBX_AUTO_FREE char *target = operation_path(id, sbx_time_left(deadline));
        SBX_AUTO_JSON json_t *now = NULL;
        if (ask_for_operation(context,
                              (struct sbx_remote_request){"GET", target, .cancel = context->cancel},
                              &now, err) < 0)
            return -1;
        if (has_ended(now))
            return sbx_json_give(SBX_TAKE(now), operation, err);
        if (!sbx_time_left(deadline)) {
            sbx_fail(err, SBX_TIMEOUT, "operation %s is still %s", id, sbx_json_text(now, "state"));
            return sbx_hint(err, "it goes on; `sbx wait %s` waits again", id);
        }
        if (sbx_json_string(now, "progress"))
            sbx_progress(context, "%s", sbx_json_text(now, "progress"));
        sbx_sleep(sbx_time_left(SBX_MIN(soonest, deadline))); /* if the server did not wait */
    }
}

static void cancel(const struct sbx_context *context, const char *id)
{
    SBX_AUTO_FREE char *target = operation_path(id, FIRST_WAIT_MS);
    SBX_AUTO_JSON json_t *operation = NULL;
    ask_for_operation(context, (struct sbx_remote_request){"DELETE", target}, &operation,
                      &(struct sbx_error){0});
}

int sbx_remote_perform(const struct sbx_context *context, const char *command, const json_t *args,
                       json_t **result, struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *begun = NULL;
    if (sbx_remote_submit(context, command, args, true, &begun, err) < 0)
        return -1;
    SBX_AUTO_JSON json_t *ended = has_ended(begun) ? json_incref(begun) : NULL;
    if (!ended &&
        sbx_remote_await(context, sbx_json_text(begun, "id"), SBX_NEVER, &ended, err) < 0) {
        if (err->code == SBX_CANCELLED)
            cancel(context, sbx_json_text(begun, "id"));
        return -1;
    }
    json_t *outcome = json_object_get(ended, "result");
    if (json_is_object(outcome))
        return sbx_json_give(json_incref(outcome), result, err);
    const json_t *error = json_object_get(ended, "error");
    return *sbx_json_text(error, "message")
               ? sbx_error_from_json(error, err)
               : sbx_fail(err, SBX_INTERNAL, "the server gave no result for %s", command);
}

int sbx_check_is_local(const struct sbx_context *context, const char *what, struct sbx_error *err)
{
    if (!sbx_is_remote(context->config))
        return 0;
    sbx_fail(err, SBX_UNSUPPORTED, "%s cannot be done through a server", what);
    return sbx_hint(err, "--server local does it on this machine");
}
