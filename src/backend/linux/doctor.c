#include "backend/image/image.h"
#include "backend/jail/cgroup.h"
#include "backend/jail/jail.h"
#include "backend/jail/slirp.h"
#include "backend/linux/linux.h"
#include "base/path.h"
#include "base/posix/fd.h"
#include "base/system.h"
#include "base/text.h"

int sbx_linux_check_programs(struct sbx_error *err)
{
    SBX_AUTO_FREE char *bubblewrap = NULL;
    if (sbx_jail_find_bubblewrap(&bubblewrap, err) < 0)
        return -1;
    SBX_AUTO_FREE char *folder = sbx_known_folder(SBX_FOLDER_GUEST);
    SBX_AUTO_FREE char *guest = sbx_path_join(folder, "sbx-guest");
    if (sbx_exists(guest))
        return 0;
    sbx_fail(err, SBX_INTERNAL, "%s is missing", guest);
    return sbx_hint(err, "keep sbx's bin and lib folders together, or run `make` again");
}

static const struct {
    const char *name;
    const char *flag;
    int64_t trial;
    const char *otherwise; /* if it can be limited without control groups */
} limits[SBX_RESOURCES] = {
    [SBX_CPU] = {"cpu", "--cpu-millis", 10},
    [SBX_MEMORY] = {"memory", "--memory-mib", 64},
    [SBX_PROCESSES] = {"processes", "--pids", 64, "--pids is enforced by RLIMIT_NPROC"},
};

/* For real: a group can be there and still not be ours to divide. */
static void try_limits(json_t *checks)
{
    SBX_AUTO_FREE char *notes =
        sbx_format("/tmp/sbx-doctor-%016llx", (unsigned long long)sbx_random());
    struct sbx_cgroups groups = {0};
    struct sbx_error err;
    if (sbx_make_folder(notes, &err) < 0) {
        sbx_add_check(checks, "limits", SBX_CHECK_WARNING, err.message, NULL);
        return;
    }
    for (enum sbx_resource i = 0; i < SBX_RESOURCES; i++) {
        bool works =
            sbx_cgroups_limit(&groups, notes, sbx_path_name(notes), i, limits[i].trial, &err) == 0;
        SBX_AUTO_FREE char *well =
            sbx_format("%s is enforced by cgroups v%d", limits[i].flag, groups.version);
        if (works || limits[i].otherwise)
            sbx_add_check(checks, limits[i].name, SBX_CHECK_OK, works ? well : limits[i].otherwise,
                          NULL);
        else
            sbx_add_check(checks, limits[i].name, SBX_CHECK_WARNING, err.message, err.hint);
    }
    sbx_add_check(checks, "disk", SBX_CHECK_OK,
                  "--disk-mib is enforced by a file system of that size in memory", NULL);
    sbx_cgroups_close(&groups);
    sbx_cgroups_remove(notes);
    sbx_remove_tree(notes, NULL);
}

void sbx_linux_diagnose(const char *cache, json_t *checks)
{
    (void)cache;
    struct sbx_error err;
    if (sbx_linux_check_programs(&err) == 0)
        sbx_add_check(checks, "programs", SBX_CHECK_OK, "bubblewrap and sbx's guest are installed",
                      NULL);
    else
        sbx_add_check(checks, "programs", SBX_CHECK_FAILED, err.message, err.hint);
    if (sbx_slirp_probe(&err) == 0)
        sbx_add_check(checks, "network", SBX_CHECK_OK,
                      "slirp4netns and /dev/net/tun are there for --network on", NULL);
    else
        sbx_add_check(checks, "network", SBX_CHECK_WARNING, err.message, err.hint);
    sbx_image_diagnose(checks);
    try_limits(checks);
}
