/* The routes of MCP. */
#include "base/text.h"
#include "server/routes.h"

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
