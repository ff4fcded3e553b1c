/* Who the user is to git. The system's settings come with the tool. */
#include "backend/appcontainer/plan.h"
#include "base/path.h"
#include "policy/git_settings.h"

static void add_file(void *context, const char *path, const char *text)
{
    struct sbx_container_plan *plan = context;
    SBX_AUTO_FREE char *place = sbx_path_join(plan->home, path + 2);
    plan->failed |= json_object_set_new(plan->texts, place, sbx_json_from_text(text)) < 0;
}

void sbx_plan_git_settings(struct sbx_container_plan *plan)
{
    SBX_AUTO_FREE char *profile = sbx_path_in_variable("USERPROFILE");
    sbx_share_git_settings(
        &(struct sbx_git_sharing){profile, NULL, "~/.config/git/named", add_file, plan});
    for (const char *const *name = sbx_git_identity_variables; *name; name++)
        sbx_plan_pass_variable(plan, *name);
}
