/* policy.h, and presets */
#include "ops/policy.h"

#include "base/clock.h"
#include "base/text.h"
#include "ops/table.h"
#include "policy/image.h"
#include "policy/policy.h"
#include "policy/presets.h"
#include "report/terminal.h"

const struct sbx_param sbx_params_policy[] = {
    {"workspace", "DIR", "The project's folder", .traits = SBX_HOST_INPUT, .audience = SBX_FOR_MCP},
    {"workspace_mode",
     "MODE",
     "Where writes go (default: auto, which keeps them from the host)",
     {SBX_CHOICE, sbx_workspace_modes},
     .audience = SBX_FOR_AGENTS},
    {"force_sync_large", NULL, "Copy the workspace however large it is", {SBX_BOOL}},
    {"preset", "NAME", "A set of rules, such as node-dev or offline", .traits = SBX_REPEATED,
     .audience = SBX_FOR_AGENTS},
    {"ro", "PATH", "Show a host path read-only", .traits = SBX_REPEATED | SBX_HOST_INPUT},
    {"rw", "PATH", "Show a host path writable, with no undo",
     .traits = SBX_REPEATED | SBX_HOST_INPUT},
    {"deny", "PATH", "Hide a path, or files named like *.pem", .traits = SBX_REPEATED,
     .audience = SBX_FOR_MCP},
    {"mirror_env",
     "WHAT",
     "Which of the host's tools to show (default: minimal, the usual ones)",
     {SBX_CHOICE, sbx_mirror_modes}},
    {"env", "NAME=VALUE", "Set a variable", .traits = SBX_REPEATED, .audience = SBX_FOR_AGENTS},
    {"secret", "NAME", "Pass on a variable of yours, and mask its value in all that is stored",
     .traits = SBX_REPEATED},
    {"inject", "HOST_FILE[:GUEST_FILE]", "Give it a copy of a file, never to be written back",
     .traits = SBX_REPEATED},
    {"cpu_millis",
     "N",
     "CPU limit; 1000 is one core",
     {SBX_INTEGER, .least = 10, .most = 1 << 20},
     .audience = SBX_FOR_AGENTS},
    {"memory_mib",
     "N",
     "Memory limit; also --memory",
     {SBX_INTEGER, .least = 1, .most = 1 << 24},
     .audience = SBX_FOR_AGENTS,
     .other_name = "memory"},
    {"disk_mib",
     "N",
     "Disk limit",
     {SBX_INTEGER, .least = 1, .most = 1 << 30},
     .audience = SBX_FOR_AGENTS},
    {"pids",
     "N",
     "Process limit",
     {SBX_INTEGER, .least = 1, .most = 1 << 22},
     .audience = SBX_FOR_AGENTS},
    {"agent_id", "ID", "Who works in it", .audience = SBX_FOR_AGENTS},
    {"label", "NAME=VALUE", "A label to keep with it", .traits = SBX_REPEATED,
     .audience = SBX_FOR_AGENTS, .other_name = "labels"},
};

const struct sbx_param sbx_param_image = {
    "image", "REF", "Use an OCI image's system, not the host's: NAME[:TAG], or oci:PATH[:TAG]",
    .audience = SBX_FOR_AGENTS};

static int add_image(const struct sbx_context *context, const char *text, json_t *policy,
                     struct sbx_error *err)
{
    struct sbx_image_request request = {context->config,
                                        text,
                                        context->audience == SBX_FOR_LOCAL,
                                        context->audience & SBX_FOR_REMOTE,
                                        context->base_folder,
                                        context->roots};
    json_t *image = NULL;
    if (sbx_image_choose(&request, &image, err) < 0)
        return -1;
    return json_object_set_new(policy, "image", image) < 0 ? sbx_fail_memory(err) : 0;
}

int sbx_policy_for(const struct sbx_context *context, const json_t *args, json_t **policy,
                   struct sbx_error *err)
{
    struct sbx_policy_request request = {context->config, args, context->audience == SBX_FOR_LOCAL,
                                         context->base_folder, context->roots};
    const char *image = sbx_json_string(args, "image");
    if (sbx_policy_resolve(&request, policy, err) < 0)
        return -1;
    return image ? add_image(context, image, *policy, err) : 0;
}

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
    .examples = SBX_EXAMPLES("sbx presets"),
    .run = list_presets,
    .render = render_presets,
};
