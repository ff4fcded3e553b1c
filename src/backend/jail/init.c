#include "backend/jail/init.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "backend/jail/loopback.h"
#include "backend/jail/seccomp_filter.h"
#include "backend/jail/socketcall.h"
#include "base/posix/fd.h"

/* The host's paths may hold commas and colons, or lie under /tmp, so mounts name them through
 * descriptors with fixed numbers. */
enum {
    LIFELINE_FD = SBX_JAIL_MOST_FDS + 1, /* after the command's and the filter's */
    STATUS_FD,
    BASE_FD = 20,
    UPPER_FD,
    WORK_FD,
    ADDITION_FD,
    READ_ONLY_FD,
    FIRST_LAYER_FD,
};
#define BASE_PATH "/proc/self/fd/20"
#define UPPER_PATH "/proc/self/fd/21"
#define WORK_PATH "/proc/self/fd/22"
#define ADDITION_PATH "/proc/self/fd/23"
#define READ_ONLY_PATH "/proc/self/fd/24"

extern const char sbx_jail_font_settings[]; /* fonts.conf */

static const struct {
    const char *path;
    const char *text;
} etc_files[] = {
    {SBX_INIT_ETC "/passwd", "user:x:1000:1000::" SBX_JAIL_HOME ":/bin/sh\n"},
    {SBX_INIT_ETC "/group", "user:x:1000:\n"},
    {SBX_INIT_ETC "/hosts", "127.0.0.1 localhost sandbox\n::1 localhost\n"},
    {SBX_INIT_ETC "/resolv.conf", "nameserver 10.0.2.3\n"}, /* slirp4netns' forwarder */
    {SBX_INIT_ETC "/nsswitch.conf", "hosts: files dns\n"},
    {SBX_INIT_ETC "/fonts/fonts.conf", sbx_jail_font_settings},
};

/* Not glibc's fork(), which takes locks that another thread may have held when we were cloned. */
static pid_t clone_process(unsigned long flags)
{
    return (pid_t)syscall(SYS_clone, flags | SIGCHLD, NULL, NULL, NULL, NULL);
}

static void require(bool succeeded, const char *action)
{
    if (succeeded)
        return;
    struct sbx_init_report report = {.error_number = errno};
    memcpy(report.action, action, strnlen(action, sizeof report.action - 1));
    _exit(write(STATUS_FD, &report, sizeof report) < 0 ? 2 : 1);
}

static bool write_file(const char *path, int flags, const void *data, size_t size)
{
    SBX_AUTO_FD int fd = open(path, O_WRONLY | O_CLOEXEC | flags, 0644);
    return fd >= 0 && write(fd, data, size) == (ssize_t)size;
}

static void map_user(const struct sbx_init_plan *plan)
{
    require(write_file("/proc/self/setgroups", 0, "deny", 4) &&
                write_file("/proc/self/uid_map", 0, plan->uid_map, strlen(plan->uid_map)) &&
                write_file("/proc/self/gid_map", 0, plan->gid_map, strlen(plan->gid_map)),
            "map the user into a namespace");
}

static void open_as(const char *path, int number)
{
    SBX_AUTO_FD int fd = path ? open(path, O_PATH | O_DIRECTORY) : -1;
    require(!path || (fd >= 0 && dup3(fd, number, O_CLOEXEC) >= 0), "open the sandbox's folders");
}

/* `rest` is the options that follow the lower folders. */
static bool try_overlay(const struct sbx_init_plan *plan, const char *rest)
{
    char options[1024] = "userxattr,lowerdir=";
    for (size_t i = 0, at = 0; i <= plan->layers.count; i++) {
        at += strlen(options + at);
        if (i < plan->layers.count)
            snprintf(options + at, sizeof options - at, "/proc/self/fd/%zu:", FIRST_LAYER_FD + i);
        else
            snprintf(options + at, sizeof options - at, BASE_PATH ",%s", rest);
    }
    return mount("sbx", SBX_JAIL_WRITABLE, "overlay", MS_NOSUID | MS_NODEV, options) == 0;
}

