#include "server/serve.h"

#include <string.h>

#include "base/clock.h"
#include "base/fs.h"
#include "base/path.h"
#include "base/text.h"
#include "http/url.h"
#include "policy/isolation.h"
#include "sandbox/remote/server_paths.h"
#include "sandbox/state.h"
#include "server/descriptors.h"
#include "server/gateway.h"
#include "server/log.h"
#include "server/mcp.h"
#include "server/operation.h"
#include "server/router.h"
#include "server/routes.h"
#include "server/tenants.h"
#include "server/upkeep.h"

enum {
    LOCK_PATIENCE_MS = 1000,
    DRAIN_MS = 30000
};

static void api_free(struct sbx_api **variable)
{
    SBX_AUTO_FREE struct sbx_api *api = SBX_TAKE(*variable);
    if (!api)
        return;
    sbx_tenants_free(api);
    free(api->gateway.folder);
    free(api->gateway.domain);
    sbx_store_close(&api->store);
    sbx_metrics_free(&api->metrics);
    json_decref(api->paths);
    json_decref(api->no_roots);
    free(api->routes);
    free(api->homes);
}

static int check_options(const struct sbx_api *api, struct sbx_authority *at, struct sbx_error *err)
{
    const char *listen_at = sbx_json_text(api->options, "listen");
    if (!sbx_parse_authority(listen_at, at) || at->port < 0) {
        sbx_fail(err, SBX_INVALID_REQUEST, "--listen: \"%.80s\" is not HOST:PORT", listen_at);
        return sbx_hint(err, "for example 127.0.0.1:7700, or [::1]:0 for any free port");
    }
    size_t index = 0;
    const json_t *name = NULL;
    json_array_foreach(json_object_get(api->options, "host"), index, name) {
        struct sbx_authority parsed;
        if (!sbx_parse_authority(json_string_value(name), &parsed) || parsed.port >= 0)
            return sbx_fail(err, SBX_INVALID_REQUEST, "--host takes a bare name, not \"%.80s\"",
                            json_string_value(name));
    }
    const char *rule = NULL;
    return sbx_isolation_rule(api->config, NULL, SBX_NETWORK_OFF, &rule, err);
}

/* A second server would take the first one's operations for abandoned. */
static int lock_folder(const char *folder, struct sbx_file_lock **lock, struct sbx_error *err)
{
    SBX_AUTO_FREE char *path = sbx_path_join(folder, "lock");
    if (sbx_make_folders(folder, err) < 0)
        return -1;
    if (sbx_file_lock(path, SBX_LOCK_EXCLUSIVE, sbx_deadline_in(LOCK_PATIENCE_MS), lock, err) == 0)
        return 0;
    if (err->code != SBX_TIMEOUT)
        return -1;
    sbx_fail(err, SBX_CONFLICT, "another server is using %s", folder);
    return sbx_hint(err, "stop it, or give this one another SBX_HOME");
}

/* A sandbox hides its own tenant's state from itself, and knows of no other's. */
static int check_is_out_of_sight(const struct sbx_config *config, struct sbx_error *err)
{
    const char *shown[] = {"/usr", "/lib", "/lib64", sbx_config_text(config, SBX_SET_TOOLS_DIR)};
    SBX_AUTO_FREE char *home = NULL;
    if (sbx_path_resolve(sbx_config_text(config, SBX_SET_HOME), &home, err) < 0)
        return -1;
    for (size_t i = 0; i < SBX_COUNT(shown); i++) {
        SBX_AUTO_FREE char *folder = NULL;
        if (!shown[i] || sbx_path_resolve(shown[i], &folder, NULL) < 0 ||
            !sbx_path_within(home, folder))
            continue;
        sbx_fail(err, SBX_INVALID_REQUEST, "the tenants' state would be in %s, which sandboxes see",
                 folder);
        return sbx_hint(err, "set SBX_HOME to a folder outside it");
    }
    return 0;
}

