/* The routes of MCP, and the records of its work. */
#include "server/mcp.h"

#include "base/text.h"
#include "ops/argv.h"
#include "sandbox/state.h"
#include "server/operation.h"
#include "server/records.h"
#include "server/routes.h"
#include "server/tenants.h"

static struct sbx_tenant *tenant_of(const struct sbx_context *caller)
{
    return (struct sbx_tenant *)caller->admission;
}

/* NULL if there is none, which the work will say. */
static char *find_subject(const struct sbx_context *caller, const json_t *given)
{
    const char *named = sbx_json_string(given, "sandbox");
    const char *selector = named ? named : caller->default_sandbox;
    SBX_AUTO_JSON json_t *record = NULL;
    struct sbx_error ignored;
    char *id = NULL;
    if (!selector)
        sbx_state_select(sbx_tenant_home(tenant_of(caller)), NULL, &id, &ignored);
    else if (sbx_record_find(tenant_of(caller), selector, false, &record, &ignored) == 0)
        id = sbx_copy(sbx_json_string(record, "id"));
    return id;
}

static int open_entry(struct sbx_context *caller, const struct sbx_op *op, const char *kind,
                      const json_t *given, struct sbx_mcp_entry **entry, const char **id,
                      struct sbx_error *err)
{
    SBX_AUTO_FREE char *sandbox = sbx_op_takes(op, "sandbox") ? find_subject(caller, given) : NULL;
    SBX_AUTO_JSON json_t *subject = json_pack("{s:s*}", "sandbox", sandbox);
    char token[32] = "";
    sscanf(caller->caller, "mcp %31s", token);
    struct sbx_order order = {tenant_of(caller), token, .op = op, .given = subject, .kind = kind};
    struct sbx_operation *operation = NULL;
    if (sbx_operation_open(&order, caller, &operation, id, err) < 0)
        return -1;
    *entry = (struct sbx_mcp_entry *)operation;
    return 0;
}

static void close_entry(struct sbx_mcp_entry *entry, bool has_failed, const json_t *result,
                        const struct sbx_error *failure)
{
    sbx_operation_close((struct sbx_operation *)entry, has_failed, result, failure);
}

static int look_up(const struct sbx_context *caller, const char *id, bool cancels, int64_t deadline,
                   json_t **out, struct sbx_error *err)
{
    const struct sbx_tenant *tenant = tenant_of(caller);
    SBX_AUTO_JSON json_t *visible = NULL;
    if (sbx_operation_describe(tenant->api, tenant->name, id, &visible, err) < 0)
        return -1;
    if (cancels)
        sbx_operation_cancel(tenant->api, id);
    sbx_operation_await(tenant->api, id, false, deadline);
    return sbx_operation_describe(tenant->api, tenant->name, id, out, err);
}

const struct sbx_mcp_ledger sbx_server_ledger = {open_entry, close_entry, look_up};

static int answer_mcp(struct sbx_api_call *call, json_t **answer, struct sbx_error *err)
{
    (void)answer;
    SBX_AUTO_FREE char *caller = sbx_format("mcp %s of %s", call->token, call->tenant->name);
    if (!caller)
        return sbx_fail_memory(err);
    sbx_mcp_answer_http(&call->api->mcp, &call->tenant->context, caller, call->http);
    return 0;
}

const struct sbx_route sbx_route_mcp = {"POST", "/mcp", "The MCP server, over Streamable HTTP",
                                        .reads_own_body = true, .handle = answer_mcp};
const struct sbx_route sbx_route_mcp_end = {"DELETE", "/mcp", "End an MCP session",
                                            .handle = answer_mcp};
