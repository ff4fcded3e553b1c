/* Any text as --toolsets, and as an error that is reworded for an MCP client. */
#include "unit/support.h"

#include <assert.h>

#include "base/text.h"
#include "mcp/answer.h"
#include "ops/table.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SBX_AUTO_FREE char *text = sbx_format("%.*s", (int)size, (const char *)data);
    struct sbx_error err;
    unsigned toolsets = 0;
    if (sbx_mcp_parse_toolsets(text, &toolsets, &err) == 0)
        assert(toolsets && !(toolsets & ~(unsigned)SBX_TOOLSET_BOTH));

    sbx_fail(&err, SBX_INVALID_REQUEST, "%s", text);
    sbx_hint(&err, "%s", text);
    SBX_AUTO_JSON json_t *answer =
        sbx_mcp_error_answer((struct sbx_mcp_tool){&sbx_op_create, sbx_op_create.tools}, &err);
    const json_t *error = json_object_get(json_object_get(answer, "structuredContent"), "error");
    assert(sbx_json_bool(answer, "isError") && *sbx_json_text(error, "hint"));
    return 0;
}
