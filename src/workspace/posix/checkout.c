/* An index belongs with the commit that it was made on: under a later one it stages the undoing of
 * that commit. So HEAD and its branch follow the host only for as long as the index does. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/path.h"
#include "base/posix/fd.h"
#include "base/text.h"
#include "workspace/git.h"
#include "workspace/lineage.h"

enum {
    LARGEST_FILE = 256 << 20
};

/* The part that holds the repository. Paths are relative to it. */
struct checkout {
    struct sbx_part *part;
    const char *git;
    const char *common;
    struct sbx_folder host;
    struct sbx_folder own;
};

#define NO_CHECKOUT ((struct checkout){.host = SBX_NO_FOLDER, .own = SBX_NO_FOLDER})

static void checkout_close(struct checkout *self)
{
    sbx_folder_close(&self->host);
    sbx_folder_close(&self->own);
}

/* False if the sandbox has no repository that it can write to. */
static bool open_repository(struct sbx_workspace_store *store, const json_t *repository,
                            struct checkout *self)
{
    const char *common = sbx_json_string(repository, "common");
    self->part =
        store->git.own && sbx_relative_to(common, store->git.host) ? &store->git : &store->files;
    self->git = sbx_relative_to(sbx_json_string(repository, "git"), self->part->host);
    self->common = sbx_relative_to(common, self->part->host);
    return self->part->own && self->git && self->common &&
           sbx_part_open(self->part, &self->own, &(struct sbx_error){0}) == 0 &&
           sbx_folder_open(self->part->host, false, &self->host) == 0;
}

static bool checkout_open(struct sbx_workspace_store *store, struct checkout *self)
{
    return open_repository(store, json_object_get(store->record, "repository"), self);
}

/* As the sandbox sees it. */
static bool read_seen(const struct checkout *self, const char *path, size_t limit,
                      struct sbx_buf *text)
{
    const struct sbx_folder *layers[] = {&self->own, &self->host};
    for (size_t i = 0; path && i < (self->part->is_copy ? 1 : SBX_COUNT(layers)); i++) {
        SBX_AUTO_FOLDER struct sbx_folder folder = SBX_NO_FOLDER;
        if (sbx_folder_of(layers[i], path, &folder) == 0 &&
            sbx_read_in(&folder, sbx_path_name(path), limit, text) == 0)
            return true;
        sbx_buf_free(text);
    }
    return false;
}

static void read_packed(const struct checkout *self, const char *branch, struct sbx_buf *id)
{
    SBX_AUTO_FREE char *path = sbx_relative_join(self->common, "packed-refs");
    SBX_AUTO_FREE char *ending = sbx_format(" %s\n", branch);
    SBX_AUTO_BUF struct sbx_buf all = {0};
    const char *end = ending && read_seen(self, path, LARGEST_FILE, &all)
                          ? strstr(sbx_buf_text(&all), ending)
                          : NULL;
    const char *start = end;
    while (end && start > all.data && start[-1] != '\n')
        start--;
    if (end && end - start < BUFSIZ)
        sbx_buf_printf(id, "%.*s\n", (int)(end - start), start);
}

static int remember(json_t *known, const char *path, const struct sbx_buf *text)
{
    return json_object_get(known, path)
               ? 0
               : json_object_set_new_nocheck(known, path, json_string_nocheck(sbx_buf_text(text)));
}

/* A branch without commits gets an empty text. */
static int note(const struct checkout *self, json_t **known, struct sbx_error *err)
{
    SBX_AUTO_FREE char *head_path = sbx_relative_join(self->git, "HEAD");
    SBX_AUTO_BUF struct sbx_buf head = {0};
    SBX_AUTO_BUF struct sbx_buf id = {0};
    if (!*known)
        *known = json_object();
    if (!read_seen(self, head_path, BUFSIZ, &head))
        return 0;
    if (remember(*known, head_path, &head) < 0)
        return sbx_fail_memory(err);
    /* The sandbox wrote this name, and it becomes a path. */
    static const char *const malformed[] = {"*/.*", "*//*", "*/", NULL};
    sbx_buf_truncate(&head, strcspn(sbx_buf_text(&head), "\r\n"));
    if (!sbx_starts_with(sbx_buf_text(&head), "ref: refs/heads/") ||
        sbx_matches_one_of(head.data, malformed))
        return 0;
    const char *branch = head.data + strlen("ref: ");
    SBX_AUTO_FREE char *path = sbx_relative_join(self->common, branch);
    if (!json_object_get(*known, path) && !read_seen(self, path, BUFSIZ, &id))
        read_packed(self, branch, &id);
    return remember(*known, path, &id) < 0 ? sbx_fail_memory(err) : 0;
}

/* The sandbox's folder for `path`. There is none if it has put something else on the way. */
static int make_way(const struct checkout *self, const char *path, struct sbx_folder *out)
{
    if (sbx_folder_of(&self->own, "", out) < 0)
        return -1;
    for (const char *slash; out->fd >= 0 && (slash = strchr(path, '/')); path = slash + 1) {
        SBX_AUTO_FREE char *name = strndup(path, (size_t)(slash - path));
        SBX_AUTO_FOLDER struct sbx_folder parent = *out;
        *out = SBX_NO_FOLDER;
        if (name)
            sbx_raise_folder(&parent, name);
        if (!name || sbx_folder_enter(&parent, name, out) < 0)
            return -1;
        if (sbx_is_opaque(out) || out->is_sealed)
            sbx_folder_close(out);
    }
    return 0;
}

