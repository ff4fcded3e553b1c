#include "windows/cmd_limits.h"

#include <string.h>

#include "base/fs.h"
#include "base/text.h"
#include "base/win32/win32.h"
#include "windows/cmd_syntax.h"

enum {
    LARGEST_BATCH_FILE = 16 << 20,
    PROBE_TIMEOUT_MS = 30000
};

/* The line's number, or 0 if there is none. */
static int find_condition(const char *batch_file, struct sbx_error *err)
{
    SBX_AUTO_BUF struct sbx_buf text = {0};
    if (!batch_file || !sbx_exists(batch_file))
        return 0;
    if (sbx_read_file(batch_file, LARGEST_BATCH_FILE, &text, err) < 0)
        return -1;
    for (size_t i = 0; i < text.size; i++)
        if (!text.data[i]) /* cmd.exe reads on */
            text.data[i] = ' ';
    return first_line_with_condition(sbx_buf_text(&text));
}

/* Wine 8's runs what follows && and || whatever came before. */
static bool obeys_conditions(const char *cmd)
{
    SBX_AUTO_FREE char *line = sbx_format("%s /d /c \"%s /d /c exit 0 || exit 1\"", cmd, cmd);
    struct sbx_process_options options = {cmd, line, .flags = CREATE_NO_WINDOW};
    PROCESS_INFORMATION probe = {0};
    DWORD status = 1;
    if (line && sbx_create_process(&options, &probe) &&
        WaitForSingleObject(probe.hProcess, PROBE_TIMEOUT_MS) == WAIT_OBJECT_0)
        GetExitCodeProcess(probe.hProcess, &status);
    sbx_close_handle(&probe.hThread);
    sbx_close_handle(&probe.hProcess);
    return status == 0;
}

int check_cmd_limits(const json_t *params, const struct command *command, struct sbx_error *err)
{
    if (!command->is_for_cmd)
        return 0;
    const char *line = sbx_json_text(params, "line");
    const char *rest = line + strcspn(line, "\r\n");
    if (rest[strspn(rest, "\r\n \t")]) {
        sbx_fail(err, SBX_INVALID_REQUEST, "cmd.exe would run only the first of these lines");
        return sbx_hint(err, "run them one at a time, or copy them in as a .cmd file");
    }
    int number = find_condition(command->batch_file, err);
    if ((!number && !first_line_with_condition(line)) || obeys_conditions(command->program))
        return 0;
    if (number < 0)
        return -1;
    sbx_fail(err, SBX_UNSUPPORTED,
             "this sandbox's cmd.exe runs what follows && or || whatever came before");
    if (number)
        sbx_fail_within(err, "line %d of %s", number, command->batch_file);
    return sbx_hint(err, "put each command on a line of its own, followed by `if errorlevel 1 …`");
}
