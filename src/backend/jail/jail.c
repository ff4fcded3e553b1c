#include "backend/jail/jail.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "backend/jail/init.h"
#include "backend/jail/log.h"
#include "backend/jail/remedy.h"
#include "base/clock.h"
#include "base/debug.h"
#include "base/path.h"
#include "base/posix/fd.h"
#include "base/text.h"

enum {
    NOBODY = 65534,
    SET_UP_TIMEOUT_MS = 60000,
    TICK_MS = 250
};

/* clang-format off */
static const char *const confinement[] = {
    "--unshare-user", "--disable-userns", "--uid", "1000", "--gid", "1000", "--cap-drop", "ALL",
    "--unshare-pid", "--unshare-ipc", "--unshare-cgroup-try",
    "--unshare-uts", "--hostname", "sandbox",
    "--new-session", "--seccomp", SBX_INIT_SECCOMP_FD, "--clearenv",
    NULL,
};
/* Each mount has its flags already, and --bind would take the devices away. */
static const char *const hollow_root[] = {
    "--dev-bind", SBX_HOLLOW_ROOT, "/", "--proc", "/proc", NULL,
};
static const char *const usual_root[] = {
    "--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp", "--tmpfs", SBX_JAIL_HOME,
    "--setenv", "HOME", SBX_JAIL_HOME,
    "--setenv", "USER", "user",
    "--setenv", "PATH", "/usr/bin:/bin",
    "--setenv", "LC_ALL", "C.UTF-8",
    NULL,
};
/* clang-format on */

/* All that a guest sees of the host, read-only: installed programs, and what they need to run. */
static const char *const shown[] = {
    "/usr/bin",
    "/usr/lib",
    "/usr/lib32",
    "/usr/lib64",
    "/usr/libexec",
    "/usr/share",
    "/bin",
    "/lib",
    "/lib32",
    "/lib64",
    "/etc/alternatives",
    "/etc/ld.so.cache",
    "/etc/localtime",
    "/etc/protocols",
    "/etc/services",
    "/etc/ssl/certs",
    "/var/cache/fontconfig",
    "/sys/devices/system/cpu",
};

static const char *const made_up[] = {"passwd",      "group",         "hosts",
                                      "resolv.conf", "nsswitch.conf", "fonts"};

/* fontconfig parses all of these, though none is in use. */
static const char font_templates[] = "/usr/share/fontconfig";

static bool maps_every_user(void)
{
    char map[64] = "";
    SBX_AUTO_FD int file = open("/proc/self/uid_map", O_RDONLY | O_CLOEXEC);
    return file >= 0 && read(file, map, sizeof map - 1) > 0 &&
           sbx_starts_with(map + strspn(map, " "), "0          0 4294967295");
}

/* Root of someone else's user namespace may have no other user to become. */
static bool drops_root(void)
{
    static atomic_int answer = -1;
    if (answer < 0)
        answer = geteuid() == 0 && maps_every_user();
    return answer;
}

uid_t sbx_jail_uid(void)
{
    return drops_root() ? NOBODY : geteuid();
}

gid_t sbx_jail_gid(void)
{
    return drops_root() ? NOBODY : getegid();
}

int sbx_jail_make_folder(const char *path, struct sbx_error *err)
{
    if (sbx_make_folder(path, err) < 0)
        return -1;
    /* The group too: a set-group-id parent would hand down one that the jail cannot map. */
    if (chown(path, sbx_jail_uid(), sbx_jail_gid()) < 0 || chmod(path, 0700) < 0)
        return sbx_fail_os(err, "hand %s to the sandbox's user", path);
    return 0;
}

static int add_shown(struct sbx_names *argv, const char *path, struct sbx_error *err)
{
    char target[64] = "";
    bool is_link_into_usr =
        readlink(path, target, sizeof target - 1) > 0 && sbx_starts_with(target, "usr/");
    return sbx_names_add_all(argv,
                             (const char *[]){is_link_into_usr ? "--symlink" : "--ro-bind-try",
                                              is_link_into_usr ? target : path, path, NULL},
                             err);
}

