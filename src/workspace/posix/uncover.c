/* A file in an overlay's upper folder hides the host's even when it is no change, having only been
 * touched, put back or applied. Such a file is removed, which the remount that follows makes known
 * to the kernel. A remount passes over what is in use, so where that may be, the file gets the
 * host's contents instead. What fails here leaves the sandbox's file, for the next try. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "base/path.h"
#include "base/posix/fd.h"
#include "base/posix/file_tree.h"
#include "policy/policy.h"
#include "workspace/descent.h"

/* A folder with a mount below it is always in use. */
static bool holds_a_mount(const struct sbx_part *part, const char *folder)
{
    for (size_t i = 0; i < json_array_size(part->left_out); i++) {
        const char *path = json_string_value(json_array_get(part->left_out, i));
        if (sbx_relative_to(sbx_relative_to(path, part->host), folder))
            return true;
    }
    return false;
}

/* Whether the host's file would show, were the sandbox's gone. */
static bool would_show(const struct sbx_visit *visit, const char *path)
{
    for (const char *slash = path; (slash = strchr(slash, '/')); slash++) {
        SBX_AUTO_FREE char *inside = strndup(path, (size_t)(slash + 1 - path));
        SBX_AUTO_FOLDER struct sbx_folder folder = SBX_NO_FOLDER;
        if (!inside || sbx_folder_of(&visit->own, inside, &folder) < 0 || sbx_is_opaque(&folder))
            return false;
        inside[slash - path] = 0;
        if (!strchr(slash + 1, '/') && holds_a_mount(visit->part, inside))
            return false;
    }
    return true;
}

