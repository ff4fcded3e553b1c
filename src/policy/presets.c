#include "policy/presets.h"

#include <string.h>

#include "base/text.h"
#include "policy/policy.h"

/* Both from the tightest to the loosest. */
const struct sbx_choice sbx_workspace_modes[] = {
    {"read-only"}, {"copy"}, {"overlay"}, {"auto"}, {"direct"}, {"readonly", "read-only"}, {NULL},
};
const struct sbx_choice sbx_mirror_modes[] = {{"none"}, {"minimal"}, {"full"}, {NULL}};

const struct sbx_rule sbx_rules[] = {
    {"summary", SBX_LATEST},
    {"use", SBX_JOIN},
    {"tools", SBX_JOIN},
    {"tools_alone", SBX_SMALLEST, .type = {SBX_BOOL}},
    {"mirror_env", SBX_LARGEST, .type = {SBX_CHOICE, sbx_mirror_modes}},
    {"workspace_mode", SBX_SMALLEST, .type = {SBX_CHOICE, sbx_workspace_modes}},
    {"ro", SBX_JOIN, .opens_host = true},
    {"rw", SBX_JOIN, .opens_host = true},
    {"deny", SBX_JOIN},
    {"inject", SBX_JOIN, .opens_host = true},
    {"env", SBX_JOIN},
    {"secret", SBX_JOIN, .opens_host = true},
    {"network", SBX_LARGEST, .type = {SBX_CHOICE, sbx_network_choices}},
    {"offline", SBX_LARGEST, .type = {SBX_BOOL}},
    {"timeout", SBX_LARGEST, .type = {SBX_DURATION}},
    {"cpu_millis", SBX_SMALLEST, .type = {SBX_INTEGER, SBX_CPU_MILLIS_RANGE}},
    {"memory_mib", SBX_SMALLEST, .type = {SBX_INTEGER, SBX_MEMORY_MIB_RANGE}},
    {"disk_mib", SBX_SMALLEST, .type = {SBX_INTEGER, SBX_DISK_MIB_RANGE}},
    {"pids", SBX_SMALLEST, .type = {SBX_INTEGER, SBX_PIDS_RANGE}},
    {NULL},
};

#define ENV_FILES "deny", "**/.env **/.env.*"

/* Pairs of a key and its value; spaces separate a list's items. */
static const struct {
    const char *name;
    const char *rules[13];
} built_in[] = {
    {"node-dev",
     {"summary", "Node.js and its package managers", "tools", "git node npm npx corepack yarn pnpm",
      ENV_FILES, "network", "off", "timeout", "120"}},
    {"python-dev",
     {"summary", "Python and its package managers", "tools",
      "git python python3 pip pip3 uv poetry pytest", ENV_FILES, "network", "off", "timeout",
      "120"}},
    {"full-dev",
     {"summary", "All the usual development tools", "tools", "*", ENV_FILES, "network", "off",
      "timeout", "300"}},
    {"git-only",
     {"summary", "git and no other tool", "tools", "git", "tools_alone", "true", "network", "off"}},
    {"read-only",
     {"summary", "Look, but change and send nothing", "workspace_mode", "read-only", "offline",
      "true"}},
    {"offline", {"summary", "Refuse any network", "offline", "true"}},
};

static int find_rule(const char *key, const struct sbx_rule **out, struct sbx_error *err)
{
    SBX_AUTO_FREE char *plain = sbx_replace_all(sbx_copy(key), '-', '_');
    if (!plain)
        return sbx_fail_memory(err);
    struct sbx_suggestion suggestion = {plain};
    for (*out = sbx_rules; (*out)->key; (*out)++) {
        if (sbx_equal_any_case(plain, (*out)->key))
            return 0;
        sbx_suggest(&suggestion, (*out)->key);
    }
    sbx_fail(err, SBX_INVALID_REQUEST, "a preset has no such rule");
    return suggestion.best ? sbx_hint(err, "did you mean %s?", suggestion.best) : -1;
}

static int set_rule(json_t *preset, const char *key, const json_t *given, struct sbx_error *err)
{
    const struct sbx_rule *rule = NULL;
    json_t *value = NULL;
    if (find_rule(key, &rule, err) < 0)
        return -1;
    if (json_object_get(preset, rule->key))
        return sbx_fail(err, SBX_INVALID_REQUEST, "it is set twice");
    if (rule->merge == SBX_JOIN)
        value = json_is_array(given) ? json_deep_copy(given) : json_pack("[O]", given);
    else if (!json_is_string(given))
        return sbx_fail(err, SBX_INVALID_REQUEST, "expected one value, not a list");
    else if (sbx_value_from_text(&rule->type, json_string_value(given), &value, err) < 0)
        return -1;
    return json_object_set_new(preset, rule->key, value) < 0 ? sbx_fail_memory(err) : 0;
}

