/* What `sbx doctor` checks when a server is set, or for a server's caller. */
#include "base/clock.h"
#include "base/text.h"
#include "ops/policy.h"
#include "ops/remote.h"
#include "sandbox/remote/api.h"
#include "sandbox/remote/session.h"
#include "sandbox/remote/traits.h"

enum {
    LARGEST_SKEW_MS = 30000
};

SBX_PRINTF(5, 6)
static void add(json_t *checks, const char *name, enum sbx_check_status status, const char *remedy,
                const char *format, ...)
{
    SBX_AUTO_BUF struct sbx_buf detail = {0};
    va_list args;
    va_start(args, format);
    sbx_buf_vprintf(&detail, format, args);
    va_end(args);
    sbx_add_check(checks, name, status, sbx_buf_text(&detail),
                  status == SBX_CHECK_OK ? NULL : remedy);
}

static void check_address(const struct sbx_remote *server, const json_t *health, json_t *checks)
{
    const char *version = sbx_json_text(health, "version");
    bool is_exposed = !server->url.is_secure && !sbx_is_loopback_host(server->url.at.host);
    add(checks, "server",
        is_exposed || !sbx_equal(version, SBX_VERSION) ? SBX_CHECK_WARNING : SBX_CHECK_OK,
        is_exposed ? "put a proxy with TLS in front of it, and use https://"
                   : "use the same version on both sides; this is " SBX_VERSION,
        "%s, sbx %.40s%s", server->address, version,
        is_exposed ? "; the token and all else travel unencrypted" : "");
}

/* The server read its clock between the two moments. */
static void check_clock(const json_t *health, int64_t asked, int64_t answered, json_t *checks)
{
    int64_t theirs = SBX_MAX(sbx_json_int(health, "time_ms", 0), 0);
    int64_t skew = SBX_MAX(SBX_MAX(asked - theirs, theirs - answered), 0);
    if (skew <= LARGEST_SKEW_MS)
        add(checks, "clock", SBX_CHECK_OK, NULL, "within %s of this machine's",
            sbx_duration_text(LARGEST_SKEW_MS).text);
    else
        add(checks, "clock", SBX_CHECK_WARNING,
            "set both clocks by NTP; times of expiry and in logs will mislead until then",
            "the server's is %s %s this machine's", sbx_duration_text(skew).text,
            theirs > answered ? "ahead of" : "behind");
}

static bool check_token(const struct sbx_context *context, const struct sbx_remote *server,
                        json_t *checks)
{
    SBX_AUTO_JSON json_t *holder = NULL;
    struct sbx_error err;
    if (sbx_remote_ask(server,
                       (struct sbx_remote_request){"GET", "/v1/whoami", .cancel = context->cancel},
                       &holder, &err) < 0) {
        sbx_add_check(checks, "token", SBX_CHECK_FAILED, err.message, err.hint);
        return false;
    }
    add(checks, "token", SBX_CHECK_OK, NULL, "of the tenant %.80s%s",
        sbx_json_text(holder, "tenant"), sbx_json_bool(holder, "admin") ? ", an admin's" : "");
    return true;
}

int sbx_describe_served_backends(const struct sbx_context *context, json_t **out,
                                 struct sbx_error *err)
{
    const struct sbx_config *config = context->config;
    const struct sbx_backend *desktop = NULL;
    const struct sbx_backend *process = NULL;
    sbx_backend_find(sbx_config_text(config, SBX_SET_DESKTOP_BACKEND), &desktop, err);
    sbx_backend_find_for_commands(sbx_config_text(config, SBX_SET_PROCESS_BACKEND), &process, err);
    json_t *all = json_array();
    for (const struct sbx_backend *const *backend = sbx_backends; *backend; backend++) {
        SBX_AUTO_JSON json_t *options =
            json_pack("{s:s, s:s}", "backend", (*backend)->name, "network", "off");
        SBX_AUTO_JSON json_t *policy = NULL;
        SBX_AUTO_JSON json_t *plan = NULL;
        bool can_run = sbx_policy_for(context, options, &policy, err) == 0 &&
                       sbx_plan_for_commands(context, *backend, options, policy, &plan, err) == 0;
        json_t *traits = sbx_backend_to_json(*backend);
        if (!can_run)
            json_object_set_new(traits, "problem", sbx_error_to_json(err));
        json_array_append_new(all, traits);
    }
    return sbx_json_give(json_pack("{s:o, s:s?, s:s?}", "backends", all, "desktop",
                                   desktop ? desktop->name : NULL, "process",
                                   process ? process->name : NULL),
                         out, err);
}

