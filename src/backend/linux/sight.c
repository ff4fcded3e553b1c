#include "backend/linux/sight.h"

#include <limits.h>
#include <mntent.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "backend/linux/image_root.h"
#include "base/fs.h"
#include "base/path.h"
#include "base/system.h"
#include "base/text.h"

enum {
    MOST_LINKS = 40
};

/* For when the home folder's own path is taken. */
static const char other_home[] = "/run/sbx/home";

/* Under the home folder. They stay hidden when it is shown, unless they are named themselves. */
static const char *const credentials[] = {
    ".aws",
    ".azure",
    ".cargo/credentials",
    ".cargo/credentials.toml",
    ".config/gcloud",
    ".config/gh",
    ".config/git/credentials",
    ".config/sbx",
    ".docker",
    ".git-credentials",
    ".gnupg",
    ".kube",
    ".netrc",
    ".npmrc",
    ".pgpass",
    ".pypirc",
    ".ssh",
    ".local/share/keyrings",
};

static const char *const harmless_variables[] = {"COLORTERM", "LANG",     "LANGUAGE", "LC_ALL",
                                                 "LC_CTYPE",  "NO_COLOR", "TERM",     "TZ"};

void sbx_sight_free(struct sbx_sight *sight)
{
    sbx_root_free(&sight->root);
    json_decref(sight->variables);
    json_decref(sight->denied);
    json_decref(sight->covered);
    free(sight->home);
    free(sight->host_home);
    free(sight->last_folder);
    *sight = (struct sbx_sight){0};
}

void sbx_sight_add_unless_shown(struct sbx_sight *sight, struct sbx_place place)
{
    if (!sbx_root_shows(&sight->root, place.target))
        sbx_root_add(&sight->root, place);
}

void sbx_sight_pass_variable(struct sbx_sight *sight, const char *name)
{
    SBX_AUTO_FREE char *value = sbx_environment(name);
    if (value)
        sbx_json_set_text(sight->variables, name, value);
}

/* `done` is resolved, and this resolves `rest` from there. */
static char *follow_from(struct sbx_sight *sight, const char *done, const char *rest, int links)
{
    rest += strspn(rest, "/");
    if (!done || !*rest)
        return sbx_copy(done);
    size_t length = strcspn(rest, "/");
    SBX_AUTO_FREE char *name = strndup(rest, length);
    SBX_AUTO_FREE char *next = sbx_equal(name, "..")  ? sbx_path_parent(done)
                               : sbx_equal(name, ".") ? sbx_copy(done)
                                                      : sbx_path_join(done, name);
    struct stat status;
    if (!next || lstat(next, &status) < 0)
        return NULL;
    if (!S_ISLNK(status.st_mode))
        return follow_from(sight, next, rest + length, links);
    SBX_AUTO_FREE char *text = calloc(1, PATH_MAX);
    if (!text || links == MOST_LINKS || readlink(next, text, PATH_MAX - 1) < 0)
        return NULL;
    sbx_sight_add_unless_shown(sight, (struct sbx_place){SBX_PLACE_LINK, next, text});
    SBX_AUTO_FREE char *onward = sbx_format("%s%s", text, rest + length);
    return onward ? follow_from(sight, *text == '/' ? "/" : done, onward, links + 1) : NULL;
}

char *sbx_sight_follow(struct sbx_sight *sight, const char *path)
{
    if (!path || *path != '/')
        return NULL;
    const char *known = sight->last_folder;
    const char *start = known && sbx_path_within(path, known) ? known : "/";
    char *resolved = follow_from(sight, start, path + strlen(start), 0);
    if (resolved) {
        free(sight->last_folder);
        sight->last_folder = sbx_path_parent(resolved);
    }
    return resolved;
}

/* An overlay does not reach into what is mounted below its folder, so each of those gets its own.
 */
static void add_read_only(struct sbx_sight *sight, const char *path)
{
    struct sbx_place place = {SBX_PLACE_SEALED, path,
                              .traits = SBX_PLACE_AS_OWNER | SBX_PLACE_FRESH};
    sbx_root_add(&sight->root, place);
    FILE *table = setmntent("/proc/self/mounts", "re");
    struct mntent entry;
    char strings[2 * PATH_MAX];
    while (table && getmntent_r(table, &entry, strings, sizeof strings)) {
        place.target = entry.mnt_dir;
        if (!sbx_equal(place.target, path) && sbx_path_within(place.target, path) &&
            access(place.target, R_OK) == 0)
            sbx_root_add(&sight->root, place);
    }
    if (table)
        endmntent(table);
}

static json_int_t inode_of(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 ? (json_int_t)status.st_ino : 0;
}

/* A cover is mounted on a file, not on a name: one that the host makes later would have none. An
 * overlay holds on to the file that it first saw. */
