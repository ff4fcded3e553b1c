/* Decides which changes go to the host, and checks them all before the journal writes any. */
#include <string.h>

#include "base/clock.h"
#include "base/path.h"
#include "base/text.h"
#include "workspace/commits.h"
#include "workspace/descent.h"
#include "workspace/guarded.h"
#include "workspace/holds.h"
#include "workspace/journal.h"

enum {
    TURN_TIMEOUT_MS = 600000,
    TURN_CHECK_MS = 10
};

static bool lies_in_git(const char *path)
{
    SBX_AUTO_FREE char *copy = sbx_copy(path);
    for (char *slash; copy && (slash = strrchr(copy, '/')); *slash = 0)
        if (sbx_is_git_name(slash + 1))
            return true;
    return !copy;
}

/* The lock is on the folder itself, so that applies from any sandbox and any SBX_HOME take turns.
 */
static int take_turn(const struct sbx_workspace_store *store, const struct sbx_cancel *cancel,
                     struct sbx_folder *turn, struct sbx_error *err)
{
    const char *host = store->files.host;
    struct sbx_stamp stamp;
    if (sbx_folder_open(host, false, turn) < 0 || sbx_stamp_of(turn, "", &stamp) < 0)
        return sbx_fail_os(err, "open %s", host);
    int64_t deadline = sbx_deadline_in(TURN_TIMEOUT_MS);
    while (!sbx_folder_try_turn(turn)) {
        if (sbx_cancel_check(cancel, err) < 0)
            return -1;
        if (sbx_now() >= deadline)
            return sbx_fail(err, SBX_TIMEOUT, "timed out waiting for another apply to %s", host);
        sbx_sleep(TURN_CHECK_MS);
    }
    if (stamp.inode == (uint64_t)sbx_json_int(store->record, "inode", 0))
        return 0;
    sbx_fail(err, SBX_CONFLICT, "%s is no longer the folder that the sandbox saw", host);
    return sbx_hint(err, "`sbx changes --patch` gives the sandbox's files as a patch");
}

static int recover(struct sbx_workspace_store *store, const char **note, struct sbx_error *err)
{
    SBX_AUTO_VISIT struct sbx_visit visit = SBX_NO_VISIT;
    if (!store->files.own)
        return 0;
    return sbx_visit_begin(&store->files, &visit, err) < 0 ||
                   sbx_descent_begin(store, &visit, err) < 0
               ? -1
               : sbx_journal_recover(store->folder, &visit, note);
}

int sbx_workspace_recover(const char *run, struct sbx_error *err)
{
    SBX_AUTO_FREE char *store = sbx_store_folder(run);
    SBX_AUTO_FREE char *journal = sbx_journal_path(store);
    SBX_AUTO_WORKSPACE struct sbx_workspace *workspace = NULL;
    SBX_AUTO_FOLDER struct sbx_folder turn = SBX_NO_FOLDER;
    const char *note = NULL;
    if (!sbx_exists(journal))
        return 0;
    if (sbx_workspace_open(run, &workspace, err) < 0)
        return -1;
    if (take_turn(workspace->store, NULL, &turn, err) < 0) /* with the folder went our files */
        return err->code == SBX_NOT_FOUND || err->code == SBX_CONFLICT ? 0 : -1;
    return recover(workspace->store, &note, err);
}

static int take_named(const struct sbx_apply_request *request, struct sbx_changes *changes,
                      struct sbx_error *err)
{
    for (size_t i = 0; i < changes->count && !request->paths; i++)
        changes->items[i].flags |= SBX_IS_NAMED;
    for (size_t n = 0; n < json_array_size(request->paths); n++) {
        const char *named = json_string_value(json_array_get(request->paths, n));
        bool is_found = !*named;
        for (size_t i = 0; i < changes->count; i++) {
            struct sbx_change *change = &changes->items[i];
            bool is_within = sbx_relative_to(change->path, named);
            if (is_within || (S_ISDIR(change->own.mode) && sbx_relative_to(named, change->path)))
                change->flags |= SBX_IS_NAMED;
            is_found |= is_within;
        }
        if (!is_found) {
            sbx_fail(err, SBX_NOT_FOUND, "the sandbox has no change to %s", named);
            return sbx_hint(err, "`sbx changes` lists them");
        }
    }
    return 0;
}

/* Decides on the change at `place` and on those inside it, and returns the place after them.
 * `blocked` is why the folder that they need cannot be made. */
static size_t decide(struct sbx_changes *changes, size_t place, const char *blocked)
{
    struct sbx_change *change = &changes->items[place];
    bool makes_folder = S_ISDIR(change->own.mode);
    if (!change->held)
        change->held = blocked;
    if ((makes_folder && change->host.mode) || sbx_equal(change->held, SBX_HELD_AS_CONFLICT))
        blocked = change->held;
    bool takes_any = false;
    bool takes_all = !(change->flags & SBX_HOLDS_MORE);
    size_t next = place + 1;
    while (next < changes->count && sbx_relative_to(changes->items[next].path, change->path)) {
        const struct sbx_change *inner = &changes->items[next];
        next = decide(changes, next, blocked);
        takes_any |= inner->flags & SBX_IS_TAKEN;
        takes_all &= !!(inner->flags & SBX_IS_TAKEN);
    }
    if (S_ISDIR(change->host.mode) && !takes_all && !change->held)
        change->held = "in place of a folder that keeps other files";
    bool is_free =
        change->flags & SBX_IS_NAMED && !change->held && !(change->flags & SBX_IS_SPECIAL);
    /* A folder with files in it comes and goes with them, whatever its own name says. */
    bool follows_files = makes_folder ? takes_any : takes_all && change->flags & SBX_IS_NAMED;
    if (change->flags & SBX_IS_IMPLIED ? follows_files : is_free)
        change->flags |= SBX_IS_TAKEN;
    return next;
}

