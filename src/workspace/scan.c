#include "workspace/scan.h"

#include <errno.h>
#include <string.h>

#include "base/path.h"
#include "base/text.h"
#include "workspace/descent.h"
#include "workspace/guarded.h"

enum {
    MOST_CHANGES = 1000000,
    GROWTH = 1024
};

struct level {
    struct sbx_folder host;
    struct sbx_folder own;
    const char *path;
    int depth;
    bool is_whole;            /* what the sandbox's folder lacks is gone, rather than unchanged */
    struct sbx_names on_host; /* if it is whole */
    bool holds_more;
    bool holds_left_out;
};

static void level_close(struct level *level)
{
    sbx_folder_close(&level->host);
    sbx_folder_close(&level->own);
    sbx_names_free(&level->on_host);
}

void sbx_changes_free(struct sbx_changes *changes)
{
    while (changes->count)
        free(changes->items[--changes->count].path);
    free(SBX_TAKE(changes->items));
    json_decref(SBX_TAKE(changes->reasons));
}

static int add_change(struct sbx_changes *changes, struct sbx_change change, struct sbx_error *err)
{
    if (changes->count == MOST_CHANGES) {
        sbx_fail(err, SBX_NO_CAPACITY, "the sandbox changed over %d files", MOST_CHANGES);
        return sbx_hint(err, "remove what is not needed, or use --workspace-mode direct");
    }
    if (changes->count % GROWTH == 0) {
        void *larger = realloc(changes->items, (changes->count + GROWTH) * sizeof change);
        if (!larger)
            return sbx_fail_memory(err);
        changes->items = larger;
    }
    if (!(change.path = sbx_copy(change.path)))
        return sbx_fail_memory(err);
    changes->items[changes->count++] = change;
    return 0;
}

static bool is_untouched(const struct sbx_change *change, const struct sbx_sighting *seen)
{
    /* What the sandbox never saw, it has not removed. */
    if (!change->own.mode && (!change->host.mode || !seen || seen->flags & SBX_DROPPED))
        return true;
    return seen && seen->flags & SBX_AGREED && !S_ISDIR(change->own.mode) &&
           sbx_same_stamp(&change->own, &seen->own);
}

/* The host may have made a file with a denied name since, and a patch must not show it. */
static bool is_newly_denied(const struct sbx_visit *visit, const struct level *at,
                            const struct sbx_change *change, const struct sbx_sighting *seen)
{
    bool was_applied =
        seen && seen->flags & SBX_AGREED && sbx_same_stamp(&change->host, &seen->host);
    return change->host.mode && !was_applied &&
           sbx_is_denied_by_name(visit->part->deny_names, &at->host, sbx_path_name(change->path));
}

static bool is_alike(const struct level *at, const char *name, const struct sbx_change *change)
{
    uint64_t compared = S_IFMT | SBX_PERMISSIONS;
    return (change->own.mode & compared) == (change->host.mode & compared) &&
           change->own.size == change->host.size && sbx_same_contents(&at->own, &at->host, name);
}

static bool conflicts(const struct sbx_change *change, const struct sbx_sighting *seen)
{
    return seen ? seen->flags & SBX_STALE || !sbx_same_stamp(&change->host, &seen->host)
                : change->host.mode != 0;
}

/* What the sandbox has seen or applied itself is no news from a relative: it may have gone back to
 * an earlier version since. A file that came to the host and went again leaves no conflict. */
static bool may_be_delivered(const struct sbx_change *change, const struct sbx_sighting *seen)
{
    return conflicts(change, seen) || (!change->host.mode && !(seen && seen->flags & SBX_AGREED));
}

static int scan_folder(struct sbx_visit *visit, struct level *at, struct sbx_changes *changes);

/* One side at least has a folder. */
static int scan_inside(struct sbx_visit *visit, struct level *at, const char *name,
                       struct sbx_change change, const struct sbx_sighting *seen,
                       struct sbx_changes *changes)
{
    SBX_AUTO(level_close)
    struct level inner = {SBX_NO_FOLDER, SBX_NO_FOLDER, change.path, at->depth + 1};
    if (sbx_folder_enter(&at->own, name, &inner.own) < 0 ||
        (sbx_folder_enter(&at->host, name, &inner.host) < 0 && errno != EACCES))
        return sbx_fail_at(visit, "open", change.path);
    bool was_folder = seen && S_ISDIR(seen->host.mode);
    bool is_opaque = inner.own.fd >= 0 && sbx_is_opaque(&inner.own);
    inner.is_whole = at->is_whole || inner.own.fd < 0 || is_opaque;
    if (S_ISDIR(change.own.mode) && S_ISDIR(change.host.mode))
        return scan_folder(visit, &inner, changes);

