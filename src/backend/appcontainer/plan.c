#include "backend/appcontainer/plan.h"

#include <string.h>

#include "base/path.h"
#include "base/sha256.h"
#include "base/text.h"

enum {
    WHOLE_CPU_RATE = 10000,
    MILLIS_A_CORE = 1000,
    OWN_PROCESSES = 1, /* the guest */
};

void sbx_container_plan_free(struct sbx_container_plan *plan)
{
    for (size_t i = 0; i < plan->grant_count; i++)
        free(plan->grants[i].path);
    free(plan->grants);
    free(plan->name);
    free(plan->folder);
    free(plan->home);
    json_decref(plan->folders);
    json_decref(plan->texts);
    json_decref(plan->copies);
    json_decref(plan->variables);
    json_decref(plan->tools);
    json_decref(plan->unenforced);
    *plan = (struct sbx_container_plan){0};
}

static int refuse_path(const char *path, const char *why, struct sbx_error *err)
{
    sbx_fail(err, SBX_DENIED, "%s would give the sandbox %s", path, why);
    return sbx_hint(err, "name a project's folder, or the files that the command needs");
}

int sbx_container_admit(const json_t *policy, struct sbx_error *err)
{
    if (sbx_json_int(policy, "disk_mib", 0)) {
        sbx_fail(err, SBX_UNSUPPORTED, "an AppContainer's use of the disk cannot be limited");
        return sbx_hint(err, "leave --disk-mib out");
    }
    if (sbx_equal(sbx_json_string(policy, "workspace_mode"), "overlay")) {
        sbx_fail(err, SBX_UNSUPPORTED, "Windows has no overlays");
        return sbx_hint(err, "--workspace-mode copy keeps changes apart too");
    }
    const char *workspace = sbx_json_string(policy, "workspace");
    const char *why = workspace ? sbx_why_too_wide(workspace) : NULL;
    return why ? refuse_path(workspace, why, err) : 0;
}

/* Windows derives the SID from this, and takes up to 64 plain characters. */
static char *name_for(const char *workspace)
{
    SBX_AUTO_FREE char *folded = sbx_copy(workspace ? workspace : "");
    if (!folded)
        return NULL;
    sbx_to_lower(folded);
    return sbx_format("sbx.%.24s", sbx_sha256(folded, strlen(folded)).text);
}

static struct sbx_job_limits limits_for(const struct sbx_spec *spec, unsigned processors)
{
    int64_t millis = sbx_json_int(spec->policy, "cpu_millis", 0);
    int64_t processes = sbx_json_int(spec->policy, "pids", 0);
    int64_t rate = millis * WHOLE_CPU_RATE / MILLIS_A_CORE / SBX_MAX(processors, 1);
    return (struct sbx_job_limits){
        .memory = (uint64_t)spec->memory_mb << 20,
        .processes = processes ? (uint32_t)processes + OWN_PROCESSES : 0,
        .cpu_rate = millis && rate < WHOLE_CPU_RATE ? (uint32_t)SBX_MAX(rate, 1) : 0,
    };
}

static int grant_hosts(struct sbx_container_plan *plan, const struct sbx_container_request *request,
                       const char *path, enum sbx_access access, struct sbx_error *err)
{
    const char *why = sbx_why_not_granted(request, path);
    if (why)
        return refuse_path(path, why, err);
    sbx_plan_grant(plan, request, path, access, false);
    return 0;
}

static int add_workspace(struct sbx_container_plan *plan,
                         const struct sbx_container_request *request, struct sbx_error *err)
{
    const struct sbx_workspace *workspace = request->workspace;
    const json_t *policy = request->boot->spec->policy;
    SBX_AUTO_FREE char *native = sbx_path_join("", workspace->path);
    for (size_t i = 0; !plan->folder && i < workspace->mount_count; i++)
        if (sbx_equal(workspace->mounts[i].at, native) &&
            sbx_path_resolve(workspace->mounts[i].source, &plan->folder, err) < 0)
            return -1;
    if (!plan->folder)
        return sbx_fail(err, SBX_INTERNAL, "the workspace has no folder to work in");
    enum sbx_access access = sbx_equal(sbx_json_string(policy, "workspace_mode"), "read-only")
                                 ? SBX_ACCESS_READ
                                 : SBX_ACCESS_WRITE;
    if (!sbx_equal(plan->folder, sbx_json_string(policy, "workspace"))) {
        sbx_plan_grant(plan, request, plan->folder, access, false);
        return 0;
    }
    if (access == SBX_ACCESS_WRITE)
        json_array_append_new(plan->unenforced,
                              json_string("direct: what the host would later execute, such as "
                                          "git's hooks and editors' settings, is writable too"));
    return grant_hosts(plan, request, plan->folder, access, err);
}

/* Rights only add up, so nothing within a writable folder can be kept read-only, and a copy does
 * not cover the folder that it was made from. */
static int check_chosen(const struct sbx_container_plan *plan, const json_t *policy,
                        const char *path, enum sbx_access access, struct sbx_error *err)
{
    const char *workspace = sbx_json_string(policy, "workspace");
    const char *mode = sbx_json_string(policy, "workspace_mode");
    bool is_writable = sbx_plan_find(plan, path, SBX_ACCESS_WRITE) ||
                       (sbx_folder_holds(workspace, path) && !sbx_equal(mode, "read-only"));
    if (access == SBX_ACCESS_READ && is_writable) {
        sbx_fail(err, SBX_UNSUPPORTED, "%s cannot be kept read-only within a writable folder",
                 path);
        return sbx_hint(err, "use --workspace-mode read-only, or a narrower --rw");
    }
    if (access == SBX_ACCESS_WRITE && sbx_folder_holds(path, workspace) &&
        !sbx_equal(mode, "direct")) {
        sbx_fail(err, SBX_UNSUPPORTED, "%s would make the host's workspace writable", path);
        return sbx_hint(err, "name a narrower folder, or use --workspace-mode direct");
    }
    return 0;
}

