#include "workspace/holds.h"

#include <string.h>

#include "base/path.h"
#include "base/text.h"
#include "workspace/git.h"
#include "workspace/guarded.h"
#include "workspace/wiring.h"

enum {
    LARGEST_RULES = 1 << 20
};

static bool is_named_within(const json_t *paths, const char *guarded, const char *path)
{
    for (size_t i = 0; i < json_array_size(paths); i++) {
        const char *named = json_string_value(json_array_get(paths, i));
        if (sbx_relative_to(named, guarded) && sbx_relative_to(path, named))
            return true;
    }
    return false;
}

/* In any letter case, as the host's folder may ignore that. */
static const char *wired_as(json_t *wired, const char *path)
{
    const char *key = NULL;
    const json_t *what = NULL;
    json_object_foreach(wired, key, what)
        if (sbx_equal_any_case(key, path))
            return json_string_value(what);
    return NULL;
}

/* Looks at the path and each folder above it. `apply .vscode` releases what is in that folder, but
 * `apply src` not src/.vscode. */
static const char *find_guard(json_t *wired, const struct sbx_apply_request *request,
                              const char *path, char *scratch)
{
    for (char *end = scratch + strlen(scratch); end; end = strrchr(scratch, '/')) {
        *end = 0;
        const char *what = sbx_guarded_as(scratch);
        what = what ? what : wired_as(wired, scratch);
        if (what && !(request->may_release && is_named_within(request->paths, scratch, path)))
            return what;
    }
    return NULL;
}

/* A link in place of a folder would bring other files under the guarded names in it. */
static const char *find_guard_below(json_t *wired, const char *link)
{
    const char *path = NULL;
    const json_t *what = NULL;
    json_object_foreach(wired, path, what)
        if (sbx_relative_to(path, link))
            return json_string_value(what);
    return sbx_link_guarded_as(link);
}

/* Then a second apply would take the files that this one holds back. */
static bool loosens_ignore_rules(const struct sbx_visit *visit, const struct sbx_change *change)
{
    static const char name[] = ".gitignore";
    SBX_AUTO_FOLDER struct sbx_folder host = SBX_NO_FOLDER;
    SBX_AUTO_FOLDER struct sbx_folder own = SBX_NO_FOLDER;
    SBX_AUTO_BUF struct sbx_buf before = {0};
    SBX_AUTO_BUF struct sbx_buf after = {0};
    if (!sbx_equal_any_case(sbx_path_name(change->path), name))
        return false;
    return !S_ISREG(change->own.mode) || sbx_folder_of(&visit->host, change->path, &host) < 0 ||
           sbx_folder_of(&visit->own, change->path, &own) < 0 ||
           (change->host.mode && sbx_read_in(&host, name, LARGEST_RULES, &before) < 0) ||
           sbx_read_in(&own, name, LARGEST_RULES, &after) < 0 ||
           !sbx_ignores_no_less(&before, &after);
}

static int hold_guarded(const struct sbx_workspace_store *store, const struct sbx_visit *visit,
                        const struct sbx_apply_request *request, struct sbx_changes *changes,
                        struct sbx_error *err)
{
    if (sbx_find_wired(store, request->cancel, &changes->reasons, err) < 0)
        return -1;
    for (struct sbx_change *change = changes->items; change < changes->items + changes->count;
         change++) {
        SBX_AUTO_FREE char *scratch = sbx_copy(change->path);
        if (!scratch)
            return sbx_fail_memory(err);
        change->held = find_guard(changes->reasons, request, change->path, scratch);
        bool is_released =
            request->may_release && is_named_within(request->paths, change->path, change->path);
        if (!change->held && !is_released && S_ISLNK(change->own.mode))
            change->held = find_guard_below(changes->reasons, change->path);
        if (!change->held && !request->may_release && loosens_ignore_rules(visit, change))
            change->held = "looser ignore rules";
    }
    return 0;
}

/* Sets each of the paths in `text` to `value`. */
static void set_paths(json_t *set, const struct sbx_buf *text, json_t *value)
{
    for (size_t at = 0; at < text->size; at += strlen(text->data + at) + 1) {
        const char *path = text->data + at + (sbx_starts_with(text->data + at, "./") ? 2 : 0);
        size_t length = strlen(path);
        json_object_setn_nocheck(set, path, length - (length && path[length - 1] == '/'), value);
    }
}

/* git refuses to look beyond a link, so what lies where the host has one is asked about by it. */
static const struct sbx_change *stand_in(const struct sbx_change *change,
                                         const struct sbx_change *previous)
{
    return previous && S_ISLNK(previous->host.mode) && sbx_relative_to(change->path, previous->path)
               ? previous
               : change;
}

static int hold_ignored(const struct sbx_git *git, struct sbx_changes *changes,
                        struct sbx_error *err)
{
    SBX_AUTO_BUF struct sbx_buf paths = {0};
    SBX_AUTO_BUF struct sbx_buf matching = {0};
    SBX_AUTO_BUF struct sbx_buf tracked = {0};
    const struct sbx_change *asked = NULL;
    for (size_t i = 0; i < changes->count; i++) {
        asked = stand_in(&changes->items[i], asked);
        bool is_new_folder = S_ISDIR(asked->own.mode) && !asked->host.mode;
        /* With ./ a name that starts with a colon is not magic. */
        sbx_buf_printf(&paths, "./%s%s%c", asked->path, is_new_folder ? "/" : "", 0);
    }
    /* Without the index, where git would refuse any path in a submodule. */
    if (sbx_git_feed(git, SBX_LIST("check-ignore", "--no-index", "--stdin", "-z"), &paths,
                     &matching, err) < 0 ||
        (matching.size &&
         sbx_git_run(git, SBX_LIST("ls-files", "-z", "-c", "-i", "--exclude-standard"), &tracked,
                     err) < 0))
        return -1;
    SBX_AUTO_JSON json_t *ignored = json_object();
    set_paths(ignored, &matching, json_true());
    set_paths(ignored, &tracked, json_false());
    asked = NULL;
    for (size_t i = 0; i < changes->count; i++) {
        asked = stand_in(&changes->items[i], asked);
        if (sbx_json_bool(ignored, asked->path))
            changes->items[i].held = SBX_HELD_AS_IGNORED;
    }
    return 0;
}

int sbx_hold_back(const struct sbx_workspace_store *store, const struct sbx_visit *visit,
                  const struct sbx_apply_request *request, struct sbx_changes *changes,
                  struct sbx_error *err)
{
    struct sbx_git git = sbx_git_of(store, request->cancel);
    if (!changes->count || !sbx_exists(git.folder))
        return 0;
    git.git = sbx_exists(git.git) ? git.git : NULL;
    if (hold_guarded(store, visit, request, changes, err) < 0)
        return -1;
    SBX_AUTO_FREE char *empty = sbx_path_join(store->folder, "empty.git");
    if (request->with_ignored || (!git.git && !sbx_has_ignore_rules(git.folder)))
        return 0;
    if (!git.git && sbx_git_without_repository(empty, &git, err) < 0)
        return -1;
    return hold_ignored(&git, changes, err) < 0
               ? sbx_fail_within(err, "cannot tell which files are ignored")
               : 0;
}
