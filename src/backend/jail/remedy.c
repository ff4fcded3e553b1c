#include "backend/jail/remedy.h"

#include <fcntl.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "base/fs.h"
#include "base/text.h"

#define SET_SYSCTL(assignment)                                         \
    "`echo " assignment " | sudo tee -a /etc/sysctl.d/60-sbx.conf && " \
    "sudo sysctl -p /etc/sysctl.d/60-sbx.conf`"
#define NO_NAMESPACES(kind)                                                      \
    {                                                                            \
        "/proc/sys/user/max_" kind "_namespaces", "0\n",                         \
            "this host allows no " kind                                          \
            " namespaces: run " SET_SYSCTL("user.max_" kind "_namespaces=15000") \
    }

/* A file that tells of an obstacle by starting with `start`, or by being there. */
struct sign {
    const char *path;
    const char *start;
    const char *remedy;
};

static const struct sign containers[] = {
    {"/var/run/secrets/kubernetes.io", NULL,
     "this pod may not make namespaces: give its container `securityContext: {privileged: true}`, "
     "or have `--backend kubernetes` make pods"},
    {"/run/.containerenv", NULL,
     "this container may not make namespaces: start it with `podman run --privileged`"},
    {"/run/systemd/container", "lxc",
     "this container may not make namespaces: on its host, run "
     "`incus config set NAME security.nesting=true` (`lxc config` with LXD), and restart it"},
    {"/.dockerenv", NULL,
     "this container may not make namespaces: start it with `docker run --privileged`"},
    {0},
};

static const struct sign settings[] = {
    {"/proc/sys/kernel/unprivileged_userns_clone", "0\n",
     "this host keeps user namespaces for root: run " SET_SYSCTL(
         "kernel.unprivileged_userns_clone=1")},
    NO_NAMESPACES("user"),
    NO_NAMESPACES("mnt"),
    NO_NAMESPACES("pid"),
    NO_NAMESPACES("net"),
    NO_NAMESPACES("ipc"),
    NO_NAMESPACES("uts"),
    {0},
};

/* Last, as the setting stays on after the remedy. */
static const struct sign apparmor[] = {
    {"/proc/sys/kernel/apparmor_restrict_unprivileged_userns", "1\n",
     "AppArmor allows user namespaces only to programs with a profile: run `sbx help apparmor | "
     "sudo tee /etc/apparmor.d/sbx-local && sudo apparmor_parser -r /etc/apparmor.d/sbx-local`; "
     "from a container, run `sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0` on its "
     "host"},
    {0},
};

static const char *first_remedy(const struct sign *sign)
{
    for (; sign->path; sign++) {
        SBX_AUTO_BUF struct sbx_buf text = {0};
        if (sign->start ? sbx_read_file(sign->path, 4096, &text, NULL) == 0 &&
                              sbx_starts_with(sbx_buf_text(&text), sign->start)
                        : sbx_exists(sign->path))
            break;
    }
    return sign->remedy;
}

/* The kernel gives no fresh /proc to those who see only part of one. */
static bool proc_is_covered(void)
{
    struct statvfs status;
    return statvfs("/proc/sys", &status) == 0 && status.f_flag & ST_RDONLY;
}

static bool is_in_chroot(void)
{
    struct statx status;
    return statx(AT_FDCWD, "/", 0, 0, &status) == 0 &&
           status.stx_attributes_mask & ~status.stx_attributes & STATX_ATTR_MOUNT_ROOT;
}

const char *sbx_jail_remedy(void)
{
    /* A privileged container has neither, and fails only for what would fail on its host. */
    bool is_enclosed = prctl(PR_GET_SECCOMP) > 0 || proc_is_covered();
    const char *remedy = is_enclosed ? first_remedy(containers) : NULL;
    if (remedy || (remedy = first_remedy(settings)))
        return remedy;
    if (is_in_chroot())
        return "Linux makes no user namespace in a chroot: enter this root with `pivot_root`";
    if (proc_is_covered())
        return "a container or a service's settings cover parts of /proc: start the container as "
               "privileged, or give the service `ProtectKernelTunables=no`";
    if ((remedy = first_remedy(apparmor)))
        return remedy;
    if (is_enclosed)
        return "sbx runs under a seccomp filter, which may deny namespaces: run it outside any "
               "other sandbox, or give its service `RestrictNamespaces=no`";
    return "sbx needs bubblewrap 0.8 and Linux 5.12 or later, with user namespaces and overlayfs";
}

const char *sbx_jail_remedy_for(const char *output)
{
    return strstr(output, "bwrap:") ? sbx_jail_remedy() : NULL;
}

int sbx_jail_fail(const char *action, struct sbx_error *err)
{
    sbx_fail_os(err, "%s", action);
    err->code = SBX_UNSUPPORTED;
    return sbx_hint(err, "%s", sbx_jail_remedy());
}
