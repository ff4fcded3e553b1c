#include "workspace/git.h"

#include "base/clock.h"
#include "base/program.h"
#include "base/system.h"
#include "base/text.h"
#include "base/win32/win32.h"
#include "base/winpath.h"

enum {
    CANCEL_CHECK_MS = 100
};

/* Files, so that neither side waits for the other. Each goes with its last handle. */
static HANDLE make_scratch_file(void)
{
    wchar_t wide[MAX_PATH + 1] = L"";
    GetTempPathW(SBX_COUNT(wide), wide);
    SBX_AUTO_FREE char *folder = sbx_narrow(wide);
    SBX_AUTO_FREE char *path =
        folder ? sbx_format("%ssbx-%016llx", folder, (unsigned long long)sbx_random()) : NULL;
    SBX_AUTO_FREE wchar_t *name = sbx_wide_path(path);
    SECURITY_ATTRIBUTES inheritable = {.nLength = sizeof inheritable, .bInheritHandle = TRUE};
    HANDLE file = CreateFileW(name, GENERIC_READ | GENERIC_WRITE, 0, &inheritable, CREATE_NEW,
                              FILE_ATTRIBUTE_TEMPORARY | FILE_FLAG_DELETE_ON_CLOSE, NULL);
    return file == INVALID_HANDLE_VALUE ? NULL : file;
}

static bool go_to_start(HANDLE file)
{
    return SetFilePointerEx(file, (LARGE_INTEGER){0}, NULL, FILE_BEGIN);
}

static bool read_all(HANDLE file, struct sbx_buf *out)
{
    char chunk[65536];
    DWORD count = 1;
    bool is_fine = go_to_start(file);
    while (is_fine && count && (is_fine = ReadFile(file, chunk, sizeof chunk, &count, NULL)))
        sbx_buf_add(out, chunk, count);
    return is_fine && !out->failed;
}

static int await_end(const struct sbx_git *git, HANDLE process, struct sbx_error *err)
{
    int64_t deadline = sbx_deadline_in(SBX_GIT_TIMEOUT_MS);
    while (WaitForSingleObject(process, CANCEL_CHECK_MS) == WAIT_TIMEOUT) {
        if (sbx_cancel_check(git->cancel, NULL) == 0 && sbx_now() < deadline)
            continue;
        TerminateProcess(process, 1);
        return sbx_cancel_check(git->cancel, err) < 0
                   ? -1
                   : sbx_fail(err, SBX_TIMEOUT, "timed out waiting for git");
    }
    return 0;
}

int sbx_git_feed(const struct sbx_git *git, const char *const *words, const struct sbx_buf *input,
                 struct sbx_buf *output, struct sbx_error *err)
{
    SBX_AUTO_FREE char *program = sbx_program_on_path("git");
    if (!program) {
        sbx_fail(err, SBX_UNSUPPORTED, "git is not installed");
        return sbx_hint(err, "run `winget install Git.Git`");
    }
    const char *argv[SBX_MOST_GIT_WORDS];
    SBX_AUTO_BUF struct sbx_buf line = {0};
    sbx_git_spell_out(git, program, words, argv);
    for (const char *const *word = argv; *word; word++)
        sbx_buf_add_argument(&line, *word);
    if (line.failed || (input && input->failed))
        return sbx_fail_memory(err);

    SBX_AUTO_HANDLE HANDLE fed = make_scratch_file();
    SBX_AUTO_HANDLE HANDLE printed = make_scratch_file();
    SBX_AUTO_HANDLE HANDLE complaints = make_scratch_file();
    struct sbx_process_options options = {
        program, line.data, .standard = {fed, printed, complaints}, .flags = CREATE_NO_WINDOW};
    PROCESS_INFORMATION started;
    if (!fed || !printed || !complaints ||
        (input && !WriteFile(fed, sbx_buf_text(input), (DWORD)input->size, &(DWORD){0}, NULL)) ||
        !go_to_start(fed) || !sbx_create_process(&options, &started))
        return sbx_fail_os(err, "start %s", program);
    CloseHandle(started.hThread);
    SBX_AUTO_HANDLE HANDLE process = started.hProcess;
    SBX_AUTO_BUF struct sbx_buf complaint = {0};
    DWORD status = 0;
    if (await_end(git, process, err) < 0)
        return -1;
    if (!GetExitCodeProcess(process, &status) || !read_all(complaints, &complaint) ||
        (output && !read_all(printed, output)))
        return sbx_fail_os(err, "read from git");
    return sbx_git_judge(words, status, sbx_buf_text(&complaint), err);
}