static int add_usual_root(struct sbx_names *argv, struct sbx_error *err)
{
    if (sbx_names_add_all(argv, usual_root, err) < 0)
        return -1;
    for (size_t i = 0; i < SBX_COUNT(shown); i++)
        if (add_shown(argv, shown[i], err) < 0)
            return -1;
    for (size_t i = 0; i < SBX_COUNT(made_up); i++) {
        SBX_AUTO_FREE char *from = sbx_path_join(SBX_INIT_ETC, made_up[i]);
        SBX_AUTO_FREE char *to = sbx_path_join("/etc", made_up[i]);
        if (!from || !to ||
            sbx_names_add_all(argv, (const char *[]){"--ro-bind", from, to, NULL}, err) < 0)
            return sbx_fail_memory(err);
    }
    return sbx_exists(font_templates)
               ? sbx_names_add_all(argv, (const char *[]){"--tmpfs", font_templates, NULL}, err)
               : 0;
}

int sbx_jail_find_bubblewrap(char **program, struct sbx_error *err)
{
    /* The system's first: another may lie where the jail's user cannot reach it. */
    *program = sbx_find_program(sbx_exists("/usr/bin/bwrap") ? "/usr/bin/bwrap" : "bwrap");
    if (*program)
        return 0;
    sbx_fail(err, SBX_UNSUPPORTED, "bubblewrap is not installed");
    return sbx_hint(err, "run `sudo apt-get install bubblewrap`");
}

static int build_arguments(const struct sbx_jail_plan *plan, struct sbx_names *argv,
                           struct sbx_error *err)
{
    char *program = NULL;
    if (sbx_jail_find_bubblewrap(&program, err) < 0 || sbx_names_add(argv, program, err) < 0 ||
        sbx_names_add_all(argv, confinement, err) < 0)
        return -1;
    if ((plan->hollow ? sbx_names_add_all(argv, hollow_root, err) : add_usual_root(argv, err)) < 0)
        return -1;
    return sbx_names_add_all(argv, plan->arguments, err);
}

int sbx_jail_await(struct sbx_jail *jail, struct sbx_error *err)
{
    SBX_AUTO_FD int status = sbx_take_fd(&jail->status);
    int64_t deadline = sbx_deadline_in(SET_UP_TIMEOUT_MS);
    while (sbx_wait_readable(status, deadline)) {
        struct sbx_init_report report = {0};
        if (read(status, &report, sizeof report) == 0)
            return 0;
        errno = report.error_number;
        if (!report.vsock_is_open)
            return sbx_jail_fail(report.action, err);
        jail->unenforced =
            "vsock: another seccomp listener is in the way, so a program that makes "
            "32-bit Linux system calls can reach the hypervisor's sockets, if there are any";
    }
    return sbx_fail(err, SBX_INTERNAL, "timed out waiting for the sandbox's mounts");
}

