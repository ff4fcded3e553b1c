#include "policy/roots.h"

#include <string.h>

#include "base/path.h"
#include "base/system.h"
#include "base/text.h"

char *sbx_host_path(const char *text, const char *base)
{
    if (text[0] == '~' && (!text[1] || strchr(sbx_path_separators, text[1]))) {
        SBX_AUTO_FREE char *home = sbx_known_folder(SBX_FOLDER_HOME);
        return sbx_path_join(home, text + (text[1] ? 2 : 1));
    }
    return base && !sbx_path_is_absolute(text) ? sbx_path_join(base, text)
                                               : sbx_path_absolute(text);
}

static char *resolve_nearest(const char *path)
{
    SBX_AUTO_FREE char *candidate = sbx_path_absolute(path);
    char *resolved = NULL;
    while (candidate && sbx_path_resolve(candidate, &resolved, NULL) < 0) {
        SBX_AUTO_FREE char *child = SBX_TAKE(candidate);
        candidate = sbx_path_parent(child);
        if (sbx_equal(candidate, child))
            break;
    }
    return resolved;
}

bool sbx_roots_allow(const json_t *roots, const char *path)
{
    SBX_AUTO_FREE char *resolved = roots ? resolve_nearest(path) : NULL;
    for (size_t i = 0; resolved && i < json_array_size(roots); i++) {
        SBX_AUTO_FREE char *root = NULL;
        if (sbx_path_resolve(json_string_value(json_array_get(roots, i)), &root, NULL) == 0 &&
            sbx_path_within(resolved, root))
            return true;
    }
    return !roots;
}

bool sbx_lies_in_any(const char *path, const json_t *folders)
{
    for (size_t i = 0; i < json_array_size(folders); i++)
        if (sbx_path_within(path, json_string_value(json_array_get(folders, i))))
            return true;
    return false;
}
