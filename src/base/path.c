#include "base/path.h"

#include <string.h>

#include "base/text.h"

static bool is_separator(char c)
{
    return c && strchr(sbx_path_separators, c);
}

char *sbx_path_join(const char *folder, const char *name)
{
    if (!folder || !name)
        return NULL;
    struct sbx_buf path = {0};
    sbx_buf_add_text(&path, folder);
    if (*folder && *name && !is_separator(folder[strlen(folder) - 1]))
        sbx_buf_add_char(&path, sbx_path_separators[0]);
    char *room = sbx_buf_extend(&path, strlen(name));
    for (; room && *name; name++)
        *room++ = *(*name == '/' ? sbx_path_separators : name);
    return sbx_buf_take(&path);
}

const char *sbx_path_name(const char *path)
{
    const char *name = path + strlen(path);
    while (name > path && !is_separator(name[-1]))
        name--;
    return name;
}

char *sbx_path_parent(const char *path)
{
    if (!path)
        return NULL;
    size_t length = (size_t)(sbx_path_name(path) - path);
    if (length == 0)
        return sbx_copy(".");
    size_t root = sbx_path_is_absolute(path) && !is_separator(*path) ? strlen("C:/") : 1;
    while (length > root && is_separator(path[length - 1]))
        length--;
    return sbx_format("%.*s", (int)length, path);
}

bool sbx_path_within(const char *path, const char *folder)
{
    size_t length = strlen(folder);
    return length && sbx_starts_with(path, folder) &&
           (!path[length] || is_separator(path[length]) || is_separator(folder[length - 1]));
}
