#include "base/program.h"

#include <string.h>

#include "base/clock.h"
#include "base/path.h"
#include "base/system.h"
#include "base/text.h"
#include "base/win32/win32.h"
#include "base/winpath.h"

enum {
    CANCEL_CHECK_MS = 100,
    KILL_PATIENCE_MS = 5000
};

char *sbx_program_on_path(const char *name)
{
    SBX_AUTO_FREE char *path = sbx_environment("PATH");
    SBX_AUTO_FREE char *file = sbx_format("%s.exe", name);
    for (const char *rest = path; rest && *(rest += strspn(rest, ";\""));) {
        size_t length = strcspn(rest, ";\"");
        SBX_AUTO_FREE char *folder = sbx_format("%.*s", (int)length, rest);
        SBX_AUTO_FREE char *candidate = sbx_path_join(folder, file);
        if (candidate && sbx_path_is_absolute(candidate) && sbx_exists(candidate))
            return SBX_TAKE(candidate);
        rest += length;
    }
    return NULL;
}

static int run(const struct sbx_process_options *options, int64_t deadline,
               const struct sbx_cancel *cancel, int *exit_status, struct sbx_error *err)
{
    PROCESS_INFORMATION started;
    if (!sbx_create_process(options, &started))
        return sbx_fail_os(err, "start %s", options->program);
    CloseHandle(started.hThread);
    SBX_AUTO_HANDLE HANDLE process = started.hProcess;

    while (WaitForSingleObject(process, CANCEL_CHECK_MS) == WAIT_TIMEOUT) {
        if (sbx_cancel_check(cancel, NULL) == 0 && sbx_now() < deadline)
            continue;
        TerminateProcess(process, 1);
        WaitForSingleObject(process, KILL_PATIENCE_MS);
        return sbx_cancel_check(cancel, err) < 0
                   ? -1
                   : sbx_fail(err, SBX_TIMEOUT, "%s did not end in time", options->program);
    }
    DWORD status = 0;
    if (!GetExitCodeProcess(process, &status))
        return sbx_fail_os(err, "wait for %s", options->program);
    *exit_status = (int)status;
    return 0;
}

int sbx_run_program(const char *const *argv, int64_t deadline, const struct sbx_cancel *cancel,
                    int *exit_status, struct sbx_error *err)
{
    SBX_AUTO_BUF struct sbx_buf line = {0};
    for (const char *const *argument = argv; *argument; argument++)
        sbx_buf_add_argument(&line, *argument);
    if (line.failed)
        return sbx_fail_memory(err);
    struct sbx_process_options options = {argv[0], sbx_buf_text(&line), .flags = CREATE_NO_WINDOW};
    return run(&options, deadline, cancel, exit_status, err);
}

static HANDLE open_for_child(const char *path, bool to_write)
{
    SBX_AUTO_FREE wchar_t *wide = sbx_wide_path(path);
    SECURITY_ATTRIBUTES inherited = {sizeof inherited, NULL, TRUE};
    return CreateFileW(wide, to_write ? GENERIC_WRITE : GENERIC_READ, FILE_SHARE_READ, &inherited,
                       to_write ? CREATE_ALWAYS : OPEN_EXISTING, FILE_ATTRIBUTE_NORMAL, NULL);
}

int sbx_run_shell(const char *line, const char *const files[3], int64_t deadline,
                  const struct sbx_cancel *cancel, int *exit_status, struct sbx_error *err)
{
    SBX_AUTO_FREE char *shell = sbx_environment("ComSpec");
    SBX_AUTO_FREE char *whole = sbx_format("cmd.exe /d /s /c \"%s\"", line);
    if (!shell || !whole)
        return sbx_fail(err, SBX_NOT_FOUND, "the variable ComSpec does not say where cmd.exe is");
    SBX_AUTO_HANDLE HANDLE input = open_for_child(files[0], false);
    SBX_AUTO_HANDLE HANDLE output = open_for_child(files[1], true);
    SBX_AUTO_HANDLE HANDLE errors = open_for_child(files[2], true);
    struct sbx_process_options options = {shell, whole, .standard = {input, output, errors},
                                          .flags = CREATE_NO_WINDOW};
    for (size_t i = 0; i < SBX_COUNT(options.standard); i++)
        if (options.standard[i] == INVALID_HANDLE_VALUE)
            return sbx_fail_os(err, "open %s", files[i]);
    return run(&options, deadline, cancel, exit_status, err);
}
