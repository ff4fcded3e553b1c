/* `sbx view`: the page for the user's own sandboxes, on the loopback, behind a one-off token. */
#include "view/command.h"

#include <string.h>

#include "base/path.h"
#include "base/sha256.h"
#include "base/system.h"
#include "base/text.h"
#include "http/url.h"
#include "ops/table.h"
#include "sandbox/approver.h"
#include "sandbox/state.h"
#include "view/view.h"

#define PAGE "/view/"
#define ACTIONS "/v1/view/"

enum {
    LARGEST_BODY = 1 << 20
};

struct local_view {
    struct sbx_context context;
    struct sbx_sha256 authorization; /* hashed, so that comparing gives nothing away */
};

/* Any site can send a browser here, and can make its own name mean 127.0.0.1. */
static int check_sender(const struct sbx_exchange *exchange, struct sbx_error *err)
{
    static const char *const own_names[] = {"127.0.0.1", "localhost", NULL};
    const char *host = sbx_http_field(&exchange->request, "Host");
    const char *origin = sbx_http_field(&exchange->request, "Origin");
    SBX_AUTO_FREE char *own_origin = sbx_format("http://%s", host);
    struct sbx_authority at;
    if (!sbx_parse_authority(host, &at) || !sbx_matches_one_of(at.host, own_names) ||
        (origin && !sbx_equal(origin, own_origin)))
        return sbx_fail(err, SBX_DENIED, "the view answers only its own page, on 127.0.0.1");
    return 0;
}

static int act(const struct local_view *self, struct sbx_exchange *exchange, json_t **answer,
               struct sbx_error *err)
{
    const char *given = sbx_http_field(&exchange->request, "Authorization");
    if (!given || !sbx_equal(sbx_sha256(given, strlen(given)).text, self->authorization.text))
        return sbx_fail(err, SBX_UNAUTHORIZED, "that is not the token that `sbx view` printed");
    SBX_AUTO_BUF struct sbx_buf body = {0};
    if (sbx_exchange_read_body(exchange, LARGEST_BODY, &body, err) < 0)
        return -1;
    SBX_AUTO_JSON json_t *args = json_loadb(sbx_buf_text(&body), body.size, 0, NULL);
    if (!json_is_object(args))
        return sbx_fail(err, SBX_INVALID_REQUEST, "the body must be a JSON object");
    struct sbx_viewer viewer = {&self->context, &(struct sbx_view_scope){NULL, &self->context}, 1,
                                .may_approve = true};
    return sbx_view_act(&viewer, exchange->path + strlen(ACTIONS), args, exchange, answer, err);
}

static int route(const struct local_view *self, struct sbx_exchange *exchange, json_t **answer,
                 struct sbx_error *err)
{
    if (check_sender(exchange, err) < 0)
        return -1;
    if (sbx_equal(exchange->method, "POST") && sbx_starts_with(exchange->path, ACTIONS))
        return act(self, exchange, answer, err);
    if (sbx_starts_with(exchange->path, PAGE))
        return sbx_view_send_file(exchange, exchange->path + strlen(PAGE), err);
    if (!sbx_equal(exchange->path, "/"))
        return sbx_fail(err, SBX_NOT_FOUND, "there is no such page");
    sbx_exchange_add_field(exchange, "Location", PAGE);
    return sbx_exchange_respond(exchange, 302, NULL, "", 0, err);
}

static void handle(void *self, struct sbx_exchange *exchange)
{
    static const int statuses[SBX_FAILED + 1] = {
        [SBX_INTERNAL] = 500, [SBX_UNAUTHORIZED] = 401, [SBX_DENIED] = 403, [SBX_NOT_FOUND] = 404};
    SBX_AUTO_JSON json_t *answer = NULL;
    SBX_AUTO_BUF struct sbx_buf text = {0};
    struct sbx_error err = {0};
    int status = 200;
    sbx_exchange_add_field(exchange, "Cache-Control", "no-store");
    sbx_exchange_add_field(exchange, "X-Content-Type-Options", "nosniff");
    if (route(self, exchange, &answer, &err) < 0) {
        answer = sbx_error_to_json(&err);
        status = statuses[err.code] ? statuses[err.code] : 400;
    }
    if (exchange->status)
        return;
    sbx_buf_add_json(&text, answer, JSON_COMPACT);
    sbx_exchange_respond(exchange, status, "application/json", text.data, text.size, NULL);
}

