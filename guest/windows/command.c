#include "windows/command.h"

#include <string.h>
#include <wchar.h>

#include "base/batch.h"
#include "base/path.h"
#include "base/system.h"
#include "base/text.h"
#include "base/win32/win32.h"
#include "base/winpath.h"
#include "windows/cmd_syntax.h"
#include "wire/powershell.h"

enum {
    LONGEST_COMMAND_LINE = 32766
};

void command_free(struct command *command)
{
    free(command->program);
    free(command->line);
    free(command->folder);
    free(command->batch_file);
    free(command->environment);
}

static bool is_kind(const char *path, enum sbx_file_kind kind)
{
    struct sbx_file_info info;
    return sbx_file_info(path, &info, NULL) == 0 && (info.kind == kind || info.kind == SBX_LINK);
}

static char *find_in_folder(const char *folder, const char *name)
{
    static const char *const extensions[] = {".exe", ".com", ".cmd", ".bat"};
    SBX_AUTO_FREE char *path = sbx_winpath_join(folder, name);
    if (!path || (strchr(sbx_winpath_name(name), '.') && is_kind(path, SBX_FILE)))
        return SBX_TAKE(path);
    for (size_t i = 0; i < SBX_COUNT(extensions); i++) {
        SBX_AUTO_FREE char *candidate = sbx_format("%s%s", path, extensions[i]);
        if (is_kind(candidate, SBX_FILE))
            return SBX_TAKE(candidate);
    }
    return NULL;
}

static char *search_path_of(const json_t *environment)
{
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach((json_t *)environment, name, value)
        if (sbx_equal_any_case(name, "PATH"))
            return sbx_copy(json_string_value(value));
    return sbx_environment("PATH");
}

/* CreateProcess would search the guest's own folder and PATH, not the command's. */
static char *find_program(const char *name, const char *folder, const json_t *environment)
{
    if (sbx_path_is_absolute(name))
        return find_in_folder("", name);
    char *found = find_in_folder(*name == '\\' ? "C:" : folder, name + (*name == '\\'));
    if (found || sbx_winpath_name(name) != name)
        return found;
    SBX_AUTO_FREE char *search_path = search_path_of(environment);
    for (const char *rest = search_path; !found && rest && *rest; rest += strspn(rest, ";")) {
        size_t length = strcspn(rest, ";");
        SBX_AUTO_FREE char *entry = sbx_format("%.*s", (int)length, rest);
        found = length ? find_in_folder(entry, name) : NULL;
        rest += length;
    }
    return found;
}

static int build_line(const char *program, const json_t *params, struct sbx_buf *line,
                      struct sbx_error *err)
{
    const json_t *argv = json_object_get(params, "argv");
    for (size_t i = 0; i == 0 || i < json_array_size(argv); i++) {
        const char *argument = i ? json_string_value(json_array_get(argv, i)) : program;
        if (!argument)
            return sbx_fail(err, SBX_INVALID_REQUEST, "an argument is not a string");
        if (!sbx_is_batch_file(program))
            sbx_buf_add_argument(line, argument);
        else if (sbx_buf_add_batch_argument(line, argument, err) < 0)
            return -1;
    }
    if (*sbx_json_text(params, "args"))
        sbx_buf_add_item(line, " ", sbx_json_text(params, "args"));
    return 0;
}

static void run_through_shell(struct command *command, const char *line)
{
    SBX_AUTO_FREE char *windows = sbx_environment("SystemRoot");
    if (command->program && sbx_is_batch_file(command->program))
        command->batch_file = SBX_TAKE(command->program);
    free(command->program);
    command->is_for_cmd = true;
    command->program = sbx_path_join(windows, "system32/cmd.exe");
    command->line = sbx_cmd_line(command->program, line);
}

/* Otherwise cmd.exe prints in the OEM code page, with ? for every letter that that lacks. */
static char *in_utf8(const char *line)
{
    SBX_AUTO_HANDLE HANDLE null = sbx_open_null_device();
    if (GetFileType(null) == FILE_TYPE_PIPE) /* a stand-in: chcp could not be kept quiet */
        return sbx_copy(line);
    return sbx_format("%%SystemRoot%%\\system32\\chcp.com 65001 <nul >nul & %s", line);
}

