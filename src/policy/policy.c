#include "policy/policy.h"

#include <string.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/system.h"
#include "base/text.h"
#include "policy/mask.h"
#include "policy/presets.h"
#include "policy/risk.h"
#include "policy/roots.h"

static const char anywhere[] = "**/";

bool sbx_policy_denies_name(const json_t *deny_names, const char *name)
{
    /* These are committed, and say which variables there are, not their values. */
    static const char *const templates[] = {".env*.example", ".env*.sample", ".env*.template",
                                            NULL};
    for (size_t i = 0; i < json_array_size(deny_names); i++) {
        const char *pattern = json_string_value(json_array_get(deny_names, i));
        if (sbx_equal(name, pattern) ||
            (sbx_matches_any_case(name, pattern) && !sbx_matches_one_of(name, templates)))
            return true;
    }
    return false;
}

static int fail_loosening(const char *key, struct sbx_error *err)
{
    sbx_fail(err, SBX_DENIED, "that would loosen the user's policy on %s", key);
    return sbx_hint(err, "only the user can, with flags or with default_presets in config.yaml");
}

/* The loosest that a caller who is not the user may ask for; INT64_MAX for anything. */
static int64_t ceiling(const struct sbx_rule *rule, const json_t *standing)
{
    static const char *const usual[][2] = {{"workspace_mode", "auto"}, {"mirror_env", "minimal"}};
    const json_t *set = json_object_get(standing, rule->key);
    for (size_t i = 0; i < SBX_COUNT(usual); i++) {
        SBX_AUTO_JSON json_t *value = json_string(usual[i][1]);
        if (sbx_equal(rule->key, usual[i][0]))
            return sbx_rule_rank(rule, set ? set : value);
    }
    return set && rule->type.kind == SBX_INTEGER ? sbx_rule_rank(rule, set) : INT64_MAX;
}

static int check_only_tightens(const json_t *standing, const json_t *wanted, struct sbx_error *err)
{
    for (const struct sbx_rule *rule = sbx_rules; rule->key; rule++) {
        const json_t *value = json_object_get(wanted, rule->key);
        if (!value)
            continue;
        if (rule->opens_host
                ? json_array_size(value) > json_array_size(json_object_get(standing, rule->key))
                : sbx_rule_rank(rule, value) > ceiling(rule, standing))
            return fail_loosening(rule->key, err);
    }
    if (sbx_json_bool(standing, "tools_alone") &&
        !json_equal(json_object_get(standing, "tools"), json_object_get(wanted, "tools")))
        return fail_loosening("tools", err);
    return 0;
}

static int check_contradictions(const json_t *rules, const json_t *options, struct sbx_error *err)
{
    const char *network = sbx_json_string(options, "network");
    const char *mode = sbx_json_string(options, "workspace_mode");
    const char *refused = NULL;
    if (sbx_json_bool(rules, "offline") && network && !sbx_equal(network, "off"))
        refused = "any network";
    else if (sbx_equal(sbx_json_string(rules, "workspace_mode"), "read-only") && mode &&
             !sbx_equal(mode, "read-only"))
        refused = "a writable workspace";
    if (!refused)
        return 0;
    SBX_AUTO_BUF struct sbx_buf names = {0};
    const json_t *presets = json_object_get(rules, "presets");
    for (size_t i = 0; i < json_array_size(presets); i++)
        sbx_buf_add_item(&names, ", ", json_string_value(json_array_get(presets, i)));
    sbx_fail(err, SBX_DENIED, "the presets in force (%s) refuse %s", sbx_buf_text(&names), refused);
    return sbx_hint(err, "leave out that option, or use other presets");
}

static int resolve(const char *text, const char *base, char **out, struct sbx_error *err)
{
    SBX_AUTO_FREE char *path = sbx_host_path(text, base);
    if (sbx_path_resolve(path, out, err) < 0)
        return -1;
    return sbx_utf8_valid(*out, strlen(*out))
               ? 0
               : sbx_fail(err, SBX_INVALID_REQUEST, "the path of %s is not UTF-8", text);
}

/* Each adds one item of a list to the policy. Relative paths are taken from `base`. */
typedef int item_reader(json_t *policy, const char *key, const char *text, const char *base,
                        struct sbx_error *err);