/* Unless the sandbox has written or removed it. An overlay's mark of removal keeps a branch unborn.
 */
static int pin_file(const struct checkout *self, const char *path, const char *text)
{
    const char *name = sbx_path_name(path);
    SBX_AUTO_FOLDER struct sbx_folder folder = SBX_NO_FOLDER;
    if (make_way(self, path, &folder) < 0)
        return -1;
    if (folder.fd < 0 || (!*text && self->part->is_copy) || sbx_folder_mentions(&folder, name))
        return 0;
    if (!*text)
        return mknodat(folder.fd, name, S_IFCHR, 0) < 0 && errno != EEXIST ? -1 : 0;
    SBX_AUTO_FD int file = openat(folder.fd, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    if (file < 0)
        return errno == EEXIST ? 0 : -1;
    sbx_match_owner(&folder, name, &self->own, "");
    return write(file, text, strlen(text)) == (ssize_t)strlen(text) ? 0 : -1;
}

static bool has_own_index(const struct checkout *self)
{
    SBX_AUTO_FREE char *path = sbx_relative_join(self->git, "index");
    struct sbx_stamp own;
    if (!path || sbx_stamp_at(&self->own, path, &own) < 0 || !own.mode)
        return false;
    const struct sbx_sighting *seen = sbx_ledger_find(&self->part->ledger, path);
    return !self->part->is_copy || !seen || !sbx_same_stamp(&own, &seen->own);
}

int sbx_checkout_note(struct sbx_workspace_store *store, struct sbx_error *err)
{
    SBX_AUTO(checkout_close) struct checkout self = NO_CHECKOUT;
    return checkout_open(store, &self) ? note(&self, &store->head, err) : 0;
}

int sbx_checkout_pin(struct sbx_workspace_store *store, struct sbx_error *err)
{
    SBX_AUTO(checkout_close) struct checkout self = NO_CHECKOUT;
    if (!checkout_open(store, &self))
        return 0;
    bool is_pinned = has_own_index(&self);
    if (self.part->is_copy || !is_pinned)
        json_object_clear(store->head);
    if (note(&self, &store->head, err) < 0)
        return -1;
    self.part->pinned = is_pinned ? store->head : NULL;
    const char *path = NULL;
    const json_t *text = NULL;
    /* A sandbox that has spoilt its own repository must still be able to run commands. */
    json_object_foreach(is_pinned ? store->head : NULL, path, text) {
        if (pin_file(&self, path, json_string_value(text)) < 0 && errno != EACCES &&
            errno != ENOSPC && errno != ENAMETOOLONG)
            return sbx_fail_os(err, "keep the sandbox's %s", path);
    }
    if (is_pinned && !self.part->is_copy)
        json_object_clear(store->head);
    return 0;
}

/* Returns 1 if there is such a mask. */
static int give(const struct checkout *self, const struct sbx_folder *store, const char *mask,
                const char *folder_path, const char *inner_path)
{
    SBX_AUTO_FOLDER struct sbx_folder folder = SBX_NO_FOLDER;
    struct stat made;
    if (fstatat(store->fd, mask, &made, 0) < 0)
        return errno == ENOENT ? 0 : -1;
    SBX_AUTO_FREE char *path = sbx_relative_join(folder_path, inner_path);
    const char *name = sbx_path_name(inner_path);
    if (!path || make_way(self, path, &folder) < 0)
        return -1;
    if (folder.fd < 0)
        return 0;
    unlinkat(folder.fd, name, 0);
    struct sbx_stamp stamp = {S_IFREG | 0644, (uint64_t)made.st_size};
    if (sbx_copy_entry(store, mask, &stamp, &folder, name) < 0 ||
        utimensat(folder.fd, name, (struct timespec[]){made.st_mtim, made.st_mtim}, 0) < 0)
        return -1;
    sbx_match_owner(&folder, name, &self->own, "");
    return 1;
}

static int give_both(struct sbx_workspace_store *store, const json_t *repository, const char *masks,
                     struct sbx_error *err)
{
    SBX_AUTO(checkout_close) struct checkout self = NO_CHECKOUT;
    SBX_AUTO_FOLDER struct sbx_folder folder = SBX_NO_FOLDER;
    if (!open_repository(store, repository, &self))
        return 0;
    /* An index that it was born with holds its parent's work. */
    int index = sbx_folder_open(masks, false, &folder) < 0 ? -1
                : has_own_index(&self)                     ? 0
                                       : give(&self, &folder, SBX_MASKED_INDEX, self.git, "index");
    int exclude =
        index < 0 ? -1 : give(&self, &folder, SBX_MASKED_EXCLUDE, self.common, "info/exclude");
    return exclude < 0 ? sbx_fail_os(err, "hide the denied files from git") : index + exclude;
}

int sbx_checkout_mask(struct sbx_workspace_store *store, struct sbx_error *err)
{
    if (!json_array_size(store->files.left_out))
        return 0;
    const json_t *nested = json_object_get(store->record, "nested");
    int count = give_both(store, json_object_get(store->record, "repository"), store->folder, err);
    for (size_t i = 0; count >= 0 && i < json_array_size(nested); i++) {
        SBX_AUTO_FREE char *masks = sbx_format(SBX_NESTED_MASKS, store->folder, i);
        int more =
            masks ? give_both(store, json_array_get(nested, i), masks, err) : sbx_fail_memory(err);
        count = more < 0 ? -1 : count + more;
    }
    return count;
}
