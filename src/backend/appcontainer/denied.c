/* Whether a plan keeps out of sight all that the policy denies. */
#include "backend/appcontainer/plan.h"
#include "base/path.h"
#include "base/text.h"
#include "policy/policy.h"

static int check_out_of_sight(const struct sbx_container_plan *plan, const char *path,
                              struct sbx_error *err)
{
    const struct sbx_grant *grant = sbx_plan_find(plan, path, SBX_ACCESS_READ);
    for (size_t i = 0; !grant && i < plan->grant_count; i++)
        if (plan->grants[i].access != SBX_ACCESS_PASS && !plan->grants[i].is_own &&
            sbx_folder_holds(path, plan->grants[i].path))
            grant = &plan->grants[i];
    if (!grant || !sbx_exists(path))
        return 0;
    sbx_fail(err, SBX_UNSUPPORTED, "%s is denied, but cannot be hidden while the sandbox has %s",
             path, grant->path);
    return sbx_hint(err,
                    "use --workspace-mode copy, which leaves it out, or a narrower --ro or --rw");
}

int sbx_container_check_denied(const struct sbx_container_plan *plan, const json_t *policy,
                               struct sbx_error *err)
{
    size_t index = 0;
    const json_t *item = NULL;
    json_array_foreach(json_object_get(policy, "deny"), index, item)
        if (check_out_of_sight(plan, json_string_value(item), err) < 0)
            return -1;
    return 0;
}

static int check_hidden(const struct sbx_container_plan *plan,
                        const struct sbx_container_request *request, const char *path,
                        struct sbx_error *err)
{
    if (!request->is_open_to_all(path))
        return check_out_of_sight(plan, path, err);
    sbx_fail(err, SBX_UNSUPPORTED, "%s is denied, but Windows lets every AppContainer read it",
             path);
    return sbx_hint(err, "move it, or take ALL APPLICATION PACKAGES off its permissions");
}

/* A copy lacks the files that are denied by name, but the host's own folder still has them. */
static int check_names(const struct sbx_container_plan *plan, const json_t *patterns,
                       const char *path, struct sbx_error *err)
{
    struct sbx_file_info info = {0};
    SBX_AUTO_NAMES struct sbx_names names = {0};
    if (sbx_policy_denies_name(patterns, sbx_path_name(path)))
        return check_out_of_sight(plan, path, err);
    if (sbx_file_info(path, &info, err) < 0 ||
        (info.kind == SBX_FOLDER && sbx_list_folder(path, &names, err) < 0))
        return -1;
    for (size_t i = 0; i < names.count; i++) {
        SBX_AUTO_FREE char *inner = sbx_path_join(path, names.items[i]);
        if ((inner ? check_names(plan, patterns, inner, err) : sbx_fail_memory(err)) < 0)
            return -1;
    }
    return 0;
}

static bool shows_original_of_copy(const struct sbx_container_plan *plan, const char *workspace)
{
    for (size_t i = 0; !sbx_equal(workspace, plan->folder) && i < plan->grant_count; i++)
        if (plan->grants[i].access != SBX_ACCESS_PASS && !plan->grants[i].is_own &&
            (sbx_folder_holds(workspace, plan->grants[i].path) ||
             sbx_folder_holds(plan->grants[i].path, workspace)))
            return true;
    return false;
}

int sbx_plan_check_hidden(const struct sbx_container_plan *plan,
                          const struct sbx_container_request *request, struct sbx_error *err)
{
    const struct sbx_workspace *workspace = request->workspace;
    const json_t *policy = request->boot->spec->policy;
    const json_t *patterns = json_object_get(policy, "deny_names");
    const char *original = sbx_json_string(policy, "workspace");
    if (json_array_size(patterns) && shows_original_of_copy(plan, original) &&
        check_names(plan, patterns, original, err) < 0)
        return -1;
    for (size_t i = 0; i < workspace->mount_count; i++)
        if (workspace->mounts[i].kind == SBX_MOUNT_HIDDEN &&
            check_hidden(plan, request, workspace->mounts[i].at, err) < 0)
            return -1;
    size_t index = 0;
    const json_t *item = NULL;
    json_array_foreach(json_object_get(policy, "deny"), index, item)
        if (check_hidden(plan, request, json_string_value(item), err) < 0)
            return -1;
    return 0;
}
