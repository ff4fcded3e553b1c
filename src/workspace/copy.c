/* A copy has every file in its ledger, with the stamps of the original and of the copy. */
#include <errno.h>
#include <string.h>

#include "base/path.h"
#include "base/text.h"
#include "workspace/store.h"

enum {
    LARGEST_GIB = 2,
    ENTRY_BYTES = 4096
};

/* One name in a folder that is open on both sides. */
struct entry {
    const struct sbx_folder *host;
    const struct sbx_folder *own;
    const char *name;
    int depth;
    struct sbx_sighting now;
};

/* What the host has there, as far as a copy takes it: sockets and devices stay behind. */
static int stamp_original(const struct sbx_visit *visit, const struct sbx_folder *host,
                          const char *path, struct sbx_stamp *out)
{
    const char *name = sbx_path_name(path);
    if (sbx_stamp_of(host, name, out) < 0 && errno != EACCES)
        return sbx_fail_at(visit, "look at", path);
    bool is_plain = S_ISREG(out->mode) || S_ISLNK(out->mode) || S_ISDIR(out->mode);
    if (!is_plain || sbx_is_left_out(visit->part, path) ||
        sbx_is_denied_by_name(visit->part->deny_names, host, name))
        *out = (struct sbx_stamp){0};
    return 0;
}

static int measure(struct sbx_visit *visit, const struct sbx_folder *folder, const char *path,
                   int depth, uint64_t *total)
{
    SBX_AUTO_NAMES struct sbx_names names = {0};
    sbx_folder_list(folder, &names);
    for (size_t i = 0; i < names.count; i++) {
        SBX_AUTO_FREE char *inner_path = sbx_relative_join(path, names.items[i]);
        SBX_AUTO_FOLDER struct sbx_folder inner = SBX_NO_FOLDER;
        struct sbx_stamp stamp;
        if (!inner_path)
            return sbx_fail_memory(visit->err);
        if (stamp_original(visit, folder, inner_path, &stamp) < 0)
            return -1;
        if ((*total += SBX_MAX(stamp.size, ENTRY_BYTES)) > (uint64_t)LARGEST_GIB << 30) {
            sbx_fail(visit->err, SBX_INVALID_REQUEST,
                     "%s is over %d GiB, too large to copy unasked", visit->part->host,
                     LARGEST_GIB);
            return sbx_hint(visit->err, "pass --force-sync-large, or --deny what is not needed");
        }
        if (S_ISDIR(stamp.mode) && depth < SBX_DEEPEST_FOLDER &&
            sbx_folder_enter(folder, names.items[i], &inner) == 0 &&
            measure(visit, &inner, inner_path, depth + 1, total) < 0)
            return -1;
    }
    return sbx_cancel_check(visit->cancel, visit->err);
}

int sbx_copy_check_size(struct sbx_visit *visit)
{
    uint64_t total = 0;
    return measure(visit, &visit->host, "", 0, &total);
}

static int update_folder(struct sbx_visit *visit, const struct sbx_folder *host,
                         const struct sbx_folder *own, const char *path, int depth);

static int descend(struct sbx_visit *visit, const struct entry *entry)
{
    SBX_AUTO_FOLDER struct sbx_folder host = SBX_NO_FOLDER;
    SBX_AUTO_FOLDER struct sbx_folder own = SBX_NO_FOLDER;
    if (sbx_folder_descend(entry->host, entry->name, entry->depth + 1, &host) < 0 ||
        sbx_folder_enter(entry->own, entry->name, &own) < 0)
        return errno == EACCES ? 0 : sbx_fail_at(visit, "copy", entry->now.path);
    return own.fd < 0 ? 0 : update_folder(visit, &host, &own, entry->now.path, entry->depth + 1);
}

static int make_copy(const struct entry *entry)
{
    const struct sbx_stamp *original = &entry->now.host;
    if (S_ISDIR(original->mode)
            ? sbx_make_folder_in(entry->own, entry->name, original->mode) < 0
            : sbx_copy_entry(entry->host, entry->name, original, entry->own, entry->name) < 0)
        return -1;
    sbx_match_owner(entry->own, entry->name, entry->own, "");
    /* Or make would rebuild the wrong things. */
    return sbx_set_modified(entry->own, entry->name, original->modified);
}

/* The sandbox has not touched this one, and the host has. */
static int replace(struct sbx_visit *visit, struct entry *entry)
{
    struct sbx_sighting *now = &entry->now;
    if (S_ISDIR(now->own.mode) && descend(visit, entry) < 0)
        return -1;
    /* A folder that the sandbox has added to, or has locked, is its own affair. */
    if (now->own.mode && sbx_remove_entry(entry->own, entry->name, S_ISDIR(now->own.mode)) < 0)
        return 0;
    if (now->host.mode && make_copy(entry) < 0) {
        if (errno == EEXIST) /* the sandbox was quicker */
            return 0;
        /* What we cannot read, nor could the sandbox. */
        int status = errno == EACCES || errno == ENOENT || errno == EBUSY
                         ? 0
                         : sbx_fail_at(visit, "copy", now->path);
        sbx_remove_entry(entry->own, entry->name, false);
        if (status < 0)
            return -1;
        now->host = (struct sbx_stamp){0};
    }
    if (sbx_stamp_of(entry->own, entry->name, &now->own) < 0)
        return sbx_fail_at(visit, "copy", now->path);
    if (visit->is_busy)
        now->flags |= SBX_STALE;
    sbx_ledger_put(visit->ledger, *now);
    return S_ISDIR(now->own.mode) ? descend(visit, entry) : 0;
}