static void mount_overlay(const struct sbx_init_plan *plan)
{
    /* volatile: unmounting need not wait for the disk. */
    if (try_overlay(plan, "volatile,upperdir=" UPPER_PATH ",workdir=" WORK_PATH))
        return;
    /* NFS or another overlay cannot hold the changes; memory can. */
    require(errno == EINVAL && !plan->layers.count && mkdir("/tmp/upper", 0700) == 0 &&
                mkdir("/tmp/work", 0700) == 0 &&
                (!plan->drops_root || chown("/tmp/upper", plan->uid, plan->gid) == 0) &&
                try_overlay(plan, "upperdir=/tmp/upper,workdir=/tmp/work"),
            "mount an overlay");
}

static void mount_folders(const struct sbx_init_plan *plan)
{
    open_as(plan->base, BASE_FD);
    open_as(plan->upper, UPPER_FD);
    open_as(plan->work, WORK_FD);
    open_as(plan->addition, ADDITION_FD);
    open_as(plan->read_only, READ_ONLY_FD);
    for (size_t i = 0; i < plan->layers.count; i++)
        open_as(plan->layers.items[i], FIRST_LAYER_FD + (int)i);
    require(mount("sbx", "/tmp", "tmpfs", MS_NOSUID | MS_NODEV, "mode=755") == 0 &&
                mkdir(SBX_JAIL_WRITABLE, 0755) == 0 && mkdir(SBX_JAIL_READ_ONLY, 0755) == 0 &&
                mkdir(SBX_INIT_ETC, 0755) == 0 && mkdir(SBX_INIT_ETC "/fonts", 0755) == 0,
            "mount a tmpfs");
    if (plan->upper)
        mount_overlay(plan);
    else if (plan->base)
        require(mount(BASE_PATH, SBX_JAIL_WRITABLE, NULL, MS_BIND, NULL) == 0, "bind a folder");
    for (size_t i = 0; i < plan->layers.count; i++)
        close(FIRST_LAYER_FD + (int)i);
    /* With what is mounted in them, as an ordinary user may not leave that out. */
    if (plan->addition)
        require(mkdir(SBX_JAIL_ADDITION, 0755) == 0 &&
                    mount(ADDITION_PATH, SBX_JAIL_ADDITION, NULL, MS_BIND | MS_REC, NULL) == 0,
                "bind a folder");
    if (plan->read_only)
        require(mount(READ_ONLY_PATH, SBX_JAIL_READ_ONLY, NULL, MS_BIND | MS_REC, NULL) == 0,
                "bind a folder");
    for (size_t i = 0; i < SBX_COUNT(etc_files); i++)
        require(
            write_file(etc_files[i].path, O_CREAT, etc_files[i].text, strlen(etc_files[i].text)),
            "write /etc");
}

static void set_up_mounts(const struct sbx_init_plan *plan)
{
    require(mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) == 0, "make mounts private");
    require(mount("proc", "/proc", "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL) == 0,
            "mount /proc");
    if (plan->hollow)
        require(sbx_hollow_prepare(plan->hollow), "prepare the sandbox's root");
    else
        mount_folders(plan);
    require(chdir("/") == 0, "leave the current folder");
}

static void set_up_network(const struct sbx_init_plan *plan)
{
    /* The slowest to make, so the supervisor is not kept waiting for it. */
    require(unshare(CLONE_NEWNET) == 0, "create namespaces");
    /* A hollow jail's comes with its furniture, so that bubblewrap can start sooner. */
    const char *failure = plan->hollow ? NULL : sbx_loopback_set_up();
    require(!failure, failure);
}

/* Root without capabilities would still own /dev/null and every other file of root's.
 * Raw calls, because glibc's would wait for threads that this process does not have. */
