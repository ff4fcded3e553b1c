#include "ops/policy.h"

#include "ops/table.h"
#include "policy/image.h"
#include "policy/policy.h"
#include "policy/presets.h"

const struct sbx_param sbx_params_policy[] = {
    {"workspace", "DIR", "The project's folder", .traits = SBX_HOST_INPUT | SBX_HOME_AS_TILDE,
     .audience = SBX_FOR_MCP},
    {"workspace_mode",
     "MODE",
     "Where writes go (default: auto, which keeps them from the host)",
     {SBX_CHOICE, sbx_workspace_modes},
     .audience = SBX_FOR_AGENTS},
    {"force_sync_large", NULL, "Copy the workspace however large it is", {SBX_BOOL}},
    {"preset", "NAME", "A set of rules, such as node-dev or offline", .traits = SBX_REPEATED,
     .audience = SBX_FOR_AGENTS},
    {"ro", "PATH", "Show a host path read-only",
     .traits = SBX_REPEATED | SBX_HOST_INPUT | SBX_HOME_AS_TILDE},
    {"rw", "PATH", "Show a host path writable, with no undo",
     .traits = SBX_REPEATED | SBX_HOST_INPUT | SBX_HOME_AS_TILDE},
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
     {SBX_INTEGER, SBX_CPU_MILLIS_RANGE},
     .audience = SBX_FOR_AGENTS},
    {"memory_mib",
     "N",
     "Memory limit; also --memory",
     {SBX_INTEGER, SBX_MEMORY_MIB_RANGE},
     .audience = SBX_FOR_AGENTS,
     .other_name = "memory",
     .json_name = "memoryMB"},
    {"disk_mib", "N", "Disk limit", {SBX_INTEGER, SBX_DISK_MIB_RANGE}, .audience = SBX_FOR_AGENTS},
    {"pids", "N", "Process limit", {SBX_INTEGER, SBX_PIDS_RANGE}, .audience = SBX_FOR_AGENTS},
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
