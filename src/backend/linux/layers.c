#include "backend/linux/layers.h"

#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "backend/jail/jail.h"
#include "base/path.h"
#include "base/posix/fd.h"
#include "base/text.h"

void sbx_layers_unlock(const struct sbx_workspace *workspace)
{
    for (size_t i = 0; i < workspace->mount_count; i++) {
        SBX_AUTO_FREE char *inner = sbx_path_join(workspace->mounts[i].work, "work");
        static const char *const locked[] = {"", "incompat", "incompat/volatile"};
        for (size_t depth = 0; inner && depth < SBX_COUNT(locked); depth++) {
            SBX_AUTO_FREE char *path = sbx_path_join(inner, locked[depth]);
            if (path)
                chmod(path, 0700);
        }
    }
}

int sbx_layers_ready_upper(const char *upper, const char *work, struct sbx_error *err)
{
    if ((!sbx_exists(upper) && sbx_jail_make_folder(upper, err) < 0) ||
        sbx_remove_tree(work, err) < 0)
        return -1;
    return sbx_jail_make_folder(work, err);
}

int sbx_layers_check_limit(const struct sbx_workspace *workspace, const json_t *policy,
                           struct sbx_error *err)
{
    const char *uncounted = json_string_value(json_array_get(json_object_get(policy, "rw"), 0));
    for (size_t i = 0; sbx_json_string(policy, "workspace") && i < workspace->mount_count; i++)
        if (workspace->mounts[i].kind == SBX_MOUNT_WRITABLE)
            uncounted = workspace->mounts[i].at;
    if (!uncounted || !sbx_json_int(policy, "disk_mib", 0))
        return 0;
    sbx_fail(err, SBX_UNSUPPORTED,
             "cannot limit the disk: writes to %s go straight to the host's. %s", uncounted,
             workspace->reason ? workspace->reason : "");
    return sbx_hint(err, "--disk-mib needs an overlay or a read-only workspace, and no --rw");
}

/* The folder that the mount writes to when that is not in memory; NULL if it has none. */
static const char *stored_folder(const struct sbx_mount *mount)
{
    return mount->kind == SBX_MOUNT_WRITABLE ? mount->source : mount->upper;
}

/* Where it writes to instead, from the top of the jail's memory. */
static char *folder_in_memory(const struct sbx_root *root, const struct sbx_mount *mount)
{
    for (size_t i = 0; i < root->count; i++) {
        const struct sbx_place *place = &root->places[i];
        if (sbx_equal(place->target, mount->at) && place->kind == SBX_PLACE_OVERLAY)
            return sbx_format(SBX_HOLLOW_UPPER "%zu", i);
        if (sbx_equal(place->target, mount->at) && place->kind == SBX_PLACE_SCRATCH)
            return sbx_format(SBX_HOLLOW_SCRATCH "%zu", i);
    }
    return NULL;
}

int sbx_layers_link(const struct sbx_workspace *workspace, const struct sbx_root *root, int memory,
                    struct sbx_error *err)
{
    for (size_t i = 0; i < workspace->mount_count; i++) {
        const char *stored = stored_folder(&workspace->mounts[i]);
        SBX_AUTO_FREE char *name = stored ? folder_in_memory(root, &workspace->mounts[i]) : NULL;
        SBX_AUTO_FREE char *path =
            name ? sbx_format("/proc/%d/fd/%d/%s", getpid(), memory, name) : NULL;
        if (name && (!path || rmdir(stored) < 0 || symlink(path, stored) < 0))
            return sbx_fail_os(err, "link %s to the sandbox's memory", stored);
    }
    return 0;
}

/* cp keeps an overlay's marks. In a namespace of our own, it can read what has been made
 * unreadable. It must not outlive us, or it would write on after the next sbx has cleared up. */
int sbx_layers_copy_out(int memory, const char *name, const char *to, struct sbx_error *err)
{
    SBX_AUTO_FREE char *from = sbx_format("/proc/self/fd/3/%s", name);
    const char *const privileged[] = {"cp", "-aT", from, to, NULL};
    /* clang-format off */
    const char *const plain[] = {
        "bwrap", "--die-with-parent", "--unshare-user", "--uid", "0", "--gid", "0",
        "--cap-add", "CAP_DAC_OVERRIDE", "--bind", "/", "/", "cp", "-aT", from, to, NULL};
    /* clang-format on */
    int pid = 0;
    int status = -1;
    if (!from || !to)
        return sbx_fail_memory(err);
    if (sbx_spawn_tethered(geteuid() == 0 ? privileged : plain, (int[]){-1, -1, -1, memory}, 4,
                           &pid, err) < 0)
        return -1;
    waitpid(pid, &status, 0);
    return status == 0
               ? 0
               : sbx_fail(err, SBX_NO_CAPACITY, "cannot copy the sandbox's files to %s", to);
}

int sbx_layers_save(const struct sbx_workspace *workspace, const struct sbx_root *root, int memory,
                    struct sbx_error *err)
{
    for (size_t i = 0; i < workspace->mount_count; i++) {
        const char *stored = stored_folder(&workspace->mounts[i]);
        SBX_AUTO_FREE char *name = stored ? folder_in_memory(root, &workspace->mounts[i]) : NULL;
        if (!name)
            continue;
        /* All or nothing: part of the changes must not pass for the whole. */
        SBX_AUTO_FREE char *draft = sbx_format("%s.draft", stored);
        if (sbx_layers_copy_out(memory, name, draft, err) < 0 || sbx_remove_tree(stored, err) < 0 ||
            sbx_rename(draft, stored, err) < 0) {
            sbx_remove_tree(draft, NULL);
            sbx_remove_tree(stored, NULL);
            return -1;
        }
    }
    return 0;
}
