#include "policy/config.h"

#include <string.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/system.h"
#include "base/text.h"
#include "policy/config_file.h"
#include "policy/presets.h"
#include "policy/roots.h"
#include "policy/servers.h"

enum {
    LARGEST_CONFIG = 256 << 10
};

static const char config_version[] = "1";
static const char presets_section[] = "presets.";

void sbx_config_free(struct sbx_config *config)
{
    for (int id = 0; id < SBX_SETTINGS; id++)
        json_decref(SBX_TAKE(config->values[id]));
    json_decref(SBX_TAKE(config->presets));
}

const char *sbx_config_text(const struct sbx_config *config, enum sbx_setting_id id)
{
    return json_string_value(config->values[id]);
}

int64_t sbx_config_int(const struct sbx_config *config, enum sbx_setting_id id)
{
    return json_integer_value(config->values[id]);
}

bool sbx_config_bool(const struct sbx_config *config, enum sbx_setting_id id)
{
    return json_is_true(config->values[id]);
}

enum sbx_debug_level sbx_config_debug_level(const struct sbx_config *config)
{
    for (int level = 0; sbx_debug_level_names[level]; level++)
        if (sbx_equal(sbx_debug_level_names[level], sbx_config_text(config, SBX_SET_DEBUG)))
            return (enum sbx_debug_level)level;
    return SBX_DEBUG_OFF;
}

bool sbx_config_network(const struct sbx_config *config, enum sbx_network *out)
{
    const char *name = sbx_config_text(config, SBX_SET_NETWORK);
    const char *networking = sbx_config_text(config, SBX_SET_NETWORKING);
    if (!name && (!networking || sbx_equal(networking, "default")))
        return false;
    *out = name                              ? sbx_network_from_name(name)
           : sbx_equal(networking, "enable") ? SBX_NETWORK_ON
                                             : SBX_NETWORK_OFF;
    return true;
}

void sbx_config_set(struct sbx_config *config, enum sbx_setting_id id, json_t *value)
{
    json_decref(config->values[id]);
    config->values[id] = value;
}

/* A relative path is taken from `base`. */
static int read_path(const char *text, const char *base, json_t **out, struct sbx_error *err)
{
    SBX_AUTO_FREE char *path = sbx_host_path(text, base);
    if (!path || !*text)
        return sbx_fail(err, SBX_INVALID_REQUEST, "expected a path, not \"%s\"", text);
    return sbx_value_from_text(&(struct sbx_type){SBX_TEXT}, path, out, err);
}

/* Of paths, or without `base` of words. */
static int read_list(const json_t *given, const char *base, json_t **out, struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *paths = json_array();
    size_t count = json_is_array(given) ? json_array_size(given) : 1;
    for (size_t i = 0; i < count; i++) {
        const char *rest =
            json_string_value(json_is_array(given) ? json_array_get(given, i) : given);
        while (*(rest += strspn(rest, "; "))) {
            size_t length = strcspn(rest, ";");
            SBX_AUTO_FREE char *text = sbx_format("%.*s", (int)length, rest);
            json_t *path = base ? NULL : sbx_json_from_text(text);
            if (!text || (base && read_path(text, base, &path, err) < 0))
                return text ? -1 : sbx_fail_memory(err);
            json_array_append_new(paths, path);
            rest += length;
        }
    }
    return sbx_json_give(SBX_TAKE(paths), out, err);
}

/* `given` is a string or an array of them. */
static int read_value(const struct sbx_setting *setting, const json_t *given, const char *base,
                      json_t **out, struct sbx_error *err)
{
    if (setting->shape == SBX_HOST_PATHS || setting->shape == SBX_WORDS)
        return read_list(given, setting->shape == SBX_WORDS ? NULL : base, out, err);
    if (!json_is_string(given))
        return sbx_fail(err, SBX_INVALID_REQUEST, "expected one value, not a list");
    if (setting->shape == SBX_HOST_PATH)
        return read_path(json_string_value(given), base, out, err);
    return sbx_value_from_text(&setting->type, json_string_value(given), out, err);
}

static int find_setting(const char *key, enum sbx_setting_id *out, struct sbx_error *err)
{
    struct sbx_suggestion suggestion = {key};
    for (int id = 0; id < SBX_SETTINGS; id++) {
        if (sbx_equal(key, sbx_settings[id].key) ||
            (id == SBX_SET_WORKDIR && sbx_equal(key, "workdir"))) {
            *out = (enum sbx_setting_id)id;
            return 0;
        }
        sbx_suggest(&suggestion, sbx_settings[id].key);
    }
    sbx_fail(err, SBX_INVALID_REQUEST, "there is no such setting");
    return suggestion.best ? sbx_hint(err, "did you mean %s?", suggestion.best)
                           : sbx_hint(err, "`sbx help settings` lists them");
}

