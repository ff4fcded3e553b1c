#include "sandbox/remote/order.h"

#include <string.h>

#include "base/text.h"

/* The server gets these as they are. */
static const char *const passed_on[] = {
    "name",
    "from",
    "parent",
    "image",
    "memory",
    "no_gpu",
    "minimized",
    "queue",
    "tenant",
    "isolation",
    "sensitivity",
    "untrusted_repo",
    "generated_code",
    "needs_secrets",
    "required_labels",
    "preferred_region",
    "anti_affinity_keys",
};

static int fail_stays_here(const char *what, const char *remedy, struct sbx_error *err)
{
    sbx_fail(err, SBX_UNSUPPORTED, "%s cannot be used through a server", what);
    return sbx_hint(err, "%s", remedy);
}

static void add_pairs(json_t *arguments, const char *key, json_t *pairs)
{
    if (json_object_size(pairs))
        json_object_set(arguments, key, pairs);
}

static void add_list(json_t *limits, const char *key, const json_t *from)
{
    if (json_array_size(json_object_get(from, key)))
        json_object_set(limits, key, json_object_get(from, key));
}

/* Those that are built in mean the same there. The user's own have been worked into the policy. */
static int add_presets(const struct sbx_config *config, const json_t *policy, json_t *arguments,
                       struct sbx_error *err)
{
    size_t index = 0;
    json_t *name = NULL;
    json_array_foreach(json_object_get(policy, "presets"), index, name) {
        const json_t *own = json_object_get(config->presets, json_string_value(name));
        if (!own)
            sbx_json_append(arguments, "preset", json_incref(name));
        else if (sbx_json_bool(own, "tools_alone"))
            return fail_stays_here("a preset of yours with tools_alone",
                                   "choose the tools with --image", err);
    }
    return 0;
}

static int add_policy(const struct sbx_config *config, const json_t *policy, json_t *arguments,
                      json_t *limits, struct sbx_error *err)
{
    static const char *const numbers[] = {"cpu_millis", "memory_mib", "disk_mib", "pids"};
    static const char *const risks[] = {"high", "critical"};
    const char *mirror = sbx_json_string(policy, "mirror_env");
    if (json_array_size(json_object_get(policy, "ro")) ||
        json_array_size(json_object_get(policy, "rw")) || sbx_equal(mirror, "full"))
        return fail_stays_here("--ro, --rw and --mirror-env full show this machine's files, and",
                               "copy them in with --inject or `sbx push`", err);
    for (size_t i = 0; i < SBX_COUNT(numbers); i++)
        if (sbx_json_int(policy, numbers[i], 0))
            json_object_set(arguments, numbers[i], json_object_get(policy, numbers[i]));
    if (sbx_json_string(policy, "agent_id"))
        json_object_set(arguments, "agent_id", json_object_get(policy, "agent_id"));
    if (sbx_json_string(policy, "workspace"))
        sbx_json_set_bool(limits, "workspace", true);
    else if (!sbx_equal(sbx_json_string(policy, "workspace_mode"), "auto"))
        json_object_set(arguments, "workspace_mode", json_object_get(policy, "workspace_mode"));
    add_pairs(arguments, "env", json_object_get(policy, "env"));
    add_pairs(arguments, "label", json_object_get(policy, "labels"));
    add_pairs(limits, "secrets", json_object_get(policy, "secrets"));
    if (json_object_get(limits, "secrets"))
        sbx_json_set_bool(arguments, "needs_secrets", true);
    if (sbx_equal(mirror, "none"))
        sbx_json_set_bool(limits, "no_mirror", true);

    SBX_AUTO_JSON json_t *gate = json_object();
    for (size_t i = 0; i < SBX_COUNT(risks); i++)
        add_list(gate, risks[i], json_object_get(policy, "gate"));
    add_pairs(limits, "gate", gate);
    return add_presets(config, policy, arguments, err);
}

/* A setting that loosens is about this machine, and is passed over; a flag would be missed. */
static int add_windows_settings(const struct sbx_config *config, const json_t *options,
                                json_t *limits, struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *settings = json_object();
    for (int id = SBX_SET_WORKDIR; id < SBX_SETTINGS; id++) {
        const struct sbx_setting *setting = &sbx_settings[id];
        struct sbx_option_name name = sbx_setting_option(setting);
        json_t *flag = json_object_get(options, name.text);
        json_t *value = flag ? flag : config->values[id];
        if (id == SBX_SET_NETWORKING) /* it has decided the network */
            continue;
        if (id == SBX_SET_WORKDIR || sbx_equal(json_string_value(value), setting->tightest))
            json_object_set(settings, setting->key, value);
        else if (flag)
            return fail_stays_here(name.text, "that is for the server's operator to set", err);
    }
    add_pairs(limits, "settings", settings);
    return 0;
}

static void add_options(const struct sbx_config *config, const json_t *options, bool for_commands,
                        json_t *arguments)
{
    for (size_t i = 0; i < SBX_COUNT(passed_on); i++)
        json_object_set(arguments, passed_on[i], json_object_get(options, passed_on[i]));
    if (json_object_get(options, "ttl"))
        json_object_set_new(arguments, "ttl",
                            sbx_json_format("%lldms", (long long)sbx_json_int(options, "ttl", 0)));
    json_t *backend = json_object_get(options, "backend");
    json_t *usual =
        config->values[for_commands ? SBX_SET_PROCESS_BACKEND : SBX_SET_DESKTOP_BACKEND];
    bool is_implied = json_object_get(options, "parent") || json_object_get(options, "from");
    json_object_set(arguments, "backend", backend || is_implied ? backend : usual);
}

int sbx_plan_order(const struct sbx_config *config, const json_t *options, json_t *policy,
                   const char *network, const json_t *traffic, json_t **out, struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *arguments = json_pack("{s:s*}", "network", network);
    SBX_AUTO_JSON json_t *limits = json_object();
    add_list(limits, "allow", traffic);
    add_list(limits, "block", traffic);
    if (json_object_get(traffic, "publish"))
        return fail_stays_here("--publish", "`sbx tunnel create PORT` publishes one there", err);
    if (sbx_json_bool(options, "traced"))
        sbx_json_set_bool(limits, "traced", true);
    add_options(config, options, policy, arguments);
    if ((policy && add_policy(config, policy, arguments, limits, err) < 0) ||
        add_windows_settings(config, options, limits, err) < 0)
        return -1;
    return sbx_json_give(json_pack("{s:{s:s, s:O, s:O}, s:O*, s:O*}", "order", "command",
                                   policy ? "create" : "start", "arguments", arguments, "limits",
                                   limits, "policy", policy, "from",
                                   json_object_get(options, "from")),
                         out, err);
}
