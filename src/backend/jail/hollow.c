#include "backend/jail/hollow.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "backend/jail/builder.h"
#include "backend/jail/jail.h"
#include "backend/jail/loopback.h"
#include "backend/jail/remedy.h"
#include "base/posix/fd.h"

enum {
    STACK_SIZE = 4 << 20 /* a frame with a path in it for each folder of the deepest place */
};

static bool bind_read_only(const char *source, const char *target)
{
    struct mount_attr read_only = {MOUNT_ATTR_RDONLY | MOUNT_ATTR_NOSUID};
    return mount(source, target, NULL, MS_BIND, NULL) == 0 &&
           mount_setattr(AT_FDCWD, target, 0, &read_only, sizeof read_only) == 0;
}

bool sbx_hollow_prepare(const struct sbx_hollow *hollow)
{
    static const char *const folders[] = {SBX_HOLLOW_ROOT, SBX_HOLLOW_FRAME,
                                          SBX_HOLLOW_FRAME "/proc", SBX_HOLLOW_FRAME "/run",
                                          SBX_HOLLOW_FRAME "/run/sbx"};
    char options[64] = "mode=755";
    if (hollow->most_mib)
        snprintf(options, sizeof options, "mode=755,size=%lldm", (long long)hollow->most_mib);
    bool made = mount("sbx", SBX_HOLLOW_MEMORY, "tmpfs", MS_NOSUID | MS_NODEV, options) == 0;
    for (size_t i = 0; made && i < SBX_COUNT(folders); i++)
        made = mkdir(folders[i], 0755) == 0;
    return made && mknod(SBX_HOLLOW_FRAME SBX_HOLLOW_PROGRAM, S_IFREG, 0) == 0 &&
           (hollow->base ? sbx_hollow_mount_base(hollow->base)
                         : bind_read_only(SBX_HOLLOW_FRAME, SBX_HOLLOW_ROOT)) &&
           bind_read_only(hollow->program, SBX_HOLLOW_ROOT SBX_HOLLOW_PROGRAM) &&
           mount(NULL, SBX_HOLLOW_ROOT, NULL, MS_SHARED, NULL) == 0;
}

struct errand {
    struct sbx_builder builder;
    int init;
    const char *failure; /* NULL once all is done */
    int error_number;
};

static int build(void *pointer)
{
    struct errand *errand = pointer;
    int namespaces =
        CLONE_NEWNS | CLONE_NEWNET | (errand->builder.site.is_for_another ? 0 : CLONE_NEWUSER);
    /* The init's /proc has no entry for us, and overlays are told their folders through one. */
    SBX_AUTO_FD int proc = open("/proc", O_PATH | O_CLOEXEC);
    umask(022);
    if (setns(errand->init, namespaces) == 0 && fchdir(proc) == 0 &&
        sbx_builder_run(&errand->builder))
        errand->failure = sbx_loopback_set_up();
    errand->error_number = errno;
    return 0;
}

/* A process with threads cannot change namespaces, so a child does. It shares our memory and
 * descriptors, and we wait meanwhile. */
int sbx_hollow_furnish(pid_t init, const struct sbx_root *root, struct sbx_furniture *out,
                       struct sbx_error *err)
{
    SBX_AUTO_FREE char *stack = malloc(STACK_SIZE);
    if (!stack)
        return sbx_fail_memory(err);
    SBX_AUTO_FD int handle = (int)syscall(SYS_pidfd_open, init, 0);
    struct sbx_idmap idmap = {sbx_jail_uid(), sbx_jail_gid(), .fd = -1};
    struct sbx_site site = {idmap.jail_uid != geteuid(), idmap.jail_uid, idmap.jail_gid};
    struct errand errand = {
        {root, out, site, idmap}, handle, "enter the sandbox's namespaces", EINTR};
    pid_t child = handle < 0 ? -1
                             : clone(build, stack + STACK_SIZE,
                                     CLONE_VM | CLONE_VFORK | CLONE_FILES | SIGCHLD, &errand);
    if (child > 0) {
        waitpid(child, NULL, 0);
        errno = errand.error_number;
    }
    if (!errand.failure)
        return 0;
    return out->failed ? sbx_fail_os(err, "mount %s", out->failed->target)
                       : sbx_jail_fail(errand.failure, err);
}

/* A remount drops what the kernel remembers of the folder's names. The owner of a user namespace
 * may do that from outside it, so the init need keep no privilege for this. */
int sbx_hollow_refresh(const struct sbx_furniture *furniture, struct sbx_error *err)
{
    for (size_t i = 0; i < furniture->fresh_count; i++) {
        int handle = furniture->fresh[i].handle;
        if ((furniture->fresh[i].read_only &&
             fsconfig(handle, FSCONFIG_SET_FLAG, "ro", NULL, 0) < 0) ||
            fsconfig(handle, FSCONFIG_CMD_RECONFIGURE, NULL, NULL, 0) < 0)
            return sbx_fail_os(err, "show the host's edits to the sandbox");
    }
    return 0;
}

void sbx_furniture_release(struct sbx_furniture *furniture)
{
    while (furniture->fresh_count)
        close(furniture->fresh[--furniture->fresh_count].handle);
    sbx_close_fd(&furniture->memory);
    *furniture = SBX_NO_FURNITURE;
}