static void remove_file(char **path)
{
    if (*path)
        sbx_remove_tree(*path, NULL);
    free(*path);
}

/* Through a file that only the user can read: anyone can read a browser's command line. */
static int open_in_browser(const struct sbx_context *context, const char *url, char **folder,
                           struct sbx_error *err)
{
    const char *home = sbx_config_text(context->config, SBX_SET_HOME);
    SBX_AUTO_FREE char *name = sbx_format("view-%08x", (unsigned)sbx_random());
    SBX_AUTO_BUF struct sbx_buf page = {0};
    *folder = sbx_path_join(home, name);
    SBX_AUTO_FREE char *path = sbx_path_join(*folder, "open.html");
    sbx_buf_printf(&page, "<!doctype html>\n<meta http-equiv=\"refresh\" content=\"0; url=%s\">\n",
                   url);
    if (sbx_make_folders(home, err) < 0 || sbx_make_folder(*folder, err) < 0 ||
        sbx_replace_file(path, &page, err) < 0)
        return -1;
    return sbx_show_file(path, err);
}

static int print_line(const char *start, const char *rest, struct sbx_error *err)
{
    struct sbx_stream *out = sbx_standard_stream(SBX_STDOUT);
    SBX_AUTO_BUF struct sbx_buf line = {0};
    sbx_buf_printf(&line, "%s%s\n", start, rest);
    return out->write(out, line.data, line.size, err);
}

static void stop_server(struct sbx_http_server **server)
{
    sbx_http_server_stop(*server);
}

static int point_to_server(const struct sbx_request *request, struct sbx_error *err)
{
    struct sbx_remote server;
    if (sbx_remote_resolve(request->context->config, &server, err) < 0)
        return -1;
    SBX_AUTO_FREE char *url = sbx_format("%s" PAGE, server.address);
    if (!url || print_line("Sign in with your token at ", url, err) < 0)
        return url ? -1 : sbx_fail_memory(err);
    return sbx_json_bool(request->args, "open") ? sbx_show_file(url, err) : 0;
}

static int view(const struct sbx_request *request, json_t **result, struct sbx_error *err)
{
    (void)result;
    const struct sbx_context *context = request->context;
    if (sbx_is_remote(context->config))
        return point_to_server(request, err);
    char token[33];
    char header[sizeof token + 8];
    snprintf(token, sizeof token, "%016llx%016llx", (unsigned long long)sbx_random(),
             (unsigned long long)sbx_random());
    snprintf(header, sizeof header, "Bearer %s", token);
    struct local_view self = {{context->config, SBX_FOR_REMOTE, .caller = "view"},
                              sbx_sha256(header, strlen(header))};

    int port = (int)sbx_json_int(request->args, "port", 0);
    SBX_AUTO(stop_server) struct sbx_http_server *server = NULL;
    SBX_AUTO(remove_file) char *opener = NULL;
    if (sbx_http_server_start("127.0.0.1", &port, &(struct sbx_http_service){handle, NULL, &self},
                              &server, err) < 0)
        return -1;
    char url[100];
    snprintf(url, sizeof url, "http://127.0.0.1:%d" PAGE "#token=%s", port, token);
    if (print_line("Until Ctrl-C, the view is at ", url, err) < 0 ||
        (sbx_json_bool(request->args, "open") && open_in_browser(context, url, &opener, err) < 0))
        return -1;
    sbx_await_moot(context->cancel);
    return 0;
}

static const struct sbx_param open_it = {"open", NULL, "Show it in your browser", {SBX_BOOL}};
static const struct sbx_param port = {"port",
                                      "PORT",
                                      "The port on 127.0.0.1 (default: a free one)",
                                      {SBX_INTEGER, .most = UINT16_MAX}};

const struct sbx_op sbx_command_view = {
    .name = "view",
    .group = SBX_GROUP_OVERSIGHT,
    .summary = "Watch your sandboxes in a browser: screens, actions, approvals and reports",
    .details = "It prints an address on the loopback, with a token that is good until it is "
               "interrupted. With a server set, it gives the address of that server's view.",
    .examples = SBX_LIST("sbx view --open"),
    .params = SBX_PARAMS(&open_it, &port),
    .run = view,
};