static int fail_untrusted(struct sbx_error *err)
{
    sbx_fail(err, SBX_DENIED, "a repository's file may only set workdir and tighten policy");
    return sbx_hint(err, "other settings belong in your own config.yaml");
}

/* The lists that a repository adds to. */
static bool only_tightens(enum sbx_setting_id id)
{
    return id == SBX_SET_BLOCK || id == SBX_SET_RISK_HIGH || id == SBX_SET_RISK_CRITICAL;
}

static bool is_open_to_repository(enum sbx_setting_id id)
{
    return id == SBX_SET_WORKDIR || id == SBX_SET_NETWORK || id == SBX_SET_DENY ||
           only_tightens(id) || sbx_settings[id].tightest;
}

/* Its paths start at its own folder, wherever sbx is run. They add to those denied already. */
static int deny_from_repository(struct sbx_config *config, const json_t *entries, const char *base,
                                struct sbx_error *err)
{
    json_t *known = config->values[SBX_SET_DENY];
    SBX_AUTO_JSON json_t *all = known ? json_copy(known) : json_array();
    size_t index = 0;
    json_t *entry = NULL;
    json_array_foreach(entries, index, entry) {
        const char *text = json_string_value(entry);
        SBX_AUTO_JSON json_t *item = strchr(text, '*') ? json_incref(entry) : NULL;
        if (!item && read_path(text, base, &item, err) < 0)
            return -1;
        if (!sbx_json_holds(known, item) && json_array_append(all, item) < 0)
            return sbx_fail_memory(err);
    }
    sbx_config_set(config, SBX_SET_DENY, SBX_TAKE(all));
    return 0;
}

static bool is_set_by_variable(enum sbx_setting_id id)
{
    SBX_AUTO_FREE char *name = sbx_setting_variable(&sbx_settings[id]);
    SBX_AUTO_FREE char *text = name ? sbx_environment(name) : NULL;
    return text;
}

/* Takes `value`. */
static int apply_from_repository(struct sbx_config *config, enum sbx_setting_id id, json_t *value,
                                 const char *base, struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *owned = value;
    enum sbx_network allowed = SBX_NETWORK_ON;
    bool limited = sbx_config_network(config, &allowed);
    if (sbx_settings[id].tightest &&
        !sbx_equal(json_string_value(value), sbx_settings[id].tightest))
        return fail_untrusted(err);
    if (id == SBX_SET_WORKDIR && is_set_by_variable(id)) /* which outranks the repository */
        return 0;
    if (id == SBX_SET_DENY)
        return deny_from_repository(config, value, base, err);
    if (only_tightens(id))
        json_array_extend(value, config->values[id]);
    if (id == SBX_SET_NETWORKING) /* `network` would override it */
        sbx_config_set(config, SBX_SET_NETWORK, json_string(sbx_network_name(SBX_NETWORK_OFF)));
    if (id == SBX_SET_NETWORK) {
        enum sbx_network wanted = sbx_network_from_name(json_string_value(value));
        if (wanted > allowed && config->repository_limits_network)
            return 0; /* of two such files, the tighter holds */
        if (wanted > allowed) {
            sbx_fail(err, SBX_DENIED, "a repository cannot loosen the network from %s to %s",
                     sbx_network_name(allowed), sbx_network_name(wanted));
            return sbx_hint(err, "remove the line, and pass --network when you want that");
        }
        /* `on` tightens nothing, and must not turn a default of `off` into a choice. */
        if (wanted == SBX_NETWORK_ON && !limited)
            return 0;
        config->network_is_only_a_limit |= !limited;
    }
    config->repository_limits_network |= id == SBX_SET_NETWORK || id == SBX_SET_NETWORKING;
    sbx_config_set(config, id, SBX_TAKE(owned));
    return 0;
}

static int apply_entry(struct sbx_config *config, const char *key, const json_t *given,
                       const char *base, enum sbx_trust trust, bool *seen, struct sbx_error *err)
{
    if (sbx_equal(key, "version")) {
        if (sbx_equal(json_string_value(given), config_version))
            return 0;
        return sbx_fail(err, SBX_UNSUPPORTED, "this sbx reads version %s only", config_version);
    }
    enum sbx_setting_id id = SBX_SETTINGS;
    bool known = find_setting(key, &id, err) == 0;
    if (trust == SBX_TRUST_REPOSITORY && !(known && is_open_to_repository(id)))
        return fail_untrusted(err);
    json_t *value = NULL;
    if (known && seen[id])
        return sbx_fail(err, SBX_INVALID_REQUEST, "it is set twice");
    if (!known || read_value(&sbx_settings[id], given, base, &value, err) < 0)
        return -1;
    seen[id] = true;
    if (trust == SBX_TRUST_REPOSITORY)
        return apply_from_repository(config, id, value, base, err);
    sbx_config_set(config, id, value);
    return 0;
}