int sbx_jail_begin(const struct sbx_jail_plan *plan, struct sbx_jail *jail, struct sbx_error *err)
{
    SBX_AUTO_NAMES struct sbx_names argv = {0};
    SBX_AUTO_FREE char *upper = sbx_path_join(plan->scratch, SBX_JAIL_UPPER);
    SBX_AUTO_FREE char *work = sbx_path_join(plan->scratch, SBX_JAIL_WORK);
    if (build_arguments(plan, &argv, err) < 0 ||
        (plan->scratch && ((!sbx_exists(upper) && sbx_jail_make_folder(upper, err) < 0) ||
                           sbx_jail_make_folder(work, err) < 0)))
        return -1;

    int lifeline[2];
    int status[2];
    if (pipe2(lifeline, O_CLOEXEC) < 0)
        return sbx_fail_os(err, "create a pipe");
    jail->lifeline_end = lifeline[0];
    jail->lifeline = lifeline[1];
    if (pipe2(status, O_CLOEXEC) < 0)
        return sbx_fail_os(err, "create a pipe");
    jail->status = status[0];
    SBX_AUTO_FD int their_status = status[1];

    struct sbx_init_plan init = {
        .addition = plan->addition,
        .base = plan->base,
        .layers = plan->layers,
        .upper = upper,
        .work = work,
        .read_only = plan->read_only,
        .hollow = plan->hollow,
        .drops_root = drops_root(),
        .uid = sbx_jail_uid(),
        .gid = sbx_jail_gid(),
        .bubblewrap = argv.items,
        .command_fds = plan->fds,
        .lifeline = jail->lifeline_end,
        .status = their_status,
    };
    snprintf(init.uid_map, sizeof init.uid_map, "0 %u 1", init.uid);
    snprintf(init.gid_map, sizeof init.gid_map, "0 %u 1", init.gid);
    pid_t pid = sbx_init_start(&init);
    if (pid < 0)
        return sbx_jail_fail("create namespaces", err);
    jail->init = pid;
    sbx_debug(SBX_DEBUG_VERBOSE, "the jail's init is process %d", pid);
    return 0;
}

int sbx_jail_start(const struct sbx_jail_plan *plan, struct sbx_jail *jail, struct sbx_error *err)
{
    return sbx_jail_begin(plan, jail, err) < 0 ? -1 : sbx_jail_await(jail, err);
}

static int reap(pid_t *pid)
{
    int status = -1;
    while (*pid > 0 && waitpid(*pid, &status, 0) < 0 && errno == EINTR)
        continue;
    *pid = 0;
    return status;
}

/* The command is the first process of its PID namespace, and so the last to go. */
void sbx_jail_empty(struct sbx_jail *jail)
{
    if (jail->command < 0 || jail->slirp || kill(jail->init, SIGKILL) < 0 ||
        !sbx_wait_readable(jail->command, sbx_deadline_in(TICK_MS)))
        sbx_jail_destroy(jail);
}

void sbx_jail_destroy(struct sbx_jail *jail)
{
    sbx_close_fd(&jail->status);
    sbx_close_fd(&jail->command);
    if (jail->init > 0)
        kill(jail->init, SIGKILL);
    if (jail->slirp > 0)
        kill(-jail->slirp, SIGKILL);
    sbx_close_fd(&jail->lifeline);
    sbx_close_fd(&jail->lifeline_end);
    reap(&jail->init);
    reap(&jail->slirp);
}

int sbx_jail_run(struct sbx_jail_plan plan, int64_t deadline,
                 int (*keep_going)(void *context, struct sbx_error *err), void *context,
                 struct sbx_error *err)
{
    SBX_AUTO(sbx_log_close) struct sbx_log log = SBX_NO_LOG;
    SBX_AUTO(sbx_jail_destroy) struct sbx_jail jail = SBX_NO_JAIL;
    SBX_AUTO_FD int output = sbx_log_open(&log, NULL, NULL, err);
    memcpy(plan.fds, (int[]){-1, output, output, -1}, sizeof plan.fds);
    if (output < 0 || sbx_jail_start(&plan, &jail, err) < 0)
        return -1;
    sbx_close_fd(&output);

    while (sbx_log_read(&log)) {
        if (keep_going && keep_going(context, err) < 0)
            return -1;
        if (sbx_now() >= deadline)
            return sbx_fail(err, SBX_INTERNAL, "timed out; its last output was: %s",
                            sbx_log_tail(&log));
        sbx_wait_readable(log.fd, sbx_deadline_in(TICK_MS));
    }
    if (reap(&jail.init) == 0)
        return 0;
    sbx_fail(err, SBX_INTERNAL, "it failed; its last output was: %s", sbx_log_tail(&log));
    const char *remedy = sbx_jail_remedy_for(sbx_log_tail(&log));
    return remedy ? sbx_hint(err, "%s", remedy) : -1;
}
