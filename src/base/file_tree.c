#include <string.h>

#include "base/file_tree_system.h"
#include "base/path.h"
#include "base/text.h"

enum {
    LONGEST_NAME = 3 * 255 /* Windows counts UTF-16 */
};

bool sbx_same_stamp(const struct sbx_stamp *a, const struct sbx_stamp *b)
{
    return (S_ISDIR(a->mode) && S_ISDIR(b->mode)) ||
           (a->mode == b->mode && a->size == b->size && a->inode == b->inode &&
            a->modified == b->modified && (a->changed == b->changed || !a->changed || !b->changed));
}

int sbx_folder_append(struct sbx_folder *stack, struct sbx_folder layer)
{
    while (stack->below)
        stack = stack->below;
    struct sbx_folder *place = stack->fd < 0 ? stack : (stack->below = malloc(sizeof *place));
    if (!place) {
        sbx_folder_close(&layer);
        return -1;
    }
    *place = layer;
    return 0;
}

int sbx_folder_underlay(struct sbx_folder *stack, const char *path)
{
    struct sbx_folder layer;
    if (sbx_folder_open(path, true, &layer) < 0)
        return -1;
    layer.is_sealed = true;
    return sbx_folder_append(stack, layer);
}

bool sbx_folder_mentions(const struct sbx_folder *folder, const char *name)
{
    struct sbx_folder unfiltered = *folder;
    struct sbx_stamp stamp;
    unfiltered.is_ours = false;
    return sbx_stamp_of(&unfiltered, name, &stamp) < 0 || stamp.mode;
}

int sbx_folder_of(const struct sbx_folder *root, const char *path, struct sbx_folder *out)
{
    if (sbx_folder_reopen(root, out) < 0)
        return -1;
    for (const char *slash; (slash = strchr(path, '/')); path = slash + 1) {
        char name[LONGEST_NAME + 2];
        snprintf(name, sizeof name, "%.*s", (int)(slash - path), path);
        SBX_AUTO_FOLDER struct sbx_folder parent = *out;
        if (sbx_folder_enter(&parent, name, out) < 0)
            return -1;
    }
    return 0;
}

int sbx_folder_descend(const struct sbx_folder *parent, const char *name, int depth,
                       struct sbx_folder *out)
{
    return depth > SBX_DEEPEST_FOLDER ? sbx_fail_too_deep() : sbx_folder_enter(parent, name, out);
}

void sbx_sort_without_repeats(struct sbx_names *names)
{
    sbx_names_sort(names);
    size_t kept = 0;
    for (size_t i = 0; i < names->count; i++) {
        char *name = SBX_TAKE(names->items[i]);
        if (kept && sbx_equal(name, names->items[kept - 1]))
            free(name);
        else
            names->items[kept++] = name;
    }
    names->count = kept;
}

int sbx_folder_list(const struct sbx_folder *folder, struct sbx_names *names)
{
    return sbx_folder_list_some(folder, NULL, NULL, names);
}

int sbx_stamp_at(const struct sbx_folder *root, const char *path, struct sbx_stamp *out)
{
    SBX_AUTO_FOLDER struct sbx_folder folder = SBX_NO_FOLDER;
    return sbx_folder_of(root, path, &folder) < 0 ? -1
                                                  : sbx_stamp_of(&folder, sbx_path_name(path), out);
}

char *sbx_with_slashes(char *path)
{
    return sbx_replace_all(path, *sbx_path_separators, '/');
}

char *sbx_with_separators(char *path)
{
    return sbx_replace_all(path, '/', *sbx_path_separators);
}

char *sbx_relative_join(const char *folder, const char *name)
{
    return sbx_format("%s%s%s", folder, *folder ? "/" : "", name);
}

const char *sbx_relative_to(const char *path, const char *folder)
{
    size_t length = folder ? strlen(folder) : 0;
    if (!path || !folder || strncmp(path, folder, length) != 0)
        return NULL;
    return !length || !path[length] ? path + length
           : path[length] == '/'    ? path + length + 1
                                    : NULL;
}
