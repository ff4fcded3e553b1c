#include "base/batch.h"

#include <string.h>

#include "base/text.h"

bool sbx_is_batch_file(const char *path)
{
    /* Windows drops these from the end of a name, so "npm.cmd. " is npm.cmd. */
    size_t length = strlen(path);
    while (length && strchr(". ", path[length - 1]))
        length--;
    const char *extension = path + length - SBX_MIN(length, strlen(".cmd"));
    return sbx_starts_with_any_case(extension, ".cmd") ||
           sbx_starts_with_any_case(extension, ".bat");
}

int sbx_buf_add_batch_argument(struct sbx_buf *line, const char *argument, struct sbx_error *err)
{
    if (strpbrk(argument, "%\"\r\n")) {
        sbx_fail(err, SBX_DENIED, "cmd.exe cannot pass on %%, \" or a line break safely: %s",
                 argument);
        return sbx_hint(err, "pass the text with --env instead");
    }
    if (*argument && !strpbrk(argument, " \t\v\f&|<>^(),;=")) {
        sbx_buf_add_item(line, " ", argument);
        return 0;
    }
    sbx_buf_add_item(line, " ", "\"");
    sbx_buf_add_text(line, argument);
    /* Or the program behind a shim would take the closing quote for a literal one. */
    for (size_t end = strlen(argument); end && argument[end - 1] == '\\'; end--)
        sbx_buf_add_char(line, '\\');
    sbx_buf_add_char(line, '"');
    return 0;
}

char *sbx_cmd_line(const char *cmd, const char *line)
{
    return sbx_format("%s /d /e:on /v:off /s /c \"%s\"", cmd, line);
}
