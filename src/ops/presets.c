/* presets */
#include "policy/presets.h"

#include "base/clock.h"
#include "ops/table.h"
#include "report/terminal.h"

static int list_presets(const struct sbx_request *request, json_t **result, struct sbx_error *err)
{
    const struct sbx_config *config = request->context->config;
    SBX_AUTO_JSON json_t *all = sbx_presets_all(config->presets);
    SBX_AUTO_JSON json_t *listed = json_array();
    const char *name = NULL;
    const json_t *preset = NULL;
    json_object_foreach(all, name, preset) {
        SBX_AUTO_JSON json_t *names = json_pack("[s]", name);
        SBX_AUTO_JSON json_t *rules = NULL;
        if (sbx_presets_compose(config->presets, names, &rules, err) < 0)
            return -1;
        json_object_del(rules, "presets");
        json_object_del(rules, "summary");
        json_array_append_new(listed,
                              json_pack("{s:s, s:s, s:b, s:O}", "name", name, "summary",
                                        sbx_json_text(preset, "summary"), "built_in",
                                        !json_object_get(config->presets, name), "rules", rules));
    }
    return sbx_json_give(json_pack("{s:O, s:O?}", "presets", listed, "default_presets",
                                   config->values[SBX_SET_DEFAULT_PRESETS]),
                         result, err);
}

static void add_value(struct sbx_buf *text, const json_t *value)
{
    for (size_t i = 0; i < json_array_size(value); i++)
        sbx_buf_add_item(text, ", ", json_string_value(json_array_get(value, i)));
    if (json_is_string(value))
        sbx_buf_add_text(text, json_string_value(value));
    else if (json_is_true(value))
        sbx_buf_add_text(text, "true");
    else if (json_is_integer(value))
        sbx_buf_printf(text, "%lld", (long long)json_integer_value(value));
}

static void render_presets(const json_t *result, struct sbx_buf *out)
{
    size_t index = 0;
    const json_t *preset = NULL;
    json_array_foreach(json_object_get(result, "presets"), index, preset) {
        sbx_line(out, "%-18s %s%s", sbx_json_text(preset, "name"), sbx_json_text(preset, "summary"),
                 sbx_json_bool(preset, "built_in") ? "" : " (yours)");
        for (const struct sbx_rule *rule = sbx_rules; rule->key; rule++) {
            const json_t *value = json_object_get(json_object_get(preset, "rules"), rule->key);
            SBX_AUTO_BUF struct sbx_buf text = {0};
            if (value && rule->type.kind == SBX_DURATION)
                sbx_buf_add_text(&text, sbx_duration_text(json_integer_value(value)).text);
            else
                add_value(&text, value);
            if (text.size)
                sbx_line(out, "  %-16s %s", rule->key, text.data);
        }
    }
    SBX_AUTO_BUF struct sbx_buf defaults = {0};
    add_value(&defaults, json_object_get(result, "default_presets"));
    if (defaults.size)
        sbx_line(out, "Always in force: %s", defaults.data);
}

const struct sbx_op sbx_op_presets = {
    .name = "presets",
    .group = SBX_GROUP_COMMANDS,
    .summary = "List the sets of rules that --preset takes",
    .details = "Several presets together show all that any of them shows, and forbid all that any "
               "forbids. Your own go under `presets` in config.yaml.",
    .examples = SBX_LIST("sbx presets"),
    .run = list_presets,
    .render = render_presets,
};