static int check_conflicts(const struct sbx_changes *changes, struct sbx_error *err)
{
    SBX_AUTO_SHORTLIST struct sbx_shortlist names = {0};
    for (size_t i = 0; i < changes->count; i++)
        if (changes->items[i].flags & SBX_IS_TAKEN && changes->items[i].flags & SBX_CONFLICTS)
            sbx_shortlist_add(&names, changes->items[i].path);
    if (!names.count)
        return 0;
    sbx_fail(err, SBX_CONFLICT,
             "nothing was applied: since the sandbox saw %s, the host changed %s",
             names.count == 1 ? "it" : "them", sbx_shortlist_finish(&names));
    return sbx_hint(err, "apply the other paths by name; `sbx changes --patch` shows how the two "
                         "sides differ");
}

static void describe(const struct sbx_changes *changes, json_t *result)
{
    for (size_t i = 0; i < changes->count; i++) {
        const struct sbx_change *change = &changes->items[i];
        if (change->flags & SBX_IS_NAMED && !(change->flags & SBX_IS_IMPLIED))
            sbx_json_append(result,
                            change->flags & SBX_IS_TAKEN     ? "applied"
                            : change->flags & SBX_IS_SPECIAL ? "dropped"
                                                             : "held_back",
                            sbx_change_to_json(change));
    }
}

static void hold_contested(const json_t *contested, struct sbx_changes *changes)
{
    for (size_t i = 0; contested && i < changes->count; i++) {
        struct sbx_change *change = &changes->items[i];
        SBX_AUTO_JSON json_t *path = sbx_json_from_text(change->path);
        if (json_object_get(contested, json_string_value(path)))
            change->held = SBX_HELD_AS_OVERLAP;
        else if (change->flags & SBX_CONFLICTS && (!change->held || change->flags & SBX_IS_IMPLIED))
            change->held = SBX_HELD_AS_CONFLICT;
    }
}

static int choose(struct sbx_workspace_store *store, const struct sbx_visit *visit,
                  const struct sbx_apply_request *request, struct sbx_changes *changes,
                  struct sbx_error *err)
{
    if (request->commits_only)
        return 0;
    if (take_named(request, changes, err) < 0 ||
        sbx_hold_back(store, visit, request, changes, err) < 0)
        return -1;
    hold_contested(request->contested, changes);
    for (size_t place = 0; place < changes->count;)
        place = decide(changes, place, NULL);
    return check_conflicts(changes, err);
}

int sbx_workspace_apply(struct sbx_workspace *workspace, const struct sbx_apply_request *request,
                        json_t *result, struct sbx_error *err)
{
    static const char *const lists[] = {"applied", "held_back", "dropped", "commits", "notes"};
    struct sbx_workspace_store *store = workspace->store;
    if (!store->files.host) {
        sbx_fail(err, SBX_INVALID_REQUEST, "this sandbox was given no folder to apply changes to");
        return sbx_hint(err, "`sbx changes --patch` or `sbx pull` gets its files");
    }
    if (!request->paths && sbx_lacks_changes(store)) {
        sbx_fail(err, SBX_CONFLICT, "nothing was applied: " SBX_LACKS_CHANGES);
        return sbx_hint(err, "`sbx changes` lists those that did, and `sbx apply .` takes them");
    }
    if (lies_in_git(store->files.host))
        return sbx_fail(err, SBX_DENIED, "nothing is applied under .git, as %s is",
                        store->files.host);
    SBX_AUTO_FOLDER struct sbx_folder turn = SBX_NO_FOLDER;
    SBX_AUTO_VISIT struct sbx_visit visit = SBX_NO_VISIT;
    SBX_AUTO_CHANGES struct sbx_changes changes = {0};
    SBX_AUTO_JOURNAL struct sbx_journal journal = {0};
    SBX_AUTO_JSON json_t *commits = NULL;
    const char *note = NULL;
    visit.cancel = request->cancel;
    if (take_turn(store, request->cancel, &turn, err) < 0 || recover(store, &note, err) < 0 ||
        sbx_scan(store, &visit, &changes, err) < 0 ||
        choose(store, &visit, request, &changes, err) < 0 ||
        (!request->paths && sbx_find_commits(store, request->cancel, &commits, err) < 0))
        return -1;

    /* The host's git has finished before the first file changes. */
    bool has_commits = json_array_size(commits);
    visit.err = err;
    if ((has_commits && sbx_bundle_commits(store, commits, request, err) < 0) ||
        sbx_journal_stage(&journal, store->folder, &visit, &changes) < 0 ||
        (has_commits && sbx_import_commits(store, commits, err) < 0) ||
        sbx_journal_commit(&journal) < 0)
        return -1;

    for (size_t i = 0; i < SBX_COUNT(lists); i++)
        json_object_set_new(result, lists[i], json_array());
    json_object_set(result, "commits", commits);
    if (note)
        sbx_json_append(result, "notes", json_string(note));
    describe(&changes, result);
    return 0;
}
