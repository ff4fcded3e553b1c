/* Which of the host's paths may be granted, and the list of those that are. */
#include <string.h>

#include "backend/appcontainer/plan.h"
#include "base/path.h"
#include "base/system.h"
#include "base/text.h"

/* No sandbox gets these whole, nor what holds them. */
static const struct {
    const char *variable;
    const char *what;
} roots[] = {
    {"USERPROFILE", "your whole profile"},
    {"APPDATA", "every program's settings"},
    {"LOCALAPPDATA", "every program's settings"},
    {"SystemRoot", "Windows itself"},
};

bool sbx_folder_holds(const char *folder, const char *path)
{
    if (!folder || !path || !*folder || !sbx_starts_with_any_case(path, folder))
        return false;
    const char *rest = path + strlen(folder);
    return !*rest || strchr(sbx_path_separators, *rest) || strchr(sbx_path_separators, rest[-1]);
}

char *sbx_path_in_variable(const char *name)
{
    SBX_AUTO_FREE char *value = sbx_environment(name);
    char *resolved = NULL;
    if (value && sbx_path_is_absolute(value))
        sbx_path_resolve(value, &resolved, NULL);
    return resolved;
}

static bool is_drive_root(const char *path)
{
    SBX_AUTO_FREE char *parent = sbx_path_parent(path);
    return !parent || sbx_equal(parent, path);
}

/* C:\Users, or a profile in it. */
static bool is_profile_root(const char *path)
{
    SBX_AUTO_FREE char *own = sbx_path_in_variable("USERPROFILE");
    SBX_AUTO_FREE char *all = sbx_path_parent(own);
    SBX_AUTO_FREE char *parent = sbx_path_parent(path);
    return all && sbx_equal_any_case(sbx_path_name(all), "Users") &&
           (sbx_equal_any_case(parent, all) || sbx_equal_any_case(path, all));
}

const char *sbx_why_too_wide(const char *path)
{
    if (is_drive_root(path))
        return "a whole drive";
    for (size_t i = 0; i < SBX_COUNT(roots); i++) {
        SBX_AUTO_FREE char *root = sbx_path_in_variable(roots[i].variable);
        if (sbx_folder_holds(path, root))
            return roots[i].what;
    }
    return is_profile_root(path) ? "a whole profile" : NULL;
}

static bool overlaps(const char *path, const char *unresolved)
{
    SBX_AUTO_FREE char *other = NULL;
    sbx_path_resolve(unresolved, &other, NULL);
    return sbx_folder_holds(path, other) || sbx_folder_holds(other, path);
}

const char *sbx_why_not_granted(const struct sbx_container_request *request, const char *path)
{
    const char *why = sbx_why_too_wide(path);
    if (why)
        return why;
    if (overlaps(path, request->boot->home) || overlaps(path, request->journal))
        return "sbx's own state";
    return sbx_starts_with(path, "\\\\") ? "a network share" : NULL;
}

const struct sbx_grant *sbx_plan_find(const struct sbx_container_plan *plan, const char *path,
                                      enum sbx_access access)
{
    for (size_t i = 0; i < plan->grant_count; i++) {
        const struct sbx_grant *grant = &plan->grants[i];
        bool reaches = grant->access == SBX_ACCESS_PASS ? sbx_equal_any_case(grant->path, path)
                                                        : sbx_folder_holds(grant->path, path);
        if (reaches && grant->access >= access)
            return grant;
    }
    return NULL;
}

static bool is_sandboxes_own(const struct sbx_boot *boot, const char *path)
{
    SBX_AUTO_FREE char *live = NULL;
    SBX_AUTO_FREE char *run = NULL;
    sbx_path_resolve(boot->folder, &live, NULL);
    sbx_path_resolve(boot->run, &run, NULL);
    return sbx_folder_holds(live, path) || sbx_folder_holds(run, path);
}

/* A drive's root and the folder of profiles are an administrator's to open; doctor says how. */
static bool is_administrators(const char *folder)
{
    SBX_AUTO_FREE char *profile = sbx_path_in_variable("USERPROFILE");
    return is_drive_root(folder) ||
           (sbx_folder_holds(folder, profile) && !sbx_equal_any_case(folder, profile));
}

void sbx_plan_grant(struct sbx_container_plan *plan, const struct sbx_container_request *request,
                    const char *path, enum sbx_access access, bool is_optional)
{
    plan->failed |= !path;
    if (!path || sbx_plan_find(plan, path, access) ||
        (access != SBX_ACCESS_WRITE && request->is_open_to_all(path)))
        return;
    struct sbx_grant grant = {sbx_copy(path), access, is_sandboxes_own(request->boot, path),
                              is_optional};
    struct sbx_grant *grants =
        grant.path ? realloc(plan->grants, (plan->grant_count + 1) * sizeof grant) : NULL;
    if (!grants) {
        free(grant.path);
        plan->failed = true;
        return;
    }
    plan->grants = grants;
    plan->grants[plan->grant_count++] = grant;
    SBX_AUTO_FREE char *parent = sbx_path_parent(path);
    if (!parent || !is_administrators(parent))
        sbx_plan_grant(plan, request, parent, SBX_ACCESS_PASS, true);
}
