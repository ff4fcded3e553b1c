#include "ops/spec.h"

#include "base/text.h"
#include "ops/table.h"
#include "policy/isolation.h"

enum {
    LONGEST_TTL_SECONDS = 10 * 365 * 24 * 60 * 60
};

const struct sbx_param sbx_params_spec[] = {
    {"tenant", "NAME", "Whose it is; on a server, the token's", .audience = SBX_FOR_AGENTS},
    {"ttl_seconds",
     "N",
     "The same as ttl",
     {SBX_INTEGER, .least = 1, .most = LONGEST_TTL_SECONDS},
     .audience = SBX_FOR_AGENTS},
    {"labels", "NAME=VALUE", "The same as label", .traits = SBX_REPEATED,
     .audience = SBX_FOR_AGENTS},
    {"command_line", "LINE", "A line for the shell, to start in the background; also --command",
     .audience = SBX_FOR_REMOTE, .other_name = "command"},
    {"isolation",
     "KIND",
     "The weakest boundary that will do",
     {SBX_CHOICE, sbx_isolations},
     .audience = SBX_FOR_AGENTS},
    {"sensitivity",
     "LEVEL",
     "Of the data in it",
     {SBX_CHOICE, sbx_sensitivities},
     .audience = SBX_FOR_AGENTS},
    {"untrusted_repo",
     NULL,
     "It will run a stranger's code",
     {SBX_BOOL},
     .audience = SBX_FOR_AGENTS},
    {"generated_code", NULL, "It will run a model's code", {SBX_BOOL}, .audience = SBX_FOR_AGENTS},
    {"needs_secrets", NULL, "It will hold secrets", {SBX_BOOL}, .audience = SBX_FOR_AGENTS},
    {"required_labels", "NAME=VALUE", "A label that the machine must have", .traits = SBX_REPEATED,
     .audience = SBX_FOR_AGENTS, .other_name = "required_label"},
    {"preferred_region", "REGION", "Where the machine should be", .audience = SBX_FOR_AGENTS},
    {"anti_affinity_keys", "KEY", "Share no machine with a sandbox that has this key",
     .traits = SBX_REPEATED, .audience = SBX_FOR_AGENTS, .other_name = "anti_affinity_key"},
};

/* Presets and parents judge `network`, so the switch must not get past them under its own name. */
static void name_network(json_t *options)
{
    const char *networking = sbx_json_string(options, "windows_sandbox_networking");
    if (!networking || sbx_equal(networking, "default") || json_object_get(options, "network") ||
        sbx_json_bool(options, "offline"))
        return;
    sbx_json_set_text(options, "network", sbx_equal(networking, "enable") ? "on" : "off");
}

int sbx_spec_to_options(const json_t *args, json_t **out, struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *options = json_deep_copy(args);
    int64_t seconds = sbx_json_int(args, "ttl_seconds", 0);
    if (seconds && json_object_get(args, "ttl"))
        return sbx_fail(err, SBX_INVALID_REQUEST, "give ttl or ttl_seconds, not both");
    if (json_array_size(json_object_get(args, "command")) && json_object_get(args, "command_line"))
        return sbx_fail(err, SBX_INVALID_REQUEST, "give one start-up command, not two");
    if (seconds)
        sbx_json_set_int(options, "ttl", seconds * 1000);
    size_t index = 0;
    json_t *label = NULL;
    json_array_foreach(json_object_get(args, "labels"), index, label)
        sbx_json_append(options, "label", json_incref(label));
    name_network(options);
    return sbx_json_give(SBX_TAKE(options), out, err);
}
