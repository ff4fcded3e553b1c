#include "server/limits.h"

#include <string.h>

#include "base/text.h"
#include "policy/mask.h"
#include "policy/network.h"

enum {
    MOST_ITEMS = 256,
    LONGEST_ITEM = 1024
};

static int fail_malformed(const char *key, struct sbx_error *err)
{
    return sbx_fail(err, SBX_INVALID_REQUEST, "the order's %s is malformed or too large", key);
}

static bool is_text(const json_t *value, size_t longest)
{
    return json_is_string(value) && json_string_length(value) <= longest &&
           strlen(json_string_value(value)) == json_string_length(value);
}

static bool is_list(const json_t *list)
{
    bool fits = json_is_array(list) && json_array_size(list) <= MOST_ITEMS;
    for (size_t i = 0; fits && i < json_array_size(list); i++)
        fits = is_text(json_array_get(list, i), LONGEST_ITEM);
    return fits;
}

static int extend(struct sbx_config *config, enum sbx_setting_id id, json_t *more,
                  struct sbx_error *err)
{
    if (!more)
        return 0;
    if (!is_list(more))
        return fail_malformed(sbx_settings[id].key, err);
    SBX_AUTO_JSON json_t *all = json_deep_copy(more);
    if (!all || (config->values[id] && json_array_extend(all, config->values[id]) < 0))
        return sbx_fail_memory(err);
    sbx_config_set(config, id, SBX_TAKE(all));
    return 0;
}

/* The client's list takes the place of the operator's, if it reaches no further than the caller
 * could anyway. */
static int narrow_allowed(struct sbx_config *config, json_t *allow, enum sbx_network most,
                          struct sbx_error *err)
{
    if (!allow)
        return 0;
    if (!is_list(allow))
        return fail_malformed("allow", err);
    sbx_config_network(config, &most);
    size_t index = 0;
    const json_t *item = NULL;
    json_array_foreach(allow, index, item) {
        if (sbx_json_holds(config->values[SBX_SET_ALLOW], item) ||
            (most >= SBX_NETWORK_BLOCKLIST && sbx_is_public_name(json_string_value(item))))
            continue;
        sbx_fail(err, SBX_DENIED, "this server does not let its callers allow %.200s",
                 json_string_value(item));
        return sbx_hint(err, "its operator can add that to the `allow` setting");
    }
    sbx_config_set(config, SBX_SET_ALLOW, json_deep_copy(allow));
    return 0;
}

static int tighten_settings(struct sbx_config *config, const json_t *settings,
                            struct sbx_error *err)
{
    size_t taken = 0;
    for (int id = SBX_SET_WORKDIR; id < SBX_SETTINGS; id++) {
        const json_t *value = json_object_get(settings, sbx_settings[id].key);
        if (is_text(value, LONGEST_ITEM) &&
            (id == SBX_SET_WORKDIR ||
             sbx_equal(json_string_value(value), sbx_settings[id].tightest))) {
            sbx_config_set(config, (enum sbx_setting_id)id, json_deep_copy(value));
            taken++;
        }
    }
    return taken == json_object_size(settings)
               ? 0
               : sbx_fail(err, SBX_DENIED,
                          "a remote caller can only tighten the server's settings");
}

static int check_secrets(json_t *secrets, struct sbx_error *err)
{
    const char *name = NULL;
    const json_t *value = NULL;
    json_object_foreach(secrets, name, value)
        if (!*name || strchr(name, '=') || !is_text(value, SBX_LONGEST_SECRET) ||
            !json_string_length(value) || json_object_size(secrets) > MOST_ITEMS)
            return fail_malformed("secrets", err);
    return 0;
}

/* A limit that was passed over would leave the sandbox weaker than its client believes. */
static int check_keys(json_t *given, const char *name, const json_t *pattern, struct sbx_error *err)
{
    const char *key = NULL;
    const json_t *value = NULL;
    if (given && !json_is_object(given))
        return fail_malformed(name, err);
    json_object_foreach(given, key, value) {
        const json_t *example = json_object_get(pattern, key);
        if (!example) {
            sbx_fail(err, SBX_UNSUPPORTED, "this server does not know the limit \"%.80s\"", key);
            return sbx_hint(err, "its operator can update sbx");
        }
        if (json_is_boolean(example) ? !json_is_boolean(value)
                                     : json_typeof(value) != json_typeof(example))
            return fail_malformed(key, err);
    }
    return 0;
}

int sbx_apply_limits(struct sbx_config *config, enum sbx_network most, json_t *limits,
                     struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *known =
        json_pack("{s:b, s:b, s:b, s:[], s:[], s:{}, s:{}, s:{s:[], s:[]}}", "traced", true,
                  "workspace", true, "no_mirror", true, "allow", "block", "settings", "secrets",
                  "gate", "high", "critical");
    json_t *gate = json_object_get(limits, "gate");
    if (check_keys(limits, "limits", known, err) < 0 ||
        check_keys(gate, "gate", json_object_get(known, "gate"), err) < 0 ||
        narrow_allowed(config, json_object_get(limits, "allow"), most, err) < 0 ||
        extend(config, SBX_SET_BLOCK, json_object_get(limits, "block"), err) < 0 ||
        extend(config, SBX_SET_RISK_HIGH, json_object_get(gate, "high"), err) < 0 ||
        extend(config, SBX_SET_RISK_CRITICAL, json_object_get(gate, "critical"), err) < 0 ||
        tighten_settings(config, json_object_get(limits, "settings"), err) < 0)
        return -1;
    return check_secrets(json_object_get(limits, "secrets"), err);
}