static int apply_preset(struct sbx_config *config, const char *key, const json_t *given,
                        enum sbx_trust trust, struct sbx_error *err)
{
    if (trust == SBX_TRUST_REPOSITORY)
        return fail_untrusted(err);
    if (!config->presets)
        config->presets = json_object();
    return sbx_presets_read(config->presets, key + strlen(presets_section), given, err);
}

int sbx_config_read_file(struct sbx_config *config, const char *path, enum sbx_trust trust,
                         struct sbx_error *err)
{
    if (!sbx_exists(path))
        return 0;
    SBX_AUTO_BUF struct sbx_buf text = {0};
    SBX_AUTO_JSON json_t *entries = NULL;
    if (sbx_read_text_file(path, LARGEST_CONFIG, &text, err) < 0)
        return -1;
    if (sbx_yaml_flatten(text.data, text.size, &entries, err) < 0)
        return sbx_fail_within(err, "%s", path);

    SBX_AUTO_FREE char *base = sbx_path_parent(path);
    bool seen[SBX_SETTINGS] = {false};
    size_t index = 0;
    const json_t *entry = NULL;
    json_array_foreach(entries, index, entry) {
        SBX_AUTO_FREE char *key = sbx_copy(sbx_json_text(entry, "key"));
        if (!key)
            return sbx_fail_memory(err);
        sbx_to_lower(key);
        sbx_replace_all(key, '-', '_');
        const json_t *value = json_object_get(entry, "value");
        if ((sbx_starts_with(key, presets_section)
                 ? apply_preset(config, sbx_json_text(entry, "key"), value, trust, err)
                 : apply_entry(config, key, value, base, trust, seen, err)) < 0)
            return sbx_fail_within(err, "%s: line %d: %s", path,
                                   (int)sbx_json_int(entry, "line", 0),
                                   sbx_json_text(entry, "key"));
    }
    return 0;
}

/* An MCP client that is told to forward a variable which is not set may pass on the reference. */
static bool refers_to_itself(const char *name, const char *text)
{
    static const char *const forms[][2] = {
        {"${", "}"}, {"${", ":-}"}, {"${env:", "}"}, {"{env:", "}"}};
    for (size_t i = 0; i < SBX_COUNT(forms); i++) {
        SBX_AUTO_FREE char *reference = sbx_format("%s%s%s", forms[i][0], name, forms[i][1]);
        if (sbx_equal(text, reference))
            return true;
    }
    return false;
}

static int read_variable(struct sbx_config *config, enum sbx_setting_id id, const char *name,
                         const char *base, struct sbx_error *err)
{
    SBX_AUTO_FREE char *text = name ? sbx_environment(name) : NULL;
    if (!text || refers_to_itself(name, text))
        return 0;
    SBX_AUTO_JSON json_t *given = json_string(text);
    json_t *value = NULL;
    if (!given)
        return sbx_fail(err, SBX_INVALID_REQUEST, "%s is not UTF-8", name);
    if (read_value(&sbx_settings[id], given, base, &value, err) < 0)
        return sbx_fail_within(err, "%s", name);
    sbx_config_set(config, id, value);
    return 0;
}

int sbx_config_override(struct sbx_config *config, const char *key, const char *text,
                        struct sbx_error *err)
{
    enum sbx_setting_id id = SBX_SETTINGS;
    SBX_AUTO_FREE char *current = sbx_current_folder();
    SBX_AUTO_JSON json_t *given = sbx_json_from_text(text);
    json_t *value = NULL;
    if (!given)
        return sbx_fail_memory(err);
    if (find_setting(key, &id, err) < 0 ||
        read_value(&sbx_settings[id], given, current, &value, err) < 0)
        return sbx_fail_within(err, "%.80s", key);
    if (id == SBX_SET_URL) {
        sbx_choose_server(config, text);
        json_decref(value);
        return 0;
    }
    sbx_config_set(config, id, value);
    config->network_is_only_a_limit &= id != SBX_SET_NETWORK;
    return 0;
}

