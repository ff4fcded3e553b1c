#include "base/fs.h"

#include <string.h>

#include "base/clock.h"
#include "base/path.h"
#include "base/system.h"
#include "base/text.h"
#include "base/whole_file.h"

bool sbx_exists(const char *path)
{
    struct sbx_file_info info;
    return sbx_file_info(path, &info, NULL) == 0;
}

bool sbx_exists_in(const char *folder, const char *name)
{
    SBX_AUTO_FREE char *path = sbx_path_join(folder, name);
    return sbx_exists(path);
}

static int read_whole(const char *path, enum sbx_open_mode mode, size_t limit, struct sbx_buf *out,
                      struct sbx_error *err)
{
    SBX_AUTO_STREAM struct sbx_stream *file = NULL;
    if (sbx_file_open(path, mode, &file, err) < 0)
        return -1;
    for (size_t total = 0; total <= limit;) {
        char chunk[16384];
        ptrdiff_t count = file->read(file, chunk, sizeof chunk, err);
        if (count < 0)
            return sbx_fail_within(err, "%s", path);
        sbx_buf_add(out, chunk, (size_t)count);
        if (count == 0)
            return out->failed ? sbx_fail_memory(err) : 0;
        total += (size_t)count;
    }
    return sbx_fail(err, SBX_INVALID_REQUEST, "%s is larger than the limit of %zu KiB", path,
                    limit / 1024);
}

int sbx_read_file(const char *path, size_t limit, struct sbx_buf *out, struct sbx_error *err)
{
    return read_whole(path, SBX_OPEN_READ, limit, out, err);
}

int sbx_read_plain_file(const char *path, size_t limit, struct sbx_buf *out, struct sbx_error *err)
{
    return read_whole(path, SBX_OPEN_PLAIN, limit, out, err);
}

int sbx_read_text_file(const char *path, size_t limit, struct sbx_buf *out, struct sbx_error *err)
{
    SBX_AUTO_BUF struct sbx_buf bytes = {0};
    if (sbx_read_file(path, limit, &bytes, err) < 0)
        return -1;
    if (sbx_decode_text(bytes.data, bytes.size, out, err) < 0)
        return sbx_fail_within(err, "%s", path);
    return 0;
}

int sbx_replace_file(const char *path, const struct sbx_buf *contents, struct sbx_error *err)
{
    if (!path || contents->failed)
        return sbx_fail_memory(err);
    /* Not the file's own name with more added: that may be as long as names get. */
    int folder_length = (int)(sbx_path_name(path) - path);
    SBX_AUTO_FREE char *draft =
        sbx_format("%.*s.sbx-%08x.tmp", folder_length, path, (unsigned)sbx_random());
    SBX_AUTO_STREAM struct sbx_stream *file = NULL;
    struct sbx_file_info old;
    bool has_old = sbx_file_info(path, &old, NULL) == 0 && old.kind == SBX_FILE;
    if (!has_old && sbx_create_whole_file(path, contents))
        return 0;
    if ((has_old ? sbx_file_create_like(draft, path, &file, err)
                 : sbx_file_open(draft, SBX_OPEN_NEW, &file, err)) < 0)
        return sbx_fail_within(err, "%s", path);
    int status = file->write(file, contents->data, contents->size, err);
    sbx_stream_close(&file);
    if (status == 0 && sbx_rename(draft, path, err) == 0)
        return 0;
    sbx_remove_tree(draft, NULL);
    return sbx_fail_within(err, "%s", path);
}

int sbx_make_folders(const char *path, struct sbx_error *err)
{
    struct sbx_file_info info;
    if (sbx_file_info(path, &info, NULL) == 0) {
        if (info.kind == SBX_FOLDER || info.kind == SBX_LINK)
            return 0;
        return sbx_fail(err, SBX_CONFLICT, "%s is a file, where a folder is needed", path);
    }
    SBX_AUTO_FREE char *parent = sbx_path_parent(path);
    if (!parent)
        return sbx_fail_memory(err);
    if (!sbx_equal(parent, path) && sbx_make_folders(parent, err) < 0)
        return -1;
    /* Someone else may have made it meanwhile. */
    return sbx_make_folder(path, err) == 0 || sbx_exists(path) ? 0 : -1;
}

