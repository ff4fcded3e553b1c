#include "policy/inherit.h"

#include <string.h>

#include "base/path.h"
#include "base/text.h"
#include "policy/presets.h"
#include "policy/roots.h"
#include "policy/traffic.h"

static int fail_loosening(const char *what, struct sbx_error *err)
{
    sbx_fail(err, SBX_DENIED, "that would loosen the parent's policy on %s", what);
    return sbx_hint(err, "a child can only tighten it; make a sandbox without a parent instead");
}

static bool has_all(const json_t *list, const json_t *items)
{
    for (size_t i = 0; i < json_array_size(items); i++)
        if (!sbx_json_holds(list, json_array_get(items, i)))
            return false;
    return true;
}

static void add_missing(json_t *object, const char *key, const json_t *items)
{
    for (size_t i = 0; i < json_array_size(items); i++)
        if (!sbx_json_holds(json_object_get(object, key), json_array_get(items, i)))
            sbx_json_append(object, key, json_deep_copy(json_array_get(items, i)));
}

/* Each takes what the child wants for a key into `policy`, and is false if that would loosen it. */
typedef bool heir(json_t *policy, const char *key, json_t *wanted);

static bool same(json_t *policy, const char *key, json_t *wanted)
{
    return json_equal(json_object_get(policy, key), wanted);
}

static bool replace(json_t *policy, const char *key, json_t *wanted)
{
    json_object_set(policy, key, wanted);
    return true;
}

static bool join(json_t *policy, const char *key, json_t *wanted)
{
    if (json_is_object(wanted))
        json_object_update(json_object_get(policy, key), wanted);
    add_missing(policy, key, wanted);
    return true;
}

static bool inherited(json_t *policy, const char *key, json_t *wanted)
{
    const json_t *parents = json_object_get(policy, key);
    const char *name = NULL;
    const json_t *unused = NULL;
    json_object_foreach(wanted, name, unused)
        if (!json_object_get(parents, name))
            return false;
    return has_all(parents, wanted);
}

static bool no_more(json_t *policy, const char *key, json_t *wanted)
{
    int64_t limit = sbx_json_int(policy, key, 0);
    return (limit <= 0 || json_integer_value(wanted) <= limit) && replace(policy, key, wanted);
}

/* A preset's time-out is only a default, so a longer one is no offence. */
static bool shorter(json_t *policy, const char *key, json_t *wanted)
{
    no_more(policy, key, wanted);
    return true;
}

static bool no_looser(json_t *policy, const char *key, json_t *wanted)
{
    const struct sbx_rule *rule = sbx_rules;
    while (!sbx_equal(rule->key, key))
        rule++;
    return sbx_rule_rank(rule, wanted) <= sbx_rule_rank(rule, json_object_get(policy, key)) &&
           replace(policy, key, wanted);
}

/* The three modes with undo are equally safe. */
static bool no_more_direct(json_t *policy, const char *key, json_t *wanted)
{
    bool both_undo = !sbx_equal(sbx_json_string(policy, key), "read-only") &&
                     !sbx_equal(json_string_value(wanted), "direct");
    return (both_undo ? replace : no_looser)(policy, key, wanted);
}

/* An empty list means the usual tools, which those of the built-in presets are among. */
static bool fewer_tools(json_t *policy, const char *key, json_t *wanted)
{
    SBX_AUTO_JSON json_t *built_in = sbx_presets_all(NULL);
    SBX_AUTO_JSON json_t *usual = json_object();
    const char *name = NULL;
    const json_t *preset = NULL;
    json_object_foreach(built_in, name, preset)
        add_missing(usual, key, json_object_get(preset, key));
    const json_t *parents = json_object_get(policy, key);
    if (!json_array_size(wanted))
        return !json_array_size(parents);
    return has_all(json_array_size(parents) ? parents : json_object_get(usual, key), wanted) &&
           replace(policy, key, wanted);
}

static bool only_on(json_t *policy, const char *key, json_t *wanted)
{
    return !json_is_true(wanted) || replace(policy, key, wanted);
}

/* What the parent can write, a child can have read-only, with all that is in it. Naming a path can
 * uncover it, as it does for credentials, so only the parent's own paths can be named. */
static bool read_only(json_t *policy, const char *key, json_t *wanted)
{
    json_t *writable = json_object_get(policy, "rw");
    for (size_t i = 0; i < json_array_size(wanted); i++)
        if (!sbx_json_holds(writable, json_array_get(wanted, i)) &&
            !sbx_json_holds(json_object_get(policy, key), json_array_get(wanted, i)))
            return false;
    join(policy, key, wanted);
    for (size_t i = json_array_size(writable); i-- > 0;) {
        SBX_AUTO_JSON json_t *path = json_pack("[O]", json_array_get(writable, i));
        if (sbx_lies_in_any(json_string_value(json_array_get(path, 0)), wanted)) {
            join(policy, key, path);
            json_array_remove(writable, i);
        }
    }
    return true;
}

/* A key of the policy changes only if its rule was asked for. The parent's other keys stay. */
static const struct {
    const char *rule;
    const char *key;
    heir *take;
} heirs[] = {
    {"workspace", "workspace", same},
    {"image", "image", same},
    {"workspace_mode", "workspace_mode", no_more_direct},
    {"force_sync_large", "force_sync_large", only_on},
    {"preset", "presets", join},
    {"mirror_env", "mirror_env", no_looser},
    {"tools", "tools", fewer_tools},
    {"tools_alone", "tools_alone", only_on},
    {"rw", "rw", inherited},
    {"ro", "ro", read_only},
    {"deny", "deny", join},
    {"deny", "deny_names", join},
    {"inject", "inject", inherited},
    {"secret", "secrets", inherited},
    {"env", "env", join},
    {"timeout", "timeout_ms", shorter},
    {"cpu_millis", "cpu_millis", no_more},
    {"memory_mib", "memory_mib", no_more},
    {"disk_mib", "disk_mib", no_more},
    {"pids", "pids", no_more},
    {"agent_id", "agent_id", replace},
    {"label", "labels", join},
};

