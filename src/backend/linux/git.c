#include "backend/linux/sight.h"
#include "base/path.h"
#include "base/text.h"
#include "policy/git_settings.h"

static void add_file(void *context, const char *path, const char *text)
{
    struct sbx_sight *sight = context;
    if (!sbx_starts_with(path, "~/")) {
        sbx_root_add(&sight->root, (struct sbx_place){SBX_PLACE_TEXT, path, text});
        return;
    }
    SBX_AUTO_FREE char *target = sbx_path_join(sight->home, path + 2);
    sbx_sight_add_unless_shown(sight, (struct sbx_place){SBX_PLACE_TEXT, target, text});
}

void sbx_sight_add_git_settings(struct sbx_sight *sight)
{
    sbx_share_git_settings(&(struct sbx_git_sharing){sight->host_home, "/etc/gitconfig",
                                                     "/run/sbx/git", add_file, sight});
    for (const char *const *name = sbx_git_identity_variables; *name; name++)
        sbx_sight_pass_variable(sight, *name);
}