static int read_shown(json_t *policy, const char *key, const char *text, const char *base,
                      struct sbx_error *err)
{
    SBX_AUTO_FREE char *path = NULL;
    if (resolve(text, base, &path, err) < 0)
        return -1;
    sbx_json_append(policy, key, json_string(path));
    return 0;
}

static int read_denied(json_t *policy, const char *key, const char *text, const char *base,
                       struct sbx_error *err)
{
    if (strchr(text, '*')) {
        const char *name = text + (sbx_starts_with(text, anywhere) ? strlen(anywhere) : 0);
        if (!*name || strpbrk(name, sbx_path_separators)) {
            sbx_fail(err, SBX_INVALID_REQUEST, "%s is neither a path nor a pattern of names", text);
            return sbx_hint(err, "a pattern looks like *.pem or **/secrets.json");
        }
        sbx_json_append(policy, "deny_names", json_string(name));
        return 0;
    }
    SBX_AUTO_FREE char *path = sbx_host_path(text, base);
    if (sbx_exists(path))
        return read_shown(policy, key, text, base, err);
    sbx_json_append(policy, key, json_string(path));
    return path ? 0 : sbx_fail_memory(err);
}

static bool climbs(const char *path)
{
    static const char *const forms[] = {"..", "../*", "*/..", "*/../*", NULL};
    return sbx_matches_one_of(path, forms);
}

static int read_injected(json_t *policy, const char *key, const char *text, const char *base,
                         struct sbx_error *err)
{
    bool has_drive = text[0] && text[1] == ':' && sbx_path_is_absolute(text);
    const char *colon = strchr(text + (has_drive ? 2 : 0), ':');
    SBX_AUTO_FREE char *given = sbx_format("%.*s", colon ? (int)(colon - text) : INT32_MAX, text);
    SBX_AUTO_FREE char *from = NULL;
    struct sbx_file_info info;
    if (!given)
        return sbx_fail_memory(err);
    if (resolve(given, base, &from, err) < 0 || sbx_file_info(from, &info, err) < 0)
        return -1;
    if (info.kind != SBX_FILE)
        return sbx_fail(err, SBX_INVALID_REQUEST, "%s is not an ordinary file", given);

    const char *target = colon ? colon + 1 : from;
    const char *workspace = sbx_json_string(policy, "workspace");
    bool is_placed = sbx_path_is_absolute(target) || sbx_starts_with(target, "~/");
    if (!*sbx_path_name(target) || climbs(target) || (!is_placed && !workspace))
        return sbx_fail(err, SBX_INVALID_REQUEST,
                        "\"%s\" is not a file's path, from / or ~/ or within the workspace",
                        target);
    while (sbx_starts_with(target, "./"))
        target += 2;
    SBX_AUTO_FREE char *to = is_placed ? sbx_copy(target) : sbx_path_join(workspace, target);
    sbx_json_append(policy, key, json_pack("{s:s, s:s}", "from", from, "to", to));
    return to ? 0 : sbx_fail_memory(err);
}

static int read_pair(json_t *policy, const char *key, const char *text, const char *base,
                     struct sbx_error *err)
{
    (void)base;
    size_t length = strcspn(text, "=");
    if (!length || !text[length]) /* not quoted, as it may be a value that lost its name */
        return sbx_fail(err, SBX_INVALID_REQUEST, "expected NAME=VALUE");
    json_object_setn_new(json_object_get(policy, key), text, length,
                         json_string(text + length + 1));
    return 0;
}

static int read_secret(json_t *policy, const char *key, const char *name, const char *base,
                       struct sbx_error *err)
{
    (void)base;
    if (strchr(name, '=')) {
        sbx_fail(err, SBX_INVALID_REQUEST, "expected only the name of a variable");
        return sbx_hint(err, "export it first: others can read a command line");
    }
    SBX_AUTO_FREE char *value = sbx_environment(name);
    if (!value) {
        sbx_fail(err, SBX_INVALID_REQUEST, "the variable %s is not set", name);
        return sbx_hint(err, "export it where sbx runs");
    }
    if (strlen(value) > SBX_LONGEST_SECRET ||
        json_object_set_new(json_object_get(policy, key), name, json_string(value)) < 0)
        return sbx_fail(err, SBX_INVALID_REQUEST, "%s is not UTF-8 text of up to %d bytes", name,
                        SBX_LONGEST_SECRET);
    return 0;
}

