#include "workspace/wiring.h"

#include <string.h>

#include "base/path.h"
#include "base/text.h"
#include "workspace/git.h"
#include "workspace/guarded.h"

enum {
    MOST_LINKS = 40,
    LONGEST_TARGET = 4096
};

static const char git_hooks[] = "git settings or hooks";

struct wiring {
    const char *workspace;
    json_t *paths;
};

/* One path, being followed. */
struct trail {
    const struct wiring *wiring;
    const char *what;
    int links;
};

static void mark(const struct trail *trail, const char *path)
{
    SBX_AUTO_FREE char *slashed = sbx_with_slashes(sbx_copy(path));
    const char *relative = sbx_relative_to(slashed, trail->wiring->workspace);
    if (relative && *relative)
        json_object_set_new_nocheck(trail->wiring->paths, relative, json_string(trail->what));
}

static bool is_link(const char *path)
{
    struct sbx_file_info info;
    return sbx_file_info(path, &info, NULL) == 0 && info.kind == SBX_LINK;
}

static char *path_from(const char *folder, const char *path)
{
    return sbx_path_is_absolute(path) ? sbx_copy(path) : sbx_path_join(folder, path);
}

/* NULL if it cannot be read. */
static char *target_of(const char *folder, const char *link)
{
    SBX_AUTO_FOLDER struct sbx_folder opened = SBX_NO_FOLDER;
    SBX_AUTO_BUF struct sbx_buf text = {0};
    return sbx_folder_open(folder, false, &opened) == 0 &&
                   sbx_read_in(&opened, link, LONGEST_TARGET, &text) == 0
               ? path_from(folder, sbx_buf_text(&text))
               : NULL;
}

/* Where the path leads, or will once the rest of it exists. Marks each link on the way, as whatever
 * replaces one of those decides that too. */
static char *follow(struct trail *trail, const char *path)
{
    SBX_AUTO_FREE char *parent = sbx_path_parent(path);
    if (!parent || sbx_equal(parent, path))
        return sbx_copy(path);
    SBX_AUTO_FREE char *folder = follow(trail, parent);
    SBX_AUTO_FREE char *whole = sbx_path_join(folder, sbx_path_name(path));
    SBX_AUTO_FREE char *onward = NULL;
    if (is_link(whole) && trail->links++ < MOST_LINKS) {
        SBX_AUTO_FREE char *target = target_of(folder, sbx_path_name(path));
        mark(trail, whole);
        onward = follow(trail, target);
    }
    char *resolved = NULL;
    if (sbx_path_resolve(path, &resolved, NULL) == 0)
        return resolved;
    return onward ? SBX_TAKE(onward) : SBX_TAKE(whole);
}

static void wire(const struct wiring *wiring, const char *path, const char *what)
{
    struct trail trail = {wiring, what};
    SBX_AUTO_FREE char *end = follow(&trail, path);
    mark(&trail, end);
}

/* A guarded name or a hook may be a link to a file with a harmless name. */
static void wire_links(const struct wiring *wiring, const char *folder, const char *what)
{
    SBX_AUTO_NAMES struct sbx_names names = {0};
    sbx_list_folder(folder, &names, NULL);
    for (size_t i = 0; i < names.count; i++) {
        SBX_AUTO_FREE char *path = sbx_path_join(folder, names.items[i]);
        const char *guard = what ? what : sbx_link_guarded_as(names.items[i]);
        if (guard && is_link(path))
            wire(wiring, path, guard);
    }
}

/* A file that git obeys, or a folder of them. */
static void wire_for_git(const struct wiring *wiring, const char *folder, const char *path)
{
    SBX_AUTO_FREE char *whole = path_from(folder, path);
    wire(wiring, whole, git_hooks);
    wire_links(wiring, whole, git_hooks);
}

/* `setting` is its key, a line end and its value. An include starts from the file that has it. */
static void wire_setting(const struct wiring *wiring, const char *top, const char *origin,
                         const char *setting)
{
    static const char in_file[] = "file:";
    const char *value = strchr(setting, '\n');
    bool is_include = !sbx_starts_with(setting, "core.") && sbx_starts_with(origin, in_file);
    SBX_AUTO_FREE char *file = is_include ? path_from(top, origin + strlen(in_file)) : NULL;
    SBX_AUTO_FREE char *beside = sbx_path_parent(file);
    if (value)
        wire_for_git(wiring, is_include ? beside : top, value + 1);
}

static int wire_git(const struct wiring *wiring, const struct sbx_git *git, const char *common,
                    struct sbx_error *err)
{
    static const char keys[] = "^(core\\.(hookspath|fsmonitor)|include(if\\..*)?\\.path)$";
    SBX_AUTO_BUF struct sbx_buf found = {0};
    wire_for_git(wiring, common, "hooks");
    if (sbx_git_run(git, SBX_LIST("config", "-z", "--show-origin", "--path", "--get-regexp", keys),
                    &found, err) < 0)
        return -1;
    const char *origin = NULL;
    for (size_t at = 0; at < found.size; at += strlen(found.data + at) + 1) {
        if (origin)
            wire_setting(wiring, git->top, origin, found.data + at);
        origin = origin ? NULL : found.data + at;
    }
    return 0;
}

int sbx_find_wired(const struct sbx_workspace_store *store, const struct sbx_cancel *cancel,
                   json_t **paths, struct sbx_error *err)
{
    struct sbx_git git = sbx_git_of(store, cancel);
    SBX_AUTO_JSON json_t *found = json_object();
    struct wiring wiring = {git.folder, found};
    wire_links(&wiring, git.folder, NULL);
    /* Without git, nothing obeys its settings. */
    if (sbx_exists(git.git) && wire_git(&wiring, &git, store->git.host, err) < 0 &&
        err->code != SBX_UNSUPPORTED)
        return -1;
    return sbx_json_give(SBX_TAKE(found), paths, err);
}
