/* An overlay starts without a look at the host's files. Instead, after each command, the paths that
 * are new in the upper folder are looked up on the host: what the host has there is what the
 * sandbox saw, unless its change time is later than the last moment when nothing ran. */
#include <errno.h>
#include <linux/magic.h>
#include <mntent.h>
#include <sys/statfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/path.h"
#include "base/posix/fd.h"
#include "base/posix/file_tree.h"
#include "base/text.h"
#include "workspace/guarded.h"
#include "workspace/store.h"

enum {
    COARSEST_TICK_NS = 1100000000,
};

static const struct file_system {
    const char *name;
    long magic;
    bool can_be_lower;
} unfit[] = {
    {"FAT", MSDOS_SUPER_MAGIC},     {"exFAT", EXFAT_SUPER_MAGIC},
    {"SMB", SMB2_SUPER_MAGIC},      {"an overlay", OVERLAYFS_SUPER_MAGIC, true},
    {"NFS", NFS_SUPER_MAGIC, true}, {"eCryptfs", ECRYPTFS_SUPER_MAGIC, true},
    {"9P", V9FS_MAGIC, true},
};

static const struct file_system *find_unfit(const char *path)
{
    struct statfs status = {0};
    statfs(path, &status);
    for (size_t i = 0; i < SBX_COUNT(unfit); i++)
        if (status.f_type == unfit[i].magic)
            return &unfit[i];
    return NULL;
}

static char *find_mount_within(const char *folder)
{
    FILE *table = setmntent("/proc/self/mounts", "re");
    char line[8192];
    struct mntent entry;
    char *found = NULL;
    while (table && !found && getmntent_r(table, &entry, line, sizeof line))
        if (sbx_path_within(entry.mnt_dir, folder) && !sbx_equal(entry.mnt_dir, folder))
            found = sbx_copy(entry.mnt_dir);
    if (table)
        endmntent(table);
    return found;
}

void sbx_find_upper_obstacle(const char *home, const char *store, struct sbx_buf *why)
{
    const struct file_system *above = find_unfit(store);
    if (above)
        sbx_buf_printf(why, "%s (SBX_HOME) is on %s", home, above->name);
    else if (getxattr(store, SBX_OPAQUE_MARK, NULL, 0) < 0 && errno == ENOTSUP)
        sbx_buf_printf(why, "%s (SBX_HOME) has no extended attributes", home);
}

void sbx_find_overlay_obstacle(const char *lower, const char *home, const char *store,
                               struct sbx_buf *why)
{
    SBX_AUTO_FREE char *mount = find_mount_within(lower);
    const struct file_system *below = find_unfit(lower);
    struct stat status;
    if (sbx_path_within(home, lower))
        sbx_buf_printf(why, "it holds %s, where the changes are kept (SBX_HOME)", home);
    else if (mount)
        sbx_buf_printf(why, "another file system is mounted in it, at %s", mount);
    else if (below && !below->can_be_lower)
        sbx_buf_printf(why, "it is on %s", below->name);
    else
        sbx_find_upper_obstacle(home, store, why);
    if (!why->size && geteuid() != 0 && stat(lower, &status) == 0 &&
        (status.st_uid != geteuid() || status.st_gid != getegid()))
        sbx_buf_add_text(why, "it belongs to another user or group, so writes would fail "
                              "(EOVERFLOW)");
}

/* Entering a folder stops at the first layer that has the mark, so only the lowest can. */
bool sbx_is_opaque(const struct sbx_folder *upper)
{
    return upper->ends_on_other ||
           (upper->below ? sbx_is_opaque(upper->below) : sbx_has_opaque_mark(upper));
}

static bool came_from_host(const struct sbx_folder *upper, const char *name)
{
    SBX_AUTO_FD int fd = sbx_open_in(upper, name);
    return fd >= 0 && fgetxattr(fd, "user.overlay.origin", NULL, 0) >= 0;
}

struct level {
    struct sbx_folder host;
    struct sbx_folder own;
    const char *path;
    uint64_t since;
    int depth;
};

static void level_close(struct level *level)
{
    sbx_folder_close(&level->host);
    sbx_folder_close(&level->own);
}

