/* From a caller's options and the settings to a boot request. */
#include <string.h>

#include "base/path.h"
#include "base/text.h"
#include "policy/presets.h"
#include "policy/traffic.h"
#include "sandbox/checkpoints.h"
#include "sandbox/placement.h"
#include "sandbox/remote/order.h"
#include "sandbox/remote/session.h"
#include "sandbox/session.h"
#include "sandbox/state.h"
#include "sandbox/supervisor.h"

enum {
    LONGEST_NAME = 63
};

int sbx_check_sandbox_name(const char *name, struct sbx_error *err)
{
    if (!name)
        return 0;
    bool plain = *name && *name != '-' && strlen(name) <= LONGEST_NAME && !sbx_is_sandbox_id(name);
    for (const char *c = name; *c; c++)
        plain &= (uint8_t)*c > ' ' && !strchr("\x7F\"'`$\\/", *c);
    if (plain)
        return 0;
    sbx_fail(err, SBX_INVALID_REQUEST, "\"%.80s\" cannot name a sandbox", name);
    return sbx_hint(err, "use up to %d letters, digits, dots and dashes", LONGEST_NAME);
}

/* The flag --windows-sandbox-NAME, or else the setting. */
static json_t *windows_setting(const struct sbx_context *context, const json_t *options, int id)
{
    json_t *flag = json_object_get(options, sbx_setting_option(&sbx_settings[id]).text);
    return flag ? flag : context->config->values[id];
}

static void add_virtual_machine(const struct sbx_context *context, const json_t *options,
                                json_t *plan)
{
    const json_t *minimized = json_object_get(options, "minimized");
    const json_t *vgpu = windows_setting(context, options, SBX_SET_VGPU);
    sbx_json_set_bool(plan, "gpu_chosen", sbx_equal(json_string_value(vgpu), "enable"));
    sbx_json_set_bool(
        plan, "minimized",
        json_is_true(minimized ? minimized : windows_setting(context, options, SBX_SET_MINIMIZED)));
    sbx_json_set_bool(plan, "queue", sbx_json_bool(options, "queue"));
    sbx_json_set_text(plan, "wsb", sbx_config_text(context->config, SBX_SET_WSB));

    /* The supervisor has another current folder. */
    const char *flag = sbx_json_string(options, "windows_sandbox_temp_root");
    SBX_AUTO_FREE char *temp_root = flag ? sbx_path_absolute(flag) : NULL;
    if (temp_root)
        sbx_json_set_text(json_object_get(plan, "windows_sandbox"),
                          sbx_settings[SBX_SET_TEMP_ROOT].key, temp_root);
}

/* The network when no flag gives one, and the most that anyone but the user may ask for. */
struct network_rule {
    enum sbx_network usual;
    enum sbx_network most;
};

static int choose_network(const json_t *options, struct network_rule rule, json_t *plan,
                          struct sbx_error *err)
{
    const char *asked = sbx_json_string(options, "network");
    const char *networking = sbx_json_string(options, "windows_sandbox_networking");
    if (sbx_json_bool(options, "offline") && asked && !sbx_equal(asked, "off"))
        return sbx_fail(err, SBX_INVALID_REQUEST, "--offline contradicts --network %s", asked);
    if (sbx_json_bool(options, "offline") || (!asked && sbx_equal(networking, "disable")))
        asked = "off";
    else if (!asked && sbx_equal(networking, "enable"))
        asked = "on";

    sbx_json_set_text(plan, "network", asked ? asked : sbx_network_name(rule.usual));
    return 0;
}

static int plan_traffic(const struct sbx_context *context, const json_t *options,
                        struct network_rule rule, json_t *plan, struct sbx_error *err)
{
    enum sbx_network network = sbx_network_from_name(sbx_json_string(plan, "network"));
    if (network > rule.most && context->audience != SBX_FOR_LOCAL) {
        sbx_fail(err, SBX_DENIED, "the user's settings limit the network to %s",
                 sbx_network_name(rule.most));
        return sbx_hint(
            err, "only the user can change that, with `network` in config.yaml or SBX_NETWORK");
    }
    struct sbx_traffic_request traffic = {context->config, options, network,
                                          context->audience == SBX_FOR_LOCAL};
    json_object_set_new(plan, "traffic", json_object());
    if (network == SBX_NETWORK_ON && context->audience & SBX_FOR_REMOTE)
        sbx_json_set_bool(json_object_get(plan, "traffic"), "public_only", true);
    return sbx_traffic_resolve(&traffic, json_object_get(plan, "traffic"), err);
}