static void watch_cover(struct sbx_sight *sight, const char *path)
{
    const struct sbx_place *holder = sbx_root_find(&sight->root, path);
    json_int_t inode = inode_of(path);
    if (holder && sbx_root_shows(&sight->root, path) && sbx_equal(holder->source, holder->target) &&
        !(inode && holder->traits & SBX_PLACE_FRESH))
        json_object_set_new(sight->covered, path, json_integer(inode));
}

int sbx_sight_check_denied(const struct sbx_sight *sight, struct sbx_error *err)
{
    const char *path = NULL;
    const json_t *covered = NULL;
    json_object_foreach(sight->covered, path, covered) {
        json_int_t inode = inode_of(path);
        if (inode && inode != json_integer_value(covered)) {
            sbx_fail(err, SBX_CONFLICT,
                     "%s is denied, but was made after this sandbox, which "
                     "can no longer hide it",
                     path);
            return sbx_hint(err, "create a new sandbox; this one's changes can still be applied");
        }
    }
    return 0;
}

static void deny(struct sbx_sight *sight, const char *path, const char *rule)
{
    watch_cover(sight, path);
    const struct sbx_place *holder = sbx_root_find(&sight->root, path);
    bool has_own_files = holder && (holder->layers.count || !sbx_root_shows(&sight->root, path) ||
                                    !sbx_equal(holder->source, holder->target));
    if (sbx_exists(path) || has_own_files)
        sbx_root_add(&sight->root, (struct sbx_place){SBX_PLACE_DENIED, path});
    json_array_append_new(sight->denied,
                          json_pack("{s:o, s:s}", "path", sbx_json_from_text(path), "rule", rule));
}

static void add_workspace(struct sbx_sight *sight, const struct sbx_workspace *workspace,
                          bool in_memory)
{
    for (size_t i = 0; i < workspace->mount_count; i++) {
        const struct sbx_mount *mount = &workspace->mounts[i];
        struct sbx_place place = {SBX_PLACE_SHARED, mount->at, mount->source, SBX_PLACE_AS_OWNER,
                                  .layers = mount->layers};
        if (mount->kind == SBX_MOUNT_OVERLAY) {
            place.kind = SBX_PLACE_OVERLAY;
            place.traits |= SBX_PLACE_FRESH;
            place.upper = in_memory ? NULL : mount->upper;
            place.work = in_memory ? NULL : mount->work;
        } else if (mount->layers.count) {
            place.kind = SBX_PLACE_SEALED;
            place.traits |= SBX_PLACE_FRESH;
        } else if (mount->kind == SBX_MOUNT_READ_ONLY) {
            place.kind = SBX_PLACE_SYSTEM;
        } else if (in_memory) { /* the empty workspace */
            place.kind = SBX_PLACE_SCRATCH;
        }
        /* A subfolder is a mount of its own, where git would stop looking for its repository. */
        if (!sbx_equal(mount->at, workspace->path) && sbx_path_within(workspace->path, mount->at))
            sbx_json_set_text(sight->variables, "GIT_DISCOVERY_ACROSS_FILESYSTEM", "1");
        if (mount->kind == SBX_MOUNT_HIDDEN)
            deny(sight, mount->at, "deny");
        else if (place.kind == SBX_PLACE_SYSTEM && sbx_equal(mount->at, mount->source) &&
                 !sbx_root_shows(&sight->root, mount->at))
            add_read_only(sight, mount->at);
        else
            sbx_root_add(&sight->root, place);
    }
}

static int add_chosen(struct sbx_sight *sight, const json_t *policy, const char *key,
                      struct sbx_error *err)
{
    static const char *const ours[] = {"/",       "/dev", "/dev/pts*", "/proc",
                                       "/proc/*", "/run", "/run/sbx",  NULL};
    size_t index = 0;
    const json_t *item = NULL;
    json_array_foreach(json_object_get(policy, key), index, item) {
        const char *path = json_string_value(item);
        if (sbx_matches_one_of(path, ours)) {
            sbx_fail(err, SBX_INVALID_REQUEST, "--%s %s would cover the sandbox's own", key, path);
            return sbx_hint(err, "name the files or folders that the command needs");
        }
        if (sbx_equal(key, "ro"))
            add_read_only(sight, path);
        else
            sbx_root_add(&sight->root,
                         (struct sbx_place){SBX_PLACE_SHARED, path, .traits = SBX_PLACE_AS_OWNER});
    }
    return 0;
}