/* Opening a file for writing is enough to copy it up. */
static bool is_unchanged(const struct level *at, const char *name, const struct sbx_sighting *now)
{
    return now->own.mode == now->host.mode && now->own.size == now->host.size &&
           sbx_same_contents(&at->own, &at->host, name);
}

static uint64_t judge(const struct level *at, const char *name, const struct sbx_sighting *now)
{
    struct sbx_stamp folder;
    if (!now->host.mode) /* then it is new, unless the host has just removed it */
        return sbx_stamp_of(&at->host, "", &folder) == 0 && folder.modified >= at->since &&
                       came_from_host(&at->own, name)
                   ? SBX_STALE
                   : 0;
    return (is_unchanged(at, name, now) ? SBX_AGREED : 0) |
           (now->host.changed >= at->since ? SBX_STALE : 0);
}

static int note_folder(struct sbx_visit *visit, const struct level *at);

/* All that the host has in a folder which the sandbox has removed or replaced. */
static int note_covered(struct sbx_visit *visit, const struct level *at,
                        const struct sbx_sighting *folder)
{
    SBX_AUTO(level_close)
    struct level inner = {SBX_NO_FOLDER, SBX_NO_FOLDER, folder->path, at->since, at->depth + 1};
    SBX_AUTO_NAMES struct sbx_names names = {0};
    if (folder->host.changed >= at->since) /* it may have been moved here, with older files */
        inner.since = 0;
    if (sbx_folder_enter(&at->host, sbx_path_name(folder->path), &inner.host) < 0 ||
        sbx_folder_list(&inner.host, &names) < 0)
        return errno == EACCES ? 0 : sbx_fail_at(visit, "list", folder->path);
    for (size_t i = 0; i < names.count && inner.depth <= SBX_DEEPEST_FOLDER; i++) {
        SBX_AUTO_FREE char *path = sbx_relative_join(folder->path, names.items[i]);
        struct sbx_sighting now = {path};
        if (!path || sbx_stamp_of(&inner.host, names.items[i], &now.host) < 0)
            return sbx_fail_at(visit, "look in", folder->path);
        const struct sbx_sighting *seen = sbx_ledger_find(visit->ledger, path);
        if (sbx_is_git_name(names.items[i]) ||
            (seen && (seen->flags & SBX_COVERS || !S_ISDIR(seen->host.mode))))
            continue;
        now.flags = now.host.changed >= inner.since ? SBX_STALE : 0;
        if (!seen)
            sbx_ledger_put(visit->ledger, now);
        if (S_ISDIR(now.host.mode) && note_covered(visit, &inner, &now) < 0)
            return -1;
    }
    return 0;
}

/* The host has a folder at this path. */
static int note_over_folder(struct sbx_visit *visit, const struct level *at, const char *name,
                            struct sbx_sighting now, const struct sbx_sighting *seen)
{
    SBX_AUTO(level_close)
    struct level inner = {SBX_NO_FOLDER, SBX_NO_FOLDER, now.path, at->since, at->depth + 1};
    if (sbx_folder_enter(&at->own, name, &inner.own) < 0)
        return sbx_fail_at(visit, "open the sandbox's", now.path);
    bool was_folder = !seen || S_ISDIR(seen->host.mode);
    if (inner.own.fd < 0 || sbx_is_opaque(&inner.own)) {
        if (!was_folder)
            return 0;
        now.flags = SBX_COVERS | (now.host.changed >= at->since ? SBX_STALE : 0);
        if (note_covered(visit, at, &now) < 0)
            return -1;
        sbx_ledger_put(visit->ledger, now);
        return 0;
    }
    bool was_moved_here = now.host.changed >= at->since && now.host.modified < at->since;
    if (!was_folder || was_moved_here) /* its files' own times say nothing */
        inner.since = 0;
    if (!seen || !was_folder)
        sbx_ledger_put(visit->ledger, now);
    if (sbx_folder_enter(&at->host, name, &inner.host) < 0)
        return sbx_fail_at(visit, "open", now.path);
    return inner.depth < SBX_DEEPEST_FOLDER ? note_folder(visit, &inner) : 0;
}