int sbx_presets_read(json_t *own, const char *path, const json_t *given, struct sbx_error *err)
{
    size_t length = strcspn(path, ".");
    SBX_AUTO_FREE char *name = sbx_format("%.*s", (int)length, path);
    if (!name)
        return sbx_fail_memory(err);
    if (!length || !path[length])
        return sbx_fail(err, SBX_INVALID_REQUEST, "expected rules below the preset's name");
    sbx_to_lower(name);
    for (size_t i = 0; i < SBX_COUNT(built_in); i++) {
        if (sbx_equal(name, built_in[i].name)) {
            sbx_fail(err, SBX_INVALID_REQUEST, "%s is built in", name);
            return sbx_hint(err, "give yours another name, and in it `use: %s`", name);
        }
    }
    if (!json_object_get(own, name))
        json_object_set_new(own, name, json_object());
    return set_rule(json_object_get(own, name), path + length + 1, given, err);
}

static json_t *split(const char *text)
{
    json_t *words = json_array();
    for (size_t length; (length = strcspn(text, " ")); text += length + (text[length] != 0))
        json_array_append_new(words, json_stringn(text, length));
    return words;
}

json_t *sbx_presets_all(const json_t *own)
{
    json_t *all = json_object();
    for (size_t i = 0; i < SBX_COUNT(built_in); i++) {
        json_t *preset = json_object();
        for (const char *const *pair = built_in[i].rules; *pair; pair += 2) {
            const struct sbx_rule *rule = NULL;
            bool is_list = find_rule(pair[0], &rule, NULL) == 0 && rule->merge == SBX_JOIN;
            SBX_AUTO_JSON json_t *given = is_list ? split(pair[1]) : json_string(pair[1]);
            set_rule(preset, pair[0], given, NULL);
        }
        json_object_set_new(all, built_in[i].name, preset);
    }
    json_object_update(all, (json_t *)own);
    return all;
}

int64_t sbx_rule_rank(const struct sbx_rule *rule, const json_t *value)
{
    for (const struct sbx_choice *choice = rule->type.choices; choice && choice->name; choice++)
        if (sbx_equal(choice->name, json_string_value(value)))
            return choice - rule->type.choices;
    return json_is_true(value) + json_integer_value(value);
}

static void merge_rule(json_t *into, const struct sbx_rule *rule, json_t *value)
{
    const json_t *old = json_object_get(into, rule->key);
    int64_t rise = sbx_rule_rank(rule, value) - sbx_rule_rank(rule, old);
    for (size_t i = 0; i < json_array_size(value); i++)
        if (!sbx_json_holds(json_object_get(into, rule->key), json_array_get(value, i)))
            sbx_json_append(into, rule->key, json_incref(json_array_get(value, i)));
    if (rule->merge != SBX_JOIN &&
        (!old || rule->merge == SBX_LATEST || (rule->merge == SBX_LARGEST ? rise > 0 : rise < 0)))
        json_object_set(into, rule->key, value);
}

/* Adds the rules of `from` to `into`, each in its own way. */
static void merge_rules(json_t *into, const json_t *from)
{
    for (const struct sbx_rule *rule = sbx_rules; rule->key; rule++)
        if (json_object_get(from, rule->key))
            merge_rule(into, rule, json_object_get(from, rule->key));
    /* Tools stand alone only if every preset that names some says so. */
    if (json_object_get(from, "tools") && !json_object_get(from, "tools_alone"))
        sbx_json_set_bool(into, "tools_alone", false);
}

static int fail_unknown(json_t *all, const char *name, struct sbx_error *err)
{
    struct sbx_suggestion suggestion = {name};
    SBX_AUTO_BUF struct sbx_buf names = {0};
    const char *known = NULL;
    const json_t *preset = NULL;
    json_object_foreach(all, known, preset) {
        sbx_suggest(&suggestion, known);
        sbx_buf_add_item(&names, ", ", known);
    }
    sbx_fail(err, SBX_INVALID_REQUEST, "there is no preset \"%.80s\"", name);
    return suggestion.best ? sbx_hint(err, "did you mean %s?", suggestion.best)
                           : sbx_hint(err, "there are %s", sbx_buf_text(&names));
}

/* Each is added once, so presets may use each other. */
static int add_presets(json_t *all, const json_t *names, json_t *rules, struct sbx_error *err)
{
    for (size_t i = 0; i < json_array_size(names); i++) {
        SBX_AUTO_FREE char *name = sbx_copy(json_string_value(json_array_get(names, i)));
        if (!name)
            return sbx_fail_memory(err);
        sbx_to_lower(name);
        const json_t *preset = json_object_get(all, name);
        if (!preset)
            return fail_unknown(all, name, err);
        if (sbx_json_holds_text(json_object_get(rules, "presets"), name))
            continue;
        sbx_json_append(rules, "presets", json_string(name));
        if (add_presets(all, json_object_get(preset, "use"), rules, err) < 0)
            return sbx_fail_within(err, "the preset %s", name);
        merge_rules(rules, preset);
    }
    return 0;
}

int sbx_presets_compose(const json_t *own, const json_t *names, json_t **out, struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *all = json_array_size(names) ? sbx_presets_all(own) : NULL;
    SBX_AUTO_JSON json_t *rules = json_pack("{s:[]}", "presets");
    return add_presets(all, names, rules, err) < 0 ? -1 : sbx_json_give(SBX_TAKE(rules), out, err);
}