/* The rules of the request's presets, and then its flags. */
static int find_asked(const struct sbx_policy_request *request, json_t **asked,
                      struct sbx_error *err)
{
    if (sbx_presets_compose(request->config->presets, json_object_get(request->options, "preset"),
                            asked, err) < 0)
        return -1;
    return json_object_update(*asked, (json_t *)request->options) < 0 ? sbx_fail_memory(err) : 0;
}

/* As if the request stood alone: the user's defaults are in the parent's policy already. */
static int resolve_alone(const struct sbx_policy_request *request, const json_t *policy,
                         json_t **wanted, struct sbx_error *err)
{
    struct sbx_config presets_only = {.presets = request->config->presets};
    SBX_AUTO_JSON json_t *options = json_copy((json_t *)request->options);
    if (!json_object_get(options, "workspace"))
        json_object_set(options, "workspace", json_object_get(policy, "workspace"));
    struct sbx_policy_request alone = {&presets_only, options, true, request->base_folder};
    return sbx_policy_resolve(&alone, wanted, err);
}

int sbx_policy_tighten(const struct sbx_policy_request *request, json_t *policy,
                       struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *asked = NULL;
    SBX_AUTO_JSON json_t *wanted = NULL;
    if (find_asked(request, &asked, err) < 0 || resolve_alone(request, policy, &wanted, err) < 0)
        return -1;
    for (size_t i = 0; i < SBX_COUNT(heirs); i++) {
        if (!json_object_get(asked, heirs[i].rule))
            continue;
        if (!policy)
            return sbx_fail(err, SBX_UNSUPPORTED, "the parent has no policy, and so no %s",
                            heirs[i].rule);
        if (!heirs[i].take(policy, heirs[i].key, json_object_get(wanted, heirs[i].key)))
            return fail_loosening(heirs[i].rule, err);
        /* A limit that was only a default has now been asked for. */
        json_object_del(json_object_get(policy, "unasked"), heirs[i].key);
    }
    return 0;
}

/* As *.example.org covers a.example.org:443. */
static bool is_covered(const json_t *patterns, const char *name)
{
    for (size_t i = 0; i < json_array_size(patterns); i++) {
        const char *pattern = json_string_value(json_array_get(patterns, i));
        SBX_AUTO_FREE char *with_port = sbx_format("%s:*", pattern);
        if (sbx_matches_any_case(name, pattern) ||
            (with_port && sbx_matches_any_case(name, with_port)))
            return true;
    }
    return false;
}

static bool may_allow(enum sbx_network parents_network, const json_t *parents, const json_t *wanted)
{
    for (size_t i = 0; i < json_array_size(wanted); i++) {
        const json_t *host = json_array_get(wanted, i);
        const char *name = json_string_value(host);
        bool is_reachable = parents_network != SBX_NETWORK_ALLOWLIST || is_covered(parents, name);
        if (!sbx_json_holds(parents, host) && !(sbx_is_public_name(name) && is_reachable))
            return false;
    }
    return true;
}

static bool may_publish(const json_t *parents, const json_t *wanted)
{
    for (size_t i = 0; i < json_array_size(wanted); i++) {
        size_t at = 0;
        int64_t port = sbx_json_int(json_array_get(wanted, i), "port", 0);
        while (at < json_array_size(parents) &&
               sbx_json_int(json_array_get(parents, at), "port", 0) != port)
            at++;
        if (at == json_array_size(parents))
            return false;
    }
    return true;
}

int sbx_traffic_tighten(const struct sbx_policy_request *request, json_t *plan,
                        struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *asked = NULL;
    if (find_asked(request, &asked, err) < 0)
        return -1;
    const json_t *parents = json_object_get(plan, "traffic");
    enum sbx_network most = sbx_network_from_name(sbx_json_string(plan, "network"));
    const char *named = sbx_json_bool(asked, "offline") ? "off" : sbx_json_string(asked, "network");
    enum sbx_network network = named ? sbx_network_from_name(named) : most;
    if (network > most)
        return fail_loosening("network", err);

    struct sbx_config no_lists = *request->config;
    no_lists.values[SBX_SET_ALLOW] = no_lists.values[SBX_SET_BLOCK] = NULL;
    struct sbx_traffic_request own = {&no_lists, request->options, network, request->may_loosen};
    SBX_AUTO_JSON json_t *traffic = json_object();
    if (sbx_traffic_resolve(&own, traffic, err) < 0)
        return -1;
    if (!may_allow(most, json_object_get(parents, "allow"), json_object_get(traffic, "allow")))
        return fail_loosening("allowed hosts", err);
    if (!may_publish(json_object_get(parents, "publish"), json_object_get(traffic, "publish")))
        return fail_loosening("published ports", err);
    if (sbx_network_has_lists(network)) {
        if (!json_object_get(request->options, "allow"))
            add_missing(traffic, "allow", json_object_get(parents, "allow"));
        add_missing(traffic, "block", json_object_get(parents, "block"));
    }
    if (network == SBX_NETWORK_ON)
        json_object_set(traffic, "public_only", json_object_get(parents, "public_only"));
    sbx_json_set_text(plan, "network", sbx_network_name(network));
    return json_object_set(plan, "traffic", traffic) < 0 ? sbx_fail_memory(err) : 0;
}