static void give_up_root(const struct sbx_init_plan *plan)
{
    require(!plan->drops_root || (syscall(SYS_setgroups, 0, NULL) == 0 &&
                                  syscall(SYS_setresgid, plan->gid, plan->gid, plan->gid) == 0 &&
                                  syscall(SYS_setresuid, plan->uid, plan->uid, plan->uid) == 0),
            "give up root");
}

static void give_up_capabilities(void)
{
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {0};
    require(syscall(SYS_capset, &header, none) == 0, "give up capabilities");
}

static void place_filter(void)
{
    SBX_AUTO_FD int fd = memfd_create("filter", MFD_CLOEXEC);
    ssize_t size = (ssize_t)sbx_seccomp_filter_size;
    require(pwrite(fd, sbx_seccomp_filter, sbx_seccomp_filter_size, 0) == size &&
                dup2(fd, SBX_JAIL_MOST_FDS) >= 0,
            "pass on the seccomp filter");
}

static int intercept_sockets(void)
{
    int requests = sbx_socketcall_intercept();
    struct sbx_init_report report = {.vsock_is_open = true};
    require(requests >= 0 || (errno == EBUSY && write(STATUS_FD, &report, sizeof report) > 0),
            "filter 32-bit sockets");
    return requests;
}

static void serve_until_let_go(int requests)
{
    for (int fd = 0; fd <= READ_ONLY_FD; fd++)
        if (fd != LIFELINE_FD && fd != requests)
            close(fd);
    struct pollfd watched[] = {{LIFELINE_FD, POLLIN}, {requests, POLLIN}};
    while (!watched[0].revents)
        if (poll(watched, SBX_COUNT(watched), -1) > 0 && watched[1].revents & POLLIN)
            sbx_socketcall_answer(requests);
}

static void on_child_exit(int number)
{
    (void)number;
    int status = 0;
    pid_t child = 0;
    while ((child = waitpid(-1, &status, WNOHANG)) > 0)
        if (WIFEXITED(status) || WTERMSIG(status) != SBX_INIT_DISMISSAL)
            break;
    if (child != 0)
        _exit(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
}

static int become_bubblewrap(void *argv)
{
    execve(*(char **)argv, argv, (char *[]){NULL});
    require(false, "start bubblewrap");
    return 1;
}

static void run_init(const struct sbx_init_plan *plan)
{
    int fds[STATUS_FD + 1];
    memcpy(fds, plan->command_fds, SBX_JAIL_MOST_FDS * sizeof *fds);
    fds[SBX_JAIL_MOST_FDS] = -1;
    fds[LIFELINE_FD] = plan->lifeline;
    fds[STATUS_FD] = plan->status;
    if (sbx_prepare_child(fds, SBX_COUNT(fds)) < 0)
        _exit(1);
    fcntl(LIFELINE_FD, F_SETFD, FD_CLOEXEC);
    fcntl(STATUS_FD, F_SETFD, FD_CLOEXEC);
    prctl(PR_SET_NAME, "sbx-init");
    umask(022);

    if (!plan->drops_root)
        map_user(plan);
    set_up_mounts(plan);
    set_up_network(plan);

    place_filter();
    int requests = intercept_sockets();
    give_up_root(plan);

    signal(SIGCHLD, on_child_exit);
    static _Alignas(16) char stack[1 << 15];
    require(clone(become_bubblewrap, stack + sizeof stack, CLONE_VM | CLONE_VFORK | SIGCHLD,
                  (void *)plan->bubblewrap) > 0,
            "start bubblewrap");
    give_up_capabilities();
    serve_until_let_go(requests);
    _exit(1);
}

pid_t sbx_init_start(const struct sbx_init_plan *plan)
{
    pid_t pid = clone_process(CLONE_NEWNS | CLONE_NEWPID | (plan->drops_root ? 0 : CLONE_NEWUSER));
    if (pid == 0)
        run_init(plan);
    return pid;
}