int sbx_check_desktop_policy(const struct sbx_backend *backend, const json_t *options,
                             const json_t *policy, struct sbx_error *err)
{
    static const char *const refused[][2] = {
        {"ro", "show a host path (--ro)"},
        {"rw", "show a host path (--rw)"},
        {"cpu_millis", "limit CPU time (--cpu-millis)"},
        {"disk_mib", "limit the disk (--disk-mib)"},
        {"pids", "limit processes (--pids)"},
        {"tools_alone", "hide its own programs"},
    };
    const char *lack = NULL;
    for (size_t i = 0; i < SBX_COUNT(refused); i++) {
        const json_t *value = json_object_get(policy, refused[i][0]);
        if (json_array_size(value) || json_integer_value(value) || json_is_true(value))
            lack = refused[i][1];
    }
    if (sbx_equal(sbx_json_string(policy, "mirror_env"), "full") ||
        sbx_equal(sbx_json_string(options, "mirror_env"), "minimal"))
        lack = "show the host's tools (--mirror-env)";
    if (!lack)
        return 0;
    sbx_fail(err, SBX_UNSUPPORTED, "the %s backend cannot %s", backend->name, lack);
    return sbx_hint(err, "leave out that option, or the preset that has it, which may be in "
                         "default_presets; --inject copies a file in");
}

static void add_desktop_policy(const struct sbx_backend *backend, const json_t *policy,
                               json_t *plan)
{
    if (sbx_json_string(policy, "workspace") && !sbx_json_string(plan, "workdir"))
        sbx_json_set_text(plan, "workdir", SBX_DESKTOP_WORKSPACE);
    if (json_array_size(json_object_get(policy, "tools")))
        sbx_json_append(plan, "notes",
                        sbx_json_format("The %s backend has none of the host's tools that the "
                                        "presets name.",
                                        backend->name));
}

static void add_policy(const struct sbx_config *config, const struct sbx_backend *backend,
                       json_t *policy, json_t *plan)
{
    int64_t by_policy = sbx_json_int(policy, "memory_mib", 0);
    int64_t by_option = sbx_json_int(plan, "memory_mb", 0);
    if (by_policy && (!by_option || by_policy < by_option))
        sbx_json_set_int(plan, "memory_mb", by_policy);
    json_object_set(plan, "policy", policy);
    if (!backend->takes_policy) {
        add_desktop_policy(backend, policy, plan);
        return;
    }
    sbx_json_set_bool(plan, "gpu", false);
    json_object_set(plan, "tools_dir", config->values[SBX_SET_TOOLS_DIR]);
    json_object_del(plan, "workdir");
}

/* A child has its parent's network, less what was asked of it; no setting has a say. */
static int plan_child_for_server(const struct sbx_context *context, const json_t *options,
                                 json_t *policy, json_t **out, struct sbx_error *err)
{
    const char *asked =
        sbx_json_bool(options, "offline") ? "off" : sbx_json_string(options, "network");
    return sbx_plan_order(context->config, options, policy,
                          asked ? asked : sbx_json_string(policy, "network"), options, out, err);
}

/* The user's settings hold here, and then the operator's there. */
static int plan_for_server(const struct sbx_context *context, const json_t *options, json_t *policy,
                           struct network_rule rule, json_t **out, struct sbx_error *err)
{
    if (json_object_get(options, "parent"))
        return plan_child_for_server(context, options, policy, out, err);
    SBX_AUTO_JSON json_t *draft = json_object();
    if (choose_network(options, rule, draft, err) < 0 ||
        plan_traffic(context, options, rule, draft, err) < 0)
        return -1;
    /* Unless `on` was asked for, the server's own default will do: it cannot be looser. */
    const char *network = sbx_json_string(draft, "network");
    bool is_open = sbx_network_from_name(network) == SBX_NETWORK_ON && !policy &&
                   !json_object_get(options, "network") &&
                   !json_object_get(options, "windows_sandbox_networking");
    return sbx_plan_order(context->config, options, policy, is_open ? NULL : network,
                          json_object_get(draft, "traffic"), out, err);
}

