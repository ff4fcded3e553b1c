#include "mcp/wording.h"

#include <string.h>

#include "base/text.h"

static const struct {
    const char *at_command_line;
    const char *for_client;
} phrases[] = {
    {"--sandbox or SBX_SANDBOX", "the argument sandbox"},
    {"`sbx ui tree`", "sandbox_ui_tree"},
    {"`sbx help ui`", "the tool's schema"},
    {"sbx exec dir, or sbx exec -- app.exe --version",
     "{\"command\": \"dir\"} or {\"argv\": [\"app.exe\", \"--version\"]}"},
};

static const char *const usual_hints[SBX_FAILED + 1] = {
    [SBX_NOT_FOUND] = "check the name or the path, and call again",
    [SBX_DENIED] = "only the user can allow that; do without it, or ask them",
    [SBX_TIMEOUT] = "see what the sandbox is doing, or allow a longer timeout",
    [SBX_CANCELLED] = "call again if it is still wanted",
    [SBX_FAILED] = "sandbox_screenshot and sandbox_app_errors show what the app did instead",
};

/* Each adds the client's words for what `text` starts with, and says how much that was; else 0. */

static size_t reword_phrase(const char *text, struct sbx_buf *out)
{
    for (size_t i = 0; i < SBX_COUNT(phrases); i++) {
        if (sbx_starts_with(text, phrases[i].at_command_line)) {
            sbx_buf_add_text(out, phrases[i].for_client);
            return strlen(phrases[i].at_command_line);
        }
    }
    return 0;
}

static size_t reword_command(const char *text, struct sbx_buf *out)
{
    const struct sbx_mcp_catalog all = {sbx_ops, SBX_TOOLSET_BOTH};
    struct sbx_mcp_tool tool;
    for (size_t i = 0; *text == '`' && sbx_mcp_tool_at(&all, i, &tool); i++) {
        SBX_AUTO_FREE char *command = tool.op->name ? sbx_format("`sbx %s`", tool.op->name) : NULL;
        if (command && sbx_starts_with(text, command)) {
            sbx_buf_printf(out, SBX_TOOL_PREFIX "%s", tool.declared->name);
            return strlen(command);
        }
    }
    return 0;
}

static size_t reword_flag(const struct sbx_op *op, const char *text, struct sbx_buf *out)
{
    if (!sbx_starts_with(text, "--"))
        return 0;
    size_t length = strspn(text + 2, "abcdefghijklmnopqrstuvwxyz-");
    SBX_AUTO_FREE char *name = sbx_format("%.*s", (int)length, text + 2);
    if (!sbx_mcp_find_param(op, sbx_replace_all(name, '-', '_')))
        return 0;
    sbx_buf_add_text(out, name);
    return 2 + length;
}

static void reword(const struct sbx_op *op, char *text, size_t room)
{
    SBX_AUTO_BUF struct sbx_buf out = {0};
    for (const char *rest = text; *rest;) {
        size_t used = reword_phrase(rest, &out);
        if (!used && !(used = reword_command(rest, &out)) && !(used = reword_flag(op, rest, &out)))
            sbx_buf_add(&out, rest, ++used);
        rest += used;
    }
    if (!out.failed)
        snprintf(text, room, "%s", sbx_buf_text(&out));
}

static void hint_at_arguments(struct sbx_mcp_tool tool, struct sbx_error *err)
{
    SBX_AUTO_BUF struct sbx_buf names = {0};
    for (const struct sbx_param *const *param = tool.op->params; param && *param; param++)
        if ((*param)->audience & SBX_FOR_MCP)
            sbx_buf_add_item(&names, ", ", (*param)->name);
    sbx_hint(err, "correct the call; " SBX_TOOL_PREFIX "%s takes %s", tool.declared->name,
             names.size ? names.data : "no arguments");
}

void sbx_mcp_reword(struct sbx_mcp_tool tool, struct sbx_error *err)
{
    /* Other messages may quote the app, whose words must stay its own. */
    if (err->code == SBX_INVALID_REQUEST)
        reword(tool.op, err->message, sizeof err->message);
    if (*err->hint)
        reword(tool.op, err->hint, sizeof err->hint);
    else if (err->code == SBX_INVALID_REQUEST)
        hint_at_arguments(tool, err);
    else if (usual_hints[err->code])
        sbx_hint(err, "%s", usual_hints[err->code]);
    else
        sbx_hint(err, "try again; if it recurs, ask the user to run `sbx doctor`");
}
