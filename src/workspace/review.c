/* The list of changes, and their patch. */
#include <errno.h>

#include "base/path.h"
#include "base/text.h"
#include "workspace/commits.h"
#include "workspace/holds.h"
#include "workspace/journal.h"
#include "workspace/patch.h"

enum {
    LARGEST_PATCH_MIB = 256,
    LARGEST_PATCH = LARGEST_PATCH_MIB << 20
};

static void set_changes(const struct sbx_changes *changes, json_t *result)
{
    json_object_set_new(result, "changes", json_array());
    for (size_t i = 0; i < changes->count; i++)
        if (!(changes->items[i].flags & SBX_IS_IMPLIED) || changes->items[i].flags & SBX_CONFLICTS)
            sbx_json_append(result, "changes", sbx_change_to_json(&changes->items[i]));
}

int sbx_workspace_list_changes(struct sbx_workspace *workspace, json_t *result,
                               struct sbx_error *err)
{
    SBX_AUTO_VISIT struct sbx_visit visit = SBX_NO_VISIT;
    SBX_AUTO_CHANGES struct sbx_changes changes = {0};
    SBX_AUTO_JSON json_t *commits = NULL;
    if (sbx_scan(workspace->store, &visit, &changes, err) < 0)
        return -1;
    if (!sbx_equal(workspace->mode, "direct"))
        set_changes(&changes, result);
    /* A host without git can still run commands; `apply` will say what is wrong. */
    if (sbx_find_commits(workspace->store, NULL, &commits, NULL) == 0 && json_array_size(commits))
        json_object_set(result, "commits", commits);
    return 0;
}

static void blob_free(struct sbx_blob *blob)
{
    sbx_buf_free(&blob->bytes);
}

static int read_blob(const struct sbx_folder *root, const char *path, const struct sbx_stamp *stamp,
                     struct sbx_blob *blob)
{
    SBX_AUTO_FOLDER struct sbx_folder folder = SBX_NO_FOLDER;
    if (!S_ISREG(stamp->mode) && !S_ISLNK(stamp->mode))
        return 0;
    blob->mode = S_ISLNK(stamp->mode)    ? SBX_BLOB_LINK
                 : stamp->mode & S_IXUSR ? SBX_BLOB_PROGRAM
                                         : SBX_BLOB_FILE;
    return sbx_folder_of(root, path, &folder) < 0
               ? -1
               : sbx_read_in(&folder, sbx_path_name(path), LARGEST_PATCH, &blob->bytes);
}

static int check_patch_size(const struct sbx_changes *changes, struct sbx_error *err)
{
    uint64_t total = 0;
    for (size_t i = 0; i < changes->count && total <= LARGEST_PATCH; i++)
        total += SBX_MAX(changes->items[i].host.size, changes->items[i].own.size);
    if (total <= LARGEST_PATCH)
        return 0;
    sbx_fail(err, SBX_INVALID_REQUEST, "the changed files are over %d MiB, too much for a patch",
             LARGEST_PATCH_MIB);
    return sbx_hint(err, "`sbx apply` has no such limit");
}

/* `git apply` takes paths from the repository's top, wherever in it it is run. */
static int set_patch(struct sbx_visit *visit, const char *prefix, const struct sbx_changes *changes,
                     json_t *result, struct sbx_error *err)
{
    SBX_AUTO_BUF struct sbx_buf patch = {0};
    if (check_patch_size(changes, err) < 0)
        return -1;
    for (size_t i = 0; i < changes->count; i++) {
        const struct sbx_change *change = &changes->items[i];
        SBX_AUTO(blob_free) struct sbx_blob before = {0};
        SBX_AUTO(blob_free) struct sbx_blob after = {0};
        SBX_AUTO_FREE char *path = sbx_relative_join(prefix ? prefix : "", change->path);
        if (change->flags & SBX_IS_SPECIAL)
            continue;
        if (!path || read_blob(&visit->host, change->path, &change->host, &before) < 0 ||
            read_blob(&visit->own, change->path, &change->own, &after) < 0)
            return sbx_fail_at(visit, "read", change->path);
        sbx_buf_add_patch(&patch, path, &before, &after);
        if (sbx_cancel_check(visit->cancel, err) < 0)
            return -1;
    }
    json_t *text = patch.failed ? NULL : json_stringn(sbx_buf_text(&patch), patch.size);
    return json_object_set_new(result, "patch", text) < 0 ? sbx_fail_memory(err) : 0;
}

int sbx_workspace_review(struct sbx_workspace *workspace, bool with_patch, bool may_release,
                         const struct sbx_cancel *cancel, json_t *result, struct sbx_error *err)
{
    struct sbx_workspace_store *store = workspace->store;
    SBX_AUTO_VISIT struct sbx_visit visit = SBX_NO_VISIT;
    SBX_AUTO_CHANGES struct sbx_changes changes = {0};
    SBX_AUTO_FREE char *journal = sbx_journal_path(store->folder);
    json_t *commits = NULL;
    visit.cancel = cancel;
    if (sbx_scan(store, &visit, &changes, err) < 0 ||
        sbx_hold_back(store, &visit,
                      &(struct sbx_apply_request){.may_release = may_release, .cancel = cancel},
                      &changes, err) < 0 ||
        sbx_find_commits(store, cancel, &commits, err) < 0)
        return -1;
    json_object_set_new(result, "commits", commits);
    if (!sbx_equal(workspace->mode, "direct"))
        set_changes(&changes, result);
    if (sbx_lacks_changes(store))
        sbx_json_append(result, "notes",
                        json_string("Some may be missing: " SBX_LACKS_CHANGES "."));
    if (sbx_exists(journal))
        sbx_json_append(result, "notes", json_string("An apply was interrupted; apply again."));
    const char *prefix = sbx_relative_to(store->files.host, sbx_git_of(store, NULL).top);
    return with_patch ? set_patch(&visit, prefix, &changes, result, err) : 0;
}

bool sbx_workspace_has_unapplied(const char *run)
{
    SBX_AUTO_WORKSPACE struct sbx_workspace *workspace = NULL;
    SBX_AUTO_JSON json_t *found = json_object();
    struct sbx_error err;
    if (sbx_workspace_open(run, &workspace, &err) < 0)
        return err.code != SBX_NOT_FOUND;
    if (sbx_workspace_review(workspace, false, true, NULL, found, &err) < 0 ||
        json_array_size(json_object_get(found, "commits")) || json_object_get(found, "notes"))
        return true;
    size_t index = 0;
    const json_t *change = NULL;
    json_array_foreach(json_object_get(found, "changes"), index, change)
        if (!sbx_equal(sbx_json_string(change, "held"), SBX_HELD_AS_IGNORED))
            return true;
    return false;
}