static void announce(const struct sbx_authority *at, bool as_json)
{
    SBX_AUTO_FREE char *url = strchr(at->host, ':')
                                  ? sbx_format("http://[%s]:%d", at->host, at->port)
                                  : sbx_format("http://%s:%d", at->host, at->port);
    SBX_AUTO_BUF struct sbx_buf line = {0};
    SBX_AUTO_JSON json_t *object = json_pack("{s:i, s:s?}", "schema", SBX_SCHEMA, "url", url);
    if (as_json)
        sbx_buf_add_json(&line, object, JSON_COMPACT);
    else
        sbx_buf_printf(&line, "Listening on %s", url ? url : "");
    sbx_buf_add_char(&line, '\n');
    struct sbx_stream *out = sbx_standard_stream(SBX_STDOUT);
    out->write(out, line.data, line.size, NULL);
    sbx_log_info("listening",
                 json_pack("{s:s?, s:s, s:s*}", "url", url, "version", SBX_VERSION, "warning",
                           sbx_is_loopback_host(at->host)
                               ? NULL
                               : "beyond loopback, tokens travel in clear text without a proxy"));
}

static void interrupt(void *api)
{
    sbx_operations_interrupt(api);
}

static int run(struct sbx_api *api, struct sbx_authority *at, struct sbx_cancel *cancel,
               struct sbx_error *err)
{
    struct sbx_http_service service = sbx_router(api);
    struct sbx_http_server *http = NULL;
    sbx_allow_many_descriptors();
    api->port = at->port;
    sbx_gateway_note_port(api, at->port);
    if (sbx_http_server_start(at->host, &api->port, &service, &http, err) < 0)
        return -1;
    at->port = api->port;
    sbx_gateway_note_port(api, at->port);
    announce(at, sbx_json_bool(api->options, "json"));

    struct sbx_cancel_watch watch = {interrupt, api};
    sbx_cancel_watch(cancel, &watch);
    if (sbx_cancel_check(cancel, NULL) < 0)
        interrupt(api);
    sbx_keep_up(api);
    sbx_cancel_unwatch(cancel, &watch);
    sbx_mcp_endpoint_interrupt(&api->mcp);
    sbx_http_server_stop(http);
    sbx_mcp_endpoint_close(&api->mcp);
    return 0;
}

int sbx_serve(const struct sbx_context *context, const json_t *options, struct sbx_error *err)
{
    const char *home = sbx_config_text(context->config, SBX_SET_HOME);
    SBX_AUTO_FILE_LOCK struct sbx_file_lock *lock = NULL;
    SBX_AUTO_FREE char *folder = sbx_server_folder(home);
    SBX_AUTO(api_free) struct sbx_api *api = malloc(sizeof *api);
    if (!api)
        return sbx_fail_memory(err);
    *api = (struct sbx_api){context->config, options, sbx_wall_clock(), .no_roots = json_array(),
                            .mcp.ledger = &sbx_server_ledger};
    api->mcp.homes = api->homes = sbx_path_join(folder, SBX_TENANT_HOME_PREFIX);
    struct sbx_authority at;
    if (!api->no_roots || !api->homes)
        return sbx_fail_memory(err);
    if (check_options(api, &at, err) < 0 || sbx_gateway_configure(api, err) < 0 ||
        lock_folder(folder, &lock, err) < 0 || check_is_out_of_sight(context->config, err) < 0 ||
        sbx_store_open(home, false, &api->store, err) < 0 || sbx_routes_make(api, err) < 0 ||
        sbx_recover(api, err) < 0 || run(api, &at, context->cancel, err) < 0)
        return -1;
    bool is_drained = sbx_operations_drain(api, sbx_deadline_in(DRAIN_MS));
    sbx_log_info("stopped", json_object());
    sbx_log_flush();
    if (is_drained)
        return 0;
    api = NULL; /* NOLINT(clang-analyzer-unix.Malloc): they use it until the process exits */
    return sbx_fail(err, SBX_TIMEOUT, "an operation did not end; the next server will settle it");
}
