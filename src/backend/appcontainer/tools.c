/* The tools on the user's PATH. Those in Program Files are mostly open to any AppContainer; for the
 * rest, only an installation is granted, never a folder that happens to hold a program. */
#include <string.h>

#include "backend/appcontainer/plan.h"
#include "base/path.h"
#include "base/system.h"
#include "base/text.h"
#include "policy/tools.h"

/* In the order in which Windows tries them. The `npm` beside npm.cmd is a script for sh. */
static const char *const *const extensions = SBX_LIST(".com", ".exe", ".bat", ".cmd");

static const char *const *const system_path =
    SBX_LIST("System32", "", "System32/WindowsPowerShell/v1.0");

/* What to grant for a folder of PATH that has `sign`. Both are relative to it. */
static const struct {
    const char *sign;
    const char *const *parts;
} layouts[] = {
    {"../cmd/git.exe", SBX_LIST("../cmd", "../bin", "../mingw64", "../clangarm64", "../usr",
                                "../etc/gitconfig", "../etc/gitattributes")},
    {"../pyvenv.cfg", SBX_LIST("..")},
    {"../Lib/os.py", SBX_LIST("..")},
    {"Lib/os.py", SBX_LIST(".")},
    {"node_modules", SBX_LIST(".")},
    {"../pkg/tool", SBX_LIST("..")},
    {"../jmods", SBX_LIST("..")},
    {"shared/Microsoft.NETCore.App", SBX_LIST(".")},
    {"../shims/scoop.cmd", SBX_LIST(".", "../apps")},
    {"../bin", SBX_LIST("../bin", "../lib", "../libexec", "../include", "../share")},
};

static const char *const *const tool_variables =
    SBX_LIST("CONDA_PREFIX", "DOTNET_ROOT", "GOROOT", "JAVA_HOME", "VIRTUAL_ENV");

struct mirror {
    struct sbx_container_plan *plan;
    const struct sbx_container_request *request;
    const json_t *policy;
    bool is_full;
    struct sbx_buf path;
};

/* NULL if nothing is there. */
static char *resolve_in(const char *folder, const char *name)
{
    SBX_AUTO_FREE char *path = sbx_path_join(folder, name);
    char *resolved = NULL;
    sbx_path_resolve(path, &resolved, NULL);
    return resolved;
}

/* A tool must not bring the host's workspace with it, nor anything that is denied. */
static bool may_grant(const struct mirror *self, const char *path)
{
    const char *workspace = sbx_json_string(self->policy, "workspace");
    if (!path || sbx_why_not_granted(self->request, path) || sbx_folder_holds(path, workspace) ||
        sbx_folder_holds(workspace, path))
        return false;
    size_t index = 0;
    const json_t *denied = NULL;
    json_array_foreach(json_object_get(self->policy, "deny"), index, denied)
        if (sbx_folder_holds(path, json_string_value(denied)) ||
            sbx_folder_holds(json_string_value(denied), path))
            return false;
    return true;
}

static void show(struct mirror *self, const char *folder, const char *name)
{
    SBX_AUTO_FREE char *path = resolve_in(folder, name);
    if (may_grant(self, path))
        sbx_plan_grant(self->plan, self->request, path, SBX_ACCESS_READ, true);
}

static void show_installation(struct mirror *self, const char *folder)
{
    for (size_t i = 0; i < SBX_COUNT(layouts); i++) {
        SBX_AUTO_FREE char *sign = resolve_in(folder, layouts[i].sign);
        /* A `bin` beside the folder says nothing about the folder itself. */
        if (!sign || (sbx_equal(layouts[i].sign, "../bin") && !sbx_equal(sign, folder)))
            continue;
        for (const char *const *part = layouts[i].parts; *part; part++)
            show(self, folder, *part);
        return;
    }
}

static void show_rust(struct mirror *self)
{
    SBX_AUTO_FREE char *given = sbx_path_in_variable("RUSTUP_HOME");
    SBX_AUTO_FREE char *profile = sbx_path_in_variable("USERPROFILE");
    SBX_AUTO_FREE char *rustup = given ? SBX_TAKE(given) : resolve_in(profile, ".rustup");
    if (!rustup)
        return;
    show(self, rustup, "toolchains");
    show(self, rustup, "settings.toml");
    sbx_json_set_text(self->plan->variables, "RUSTUP_HOME", rustup);
}