static int add_chosen(struct sbx_container_plan *plan, const struct sbx_container_request *request,
                      const char *key, enum sbx_access access, struct sbx_error *err)
{
    const json_t *policy = request->boot->spec->policy;
    size_t index = 0;
    const json_t *item = NULL;
    json_array_foreach(json_object_get(policy, key), index, item) {
        const char *path = json_string_value(item);
        if ((!sbx_why_not_granted(request, path) &&
             check_chosen(plan, policy, path, access, err) < 0) ||
            grant_hosts(plan, request, path, access, err) < 0)
            return sbx_fail_within(err, "--%s", key);
    }
    return 0;
}

/* Where the sandbox has a host's path, if that is in a folder of its own; otherwise NULL. */
static char *own_place_of(const struct sbx_container_plan *plan, const char *workspace,
                          const char *path)
{
    if (sbx_starts_with(path, "~/"))
        return sbx_path_join(plan->home, path + strlen("~/"));
    if (!sbx_folder_holds(workspace, path) || sbx_equal(workspace, plan->folder))
        return NULL;
    const char *rest = path + strlen(workspace);
    return sbx_path_join(plan->folder, rest + strspn(rest, sbx_path_separators));
}

static int add_injected(struct sbx_container_plan *plan,
                        const struct sbx_container_request *request, struct sbx_error *err)
{
    const json_t *policy = request->boot->spec->policy;
    size_t index = 0;
    const json_t *item = NULL;
    json_array_foreach(json_object_get(policy, "inject"), index, item) {
        const char *from = sbx_json_text(item, "from");
        const char *to = sbx_json_text(item, "to");
        SBX_AUTO_FREE char *place = own_place_of(plan, sbx_json_string(policy, "workspace"), to);
        if (place && !strstr(to, "..\\")) {
            json_array_append_new(plan->copies, json_pack("{s:s, s:s}", "from", from, "to", place));
        } else if (!sbx_equal(from, to) || sbx_plan_find(plan, to, SBX_ACCESS_WRITE)) {
            sbx_fail(err, SBX_UNSUPPORTED, "cannot inject %s: that folder is the host's own", to);
            return sbx_hint(err, "inject it under ~/, or into a workspace that is a copy");
        } else if (grant_hosts(plan, request, from, SBX_ACCESS_READ, err) < 0) {
            return -1;
        }
    }
    return 0;
}

static void admit_gaps(struct sbx_container_plan *plan, const struct sbx_container_request *request)
{
    const struct sbx_spec *spec = request->boot->spec;
    if (sbx_json_bool(spec->policy, "tools_alone"))
        json_array_append_new(plan->unenforced,
                              json_string("tools: Windows' own programs, and those in Program "
                                          "Files, can still be run by their paths"));
    if (spec->network == SBX_NETWORK_ON)
        json_array_append_new(plan->unenforced,
                              json_string("network: link-local addresses are within reach on a "
                                          "network that Windows takes for public"));
    if (request->is_open_to_all(sbx_json_text(spec->policy, "workspace")))
        json_array_append_new(plan->unenforced,
                              json_string("workspace: the permissions of the host's folder let "
                                          "every AppContainer in, whatever the mode"));
}

int sbx_container_plan(const struct sbx_container_request *request, struct sbx_container_plan *plan,
                       struct sbx_error *err)
{
    const struct sbx_spec *spec = request->boot->spec;
    SBX_AUTO_FREE char *live = NULL;
    if (sbx_container_admit(spec->policy, err) < 0 ||
        sbx_path_resolve(request->boot->folder, &live, err) < 0)
        return -1;
    *plan = (struct sbx_container_plan){
        .name = name_for(sbx_json_string(spec->policy, "workspace")),
        .limits = limits_for(spec, request->processors),
        .home = sbx_path_join(live, "home"),
        .folders = json_array(),
        .texts = json_object(),
        .copies = json_array(),
        .variables = json_object(),
        .tools = json_object(),
        .unenforced = json_array(),
    };
    if (!plan->name || !plan->home || !plan->folders || !plan->texts || !plan->copies ||
        !plan->variables || !plan->tools || !plan->unenforced)
        return sbx_fail_memory(err);
    sbx_plan_grant(plan, request, plan->home, SBX_ACCESS_WRITE, false);
    if (add_workspace(plan, request, err) < 0 ||
        add_chosen(plan, request, "rw", SBX_ACCESS_WRITE, err) < 0 ||
        add_chosen(plan, request, "ro", SBX_ACCESS_READ, err) < 0 ||
        add_injected(plan, request, err) < 0)
        return -1;
    sbx_plan_grant(plan, request, request->guest, SBX_ACCESS_READ, true);
    sbx_plan_tools(plan, request);
    sbx_plan_git_settings(plan);
    sbx_plan_variables(plan, spec->policy);
    admit_gaps(plan, request);
    return plan->failed ? sbx_fail_memory(err) : sbx_plan_check_hidden(plan, request, err);
}
