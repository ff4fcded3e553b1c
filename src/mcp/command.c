#include "mcp/command.h"

#include "mcp/server.h"
#include "mcp/tools.h"
#include "ops/table.h"

static const struct sbx_param toolsets = {
    "toolsets", "LIST", "Which tools to offer: apps, code, or both", .fallback = "apps,code"};

static int serve(const struct sbx_request *request, json_t **result, struct sbx_error *err)
{
    (void)result;
    struct sbx_mcp_options options = {request->context, sbx_ops,
                                      .input = sbx_standard_stream(SBX_STDIN),
                                      .output = sbx_standard_stream(SBX_STDOUT)};
    if (sbx_mcp_parse_toolsets(sbx_json_text(request->args, "toolsets"), &options.toolsets, err) <
        0)
        return -1;
    return sbx_mcp_serve(&options, err);
}

const struct sbx_op sbx_command_mcp = {
    .name = "mcp",
    .group = SBX_GROUP_SERVING,
    .summary = "Serve sandboxes to an AI agent, over the Model Context Protocol",
    .details = "An MCP client starts this and talks to it on stdin and stdout. The program "
               "sandbox-mcp is the same. Sandboxes that the client starts end when it disconnects.",
    .examples = SBX_LIST("sbx mcp", "sbx mcp --toolsets apps"),
    .params = SBX_PARAMS(&toolsets),
    .run = serve,
};
