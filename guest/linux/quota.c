#include "linux/quota.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/posix/fd.h"
#include "linux/kernel_text.h"
#include "wire/quota.h"

static struct {
    char kind;
    int fd;
} files[SBX_MOST_QUOTA_FILES];
static size_t file_count;
static rlim_t most_processes;

/* A container sees its own group at the top, in either version. */
static void watch_containers_memory(void)
{
    int fd = open("/sys/fs/cgroup/memory.events", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        fd = open("/sys/fs/cgroup/memory/memory.oom_control", O_RDONLY | O_CLOEXEC);
    files[0].kind = SBX_QUOTA_MEMORY_EVENTS;
    files[0].fd = fd;
    file_count = fd >= 0;
}

/* Some runtimes, such as gVisor, take the limit and pay it no heed. */
static int try_process_limit(void *is_heeded)
{
    long child = setrlimit(RLIMIT_NPROC, &(struct rlimit){1, 1}) == 0
                     ? syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0)
                     : 1;
    if (child == 0)
        _exit(0);
    *(bool *)is_heeded = child < 0 && errno == EAGAIN;
    return 0;
}

static int check_process_limit(struct sbx_error *err)
{
    _Alignas(16) char stack[16 << 10];
    bool is_heeded = false;
    clone(try_process_limit, stack + sizeof stack, CLONE_VM | CLONE_VFORK | SIGCHLD, &is_heeded);
    return is_heeded ? 0
                     : sbx_fail(err, SBX_UNSUPPORTED,
                                "this pod's runtime cannot limit processes (--pids)");
}

int quota_init(const json_t *greeting, struct sbx_error *err)
{
    most_processes = (rlim_t)sbx_json_int(greeting, "most_processes", 0);
    if (sbx_json_bool(greeting, "in_container")) {
        watch_containers_memory();
        if (!most_processes)
            return 0;
        most_processes++; /* for `sbx-guest attach` */
        return check_process_limit(err);
    }
    SBX_AUTO_FD int socket = SBX_QUOTA_SOCKET;
    for (; (int64_t)file_count < sbx_json_int(greeting, "quota_files", 0); file_count++)
        if (file_count == SBX_COUNT(files) ||
            !sbx_receive_with_fd(socket, &files[file_count].kind, 1, &files[file_count].fd) ||
            files[file_count].fd < 0)
            return sbx_fail(err, SBX_INTERNAL, "the guest did not get its control groups");
    return 0;
}

/* The kernel counts the sandbox's user, and so our own threads too. */
static bool limit_processes(void)
{
    struct stat threads;
    struct rlimit limit;
    if (stat("/proc/1/task", &threads) < 0 || getrlimit(RLIMIT_NPROC, &limit) < 0)
        return false;
    limit.rlim_cur = limit.rlim_max =
        SBX_MIN(limit.rlim_max, most_processes + threads.st_nlink - 2);
    return setrlimit(RLIMIT_NPROC, &limit) == 0;
}

bool quota_enter(void)
{
    for (size_t i = 0; i < file_count; i++)
        if (files[i].kind == SBX_QUOTA_DOOR && write(files[i].fd, "0", 1) != 1)
            return false;
    return !most_processes || limit_processes();
}

static int64_t read_counter(enum sbx_quota_file kind, const char *name)
{
    char text[512] = "";
    for (size_t i = 0; i < file_count; i++)
        if (files[i].kind == (char)kind && pread(files[i].fd, text, sizeof text - 1, 0) < 0)
            return 0;
    return read_named_count(text, name);
}

struct quota_strikes quota_count_strikes(void)
{
    return (struct quota_strikes){read_counter(SBX_QUOTA_MEMORY_EVENTS, "oom_kill"),
                                  read_counter(SBX_QUOTA_PROCESS_EVENTS, "max")};
}