static int update_entry(struct sbx_visit *visit, struct entry *entry)
{
    static const struct sbx_sighting nothing;
    struct sbx_sighting *now = &entry->now;
    const struct sbx_sighting *seen = sbx_ledger_find(visit->ledger, now->path);
    seen = seen ? seen : &nothing;
    if (json_object_get(visit->part->pinned, now->path))
        return 0;
    if (stamp_original(visit, entry->host, now->path, &now->host) < 0)
        return -1;
    if (sbx_stamp_of(entry->own, entry->name, &now->own) < 0)
        return sbx_fail_at(visit, "look at the sandbox's", now->path);
    if (S_ISDIR(now->host.mode) && S_ISDIR(now->own.mode)) {
        if (!S_ISDIR(seen->host.mode))
            sbx_ledger_put(visit->ledger, *now);
        return descend(visit, entry);
    }
    return sbx_same_stamp(&now->own, &seen->own) && !sbx_same_stamp(&now->host, &seen->host)
               ? replace(visit, entry)
               : 0;
}

static int update_folder(struct sbx_visit *visit, const struct sbx_folder *host,
                         const struct sbx_folder *own, const char *path, int depth)
{
    SBX_AUTO_NAMES struct sbx_names names = {0};
    if (sbx_folder_list(host, &names) < 0 || sbx_folder_list(own, &names) < 0)
        return sbx_fail_at(visit, "list", path);
    for (size_t i = 0; i < names.count; i++) {
        SBX_AUTO_FREE char *inner = sbx_relative_join(path, names.items[i]);
        struct entry entry = {host, own, names.items[i], depth, {inner, SBX_AGREED}};
        if (!inner)
            return sbx_fail_memory(visit->err);
        if (sbx_cancel_check(visit->cancel, visit->err) < 0 || update_entry(visit, &entry) < 0)
            return -1;
    }
    return 0;
}

int sbx_copy_update(struct sbx_visit *visit)
{
    return update_folder(visit, &visit->host, &visit->own, "", 0);
}

static bool is_still_the_hosts(const struct sbx_visit *visit, const struct sbx_sighting *seen)
{
    const char *name = sbx_path_name(seen->path);
    SBX_AUTO_FOLDER struct sbx_folder host = SBX_NO_FOLDER;
    SBX_AUTO_FOLDER struct sbx_folder own = SBX_NO_FOLDER;
    struct sbx_stamp original;
    return sbx_folder_of(&visit->host, seen->path, &host) == 0 &&
           sbx_folder_of(&visit->own, seen->path, &own) == 0 &&
           sbx_same_contents(&own, &host, name) && sbx_stamp_of(&host, name, &original) == 0 &&
           sbx_same_stamp(&original, &seen->host);
}

int sbx_copy_note(struct sbx_visit *visit)
{
    for (size_t i = 0; i < visit->ledger->count; i++) {
        const struct sbx_sighting *seen = &visit->ledger->items[i];
        struct sbx_sighting now = *seen;
        if (S_ISREG(seen->own.mode) && sbx_stamp_at(&visit->own, seen->path, &now.own) == 0 &&
            !sbx_same_stamp(&now.own, &seen->own) && now.own.mode == seen->own.mode &&
            now.own.size == seen->host.size && is_still_the_hosts(visit, seen))
            sbx_ledger_put(visit->ledger, now);
    }
    return 0;
}

static int keep_parents(json_t *kept, const char *path)
{
    for (const char *slash = path; (slash = strchr(slash, '/')); slash++)
        if (json_object_setn_nocheck(kept, path, (size_t)(slash - path), json_true()) < 0)
            return -1;
    return 0;
}

/* Backwards, so that a folder comes after what it holds. */
int sbx_copy_drop_unchanged(struct sbx_visit *visit)
{
    struct sbx_ledger *ledger = visit->ledger;
    SBX_AUTO_JSON json_t *kept = json_object();
    for (size_t i = ledger->count; i-- > 0;) {
        struct sbx_sighting seen = ledger->items[i];
        struct sbx_stamp own;
        if (seen.flags & SBX_DROPPED || json_object_get(kept, seen.path))
            continue;
        seen.flags |= SBX_DROPPED;
        if (sbx_stamp_at(&visit->own, seen.path, &own) == 0 && sbx_same_stamp(&own, &seen.own))
            sbx_ledger_put(ledger, seen);
        else if (keep_parents(kept, seen.path) < 0)
            return sbx_fail_memory(visit->err);
    }
    if (sbx_ledger_save(ledger, visit->err) < 0)
        return -1;
    for (size_t i = ledger->count; i-- > 0;) {
        const struct sbx_sighting *seen = &ledger->items[i];
        SBX_AUTO_FOLDER struct sbx_folder folder = SBX_NO_FOLDER;
        if (seen->flags & SBX_DROPPED && sbx_folder_of(&visit->own, seen->path, &folder) == 0)
            sbx_remove_entry(&folder, sbx_path_name(seen->path), S_ISDIR(seen->own.mode));
    }
    return 0;
}

void sbx_copy_name_missing(const struct sbx_part *part, struct sbx_shortlist *missing)
{
    for (size_t i = 0; i < part->ledger.count; i++)
        if (!part->ledger.items[i].own.mode)
            sbx_shortlist_add(missing, part->ledger.items[i].path);
}
