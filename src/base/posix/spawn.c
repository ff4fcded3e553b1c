/* program.h, and the child-process half of fd.h. */
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/posix/fd.h"
#include "base/posix/process.h"
#include "base/program.h"
#include "base/system.h"
#include "base/text.h"

enum {
    MOST_FDS = 8,
    CHILD_STACK_SIZE = 32 << 10,
    CANCEL_CHECK_MS = 100,
    FDS_WITHOUT_CLOSE_RANGE = 4096
};

int sbx_place_descriptors(const int *fds, int count)
{
    /* By way of high numbers, so that placing one cannot overwrite another's source. */
    int moved[MOST_FDS];
    for (int i = 0; i < count; i++) {
        int source = fds[i] >= 0 ? fds[i] : open("/dev/null", O_RDWR);
        moved[i] = fcntl(source, F_DUPFD, MOST_FDS);
        if (moved[i] < 0)
            return -1;
    }
    for (int i = 0; i < count; i++)
        if (dup2(moved[i], i) < 0)
            return -1;
    if (close_range((unsigned)count, ~0U, 0) < 0)
        for (int fd = count; fd < FDS_WITHOUT_CLOSE_RANGE; fd++)
            close(fd);
    return 0;
}

int sbx_prepare_child(const int *fds, int count)
{
    if (sbx_place_descriptors(fds, count) < 0)
        return -1;
    sbx_leave_huddle(true);
    sigset_t none;
    sigemptyset(&none);
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    return sigprocmask(SIG_SETMASK, &none, NULL);
}

bool sbx_proc_has_our_numbers(void)
{
    static atomic_int answer = -1;
    char self[16] = "";
    int64_t id = 0;
    if (answer < 0)
        answer = readlink("/proc/self", self, sizeof self - 1) > 0 &&
                 sbx_parse_integer(self, &id) && id == getpid();
    return answer;
}

static bool is_program(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

static char *find_in(const char *list, const char *name)
{
    SBX_AUTO_FREE char *folders = sbx_copy(list);
    char *rest = folders;
    for (const char *folder; (folder = strsep(&rest, ":"));) {
        SBX_AUTO_FREE char *candidate = sbx_format("%s/%s", folder, name);
        if (*folder == '/' && candidate && is_program(candidate))
            return SBX_TAKE(candidate);
    }
    return NULL;
}

char *sbx_program_on_path(const char *name)
{
    return find_in(getenv("PATH"), name);
}

char *sbx_find_program(const char *name)
{
    if (strchr(name, '/'))
        return is_program(name) ? sbx_copy(name) : NULL;
    char *program = sbx_program_on_path(name);
    return program ? program : find_in("/usr/bin:/bin", name);
}

struct launch {
    const char *program;
    const char *const *argv;
    const int *fds;
    int count;
    pid_t tether; /* our own id if it is to die with us, or 0 */
    char *stacks;
};

static int become_program(void *pointer)
{
    const struct launch *launch = pointer;
    if (launch->tether && (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || getppid() != launch->tether))
        return 127;
    if (setsid() >= 0 && sbx_prepare_child(launch->fds, launch->count) == 0)
        execv(launch->program, (char *const *)launch->argv);
    return 127;
}

/* The child borrows our memory until it execs, which is much cheaper than a copy, so no handler of
 * ours may run in it. One that never execs ends without a SIGCHLD, and unseen by a plain wait(). */
static pid_t start_child(int (*run)(void *), struct launch *launch, size_t stack)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pid_t child = clone(run, launch->stacks + (stack + 1) * CHILD_STACK_SIZE,
                        CLONE_VM | CLONE_VFORK | (run == become_program ? SIGCHLD : 0), launch);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return child;
}

/* Nobody will wait for the program, so this hands it to init rather than leave a zombie. */
static int start_and_abandon(void *launch)
{
    return start_child(become_program, launch, 1) < 0;
}

static int spawn(struct launch launch, int *pid, struct sbx_error *err)
{
    const char *const *argv = launch.argv;
    SBX_AUTO_FREE char *program = sbx_find_program(argv[0]);
    SBX_AUTO_FREE char *stacks = malloc((size_t)2 * CHILD_STACK_SIZE);
    if (!program)
        return sbx_fail(err, SBX_NOT_FOUND, "cannot find the program %s", argv[0]);
    if (!stacks)
        return sbx_fail_memory(err);
    launch.program = program;
    launch.stacks = stacks;
    pid_t child = start_child(pid ? become_program : start_and_abandon, &launch, 0);
    if (child < 0)
        return sbx_fail_os(err, "start %s", argv[0]);
    if (pid) {
        *pid = child;
        return 0;
    }
    int status = 0;
    while (waitpid(child, &status, __WALL) < 0 && errno == EINTR)
        continue;
    return status == 0
               ? 0
               : sbx_fail(err, SBX_NO_CAPACITY, "cannot start %s: too many processes", argv[0]);
}

int sbx_spawn(const char *const *argv, const int *fds, int count, int *pid, struct sbx_error *err)
{
    return spawn((struct launch){NULL, argv, fds, count}, pid, err);
}

int sbx_spawn_tethered(const char *const *argv, const int *fds, int count, int *pid,
                       struct sbx_error *err)
{
    return spawn((struct launch){NULL, argv, fds, count, getpid()}, pid, err);
}

static int run(const char *const *argv, const int fds[3], int64_t deadline,
               const struct sbx_cancel *cancel, int *exit_status, struct sbx_error *err)
{
    int pid = 0;
    if (sbx_spawn(argv, fds, 3, &pid, err) < 0)
        return -1;
    /* On a kernel without these, each wait below simply runs out. */
    SBX_AUTO_FD int ended = (int)syscall(SYS_pidfd_open, pid, 0);
    int status = 0;
    pid_t reaped = 0;
    while ((reaped = waitpid(pid, &status, WNOHANG)) == 0) {
        if (sbx_cancel_check(cancel, NULL) < 0 || sbx_now() >= deadline) {
            kill(-pid, SIGKILL);
            kill(pid, SIGKILL); /* it may not have its own group yet */
            waitpid(pid, NULL, 0);
            return sbx_cancel_check(cancel, err) < 0
                       ? -1
                       : sbx_fail(err, SBX_TIMEOUT, "%s did not end in time", argv[0]);
        }
        sbx_wait_readable(ended, sbx_deadline_in(CANCEL_CHECK_MS));
    }
    if (reaped < 0)
        return sbx_fail_os(err, "wait for %s", argv[0]);
    *exit_status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    return 0;
}

int sbx_run_program(const char *const *argv, int64_t deadline, const struct sbx_cancel *cancel,
                    int *exit_status, struct sbx_error *err)
{
    return run(argv, (int[]){-1, -1, -1}, deadline, cancel, exit_status, err);
}

int sbx_run_shell(const char *line, const char *const files[3], int64_t deadline,
                  const struct sbx_cancel *cancel, int *exit_status, struct sbx_error *err)
{
    const int replace = O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC;
    if (!files[0] || !files[1] || !files[2])
        return sbx_fail_memory(err);
    SBX_AUTO_FD int input = open(files[0], O_RDONLY | O_CLOEXEC);
    SBX_AUTO_FD int output = input < 0 ? -1 : open(files[1], replace, 0600);
    SBX_AUTO_FD int errors = output < 0 ? -1 : open(files[2], replace, 0600);
    if (errors < 0)
        return sbx_fail_os(err, "open %s", files[(input >= 0) + (output >= 0)]);
    return run((const char *[]){"/bin/sh", "-c", line, NULL}, (int[]){input, output, errors},
               deadline, cancel, exit_status, err);
}