/* That the server's user can reach a cluster does not mean that its callers should. */
static bool is_served(const struct sbx_config *config, const struct sbx_backend *backend)
{
    const json_t *served = config->values[SBX_SET_SERVED_BACKENDS];
    for (size_t i = 0; i < json_array_size(served); i++) {
        const struct sbx_backend *listed = NULL;
        sbx_backend_find(json_string_value(json_array_get(served, i)), &listed,
                         &(struct sbx_error){0});
        if (listed == backend)
            return true;
    }
    return !served && (!backend->is_elsewhere ||
                       sbx_equal(sbx_config_text(config, SBX_SET_PROCESS_BACKEND), backend->name) ||
                       config->values[SBX_SET_KUBERNETES_CONTEXT] ||
                       config->values[SBX_SET_KUBERNETES_NAMESPACE] ||
                       config->values[SBX_SET_KUBERNETES_IMAGE] ||
                       config->values[SBX_SET_KUBERNETES_WINE_IMAGE]);
}

static int make_plan(const struct sbx_context *context, const struct sbx_backend *backend,
                     const json_t *options, json_t *policy, struct network_rule network,
                     json_t **out, struct sbx_error *err)
{
    const struct sbx_config *config = context->config;
    if (sbx_check_sandbox_name(sbx_json_string(options, "name"), err) < 0)
        return -1;
    if (sbx_is_remote(config) || !backend) /* which only a server is left to choose */
        return plan_for_server(context, options, policy, network, out, err);
    if (context->audience & SBX_FOR_REMOTE && !is_served(config, backend)) {
        sbx_fail(err, SBX_UNSUPPORTED, "this server does not offer the %s backend", backend->name);
        return sbx_hint(err, "its operator can list it under served_backends");
    }
    bool gpu =
        !sbx_json_bool(options, "no_gpu") &&
        !sbx_equal(json_string_value(windows_setting(context, options, SBX_SET_VGPU)), "disable");
    json_t *windows_sandbox = json_object();
    for (int id = SBX_SET_TEMP_ROOT; id < SBX_SETTINGS; id++)
        json_object_set(windows_sandbox, sbx_settings[id].key,
                        windows_setting(context, options, id));
    SBX_AUTO_JSON json_t *plan = json_pack(
        "{s:s, s:s, s:s, s:s?, s:b, s:I, s:I, s:I, s:O?, s:o, s:[], s:[], s:i, s:b}", "home",
        sbx_config_text(config, SBX_SET_HOME), "cache", sbx_config_text(config, SBX_SET_CACHE),
        "backend", backend->name, "name", sbx_json_string(options, "name"), "gpu", gpu, "memory_mb",
        (json_int_t)sbx_json_int(options, "memory", 0), "ttl_ms",
        (json_int_t)sbx_json_int(options, "ttl", -1), "idle_ms",
        (json_int_t)sbx_config_int(config, SBX_SET_IDLE_MINUTES), "workdir",
        windows_setting(context, options, SBX_SET_WORKDIR), "windows_sandbox", windows_sandbox,
        "notes", "unenforced", "debug", (int)sbx_config_debug_level(config), "debug_json",
        sbx_config_bool(config, SBX_SET_DEBUG_JSON));
    if (!plan)
        return sbx_fail_memory(err);
    if (backend->is_elsewhere && !backend->takes_policy)
        sbx_json_set_bool(plan, "desktop", true);
    sbx_json_set_bool(plan, "traced", sbx_json_bool(options, "traced"));
    add_virtual_machine(context, options, plan);
    if (policy)
        add_policy(config, backend, policy, plan);
    if (choose_network(options, network, plan, err) < 0 ||
        sbx_plan_from_checkpoint(context, options, plan, err) < 0 ||
        sbx_place(config, backend, options, plan, err) < 0 ||
        plan_traffic(context, options, network, plan, err) < 0)
        return -1;
    if (backend->has_powershell) /* a spare from before it was added will not do */
        sbx_json_set_bool(plan, "powershell",
                          backend->has_powershell(sbx_json_text(plan, "cache")));
    struct sbx_spec spec = sbx_spec_from_request(plan);
    if (sbx_backend_admit(backend, &spec, err) < 0)
        return -1;
    *out = SBX_TAKE(plan);
    return 0;
}

