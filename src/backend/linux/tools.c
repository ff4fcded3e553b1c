/* Tools that live outside the system's folders. Only those parts of an installation are shown that
 * hold programs and their libraries: settings, and the credentials in them, lie beside those. */
#include <string.h>
#include <sys/stat.h>

#include "backend/linux/sight.h"
#include "base/fs.h"
#include "base/path.h"
#include "base/system.h"
#include "base/text.h"
#include "policy/tools.h"

/* What stays of the system's programs when tools stand alone: git runs its scripts with these. */
static const char *const *const script_helpers =
    SBX_LIST("sh", "env", "basename", "dirname", "expr", "sed", "tr", "uname", "wc");

static const char *const *const system_path =
    SBX_LIST("/usr/local/bin", "/usr/bin", "/bin", "/usr/local/sbin", "/usr/sbin", "/sbin");
/* The package manager's, whose links all stay within the system. */
static const char *const *const packaged = SBX_LIST("/usr/bin", "/bin", "/usr/sbin", "/sbin");

/* An installation's parts, by something that it has. */
static const struct {
    const char *sign;
    const char *const *parts;
} layouts[] = {
    {"bin", SBX_LIST("bin", "lib", "lib32", "lib64", "libexec", "include", "share")},
    {"shims", SBX_LIST("shims", "versions", "version", "installs", "plugins", "*env.d")},
    {"pyvenv.cfg", SBX_LIST("pyvenv.cfg")},
    {"conda-meta", SBX_LIST("ssl", "*-conda-linux-*")},
    {"Cellar", SBX_LIST("Cellar", "opt")},
    {"bin/go", SBX_LIST("api", "go.env", "pkg", "src", "VERSION")},
    {"bin/java", SBX_LIST("conf", "jmods", "release")},
    {"bin/mvn", SBX_LIST("boot")},
    {"bin/volta", SBX_LIST("tools")},
    {"dotnet", SBX_LIST("dotnet", "host", "packs", "sdk", "sdk-manifests", "shared", "templates")},
};

/* Among programs, files with these names are hidden unless they are programs too. */
static const char *const *const private_names =
    SBX_LIST(".*", "*credential*", "*secret*", "*token*", "*password*", "*.key", "*.pem", "id_*");

static const char *const *const tool_variables =
    SBX_LIST("ASDF_DATA_DIR", "ASDF_DIR", "CONDA_PREFIX", "DOTNET_ROOT", "GOROOT", "JAVA_HOME",
             "NODENV_VERSION", "PYENV_ROOT", "PYENV_VERSION", "RBENV_ROOT", "RBENV_VERSION",
             "RUSTUP_TOOLCHAIN", "VIRTUAL_ENV", "VOLTA_HOME");

struct mirror {
    struct sbx_sight *sight;
    const json_t *policy;
    bool is_full;
    bool is_offline;
    struct sbx_names path;
};

static bool is_wanted(const struct mirror *self, const char *name)
{
    return self->is_full || sbx_policy_wants_tool(self->policy, name);
}

/* A folder that holds more than one installation, and all else besides. */
static bool is_common(const struct mirror *self, const char *folder)
{
    const char *home = self->sight->host_home;
    SBX_AUTO_FREE char *local = sbx_path_join(home, ".local");
    return sbx_matches_one_of(folder, SBX_LIST("/", "/home", "/opt", "/tmp", "/var", "/var/tmp")) ||
           sbx_equal(folder, local) || (home && sbx_path_within(home, folder));
}

static void seal(struct mirror *self, const char *path, const char *at)
{
    struct stat status;
    if (!path || stat(path, &status) < 0 || !(S_ISDIR(status.st_mode) || S_ISREG(status.st_mode)) ||
        is_common(self, path))
        return;
    unsigned traits = status.st_mode & S_IROTH ? 0 : SBX_PLACE_AS_OWNER;
    sbx_sight_add_unless_shown(self->sight,
                               (struct sbx_place){SBX_PLACE_SEALED, at ? at : path, path, traits});
}

static void show_part(struct mirror *self, const char *folder, const char *name)
{
    SBX_AUTO_FREE char *path = sbx_path_join(folder, name);
    SBX_AUTO_FREE char *resolved = sbx_sight_follow(self->sight, path);
    seal(self, resolved, NULL);
}

static void hide_private_files(struct mirror *self, const char *folder)
{
    SBX_AUTO_NAMES struct sbx_names names = {0};
    sbx_list_folder(folder, &names, NULL);
    for (size_t i = 0; i < names.count; i++) {
        if (!sbx_matches_one_of(names.items[i], private_names))
            continue;
        SBX_AUTO_FREE char *path = sbx_path_join(folder, names.items[i]);
        struct stat status;
        if (path && lstat(path, &status) == 0 &&
            (S_ISDIR(status.st_mode) || (S_ISREG(status.st_mode) && !(status.st_mode & S_IXUSR))))
            sbx_root_add(&self->sight->root, (struct sbx_place){SBX_PLACE_DENIED, path});
    }
}