    size_t place = changes->count;
    if (add_change(changes, change, visit->err) < 0 || scan_folder(visit, &inner, changes) < 0)
        return -1;
    bool has_changes = changes->count > place + 1;
    at->holds_left_out |= inner.holds_left_out;
    /* The host removed the folder, or it was made for a mount point, or it can never be removed. */
    bool is_moot = S_ISDIR(change.own.mode)
                       ? was_folder || (inner.holds_left_out && !change.host.mode)
                       : !change.own.mode && inner.holds_more;
    if (!has_changes && is_moot)
        free(changes->items[--changes->count].path);
    else if (inner.holds_more)
        changes->items[place].flags |= SBX_HOLDS_MORE;
    if (has_changes && !(change.own.mode && change.host.mode))
        changes->items[place].flags |= SBX_IS_IMPLIED;
    at->holds_more |= inner.holds_more;
    return 0;
}

/* A host that ignores letter case would answer for README when asked about readme. */
static bool may_be_on_host(const struct level *at, const char *name)
{
    return !at->is_whole || sbx_names_have(&at->on_host, name);
}

static int scan_entry(struct sbx_visit *visit, struct level *at, const char *name,
                      struct sbx_changes *changes)
{
    SBX_AUTO_FREE char *path = sbx_relative_join(at->path, name);
    struct sbx_change change = {path};
    if (!path)
        return sbx_fail_memory(visit->err);
    if ((may_be_on_host(at, name) && sbx_stamp_of(&at->host, name, &change.host) < 0) ||
        sbx_stamp_of(&at->own, name, &change.own) < 0)
        return sbx_fail_at(visit, "look at", path);
    const struct sbx_sighting *seen = sbx_ledger_find(visit->ledger, path);
    bool is_left_out =
        sbx_is_left_out(visit->part, path) || is_newly_denied(visit, at, &change, seen);
    at->holds_left_out |= is_left_out;
    if (is_left_out || sbx_is_git_name(name) || is_untouched(&change, seen) ||
        (may_be_delivered(&change, seen) && sbx_is_delivered(visit, &at->own, &change))) {
        at->holds_more |= change.host.mode != 0;
        return 0;
    }
    uint64_t mode = change.own.mode;
    bool has_folder = S_ISDIR(mode) || S_ISDIR(change.host.mode);
    if (conflicts(&change, seen) && !sbx_host_has_ancestor(visit, &at->host, &change))
        change.flags |= SBX_CONFLICTS;
    if (sbx_is_inherited(visit, &at->own, &change))
        change.flags |= SBX_IS_INHERITED;
    if ((mode && !S_ISREG(mode) && !S_ISLNK(mode) && !S_ISDIR(mode)) ||
        (has_folder && at->depth >= SBX_DEEPEST_FOLDER))
        change.flags |= SBX_IS_SPECIAL;
    else if (has_folder)
        return scan_inside(visit, at, name, change, seen, changes);
    else if (is_alike(at, name, &change))
        return 0;
    return add_change(changes, change, visit->err);
}

static int scan_folder(struct sbx_visit *visit, struct level *at, struct sbx_changes *changes)
{
    SBX_AUTO_NAMES struct sbx_names names = {0};
    if (sbx_folder_list(&at->own, &names) < 0 ||
        (at->is_whole &&
         (sbx_folder_list(&at->host, &names) < 0 || sbx_folder_list(&at->host, &at->on_host) < 0)))
        return sbx_fail_at(visit, "list", at->path);
    for (size_t i = 0; i < names.count; i++)
        if (scan_entry(visit, at, names.items[i], changes) < 0)
            return -1;
    return sbx_cancel_check(visit->cancel, visit->err);
}

int sbx_scan(struct sbx_workspace_store *store, struct sbx_visit *visit, struct sbx_changes *out,
             struct sbx_error *err)
{
    struct sbx_part *part = &store->files;
    if (!part->own)
        return 0;
    if (sbx_visit_begin(part, visit, err) < 0 || sbx_descent_begin(store, visit, err) < 0 ||
        (!part->is_copy &&
         (sbx_overlay_note(visit, (uint64_t)sbx_json_int(store->record, "since", 0)) < 0 ||
          sbx_ledger_save(visit->ledger, err) < 0)))
        return -1;
    struct level top = {visit->host, visit->own, "", 0, part->is_copy};
    int status = scan_folder(visit, &top, out);
    sbx_names_free(&top.on_host);
    return status;
}

json_t *sbx_change_to_json(const struct sbx_change *change)
{
    uint64_t mode = change->own.mode ? change->own.mode : change->host.mode;
    const char *how = !change->host.mode ? "added" : !change->own.mode ? "removed" : "modified";
    const char *type = S_ISREG(mode)   ? "file"
                       : S_ISLNK(mode) ? "link"
                       : S_ISDIR(mode) ? "folder"
                                       : "special";
    json_t *json = json_pack("{s:s, s:s, s:o, s:s, s:s*}", "kind", "file", "change", how, "path",
                             sbx_json_from_text(change->path), "type", type, "held", change->held);
    if (change->flags & SBX_CONFLICTS)
        sbx_json_set_bool(json, "conflict", true);
    if (change->flags & SBX_IS_INHERITED)
        sbx_json_set_bool(json, "inherited", true);
    return json;
}