/* Nothing that the sandbox does to such a path will change its entry. */
static bool is_settled(const struct sbx_sighting *seen)
{
    return seen && (seen->flags & SBX_COVERS || !(seen->host.mode || S_ISDIR(seen->own.mode)));
}

/* The sandbox may have put a file of the host's back as it was. */
static void note_again(struct sbx_visit *visit, const struct level *at, const char *name,
                       const struct sbx_sighting *seen)
{
    struct sbx_sighting now = {seen->path, SBX_AGREED | (seen->flags & SBX_STALE)};
    if (sbx_stamp_of(&at->own, name, &now.own) == 0 && now.own.size == seen->host.size &&
        !sbx_same_stamp(&now.own, &seen->own) && sbx_stamp_of(&at->host, name, &now.host) == 0 &&
        sbx_same_stamp(&now.host, &seen->host)) {
        if (!is_unchanged(at, name, &now))
            now.flags &= SBX_STALE;
        sbx_ledger_put(visit->ledger, now);
    }
}

/* Adds the name to `unsettled` if it will need another look. */
static int note_entry(struct sbx_visit *visit, const struct level *at, const char *name,
                      json_t *unsettled)
{
    SBX_AUTO_FREE char *path = sbx_relative_join(at->path, name);
    if (!path)
        return sbx_fail_memory(visit->err);
    const struct sbx_sighting *seen = sbx_ledger_find(visit->ledger, path);
    struct sbx_sighting now = {path};
    if (sbx_is_git_name(name) || is_settled(seen))
        return 0;
    if (seen && !S_ISDIR(seen->host.mode) && !S_ISDIR(seen->own.mode)) {
        note_again(visit, at, name, seen);
    } else if (sbx_stamp_of(&at->host, name, &now.host) < 0 ||
               sbx_stamp_of(&at->own, name, &now.own) < 0) {
        return sbx_fail_at(visit, "look at", path);
    } else if (S_ISDIR(now.host.mode)) {
        if (note_over_folder(visit, at, name, now, seen) < 0)
            return -1;
    } else if (!seen) {
        now.flags = judge(at, name, &now);
        sbx_ledger_put(visit->ledger, now);
    }
    if (unsettled && !is_settled(sbx_ledger_find(visit->ledger, path)) &&
        json_array_append_new(unsettled, json_string_nocheck(name)) < 0)
        return sbx_fail_memory(visit->err);
    return 0;
}

/* Only folders that both sides have, so a new node_modules costs one entry. One that has not
 * changed since the last walk is not listed again: `walked` has [its change time, its unsettled
 * names…]. */
static int note_folder(struct sbx_visit *visit, const struct level *at)
{
    struct sbx_stamp folder;
    uint64_t began = sbx_stamp_clock();
    if (sbx_stamp_of(&at->own, "", &folder) < 0)
        return sbx_fail_at(visit, "look at the sandbox's", at->path);
    const json_t *known = json_object_get(visit->ledger->walked, at->path);
    if (known && (uint64_t)json_integer_value(json_array_get(known, 0)) == folder.changed) {
        for (size_t i = 1; i < json_array_size(known); i++)
            if (note_entry(visit, at, json_string_value(json_array_get(known, i)), NULL) < 0)
                return -1;
        return 0;
    }
    SBX_AUTO_NAMES struct sbx_names names = {0};
    SBX_AUTO_JSON json_t *unsettled = json_pack("[I]", (json_int_t)folder.changed);
    if (sbx_folder_list(&at->own, &names) < 0)
        return sbx_fail_at(visit, "list the sandbox's", at->path);
    for (size_t i = 0; i < names.count; i++)
        if (note_entry(visit, at, names.items[i], unsettled) < 0)
            return -1;
    if (folder.changed + COARSEST_TICK_NS < began) /* or a second change could have the same time */
        json_object_set_nocheck(visit->ledger->walked, at->path, unsettled);
    return 0;
}

int sbx_overlay_note(struct sbx_visit *visit, uint64_t began)
{
    const struct sbx_sighting *latest = sbx_ledger_find(visit->ledger, "");
    return note_folder(
        visit, &(struct level){visit->host, visit->own, "", latest ? latest->since : began});
}