static char *tool_home(const struct mirror *self, const char *variable, const char *name)
{
    SBX_AUTO_FREE char *given = sbx_environment(variable);
    SBX_AUTO_FREE char *usual = sbx_path_join(self->sight->host_home, name);
    return sbx_sight_follow(self->sight, given ? given : usual);
}

static void show_rust(struct mirror *self)
{
    SBX_AUTO_FREE char *rustup = tool_home(self, "RUSTUP_HOME", ".rustup");
    if (!rustup)
        return;
    show_part(self, rustup, "toolchains");
    show_part(self, rustup, "settings.toml");
    sbx_json_set_text(self->sight->variables, "RUSTUP_HOME", rustup);

    /* With a network, cargo must be able to add to its downloads. */
    SBX_AUTO_FREE char *cargo = self->is_offline ? tool_home(self, "CARGO_HOME", ".cargo") : NULL;
    SBX_AUTO_FREE char *given = sbx_path_join(cargo, "registry");
    SBX_AUTO_FREE char *downloads = sbx_sight_follow(self->sight, given);
    SBX_AUTO_FREE char *at = sbx_path_join(self->sight->home, ".cargo/registry");
    seal(self, downloads, at);
}

static void show_program(struct mirror *self, const char *path);

static void show_installation(struct mirror *self, const char *prefix, const char *programs)
{
    SBX_AUTO_NAMES struct sbx_names names = {0};
    sbx_list_folder(prefix, &names, NULL);
    for (size_t i = 0; i < SBX_COUNT(layouts); i++)
        for (size_t n = 0, count = sbx_exists_in(prefix, layouts[i].sign) ? names.count : 0;
             n < count; n++)
            if (sbx_matches_one_of(names.items[n], layouts[i].parts))
                show_part(self, prefix, names.items[n]);
    if (!sbx_equal(programs, prefix))
        hide_private_files(self, programs);
    if (sbx_exists_in(programs, "rustup"))
        show_rust(self);
    if (sbx_exists_in(prefix, "installs"))
        show_part(self, self->sight->host_home, ".tool-versions");
    SBX_AUTO_FREE char *python = sbx_path_join(programs, "python");
    if (sbx_exists_in(prefix, "pyvenv.cfg"))
        show_program(self, python);
}

/* The folders in `path` are resolved. */
static void show_surroundings(struct mirror *self, const char *path)
{
    if (sbx_root_shows(&self->sight->root, path))
        return;
    const char *modules = strstr(path, "/node_modules/");
    SBX_AUTO_FREE char *folder = sbx_path_parent(path);
    SBX_AUTO_FREE char *prefix = sbx_path_parent(folder);
    if (!prefix)
        return;
    bool is_in_bin = sbx_matches_one_of(sbx_path_name(folder), SBX_LIST("bin", "shims", "libexec"));
    if (modules) {
        SBX_AUTO_FREE char *packages = sbx_format("%.*s/node_modules", (int)(modules - path), path);
        seal(self, packages, NULL);
    } else if (is_in_bin && !is_common(self, prefix)) {
        seal(self, folder, NULL);
        show_installation(self, prefix, folder);
    } else if (sbx_equal(sbx_path_name(path), "dotnet") && !is_common(self, folder)) {
        show_installation(self, folder, folder);
    } else if (is_in_bin && sbx_equal(sbx_path_name(prefix), ".local")) {
        show_part(self, prefix, "lib"); /* where pip --user puts the rest of a program */
    }
}

static void show_program(struct mirror *self, const char *path)
{
    SBX_AUTO_FREE char *resolved = sbx_sight_follow(self->sight, path);
    struct stat status;
    if (!resolved || stat(resolved, &status) < 0 || !S_ISREG(status.st_mode) ||
        !(status.st_mode & S_IXUSR))
        return;
    show_surroundings(self, path);
    show_surroundings(self, resolved);
    seal(self, resolved, NULL);
}

static void add_to_path(struct mirror *self, const char *folder)
{
    for (size_t i = 0; i < self->path.count; i++)
        if (sbx_equal(self->path.items[i], folder))
            return;
    self->sight->root.failed |= sbx_names_add(&self->path, sbx_copy(folder), NULL) < 0;
}

static void mirror_folder(struct mirror *self, const char *entry)
{
    SBX_AUTO_FREE char *folder = NULL;
    SBX_AUTO_NAMES struct sbx_names names = {0};
    if (*entry != '/' || sbx_path_resolve(entry, &folder, NULL) < 0)
        return;
    const struct sbx_place *holder = sbx_root_find(&self->sight->root, folder);
    bool is_shown = sbx_root_shows(&self->sight->root, folder);
    /* A project's links are not the user's word for what may be shown. */
    bool is_projects =
        is_shown && holder->traits & SBX_PLACE_AS_OWNER && holder->kind != SBX_PLACE_SEALED;
    if (!is_projects && !sbx_matches_one_of(folder, packaged))
        sbx_list_folder(folder, &names, NULL);
    bool has_tools = false;
    for (size_t i = 0; i < names.count; i++) {
        if (!is_wanted(self, names.items[i]))
            continue;
        SBX_AUTO_FREE char *path = sbx_path_join(folder, names.items[i]);
        show_program(self, path);
        has_tools = true;
    }
    if (self->is_full && !is_common(self, folder) && !sbx_root_shows(&self->sight->root, folder)) {
        seal(self, folder, NULL);
        hide_private_files(self, folder);
    }
    if (is_shown || has_tools) {
        free(sbx_sight_follow(self->sight, entry));
        add_to_path(self, entry);
    }
}