/* At the host's path, which tools have written into their files, but empty. */
static void add_home(struct sbx_sight *sight)
{
    SBX_AUTO_FREE char *given = sbx_known_folder(SBX_FOLDER_HOME);
    struct sbx_file_info info = {0};
    sight->host_home = sbx_sight_follow(sight, given);
    sbx_file_info(sight->host_home, &info, NULL);
    static const char *const taken[] = {"/", "/usr", "/usr/*", "/dev*", "/proc*", "/run", NULL};
    bool is_free = info.kind == SBX_FOLDER && !sbx_root_shows(&sight->root, sight->host_home) &&
                   !sbx_matches_one_of(sight->host_home, taken) &&
                   !strpbrk(sight->host_home, ":\n");
    sight->home = sbx_copy(is_free ? sight->host_home : other_home);
    sbx_root_add(&sight->root, (struct sbx_place){SBX_PLACE_SCRATCH, sight->home});
}

static void add_hosts_system(struct sbx_sight *sight, const struct sbx_spec *spec)
{
    add_home(sight);
    if (!sight->home)
        return;
    sbx_sight_add_system(sight);
    sbx_sight_add_tools(sight, spec);
    sbx_sight_add_git_settings(sight);
}

static int add_injected(struct sbx_sight *sight, const json_t *policy, struct sbx_error *err)
{
    size_t index = 0;
    const json_t *item = NULL;
    json_array_foreach(json_object_get(policy, "inject"), index, item) {
        const char *to = sbx_json_text(item, "to");
        SBX_AUTO_FREE char *target = *to == '~' ? sbx_path_join(sight->home, to + 2) : sbx_copy(to);
        const struct sbx_place *holder = sbx_root_find(&sight->root, target);
        /* It is mounted on a file of its name, and making that must not change the host. */
        if (sbx_root_shows(&sight->root, target) && holder->kind != SBX_PLACE_OVERLAY &&
            sbx_equal(holder->source, holder->target) && !sbx_exists(target)) {
            sbx_fail(err, SBX_INVALID_REQUEST,
                     "cannot inject %s: that folder is the host's own, and has no such file",
                     target);
            return sbx_hint(err, "inject it under ~/ or /tmp, or let the workspace be an overlay");
        }
        sbx_root_add(&sight->root,
                     (struct sbx_place){SBX_PLACE_COPY, target, sbx_json_text(item, "from")});
    }
    return 0;
}

static bool holds_a_place(const struct sbx_sight *sight, const char *path)
{
    for (size_t i = 0; !sight->root.failed && i < sight->root.count; i++)
        if (sight->root.places[i].kind < SBX_PLACE_EMPTY &&
            sbx_path_within(sight->root.places[i].target, path))
            return true;
    return false;
}

/* Resolved, if the sandbox would see it without having been given it by name; otherwise NULL. */
static char *shown_by_chance(const struct sbx_sight *sight, const char *folder, const char *name)
{
    SBX_AUTO_FREE char *path = sbx_path_join(folder, name);
    SBX_AUTO_FREE char *resolved = NULL;
    return sbx_root_shows(&sight->root, path) && sbx_path_resolve(path, &resolved, NULL) == 0 &&
                   !holds_a_place(sight, resolved)
               ? SBX_TAKE(resolved)
               : NULL;
}

/* Other sandboxes' sockets and evidence, and the approvals: all of the folder, so that what comes
 * later is hidden too, or its parts if something in it was asked for by name. */
static void hide_state(struct sbx_sight *sight, const char *state)
{
    static const char *const parts[] = {".",           "live",      "runs",      "layers",
                                        "checkpoints", "approvals", "listeners", "server"};
    SBX_AUTO_FREE char *resolved = NULL;
    sbx_path_resolve(state, &resolved, NULL);
    for (size_t i = 0; i < SBX_COUNT(parts); i++) {
        SBX_AUTO_FREE char *path = shown_by_chance(sight, resolved, parts[i]);
        if (path)
            sbx_root_add(&sight->root, (struct sbx_place){SBX_PLACE_EMPTY, path});
        if (path && i == 0)
            return;
    }
}

/* Wherever a variable or a link has put them. */
static void hide_settings(struct sbx_sight *sight)
{
    SBX_AUTO_FREE char *settings = sbx_known_folder(SBX_FOLDER_CONFIG);
    SBX_AUTO_FREE char *resolved = NULL;
    if (!settings || sbx_path_resolve(settings, &resolved, NULL) < 0)
        return;
    SBX_AUTO_FREE char *around = sbx_path_parent(resolved);
    SBX_AUTO_FREE char *path = shown_by_chance(sight, around, sbx_path_name(resolved));
    if (path)
        deny(sight, path, "credentials");
}

static void hide_private(struct sbx_sight *sight, const char *state)
{
    for (size_t i = 0; sight->host_home && i < SBX_COUNT(credentials); i++) {
        SBX_AUTO_FREE char *path = shown_by_chance(sight, sight->host_home, credentials[i]);
        if (path)
            deny(sight, path, "credentials");
    }
    hide_settings(sight);
    hide_state(sight, state);
}