bool has_real_powershell(void)
{
    static const char mark[] = "Wine "; /* "builtin DLL" or "placeholder DLL" follows */
    SBX_AUTO_STREAM struct sbx_stream *file = NULL;
    char start[sizeof(IMAGE_DOS_HEADER) + sizeof mark];
    return sbx_file_open(SBX_POWERSHELL_PROGRAM, SBX_OPEN_READ, &file, NULL) == 0 &&
           sbx_stream_read_exactly(file, start, sizeof start, NULL) == 0 &&
           memcmp(start + sizeof(IMAGE_DOS_HEADER), mark, strlen(mark)) != 0;
}

static void add_variable(struct sbx_buf *block, const wchar_t *variable)
{
    if (variable)
        sbx_buf_add(block, variable, (wcslen(variable) + 1) * sizeof *variable);
    else
        block->failed = true;
}

static bool is_overridden(const wchar_t *variable, const json_t *overrides)
{
    SBX_AUTO_FREE char *text = sbx_narrow(variable);
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach((json_t *)overrides, name, value)
        if (sbx_starts_with_any_case(text, name) && text[strlen(name)] == '=')
            return true;
    return false;
}

static wchar_t *build_environment(const json_t *overrides)
{
    struct sbx_buf block = {0};
    wchar_t *own = GetEnvironmentStringsW();
    for (const wchar_t *variable = own; variable && *variable; variable += wcslen(variable) + 1)
        if (!is_overridden(variable, overrides))
            add_variable(&block, variable);
    FreeEnvironmentStringsW(own);

    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach((json_t *)overrides, name, value) {
        SBX_AUTO_FREE char *variable = sbx_format("%s=%s", name, sbx_json_text(overrides, name));
        SBX_AUTO_FREE wchar_t *wide = sbx_wide(variable);
        add_variable(&block, wide);
    }
    add_variable(&block, L"");
    return (wchar_t *)sbx_buf_take(&block);
}

int command_from_request(const json_t *params, struct command *out, struct sbx_error *err)
{
    SBX_AUTO_FREE char *folder = sbx_path_absolute(sbx_json_string(params, "cwd"));
    if (folder && !is_kind(folder, SBX_FOLDER))
        return sbx_fail(err, SBX_INVALID_REQUEST, "the sandbox has no folder %s", folder);
    const json_t *environment = json_object_get(params, "env");
    const char *name = json_string_value(json_array_get(json_object_get(params, "argv"), 0));
    SBX_AUTO_FREE char *start = folder ? sbx_copy(folder) : sbx_current_folder();

    if (sbx_json_bool(params, "best_shell") && has_real_powershell()) {
        out->folder = sbx_copy(start);
        out->program = sbx_copy(SBX_POWERSHELL_PROGRAM);
        out->line = sbx_powershell_shell_line(sbx_json_text(params, "line"));
    } else if (sbx_json_string(params, "line")) {
        out->folder = sbx_copy(start);
        SBX_AUTO_FREE char *word = first_program(sbx_json_text(params, "line"));
        out->program = word ? find_program(word, start, environment) : NULL;
        SBX_AUTO_FREE char *line = in_utf8(sbx_json_text(params, "line"));
        if (line)
            run_through_shell(out, line);
    } else {
        const char *wanted = name ? name : sbx_json_text(params, "program");
        if (!(out->program = find_program(wanted, start, environment)))
            return sbx_fail(err, SBX_NOT_FOUND, "the sandbox has no program %s", wanted);
        /* An app starts in its own folder, as it would from a double click. */
        out->folder = folder || name ? sbx_copy(start) : sbx_winpath_parent(out->program);
        SBX_AUTO_BUF struct sbx_buf line = {0};
        if (build_line(out->program, params, &line, err) < 0)
            return -1;
        if (sbx_is_batch_file(out->program) && !line.failed)
            run_through_shell(out, line.data);
        else
            out->line = sbx_buf_take(&line);
    }
    out->environment = build_environment(environment);
    if (!out->program || !out->line || !out->folder || !out->environment)
        return sbx_fail_memory(err);
    if (MultiByteToWideChar(CP_UTF8, 0, out->line, -1, NULL, 0) > LONGEST_COMMAND_LINE)
        return sbx_fail(err, SBX_INVALID_REQUEST,
                        "the command line is longer than Windows' limit of %d characters",
                        LONGEST_COMMAND_LINE);
    return 0;
}