/* The name under which the file is a tool that the policy wants; otherwise NULL. */
static char *wanted_name(const struct mirror *self, const char *file, const char *extension)
{
    if (!sbx_ends_with_any_case(file, extension))
        return NULL;
    SBX_AUTO_FREE char *name = sbx_format("%.*s", (int)(strlen(file) - strlen(extension)), file);
    if (name)
        sbx_to_lower(name);
    return name && (self->is_full || sbx_policy_wants_tool(self->policy, name)) ? SBX_TAKE(name)
                                                                                : NULL;
}

static bool is_readable(const struct mirror *self, const char *path)
{
    return sbx_plan_find(self->plan, path, SBX_ACCESS_READ) || self->request->is_open_to_all(path);
}

/* False if the sandbox will not be able to read it. */
static bool add_tool(struct mirror *self, const char *folder, const char *file, const char *name)
{
    SBX_AUTO_FREE char *path = sbx_path_join(folder, file);
    if (!path || json_object_get(self->plan->tools, name))
        return false;
    if (!is_readable(self, path)) {
        show_installation(self, folder);
        show(self, folder, self->is_full ? "." : file);
    }
    if (!is_readable(self, path))
        return false;
    if (sbx_equal(name, "cargo"))
        show_rust(self);
    sbx_json_set_text(self->plan->tools, name, path);
    return true;
}

static bool add_tools_in(struct mirror *self, const char *folder)
{
    SBX_AUTO_NAMES struct sbx_names files = {0};
    bool has_tools = false;
    sbx_list_folder(folder, &files, NULL);
    for (const char *const *extension = extensions; *extension; extension++) {
        for (size_t i = 0; i < files.count; i++) {
            SBX_AUTO_FREE char *name = wanted_name(self, files.items[i], *extension);
            has_tools |= name && add_tool(self, folder, files.items[i], name);
        }
    }
    return has_tools;
}

static void mirror_folder(struct mirror *self, const char *entry)
{
    const char *workspace = sbx_json_string(self->policy, "workspace");
    SBX_AUTO_FREE char *windows = sbx_path_in_variable("SystemRoot");
    SBX_AUTO_FREE char *folder =
        entry && sbx_path_is_absolute(entry) ? resolve_in(entry, "") : NULL;
    /* The Store's aliases start their programs outside any container of ours. */
    if (!folder || sbx_equal_any_case(sbx_path_name(folder), "WindowsApps") ||
        sbx_folder_holds(windows, folder))
        return;
    if (sbx_folder_holds(workspace, folder)) {
        sbx_buf_add_item(&self->path, ";", self->plan->folder);
        sbx_buf_add_text(&self->path, folder + strlen(workspace));
    } else if (add_tools_in(self, folder)) {
        sbx_buf_add_item(&self->path, ";", folder);
    }
}

static void mirror_path(struct mirror *self)
{
    SBX_AUTO_FREE char *path = sbx_environment("PATH");
    for (const char *rest = path; rest && *(rest += strspn(rest, ";\""));) {
        size_t length = strcspn(rest, ";\"");
        SBX_AUTO_FREE char *entry = sbx_format("%.*s", (int)length, rest);
        mirror_folder(self, entry);
        rest += length;
    }
    for (const char *const *name = tool_variables; *name; name++) {
        SBX_AUTO_FREE char *folder = sbx_path_in_variable(*name);
        if (folder && is_readable(self, folder))
            sbx_plan_pass_variable(self->plan, *name);
    }
}

void sbx_plan_tools(struct sbx_container_plan *plan, const struct sbx_container_request *request)
{
    const struct sbx_spec *spec = request->boot->spec;
    const char *mode = sbx_json_string(spec->policy, "mirror_env");
    struct mirror self = {plan, request, spec->policy,
                          sbx_equal(mode, "full") && !sbx_json_bool(spec->policy, "tools_alone")};
    SBX_AUTO_FREE char *extra = resolve_in(spec->tools_dir, "");
    if (may_grant(&self, extra)) {
        sbx_plan_grant(plan, request, extra, SBX_ACCESS_READ, false);
        sbx_buf_add_item(&self.path, ";", extra);
    }
    if (!sbx_equal(mode, "none"))
        mirror_path(&self);
    SBX_AUTO_FREE char *windows = sbx_environment("SystemRoot");
    for (const char *const *name = system_path; windows && *name; name++) {
        SBX_AUTO_FREE char *folder = sbx_path_join(windows, *name);
        sbx_buf_add_item(&self.path, ";", folder ? folder : "");
    }
    sbx_json_set_text(plan->variables, "PATH", sbx_buf_text(&self.path));
    plan->failed |= self.path.failed;
    sbx_buf_free(&self.path);
}