static bool is_denied(const struct sbx_sight *sight, const char *path)
{
    const struct sbx_place *top = sbx_root_find(&sight->root, path);
    return top && top->kind == SBX_PLACE_DENIED;
}

static int add_denied(struct sbx_sight *sight, const json_t *policy, const char *workspace,
                      struct sbx_error *err)
{
    size_t index = 0;
    const json_t *item = NULL;
    json_array_foreach(json_object_get(policy, "deny"), index, item) {
        const char *path = json_string_value(item);
        if (sbx_path_within(workspace, path))
            return sbx_fail(err, SBX_INVALID_REQUEST, "%s is denied, and the workspace is in it",
                            path);
        if (!is_denied(sight, path))
            deny(sight, path, "deny");
    }
    return 0;
}

/* Adds the folders around `path` that a command could rename on the host. */
static void find_movable(const struct sbx_root *root, const char *path, json_t *folders)
{
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        SBX_AUTO_FREE char *folder = sbx_format("%.*s", (int)(slash - path), path);
        const struct sbx_place *holder = sbx_root_find(root, folder);
        if (holder && holder->kind == SBX_PLACE_SHARED &&
            sbx_equal(holder->source, holder->target) && !sbx_equal(holder->target, folder))
            json_object_set_new_nocheck(folders, folder, json_true());
    }
}

/* Renaming a folder would take what is denied or read-only in it away from its rule's path. The
 * kernel renames no folder that is mounted on, wherever that is. So each is shown a second time and
 * covered there: a mount in its own place would stop files from being renamed into it. */
static void pin_folders(struct sbx_root *root)
{
    SBX_AUTO_JSON json_t *folders = json_object();
    root->failed |= !folders;
    for (size_t i = 0; !root->failed && i < root->count; i++)
        if (root->places[i].kind != SBX_PLACE_SHARED && root->places[i].kind != SBX_PLACE_LINK)
            find_movable(root, root->places[i].target, folders);
    const char *folder = NULL;
    const json_t *unused = NULL;
    json_object_foreach(folders, folder, unused) {
        SBX_AUTO_FREE char *pin = sbx_format("/run/sbx/pins/%zu", root->count);
        sbx_root_add(root, (struct sbx_place){SBX_PLACE_SYSTEM, pin, folder});
        sbx_root_add(root, (struct sbx_place){SBX_PLACE_EMPTY, pin});
    }
}

static void set_variables(struct sbx_sight *sight, const json_t *policy,
                          const struct sbx_workspace *workspace)
{
    json_object_update_new(sight->variables,
                           json_pack("{s:s, s:s, s:s, s:s}", "USER", "user", "LOGNAME", "user",
                                     "SHELL", "/bin/sh", "LANG", "C.UTF-8"));
    /* Or `git status` would give the sandbox an index of its own, which ends its following. */
    sbx_json_set_text(sight->variables, "GIT_OPTIONAL_LOCKS", "0");
    sbx_json_set_text(sight->variables, "HOME", sight->home);
    for (size_t i = 0; i < SBX_COUNT(harmless_variables); i++)
        sbx_sight_pass_variable(sight, harmless_variables[i]);
    if (sight->image)
        sbx_sight_set_image_variables(sight, workspace);
    json_object_update(sight->variables, json_object_get(policy, "env"));
    json_object_update(sight->variables, json_object_get(policy, "secrets"));
    sbx_json_set_text(sight->variables, "PWD", sight->first_folder);
}

int sbx_sight_plan(const struct sbx_boot *boot, const struct sbx_workspace *workspace,
                   const struct sbx_image_root *image, struct sbx_sight *sight,
                   struct sbx_error *err)
{
    const json_t *policy = boot->spec->policy;
    sight->variables = json_object();
    sight->denied = json_array();
    sight->covered = json_object();
    sight->first_folder = workspace->path;
    sight->image = image;
    if (!image || !image->has_workspace)
        add_workspace(sight, workspace, sbx_json_int(policy, "disk_mib", 0));
    if (add_chosen(sight, policy, "rw", err) < 0 || add_chosen(sight, policy, "ro", err) < 0)
        return -1;
    if (image)
        sbx_sight_add_image(sight, workspace);
    else
        add_hosts_system(sight, boot->spec);
    if (!sight->home || !sight->variables || !sight->denied || !sight->covered)
        return sbx_fail_memory(err);
    if (add_injected(sight, policy, err) < 0 || add_denied(sight, policy, workspace->path, err) < 0)
        return -1;
    hide_private(sight, boot->home);
    pin_folders(&sight->root);
    set_variables(sight, policy, workspace);
    return sight->root.failed ? sbx_fail_memory(err) : 0;
}
