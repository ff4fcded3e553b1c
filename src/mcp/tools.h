/* The tools that a server offers, and their schemas, all read from the operations' declarations. */
#pragma once

#include "ops/op.h"

#define SBX_TOOL_PREFIX "sandbox_"

struct sbx_mcp_catalog {
    const struct sbx_op *const *ops; /* the server's own two come after these */
    unsigned toolsets;
    bool is_remote; /* without what needs a path on this machine, or is closed to remote callers */
};

struct sbx_mcp_tool {
    const struct sbx_op *op;
    const struct sbx_tool *declared;
    bool is_remote;
};

/* The server answers these two itself. */
extern const struct sbx_op sbx_mcp_op_operation, sbx_mcp_op_wait;
/* The arguments that a tool's traits add. */
extern const struct sbx_param sbx_mcp_param_wait, sbx_mcp_param_max_size, sbx_mcp_param_screen;

/* "apps,code" */
int sbx_mcp_parse_toolsets(const char *text, unsigned *out, struct sbx_error *err);

/* False past the last. */
bool sbx_mcp_tool_at(const struct sbx_mcp_catalog *catalog, size_t index, struct sbx_mcp_tool *out);
/* Fails with a suggestion. */
int sbx_mcp_find_tool(const struct sbx_mcp_catalog *catalog, const char *name,
                      struct sbx_mcp_tool *out, struct sbx_error *err);
/* NULL unless the operation has it, by either name, and an MCP client may use it. */
const struct sbx_param *sbx_mcp_find_param(const struct sbx_op *op, const char *name);

/* The array for tools/list. */
json_t *sbx_mcp_describe_tools(const struct sbx_mcp_catalog *catalog);
