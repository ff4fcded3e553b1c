#include "workspace/posix/git.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/posix/fd.h"
#include "base/text.h"

enum {
    CANCEL_CHECK_MS = 100
};

static int start(const struct sbx_git *git, const char *const *words, const int *fds, int *pid,
                 struct sbx_error *err)
{
    SBX_AUTO_FREE char *program = sbx_find_program("git");
    SBX_AUTO_FREE char *objects =
        sbx_format("GIT_OBJECT_DIRECTORY=%s", git->objects ? git->objects : "");
    SBX_AUTO_FREE char *index = sbx_format("GIT_INDEX_FILE=%s", git->index ? git->index : "");
    if (!program) {
        sbx_fail(err, SBX_UNSUPPORTED, "git is not installed");
        return sbx_hint(err, "run `sudo apt-get install git`");
    }
    if (!objects || !index)
        return sbx_fail_memory(err);
    const char *argv[SBX_MOST_GIT_WORDS + 3] = {"env"};
    size_t count = git->objects || git->index;
    if (git->objects)
        argv[count++] = objects;
    if (git->index)
        argv[count++] = index;
    sbx_git_spell_out(git, program, words, argv + count);
    return sbx_spawn(argv, fds, 3, pid, err);
}

static int read_to_end(const struct sbx_git *git, int fd, struct sbx_buf *output,
                       struct sbx_error *err)
{
    int64_t deadline = sbx_deadline_in(SBX_GIT_TIMEOUT_MS);
    while (sbx_cancel_check(git->cancel, err) == 0) {
        char chunk[65536];
        if (sbx_now() >= deadline)
            return sbx_fail(err, SBX_TIMEOUT, "timed out waiting for git");
        if (!sbx_wait_readable(fd, sbx_deadline_in(CANCEL_CHECK_MS)))
            continue;
        ssize_t count = read(fd, chunk, sizeof chunk);
        if (count == 0)
            return output && output->failed ? sbx_fail_memory(err) : 0;
        if (count < 0 && errno != EINTR)
            return sbx_fail_os(err, "read from git");
        if (count > 0 && output)
            sbx_buf_add(output, chunk, (size_t)count);
    }
    return -1;
}

int sbx_git_feed_file(const struct sbx_git *git, const char *const *words, int input,
                      struct sbx_buf *output, struct sbx_error *err)
{
    int ends[2];
    SBX_AUTO_FD int complaints = memfd_create("git", MFD_CLOEXEC);
    if (complaints < 0 || pipe2(ends, O_CLOEXEC) < 0)
        return sbx_fail_os(err, "start git");
    SBX_AUTO_FD int ours = ends[0];
    SBX_AUTO_FD int theirs = ends[1];
    int pid = 0;
    if (start(git, words, (int[]){input, theirs, complaints}, &pid, err) < 0)
        return -1;
    sbx_close_fd(&theirs);
    bool has_ended = read_to_end(git, ours, output, err) == 0;
    if (!has_ended)
        kill(pid, SIGKILL);
    int status = -1;
    while (waitpid(pid, &status, 0) < 0 && errno == EINTR)
        continue;
    char text[600] = "";
    if (!has_ended)
        return -1;
    if (pread(complaints, text, sizeof text - 1, 0) < 0)
        return sbx_fail_os(err, "read from git");
    return sbx_git_judge(words, WIFEXITED(status) ? WEXITSTATUS(status) : UINT8_MAX, text, err);
}

int sbx_git_feed(const struct sbx_git *git, const char *const *words, const struct sbx_buf *input,
                 struct sbx_buf *output, struct sbx_error *err)
{
    if (!input)
        return sbx_git_feed_file(git, words, -1, output, err);
    SBX_AUTO_FD int file = memfd_create("git", MFD_CLOEXEC);
    if (input->failed || pwrite(file, sbx_buf_text(input), input->size, 0) != (ssize_t)input->size)
        return sbx_fail_memory(err);
    return sbx_git_feed_file(git, words, file, output, err);
}