/* What the file has under `presets:`, in its notation. Each replaces the file's of that name. */
static int read_presets_variable(struct sbx_config *config, struct sbx_error *err)
{
    static const char name[] = "SBX_PRESETS";
    SBX_AUTO_FREE char *text = sbx_environment(name);
    SBX_AUTO_JSON json_t *entries = NULL;
    if (!text || refers_to_itself(name, text))
        return 0;
    if (sbx_yaml_flatten(text, strlen(text), &entries, err) < 0)
        return sbx_fail_within(err, "%s", name);
    SBX_AUTO_JSON json_t *presets = json_object();
    size_t index = 0;
    const json_t *entry = NULL;
    json_array_foreach(entries, index, entry)
        if (sbx_presets_read(presets, sbx_json_text(entry, "key"), json_object_get(entry, "value"),
                             err) < 0)
            return sbx_fail_within(err, "%s: %s", name, sbx_json_text(entry, "key"));
    json_object_update_missing(presets, config->presets);
    json_decref(config->presets);
    config->presets = SBX_TAKE(presets);
    return 0;
}

static int read_environment(struct sbx_config *config, const char *current, struct sbx_error *err)
{
    for (int i = 0; i < SBX_SETTINGS; i++) {
        enum sbx_setting_id id = (enum sbx_setting_id)i;
        SBX_AUTO_FREE char *variable = sbx_setting_variable(&sbx_settings[id]);
        if (read_variable(config, id, sbx_settings[id].other_variable, current, err) < 0 ||
            read_variable(config, id, variable, current, err) < 0)
            return -1;
    }
    return read_presets_variable(config, err);
}

static bool is_repository_root(const char *folder)
{
    SBX_AUTO_FREE char *git = sbx_path_join(folder, ".git");
    return sbx_exists(git);
}

/* Outside a repository only the folder itself counts, or a stranger's /tmp/.sbx.yaml would. */
int sbx_config_read_repository(struct sbx_config *config, const char *folder, struct sbx_error *err)
{
    SBX_AUTO_NAMES struct sbx_names upward = {0};
    if (folder && sbx_names_add(&upward, sbx_copy(folder), err) < 0)
        return -1;
    size_t count = upward.count;
    while (count && !is_repository_root(upward.items[count - 1])) {
        if (sbx_names_add(&upward, sbx_path_parent(upward.items[count - 1]), err) < 0)
            return -1;
        if (sbx_equal(upward.items[count], upward.items[count - 1])) {
            count = 1;
            break;
        }
        count++;
    }
    while (count--) {
        SBX_AUTO_FREE char *file = sbx_path_join(upward.items[count], ".sbx.yaml");
        if (sbx_config_read_file(config, file, SBX_TRUST_REPOSITORY, err) < 0)
            return -1;
    }
    return 0;
}

struct sbx_config sbx_config_copy(const struct sbx_config *config)
{
    struct sbx_config copy = *config;
    for (int id = 0; id < SBX_SETTINGS; id++)
        json_incref(copy.values[id]);
    json_incref(copy.presets);
    return copy;
}

static int default_to_folder(struct sbx_config *config, enum sbx_setting_id id,
                             enum sbx_known_folder which, struct sbx_error *err)
{
    SBX_AUTO_FREE char *folder = config->values[id] ? NULL : sbx_known_folder(which);
    if (folder)
        sbx_config_set(config, id, json_string(folder));
    if (config->values[id])
        return 0;
    sbx_fail(err, SBX_INVALID_REQUEST, "this user has no usable home folder");
    return sbx_hint(err, "set SBX_HOME and SBX_CACHE");
}

int sbx_config_load(struct sbx_config *config, struct sbx_error *err)
{
    for (int id = 0; id < SBX_SETTINGS; id++) {
        const struct sbx_setting *setting = &sbx_settings[id];
        if (setting->fallback &&
            sbx_value_from_text(&setting->type, setting->fallback, &config->values[id], err) < 0)
            return -1;
    }
    SBX_AUTO_FREE char *current = sbx_current_folder();
    SBX_AUTO_FREE char *folder = sbx_known_folder(SBX_FOLDER_CONFIG);
    SBX_AUTO_FREE char *user_file = sbx_path_join(folder, "config.yaml");

    if (sbx_config_read_file(config, user_file, SBX_TRUST_USER, err) < 0 ||
        read_environment(config, current, err) < 0 ||
        sbx_config_read_repository(config, current, err) < 0 ||
        sbx_choose_default_server(config, err) < 0)
        return -1;
    if (default_to_folder(config, SBX_SET_HOME, SBX_FOLDER_STATE, err) < 0)
        return -1;
    return default_to_folder(config, SBX_SET_CACHE, SBX_FOLDER_CACHE, err);
}
