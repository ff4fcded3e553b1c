/* To git in the sandbox, a denied file is unreadable or missing and an injected one is changed.
 * Those that are tracked are marked skip-worktree in its index, and the others are ignored. */
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/path.h"
#include "base/text.h"
#include "workspace/git.h"

enum {
    LARGEST_EXCLUDE = 16 << 20
};

static bool is_within_any(const json_t *paths, const char *path)
{
    for (const char *slash = path; (slash = strchr(slash, '/')); slash++)
        if (json_object_getn(paths, path, (size_t)(slash - path)))
            return true;
    return json_object_get(paths, path);
}

/* Each ends with a zero. If our git cannot read the index, nor can the sandbox's. */
static void find_tracked(const struct sbx_git *git, const json_t *paths, struct sbx_buf *tracked)
{
    static const char plain_entry[] = "H ";
    SBX_AUTO_BUF struct sbx_buf all = {0};
    sbx_git_run(git, SBX_LIST("ls-files", "-tz"), &all, NULL);
    tracked->failed |= all.failed;
    for (size_t at = 0; at < all.size; at += strlen(all.data + at) + 1) {
        const char *path = all.data + at + strlen(plain_entry);
        if (sbx_starts_with(all.data + at, plain_entry) && is_within_any(paths, path))
            sbx_buf_add(tracked, path, strlen(path) + 1);
    }
}

static int set_time(const char *file, struct timespec time)
{
    return utimensat(AT_FDCWD, file, (struct timespec[]){time, time}, 0);
}

/* git reads the files that are as new as its index, through the project's filters. Ours must not,
 * and the sandbox's must. */
static int make_index(const char *folder, struct sbx_git git, const json_t *paths,
                      struct sbx_error *err)
{
    SBX_AUTO_BUF struct sbx_buf tracked = {0};
    find_tracked(&git, paths, &tracked);
    if (!tracked.size && !tracked.failed)
        return 0;
    SBX_AUTO_FREE char *file = sbx_path_join(folder, SBX_MASKED_INDEX);
    SBX_AUTO_FOLDER struct sbx_folder from = SBX_NO_FOLDER;
    SBX_AUTO_FOLDER struct sbx_folder to = SBX_NO_FOLDER;
    struct stat original;
    if (!file || sbx_folder_open(git.git, false, &from) < 0 ||
        sbx_folder_open(folder, false, &to) < 0 || fstatat(from.fd, "index", &original, 0) < 0 ||
        sbx_copy_entry(&from, "index",
                       &(struct sbx_stamp){original.st_mode, (uint64_t)original.st_size}, &to,
                       SBX_MASKED_INDEX) < 0 ||
        set_time(file, (struct timespec){0}) < 0)
        return sbx_fail_os(err, "copy %s/index", git.git);
    git.index = file;
    if (sbx_git_feed(
            &git, SBX_LIST("update-index", "--no-split-index", "--skip-worktree", "-z", "--stdin"),
            &tracked, NULL, err) < 0)
        return sbx_fail_within(err, "cannot hide the denied files from git");
    return set_time(file, original.st_mtim) < 0 ? sbx_fail_os(err, "write %s", file) : 0;
}

static int make_exclude(const char *folder, const json_t *repository, json_t *paths,
                        struct sbx_error *err)
{
    SBX_AUTO_FREE char *file = sbx_path_join(folder, SBX_MASKED_EXCLUDE);
    SBX_AUTO_FOLDER struct sbx_folder common = SBX_NO_FOLDER;
    SBX_AUTO_FOLDER struct sbx_folder info = SBX_NO_FOLDER;
    SBX_AUTO_BUF struct sbx_buf text = {0};
    if (sbx_folder_open(sbx_json_text(repository, "common"), false, &common) == 0 &&
        sbx_folder_enter(&common, "info", &info) == 0)
        sbx_read_in(&info, "exclude", LARGEST_EXCLUDE, &text);
    const char *path = NULL;
    const json_t *unused = NULL;
    json_object_foreach(paths, path, unused) {
        sbx_buf_add_text(&text, "\n/");
        for (const char *c = path; *c; c++)
            sbx_buf_printf(&text, "%s%c", strchr("\\*?[ ", *c) ? "\\" : "", *c == '\n' ? '?' : *c);
    }
    sbx_buf_add_char(&text, '\n');
    return sbx_replace_file(file, &text, err);
}

static int mask_repository(const struct sbx_workspace_store *store, const json_t *repository,
                           const char *folder, const struct sbx_cancel *cancel,
                           struct sbx_error *err)
{
    const char *top = sbx_json_string(repository, "top");
    struct sbx_git git = {top, top, sbx_json_string(repository, "git"), .cancel = cancel};
    SBX_AUTO_JSON json_t *paths = json_object();
    for (size_t i = 0; i < json_array_size(store->files.left_out); i++) {
        const char *path = json_string_value(json_array_get(store->files.left_out, i));
        const char *relative = sbx_relative_to(path, top);
        if (relative && json_object_set_new(paths, relative, json_true()) < 0)
            return sbx_fail_memory(err);
    }
    if (!json_object_size(paths))
        return 0;
    return make_index(folder, git, paths, err) < 0 ? -1
                                                   : make_exclude(folder, repository, paths, err);
}

/* An overlay would not learn of masks in a folder that has a denied file mounted in it. There such
 * a file is unreadable and not missing, so no commit removes it. */
static bool can_take_masks(const struct sbx_workspace_store *store, const json_t *repository)
{
    const char *common = sbx_json_string(repository, "common");
    return sbx_relative_to(common, store->git.host) ||
           (store->files.is_copy && sbx_relative_to(common, store->files.host));
}

/* Adds the submodules and other repositories within the workspace that `path` lies in, by top. */
static void find_nested(const struct sbx_workspace_store *store, const char *path, json_t *found)
{
    const char *inside = sbx_relative_to(path, store->files.host);
    for (const char *slash = inside; slash && (slash = strchr(slash, '/')); slash++) {
        SBX_AUTO_FREE char *top = sbx_format("%.*s", (int)(slash - path), path);
        SBX_AUTO_FREE char *git = sbx_path_join(top, ".git");
        SBX_AUTO_JSON json_t *repository =
            sbx_exists(git) && !json_object_get(found, top) ? sbx_find_repository(top, NULL) : NULL;
        if (can_take_masks(store, repository))
            json_object_set(found, top, repository);
    }
}

int sbx_make_masks(const struct sbx_workspace_store *store, const struct sbx_cancel *cancel,
                   struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *nested = json_object();
    for (size_t i = 0; i < json_array_size(store->files.left_out); i++)
        find_nested(store, json_string_value(json_array_get(store->files.left_out, i)), nested);
    json_object_del(store->record, "nested");
    const char *top = NULL;
    json_t *repository = NULL;
    size_t count = 0;
    json_object_foreach(nested, top, repository) {
        SBX_AUTO_FREE char *folder = sbx_format(SBX_NESTED_MASKS, store->folder, count++);
        sbx_json_append(store->record, "nested", json_incref(repository));
        if (sbx_make_folders(folder, err) < 0 ||
            mask_repository(store, repository, folder, cancel, err) < 0)
            return -1;
    }
    return mask_repository(store, json_object_get(store->record, "repository"), store->folder,
                           cancel, err);
}