static const struct {
    const char *rule;
    const char *key; /* in the policy */
    item_reader *read;
} lists[] = {
    {"ro", "ro", read_shown},       {"rw", "rw", read_shown},
    {"deny", "deny", read_denied},  {"inject", "inject", read_injected},
    {"env", "env", read_pair},      {"secret", "secrets", read_secret},
    {"label", "labels", read_pair},
};

static int read_lists(json_t *policy, const json_t *rules, const char *base, struct sbx_error *err)
{
    for (size_t i = 0; i < SBX_COUNT(lists); i++) {
        size_t index = 0;
        const json_t *item = NULL;
        json_array_foreach(json_object_get(rules, lists[i].rule), index, item)
            if (lists[i].read(policy, lists[i].key, json_string_value(item), base, err) < 0)
                return sbx_fail_within(err, "%s", lists[i].rule);
    }
    return 0;
}

static int read_workspace(const struct sbx_policy_request *request, json_t *policy,
                          struct sbx_error *err)
{
    const char *given = sbx_json_string(request->options, "workspace");
    SBX_AUTO_FREE char *path = NULL;
    struct sbx_file_info info;
    if (!given)
        return 0;
    if (resolve(given, request->base_folder, &path, err) < 0 || sbx_file_info(path, &info, err) < 0)
        return sbx_fail_within(err, "workspace");
    SBX_AUTO_FREE char *parent = sbx_path_parent(path);
    if (info.kind != SBX_FOLDER || sbx_equal(parent, path)) {
        sbx_fail(err, SBX_INVALID_REQUEST, "%s cannot be a workspace", path);
        return sbx_hint(err, "give a project's folder with --workspace");
    }
    sbx_json_set_text(policy, "workspace", path);
    return 0;
}

/* A flag replaces what presets say. */
static void read_values(json_t *policy, const json_t *rules, const json_t *options)
{
    static const char *const keys[] = {
        "workspace_mode", "force_sync_large", "mirror_env", "cpu_millis", "memory_mib", "disk_mib",
        "pids",           "agent_id",         "unasked",    "more_tools"};
    for (size_t i = 0; i < SBX_COUNT(keys); i++) {
        json_t *flag = json_object_get(options, keys[i]);
        json_object_set(policy, keys[i], flag ? flag : json_object_get(rules, keys[i]));
    }
    json_t *tools = json_object_get(rules, "tools");
    if (tools && !sbx_json_holds_text(tools, "*")) {
        json_object_set(policy, "tools", tools);
        sbx_json_set_bool(policy, "tools_alone", sbx_json_bool(rules, "tools_alone"));
    }
    json_object_set(policy, "presets", json_object_get(rules, "presets"));
    json_object_set(policy, "timeout_ms", json_object_get(rules, "timeout"));
    sbx_json_set_text(policy, "network",
                      sbx_json_bool(rules, "offline") ? "off" : sbx_json_string(rules, "network"));
}

/* The rules of the user's default presets and of the request's together. */
static int compose(const struct sbx_policy_request *request, json_t **rules, struct sbx_error *err)
{
    const struct sbx_config *config = request->config;
    json_t *defaults = config->values[SBX_SET_DEFAULT_PRESETS];
    SBX_AUTO_JSON json_t *names = defaults ? json_copy(defaults) : json_array();
    SBX_AUTO_JSON json_t *standing = NULL;
    json_array_extend(names, json_object_get(request->options, "preset"));
    if (sbx_presets_compose(config->presets, defaults, &standing, err) < 0)
        return sbx_fail_within(err, "default_presets");
    if (sbx_presets_compose(config->presets, names, rules, err) < 0 ||
        check_contradictions(*rules, request->options, err) < 0)
        return -1;
    if (request->may_loosen)
        return 0;
    SBX_AUTO_JSON json_t *asked = json_deep_copy(*rules);
    json_object_update(asked, (json_t *)request->options);
    return check_only_tightens(standing, *rules, err) < 0
               ? -1
               : check_only_tightens(standing, asked, err);
}