/* A server need not have them all, so only one that was asked about can fail by itself. */
static void check_backends(const struct sbx_context *context, const char *wanted, json_t *checks,
                           json_t *usable)
{
    SBX_AUTO_JSON json_t *answer = NULL;
    struct sbx_error err;
    if ((context->audience & SBX_FOR_REMOTE
             ? sbx_describe_served_backends
             : sbx_remote_list_backends)(context, &answer, &err) < 0) {
        sbx_add_check(checks, "backend", SBX_CHECK_FAILED, err.message, err.hint);
        return;
    }
    size_t index = 0;
    const json_t *traits = NULL;
    json_array_foreach(json_object_get(answer, "backends"), index, traits) {
        const char *name = sbx_json_text(traits, "name");
        const json_t *problem = json_object_get(traits, "problem");
        bool is_default = sbx_equal(name, sbx_json_string(answer, "desktop")) ||
                          sbx_equal(name, sbx_json_string(answer, "process"));
        if (wanted ? !sbx_equal(name, wanted) : problem && !is_default)
            continue;
        if (!problem)
            json_array_append_new(usable, json_string(name));
        add(checks, name, problem ? SBX_CHECK_WARNING : SBX_CHECK_OK,
            "its operator can run `sbx doctor` there", "%s",
            problem ? sbx_json_text(problem, "message") : sbx_json_text(traits, "summary"));
    }
    if (!json_array_size(usable))
        add(checks, "backend", SBX_CHECK_FAILED, "use another server",
            "the server has no %s%sbackend that can run", wanted ? wanted : "", wanted ? " " : "");
}

/* A call gets this far only with a good token, and once it has been stored. */
static void describe_own_server(json_t *checks)
{
    add(checks, "server", SBX_CHECK_OK, NULL, "sbx %s", SBX_VERSION);
    add(checks, "clock", SBX_CHECK_OK, NULL, "it reads %s; compare that with yours",
        sbx_timestamp_text(sbx_wall_clock()).text);
    add(checks, "store", SBX_CHECK_OK, NULL, "it has recorded this call");
    add(checks, "token", SBX_CHECK_OK, NULL, "it has been accepted");
}

void sbx_check_server(const struct sbx_context *context, const char *backend, json_t *checks,
                      json_t *usable)
{
    if (context->audience & SBX_FOR_REMOTE) {
        describe_own_server(checks);
        check_backends(context, backend, checks, usable);
        return;
    }
    struct sbx_remote server;
    struct sbx_error err;
    SBX_AUTO_JSON json_t *health = NULL;
    struct sbx_remote_request request = {"GET", "/healthz", NULL, context->cancel, true};
    int64_t asked = sbx_wall_clock();
    if (sbx_remote_resolve(context->config, &server, &err) < 0 ||
        sbx_remote_ask(&server, request, &health, &err) < 0) {
        sbx_add_check(checks, "server", SBX_CHECK_FAILED, err.message, err.hint);
        return;
    }
    check_address(&server, health, checks);
    check_clock(health, asked, sbx_wall_clock(), checks);
    bool stores = sbx_equal(sbx_json_string(health, "store"), "ok");
    add(checks, "store", stores ? SBX_CHECK_OK : SBX_CHECK_FAILED,
        "its operator must look at the server's disk and its log", "%s",
        stores ? "the server can keep its records" : sbx_json_text(health, "store"));
    if (check_token(context, &server, checks))
        check_backends(context, backend, checks, usable);
}