static int copy_file(const char *from, const char *to, struct sbx_error *err)
{
    SBX_AUTO_STREAM struct sbx_stream *source = NULL;
    SBX_AUTO_STREAM struct sbx_stream *copy = NULL;
    if (sbx_file_open(from, SBX_OPEN_READ, &source, err) < 0 ||
        sbx_file_open(to, SBX_OPEN_REPLACE, &copy, err) < 0)
        return -1;
    char chunk[65536];
    for (ptrdiff_t count; (count = source->read(source, chunk, sizeof chunk, err)) != 0;)
        if (count < 0 || copy->write(copy, chunk, (size_t)count, err) < 0)
            return sbx_fail_within(err, "cannot copy %s", from);
    return 0;
}

int sbx_copy_folder(const char *from, const char *to, struct sbx_error *err)
{
    SBX_AUTO_NAMES struct sbx_names names = {0};
    if (sbx_list_folder(from, &names, err) < 0 || sbx_make_folders(to, err) < 0)
        return -1;
    for (size_t i = 0; i < names.count; i++) {
        SBX_AUTO_FREE char *source = sbx_path_join(from, names.items[i]);
        SBX_AUTO_FREE char *copy = sbx_path_join(to, names.items[i]);
        struct sbx_file_info info;
        if (sbx_file_info(source, &info, err) < 0 ||
            (info.kind == SBX_FOLDER ? sbx_copy_folder : copy_file)(source, copy, err) < 0)
            return -1;
    }
    return 0;
}

void sbx_names_free(struct sbx_names *names)
{
    for (size_t i = 0; i < names->count; i++)
        free(names->items[i]);
    free(names->items);
    *names = (struct sbx_names){0};
}

int sbx_names_add(struct sbx_names *names, char *name, struct sbx_error *err)
{
    /* The capacity is the next power of two, with one more for the NULL that ends an argv. */
    bool full = (names->count & (names->count - 1)) == 0;
    char **items = names->items;
    if (name && full)
        items = realloc(items, (SBX_MAX(names->count * 2, 1) + 1) * sizeof *items);
    if (!name || !items) {
        free(name);
        return sbx_fail_memory(err);
    }
    items[names->count++] = name;
    items[names->count] = NULL;
    names->items = items;
    return 0;
}

int sbx_names_add_all(struct sbx_names *names, const char *const *list, struct sbx_error *err)
{
    for (; *list; list++)
        if (sbx_names_add(names, sbx_copy(*list), err) < 0)
            return -1;
    return 0;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

void sbx_names_sort(struct sbx_names *names)
{
    if (names->count)
        qsort(names->items, names->count, sizeof *names->items, compare_names);
}

bool sbx_names_have(const struct sbx_names *names, const char *name)
{
    return names->count &&
           bsearch(&name, names->items, names->count, sizeof *names->items, compare_names);
}

/* Neither system can wait for a file lock with a time limit, so this asks again, ever more slowly.
 */
int sbx_file_lock(const char *path, enum sbx_lock_mode mode, int64_t deadline,
                  struct sbx_file_lock **out, struct sbx_error *err)
{
    struct sbx_error problem;
    for (int64_t pause = 1; sbx_file_try_lock(path, mode, out, &problem) < 0; pause += pause < 20) {
        if (problem.code != SBX_CONFLICT)
            return sbx_fail(err, problem.code, "%s", problem.message);
        if (sbx_now() >= deadline)
            return sbx_fail(err, SBX_TIMEOUT, "another sbx still holds the lock %s", path);
        sbx_sleep(pause);
    }
    return 0;
}