static bool overwrite(const struct sbx_visit *visit, const struct sbx_folder *own,
                      struct sbx_sighting *now)
{
    const char *name = sbx_path_name(now->path);
    SBX_AUTO_FOLDER struct sbx_folder host = SBX_NO_FOLDER;
    if (!S_ISREG(now->own.mode) || !S_ISREG(now->host.mode) ||
        sbx_folder_of(&visit->host, now->path, &host) < 0)
        return false;
    SBX_AUTO_FD int from = sbx_open_in(&host, name);
    SBX_AUTO_FD int to = openat(own->fd, name, O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    struct stat status;
    if (from < 0 || to < 0 || fstat(to, &status) < 0 || status.st_ino != now->own.inode ||
        status.st_nlink != 1)
        return false;
    off_t done = 0;
    while ((uint64_t)done < now->host.size && sendfile(to, from, &done, now->host.size - done) > 0)
        continue;
    bool is_whole = (uint64_t)done == now->host.size && ftruncate(to, done) == 0 &&
                    fchmod(to, now->host.mode & SBX_PERMISSIONS) == 0;
    if (!is_whole) /* so that it is tried again, and never applied */
        now->host = (struct sbx_stamp){0};
    if (visit->is_busy || !is_whole)
        now->flags |= SBX_STALE;
    return sbx_stamp_of(own, name, &now->own) == 0;
}

void sbx_raise_folder(const struct sbx_folder *parent, const char *name)
{
    struct sbx_stamp stamp;
    if (parent->is_sealed || sbx_stamp_of(parent, name, &stamp) < 0 ||
        (!S_ISDIR(stamp.mode) && sbx_folder_mentions(parent, name)))
        return;
    if (sbx_make_folder_in(parent, name, stamp.mode ? stamp.mode : 0755) == 0)
        sbx_match_owner(parent, name, parent, "");
}

/* The folder that holds `path`, with a top layer that can be written to; or none. */
static void raise_folders(const struct sbx_visit *visit, const char *path, struct sbx_folder *out)
{
    sbx_folder_of(&visit->own, "", out);
    for (const char *start = path, *slash; (slash = strchr(start, '/')); start = slash + 1) {
        SBX_AUTO_FREE char *way = strndup(path, (size_t)(slash - path));
        SBX_AUTO_FOLDER struct sbx_folder parent = *out;
        *out = SBX_NO_FOLDER;
        if (!way || parent.fd < 0 || holds_a_mount(visit->part, way))
            return;
        sbx_raise_folder(&parent, sbx_path_name(way));
        if (sbx_folder_enter(&parent, sbx_path_name(way), out) == 0 && out->is_sealed)
            sbx_folder_close(out);
    }
}

/* What a sealed layer has cannot be removed, only covered with what the host has now. */
static void cover_layers(struct sbx_visit *visit, struct sbx_sighting now)
{
    static const char draft[] = ".sbx-from-host";
    const char *name = sbx_path_name(now.path);
    SBX_AUTO_FOLDER struct sbx_folder own = SBX_NO_FOLDER;
    SBX_AUTO_FOLDER struct sbx_folder host = SBX_NO_FOLDER;
    if (visit->is_busy || S_ISDIR(now.own.mode) || S_ISDIR(now.host.mode) ||
        sbx_folder_of(&visit->host, now.path, &host) < 0)
        return;
    raise_folders(visit, now.path, &own);
    if (own.fd < 0 || sbx_folder_mentions(&own, draft))
        return;
    bool is_made = now.host.mode ? sbx_copy_entry(&host, name, &now.host, &own, draft) == 0
                                 : mknodat(own.fd, draft, S_IFCHR, 0) == 0;
    sbx_match_owner(&own, draft, &own, "");
    if (is_made && sbx_move_entry(&own, draft, &own, name, true) == 0 &&
        sbx_stamp_of(&own, name, &now.own) == 0)
        sbx_ledger_put(visit->ledger, now);
    else
        sbx_remove_entry(&own, draft, false);
}

static void uncover(struct sbx_visit *visit, struct sbx_sighting seen)
{
    const char *name = sbx_path_name(seen.path);
    struct sbx_sighting now = {seen.path, SBX_AGREED};
    if (sbx_stamp_at(&visit->host, seen.path, &now.host) < 0)
        return;
    bool is_outdated = !sbx_same_stamp(&now.host, &seen.host);
    /* Who touches a file wants make to see that. */
    bool is_useless = !S_ISDIR(seen.own.mode) && seen.own.modified <= seen.host.modified;
    SBX_AUTO_FOLDER struct sbx_folder own = SBX_NO_FOLDER;
    if (!(is_outdated || (is_useless && !visit->is_busy)) ||
        sbx_folder_of(&visit->own, seen.path, &own) < 0 || sbx_stamp_of(&own, name, &now.own) < 0 ||
        !sbx_same_stamp(&now.own, &seen.own))
        return;
    bool is_folder = S_ISDIR(now.own.mode);
    if (sbx_layers_decide(visit->own.below, seen.path)) {
        if (is_outdated)
            cover_layers(visit, now);
    } else if (!visit->is_busy && would_show(visit, seen.path) &&
               !(is_folder && holds_a_mount(visit->part, seen.path))) {
        if (own.fd < 0 || unlinkat(own.fd, name, is_folder ? AT_REMOVEDIR : 0) == 0 ||
            errno == ENOENT)
            sbx_ledger_put(visit->ledger, (struct sbx_sighting){seen.path, SBX_FORGOTTEN});
    } else if (is_outdated && overwrite(visit, &own, &now)) {
        sbx_ledger_put(visit->ledger, now);
    }
}

/* Backwards, so that a folder comes after what it holds. */
void sbx_overlay_uncover(struct sbx_visit *visit)
{
    for (size_t i = visit->ledger->count; i-- > 0;) {
        const struct sbx_sighting *seen = &visit->ledger->items[i];
        if (seen->flags & SBX_AGREED && !sbx_is_left_out(visit->part, seen->path) &&
            !sbx_policy_denies_name(visit->part->deny_names, sbx_path_name(seen->path)))
            uncover(visit, *seen);
    }
}