/* The interpreter that a project's virtual environment was made from, if that is what it is. */
static void show_projects_python(struct mirror *self, const char *workspace)
{
    for (const char *const *name = SBX_LIST(".venv", "venv", "env"); workspace && *name; name++) {
        SBX_AUTO_FREE char *path = sbx_format("%s/%s/bin/python", workspace, *name);
        SBX_AUTO_FREE char *resolved = NULL;
        if (sbx_path_resolve(path, &resolved, NULL) == 0 &&
            sbx_matches_one_of(resolved, SBX_LIST("*/bin/python3.#", "*/bin/python3.##"))) {
            free(sbx_sight_follow(self->sight, path));
            show_program(self, resolved);
        }
    }
}

/* Covers a folder of programs, and puts back the few that may stay. */
static void keep_alone(struct mirror *self, const char *given)
{
    SBX_AUTO_FREE char *folder = NULL;
    SBX_AUTO_NAMES struct sbx_names names = {0};
    struct sbx_root *root = &self->sight->root;
    if (sbx_path_resolve(given, &folder, NULL) < 0 || !sbx_root_shows(root, folder) ||
        sbx_root_find(root, folder)->traits & SBX_PLACE_FRESH)
        return;
    sbx_root_add(root, (struct sbx_place){SBX_PLACE_SCRATCH, folder});
    sbx_list_folder(folder, &names, NULL);
    for (size_t i = 0; i < names.count; i++) {
        SBX_AUTO_FREE char *path = sbx_path_join(folder, names.items[i]);
        SBX_AUTO_FREE char *resolved = NULL;
        if ((is_wanted(self, names.items[i]) ||
             sbx_matches_one_of(names.items[i], script_helpers)) &&
            sbx_path_resolve(path, &resolved, NULL) == 0) {
            SBX_AUTO_FREE char *its_folder = sbx_path_parent(resolved);
            bool is_covered =
                sbx_matches_one_of(its_folder, system_path) || sbx_equal(its_folder, folder);
            sbx_root_add(root, (struct sbx_place){is_covered ? SBX_PLACE_SYSTEM : SBX_PLACE_LINK,
                                                  path, resolved});
        }
    }
}

static void mirror_path(struct mirror *self, const json_t *policy)
{
    SBX_AUTO_FREE char *path = sbx_environment("PATH");
    for (char *rest = path, *entry; (entry = strsep(&rest, ":"));)
        mirror_folder(self, entry);
    if (is_wanted(self, "python3"))
        show_projects_python(self, sbx_json_string(policy, "workspace"));
    for (const char *const *name = tool_variables; *name; name++) {
        SBX_AUTO_FREE char *value = sbx_environment(*name);
        SBX_AUTO_FREE char *programs = sbx_path_join(value, "bin");
        SBX_AUTO_FREE char *resolved = NULL;
        if (programs && (*value != '/' || (sbx_path_resolve(programs, &resolved, NULL) == 0 &&
                                           sbx_root_shows(&self->sight->root, resolved))))
            sbx_sight_pass_variable(self->sight, *name);
    }
}

void sbx_sight_add_tools(struct sbx_sight *sight, const struct sbx_spec *spec)
{
    const char *mode = sbx_json_string(spec->policy, "mirror_env");
    bool are_alone = sbx_json_bool(spec->policy, "tools_alone");
    struct mirror self = {sight, spec->policy, sbx_equal(mode, "full") && !are_alone,
                          spec->network <= SBX_NETWORK_FIREWALL};
    SBX_AUTO_FREE char *extra = sbx_sight_follow(sight, spec->tools_dir);
    if (extra) {
        seal(&self, extra, NULL);
        add_to_path(&self, extra);
    }
    if (!sbx_equal(mode, "none"))
        mirror_path(&self, spec->policy);
    for (const char *const *folder = system_path; *folder; folder++)
        add_to_path(&self, *folder);

    SBX_AUTO_BUF struct sbx_buf path = {0};
    for (size_t i = 0; i < self.path.count; i++) {
        if (are_alone && !sbx_equal(self.path.items[i], extra))
            keep_alone(&self, self.path.items[i]);
        sbx_buf_add_item(&path, ":", self.path.items[i]);
    }
    sbx_json_set_text(sight->variables, "PATH", sbx_buf_text(&path));
    sbx_names_free(&self.path);
}
