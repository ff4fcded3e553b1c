#include "base/winpath.h"

#include <string.h>

#include "base/text.h"

enum {
    LONGEST_NAME = 255
};

bool sbx_winpath_is_absolute(const char *path)
{
    bool letter = (*path >= 'A' && *path <= 'Z') || (*path >= 'a' && *path <= 'z');
    return letter && path[1] == ':' && (path[2] == '\\' || path[2] == '/');
}

const char *sbx_winpath_name(const char *path)
{
    const char *name = path + strlen(path);
    while (name > path && name[-1] != '\\' && name[-1] != '/')
        name--;
    return name;
}

char *sbx_winpath_join(const char *folder, const char *name)
{
    if (!folder || !name)
        return NULL;
    char *path = sbx_format("%s%s%s", folder, *name && *sbx_winpath_name(folder) ? "\\" : "", name);
    return sbx_replace_all(path, '/', '\\');
}

char *sbx_winpath_parent(const char *path)
{
    if (!path)
        return NULL;
    int length = (int)(sbx_winpath_name(path) - path);
    int root = sbx_winpath_is_absolute(path) ? 3 : 1;
    return sbx_format("%.*s", length > root ? length - 1 : length, path);
}

/* Windows treats these as devices whatever extension follows. */
static bool is_device_name(const char *name)
{
    static const char *const devices[] = {
        "con",  "prn",  "aux",  "nul",  "conin$", "conout$", "com#", "lpt#",
        "com¹", "com²", "com³", "lpt¹", "lpt²",   "lpt³",    NULL,
    };
    size_t length = strcspn(name, ".");
    while (length && name[length - 1] == ' ')
        length--;
    char stem[8] = "";
    if (length >= sizeof stem)
        return false;
    memcpy(stem, name, length);
    return sbx_matches_one_of(stem, devices);
}

const char *sbx_file_name_problem(const char *name)
{
    size_t length = strlen(name);
    if (length == 0)
        return "is empty";
    if (length > LONGEST_NAME)
        return "is longer than 255 bytes";
    if (!sbx_utf8_valid(name, length))
        return "is not UTF-8";
    for (const char *c = name; *c; c++)
        if ((uint8_t)*c < 0x20 || *c == 0x7F)
            return "holds a control character";
    if (strpbrk(name, "<>:\"/\\|?*"))
        return "holds one of < > : \" / \\ | ? *";
    if (name[length - 1] == '.' || name[length - 1] == ' ')
        return "ends with a dot or a space";
    return is_device_name(name) ? "is a device on Windows" : NULL;
}

void sbx_buf_add_argument(struct sbx_buf *line, const char *argument)
{
    if (*argument && !strpbrk(argument, " \t\n\v\"")) {
        sbx_buf_add_item(line, " ", argument);
        return;
    }
    sbx_buf_add_item(line, " ", "\"");
    for (;; argument++) {
        /* Backslashes are literal unless a quote follows them, ours included. */
        size_t backslashes = strspn(argument, "\\");
        sbx_buf_add(line, argument, backslashes);
        if (argument[backslashes] == '"' || !argument[backslashes])
            sbx_buf_add(line, argument, backslashes);
        argument += backslashes;
        if (!*argument)
            break;
        if (*argument == '"')
            sbx_buf_add_char(line, '\\');
        sbx_buf_add_char(line, *argument);
    }
    sbx_buf_add_char(line, '"');
}
