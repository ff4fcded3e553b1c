#include "mcp/ledger.h"

#include "base/path.h"
#include "base/text.h"
#include "mcp/answer.h"
#include "mcp/operation.h"
#include "report/terminal.h"
#include "sandbox/state.h"

static const char *kind_of(struct sbx_mcp_tool tool)
{
    return tool.op->name ? tool.op->name : tool.declared->name;
}

int sbx_mcp_enter(struct sbx_mcp_operation *operation, struct sbx_error *err)
{
    const struct sbx_mcp_ledger *ledger = operation->server->ledger;
    const json_t *given = operation->given;
    const char *id = NULL;
    if (!ledger)
        return 0;
    if (ledger->open(&operation->context, operation->tool.op, kind_of(operation->tool),
                     json_is_array(given) ? json_array_get(given, 0) : given, &operation->entry,
                     &id, err) < 0)
        return -1;
    snprintf(operation->id, sizeof operation->id, "%s", id);
    return 0;
}

void sbx_mcp_settle(struct sbx_mcp_operation *operation, const json_t *answer)
{
    if (!operation->entry)
        return;
    const json_t *data = json_object_get(answer, "structuredContent");
    const json_t *error = json_object_get(data, "error");
    struct sbx_error failure = {SBX_CANCELLED, "it was given up before it had a result"};
    if (json_is_object(error))
        sbx_error_from_json(error, &failure);
    bool has_failure = !data || json_is_object(error);
    operation->server->ledger->close(SBX_TAKE(operation->entry),
                                     has_failure || sbx_json_bool(answer, "isError"),
                                     has_failure && !json_object_get(data, "steps") ? NULL : data,
                                     has_failure ? &failure : NULL);
}

/* A route may have begun it, and then no tool need be of its kind. */
static bool find_tool(const struct sbx_mcp *server, const char *kind, struct sbx_mcp_tool *out)
{
    for (size_t i = 0; sbx_mcp_tool_at(&server->catalog, i, out); i++)
        if (sbx_equal(kind_of(*out), kind))
            return true;
    return false;
}

json_t *sbx_mcp_stored_answer(const struct sbx_mcp *server, const json_t *stored)
{
    static const char *const details[] = {"progress", "result", "error"};
    const char *id = sbx_json_text(stored, "id");
    const char *state =
        sbx_json_string(stored, "ended_at") ? sbx_json_text(stored, "state") : "running";
    json_t *data =
        json_pack("{s:i, s:s, s:s}", "schema", SBX_SCHEMA, "operation", id, "state", state);
    for (size_t i = 0; i < SBX_COUNT(details); i++)
        if (!json_is_null(json_object_get(stored, details[i])))
            json_object_set(data, details[i], json_object_get(stored, details[i]));

    const json_t *result = json_object_get(data, "result");
    const json_t *error = json_object_get(data, "error");
    SBX_AUTO_BUF struct sbx_buf text = {0};
    struct sbx_mcp_tool tool;
    sbx_line(&text, "Operation %s: %s", id, state);
    if (find_tool(server, sbx_json_text(stored, "kind"), &tool)) {
        json_object_set_new(data, "tool",
                            sbx_json_format(SBX_TOOL_PREFIX "%s", tool.declared->name));
        if (result && !json_object_get(result, "steps"))
            tool.op->render(result, &text);
    }
    if (error) {
        sbx_line(&text, "Error: %s", sbx_json_text(error, "message"));
        sbx_line(&text, "Next: %s", sbx_json_text(error, "hint"));
    }
    SBX_AUTO_FREE char *path = sbx_path_join(server->sandboxes.home, "result-of-operation.json");
    sbx_mcp_fit(&text, data, path);
    return sbx_mcp_answer(sbx_buf_text(&text), data, sbx_equal(state, "failed"));
}