void sbx_admit_later_files(json_t *plan)
{
    const json_t *policy = json_object_get(plan, "policy");
    if (json_array_size(json_object_get(policy, "deny_names")) &&
        sbx_json_string(policy, "workspace") &&
        !sbx_equal(sbx_json_string(policy, "workspace_mode"), "copy"))
        sbx_json_append(
            plan, "unenforced",
            json_string("deny: a pattern does not cover files that the host makes later"));
}

/* A server chooses its own default, and then `out` stays NULL. */
static int find_desktop(const struct sbx_context *context, const char *wanted,
                        const struct sbx_backend **out, struct sbx_error *err)
{
    if (sbx_is_remote(context->config))
        return wanted ? sbx_remote_find_backend(context, wanted, out, err) : 0;
    return sbx_backend_find(
        wanted ? wanted : sbx_config_text(context->config, SBX_SET_DESKTOP_BACKEND), out, err);
}

int sbx_plan_sandbox(const struct sbx_context *context, const json_t *options, json_t **out,
                     struct sbx_error *err)
{
    const char *wanted = sbx_json_string(options, "backend");
    const struct sbx_backend *backend = NULL;
    if (find_desktop(context, wanted, &backend, err) < 0)
        return -1;
    if (backend && backend->desktop)
        backend = backend->desktop;
    if (backend && backend->takes_policy) {
        sbx_fail(err, SBX_UNSUPPORTED, "that needs a Windows desktop, and the %s backend has none",
                 backend->name);
        return sbx_hint(err, "leave --backend out, or run a command there with `sbx job`");
    }
    struct network_rule network = {SBX_NETWORK_ON};
    sbx_config_network(context->config, &network.usual);
    network.most = network.usual;
    return make_plan(context, backend, options, NULL, network, out, err);
}

static struct network_rule rule_for_commands(const struct sbx_config *config, const json_t *policy)
{
    struct network_rule network = {SBX_NETWORK_OFF};
    SBX_AUTO_JSON json_t *standing = NULL;
    if (sbx_presets_compose(config->presets, config->values[SBX_SET_DEFAULT_PRESETS], &standing,
                            NULL) == 0)
        network.usual = sbx_network_from_name(sbx_json_text(standing, "network"));
    enum sbx_network set = SBX_NETWORK_OFF;
    if (sbx_config_network(config, &set))
        network.usual = config->network_is_only_a_limit ? SBX_MIN(network.usual, set) : set;
    network.most = network.usual;
    if (sbx_json_string(policy, "network"))
        network.usual = sbx_network_from_name(sbx_json_string(policy, "network"));
    return network;
}

int sbx_plan_for_commands(const struct sbx_context *context, const struct sbx_backend *backend,
                          const json_t *options, json_t *policy, json_t **out,
                          struct sbx_error *err)
{
    if (backend && !backend->takes_policy &&
        sbx_check_desktop_policy(backend, options, policy, err) < 0)
        return -1;
    return make_plan(context, backend, options, policy, rule_for_commands(context->config, policy),
                     out, err);
}

int sbx_plan_bare_desktop(const struct sbx_context *context, const struct sbx_backend *backend,
                          const json_t *options, const json_t *policy, json_t **out,
                          struct sbx_error *err)
{
    if (make_plan(context, backend, options, NULL, rule_for_commands(context->config, policy), out,
                  err) < 0)
        return -1;
    if (json_array_size(json_object_get(policy, "presets")))
        sbx_json_append(*out, "unenforced",
                        json_string("default_presets: a desktop with no workspace or other policy "
                                    "of its own takes only their network"));
    return 0;
}