static int check_stays_read_only(const json_t *rules, const json_t *policy, struct sbx_error *err)
{
    const char *workspace = sbx_json_string(policy, "workspace");
    const json_t *writable = json_object_get(policy, "rw");
    if (!workspace || !sbx_equal(sbx_json_string(rules, "workspace_mode"), "read-only"))
        return 0;
    for (size_t i = 0; i < json_array_size(writable); i++) {
        const char *path = json_string_value(json_array_get(writable, i));
        if (!sbx_path_within(path, workspace))
            continue;
        sbx_fail(err, SBX_DENIED,
                 "the presets in force refuse a writable workspace, and %s is in it", path);
        return sbx_hint(err, "leave out that --rw, or use other presets");
    }
    return 0;
}

/* The request's own come last. Those before them are from presets, which the user wrote down. */
static int check_injected_lie_in_roots(const struct sbx_policy_request *request,
                                       const json_t *policy, struct sbx_error *err)
{
    const json_t *files = json_object_get(policy, "inject");
    size_t own = json_array_size(json_object_get(request->options, "inject"));
    for (size_t i = json_array_size(files) - own; i < json_array_size(files); i++) {
        const char *path = sbx_json_text(json_array_get(files, i), "from");
        if (sbx_roots_allow(request->roots, path))
            continue;
        sbx_fail(err, SBX_DENIED, "inject: %s is outside the allowed roots", path);
        return sbx_hint(err, "add its folder to SANDBOX_MCP_ALLOWED_ROOTS");
    }
    return 0;
}

static json_t *gate_settings(const struct sbx_config *config)
{
    json_t *gate = json_pack("{s:O*}", "timeout_ms", config->values[SBX_SET_APPROVAL_TIMEOUT]);
    for (int risk = 0; risk < SBX_RISKS; risk++)
        json_object_set(gate, sbx_risk_names[risk], config->values[SBX_SET_RISK_LOW + risk]);
    return gate;
}

int sbx_policy_resolve(const struct sbx_policy_request *request, json_t **out,
                       struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *rules = NULL;
    SBX_AUTO_JSON json_t *policy = json_pack(
        "{s:[], s:n, s:s, s:b, s:s, s:[], s:b, s:[], s:[], s:[], s:[], s:[], s:{}, s:{}, s:n, s:i,"
        " s:i, s:i, s:i, s:i, s:n, s:{}, s:O*}",
        "presets", "workspace", "workspace_mode", "auto", "force_sync_large", false, "mirror_env",
        "minimal", "tools", "tools_alone", false, "ro", "rw", "deny", "deny_names", "inject", "env",
        "secrets", "network", "timeout_ms", -1, "cpu_millis", 0, "memory_mib", 0, "disk_mib", 0,
        "pids", 0, "agent_id", "labels", "roots", request->roots);
    SBX_AUTO_JSON json_t *settings =
        json_pack("{s:O*}", "deny", request->config->values[SBX_SET_DENY]);
    if (!policy || !settings)
        return sbx_fail_memory(err);
    if (compose(request, &rules, err) < 0 || read_workspace(request, policy, err) < 0)
        return -1;
    read_values(policy, rules, request->options);
    json_object_set_new(policy, "gate", gate_settings(request->config));

    /* What is written down once serves many projects, so its paths start at the workspace. */
    const char *workspace = sbx_json_string(policy, "workspace");
    const char *project = workspace ? workspace : request->base_folder;
    if (read_lists(policy, settings, project, err) < 0 ||
        read_lists(policy, rules, project, err) < 0 ||
        read_lists(policy, request->options, request->base_folder, err) < 0 ||
        check_injected_lie_in_roots(request, policy, err) < 0 ||
        check_stays_read_only(rules, policy, err) < 0)
        return -1;
    *out = SBX_TAKE(policy);
    return 0;
}

json_t *sbx_policy_describe(const json_t *policy)
{
    static const char *const variables[] = {"env", "secrets"};
    json_t *shown = json_deep_copy(policy);
    json_object_del(shown, "roots");
    for (size_t i = 0; i < SBX_COUNT(variables); i++) {
        json_t *names = json_array();
        const char *name = NULL;
        const json_t *value = NULL;
        json_object_foreach(json_object_get(policy, variables[i]), name, value)
            json_array_append_new(names, json_string(name));
        json_object_set_new(shown, variables[i], names);
    }
    return shown;
}
