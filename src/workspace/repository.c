/* Where a workspace's repository lies. The files that say so came with the project, so they are
 * believed only as far as git's own layout bears them out. */
#include <string.h>

#include "base/path.h"
#include "base/system.h"
#include "base/text.h"
#include "policy/roots.h"
#include "workspace/store.h"

enum {
    LARGEST_POINTER = 16 << 10
};

static char *resolve_from(const char *folder, const char *path)
{
    SBX_AUTO_FREE char *whole =
        sbx_path_is_absolute(path) ? sbx_copy(path) : sbx_path_join(folder, path);
    char *resolved = NULL;
    sbx_path_resolve(whole, &resolved, NULL);
    return resolved;
}

/* The path that the file FOLDER/NAME holds after `prefix`, resolved; otherwise NULL. */
static char *follow(const char *folder, const char *name, const char *prefix)
{
    SBX_AUTO_FREE char *file = sbx_path_join(folder, name);
    SBX_AUTO_BUF struct sbx_buf text = {0};
    if (sbx_read_file(file, LARGEST_POINTER, &text, NULL) < 0 || !text.size ||
        !sbx_starts_with(text.data, prefix))
        return NULL;
    sbx_buf_truncate(&text, strcspn(text.data, "\r\n"));
    return resolve_from(folder, text.data + strlen(prefix));
}

/* Of a clone made with --shared or --reference. */
static json_t *find_borrowed(const char *common, const json_t *roots)
{
    SBX_AUTO_FREE char *objects = sbx_path_join(common, "objects");
    SBX_AUTO_FREE char *file = sbx_path_join(objects, "info/alternates");
    SBX_AUTO_BUF struct sbx_buf text = {0};
    json_t *borrowed = json_array();
    sbx_read_file(file, LARGEST_POINTER, &text, NULL);
    for (size_t at = 0; at < text.size; at += strlen(text.data + at) + 1) {
        char *line = text.data + at;
        line[strcspn(line, "\n")] = 0;
        SBX_AUTO_FREE char *folder = *line ? resolve_from(objects, line) : NULL;
        if (folder && sbx_equal(sbx_path_name(folder), "objects") &&
            sbx_exists_in(folder, "pack") && sbx_roots_allow(roots, folder))
            json_array_append_new(borrowed, sbx_path_for_record(folder));
    }
    return borrowed;
}

static json_t *describe(const char *top, const json_t *roots)
{
    SBX_AUTO_FREE char *entry = resolve_from(top, ".git");
    SBX_AUTO_FREE char *pointed = follow(top, ".git", "gitdir: ");
    const char *git = pointed ? pointed : entry;
    SBX_AUTO_FREE char *shared = follow(git, "commondir", "");
    SBX_AUTO_FREE char *owner = follow(git, "gitdir", "");
    const char *common = shared ? shared : git;
    if (!sbx_exists_in(git, "HEAD") || !sbx_exists_in(common, "objects") ||
        !sbx_path_within(git, common))
        return NULL;
    bool points_back = sbx_equal(owner, entry);
    if (!points_back && !sbx_roots_allow(roots, common))
        return NULL;
    return json_pack("{s:o, s:o, s:o, s:o}", "top", sbx_path_for_record(top), "git",
                     sbx_path_for_record(git), "common", sbx_path_for_record(common), "borrowed",
                     find_borrowed(common, roots));
}

/* Not a home folder that is kept in git, nor a stranger's /tmp/.git. */
static bool may_enclose(const char *top, const char *folder, const json_t *roots)
{
    SBX_AUTO_FREE char *named = sbx_known_folder(SBX_FOLDER_HOME);
    SBX_AUTO_FREE char *home = named ? resolve_from("/", named) : NULL;
    SBX_AUTO_FREE char *git = sbx_path_join(top, ".git");
    return git && !(home && sbx_path_within(home, top)) && sbx_have_same_owner(git, folder) &&
           sbx_roots_allow(roots, top);
}

json_t *sbx_find_repository(const char *folder, const json_t *roots)
{
    SBX_AUTO_FREE char *top = sbx_copy(folder);
    while (top && *sbx_path_name(top)) {
        if (sbx_exists_in(top, ".git"))
            return sbx_equal(top, folder) || may_enclose(top, folder, roots) ? describe(top, roots)
                                                                             : NULL;
        SBX_AUTO_FREE char *child = SBX_TAKE(top);
        top = sbx_path_parent(child);
    }
    return NULL;
}
