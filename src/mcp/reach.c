#include "mcp/reach.h"

#include "ops/table.h"
#include "policy/roots.h"
#include "sandbox/state.h"

/* Whether the call works in a sandbox, or makes something that has that one's files. */
static bool reaches_into_sandbox(const struct sbx_op *op, const json_t *arguments)
{
    if (op == &sbx_op_create)
        return sbx_json_string(arguments, "parent");
    if (op == &sbx_op_checkpoint)
        return sbx_json_string(arguments, "name");
    return op->on_sandbox && op != &sbx_op_status;
}

json_t *sbx_mcp_paths_reached(struct sbx_mcp *server, struct sbx_mcp_tool tool,
                              const json_t *arguments)
{
    json_t *paths = json_array();
    if (tool.is_remote || !reaches_into_sandbox(tool.op, arguments))
        return paths;
    const char *home = server->sandboxes.home;
    const char *named =
        sbx_json_string(arguments, tool.op == &sbx_op_create ? "parent" : "sandbox");
    SBX_AUTO_FREE char *usual = sbx_mcp_default_sandbox(&server->sandboxes);
    SBX_AUTO_FREE char *id = NULL;
    if (sbx_select_sandbox(&(struct sbx_context){&server->config}, named ? named : usual, &id,
                           &(struct sbx_error){0}) < 0 ||
        sbx_mcp_started(&server->sandboxes, id))
        return paths;

    SBX_AUTO_JSON json_t *record = sbx_state_read_record(home, id);
    const json_t *policy = json_object_get(record, "policy");
    if (sbx_json_string(policy, "workspace"))
        json_array_append(paths, json_object_get(policy, "workspace"));
    json_array_append(paths, json_object_get(json_object_get(policy, "image"), "layout"));
    json_array_extend(paths, json_object_get(policy, "ro"));
    json_array_extend(paths, json_object_get(policy, "rw"));
    size_t index = 0;
    const json_t *injected = NULL;
    json_array_foreach(json_object_get(policy, "inject"), index, injected)
        json_array_append(paths, json_object_get(injected, "from"));
    return paths;
}

int sbx_mcp_check_reach(const json_t *paths, const json_t *roots, struct sbx_error *err)
{
    for (size_t i = 0; i < json_array_size(paths); i++) {
        const char *path = json_string_value(json_array_get(paths, i));
        if (sbx_roots_allow(roots, path))
            continue;
        sbx_fail(err, SBX_DENIED, "that sandbox shows %s, which is outside the allowed roots",
                 path);
        return sbx_hint(err, "create one of your own; or the user can add that path to "
                             "SANDBOX_MCP_ALLOWED_ROOTS");
    }
    return 0;
}
