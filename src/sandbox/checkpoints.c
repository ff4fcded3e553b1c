#include "sandbox/checkpoints.h"

#include <string.h>

#include "base/clock.h"
#include "base/file_tree.h"
#include "base/path.h"
#include "base/text.h"
#include "policy/roots.h"
#include "policy/servers.h"
#include "workspace/layer_store.h"
#include "workspace/workspace.h"

enum {
    LONGEST_NAME = 63,
    LOCK_TIMEOUT_MS = 60000
};

static const char extension[] = ".json";

static int find_file(const char *home, const char *name, char **file, struct sbx_error *err)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-";
    if (strchr(".-", *name) || name[strspn(name, plain)] || strlen(name) > LONGEST_NAME) {
        sbx_fail(err, SBX_INVALID_REQUEST, "\"%.80s\" cannot name a checkpoint", name);
        return sbx_hint(err, "use up to %d letters, digits, dots and dashes", LONGEST_NAME);
    }
    SBX_AUTO_FREE char *relative = sbx_format(SBX_CHECKPOINTS_FOLDER "/%s%s", name, extension);
    return (*file = sbx_path_join(home, relative)) ? 0 : sbx_fail_memory(err);
}

static int list_names(const char *home, struct sbx_names *names, struct sbx_error *err)
{
    SBX_AUTO_FREE char *folder = sbx_path_join(home, SBX_CHECKPOINTS_FOLDER);
    SBX_AUTO_NAMES struct sbx_names files = {0};
    if (sbx_exists(folder) && sbx_list_folder(folder, &files, err) < 0)
        return -1;
    for (size_t i = 0; i < files.count; i++) {
        if (!sbx_ends_with_any_case(files.items[i], extension))
            continue;
        files.items[i][strlen(files.items[i]) - strlen(extension)] = 0;
        if (sbx_names_add(names, SBX_TAKE(files.items[i]), err) < 0)
            return -1;
    }
    return 0;
}

static int find_existing(const char *home, const char *name, char **file, struct sbx_error *err)
{
    if (find_file(home, name, file, err) < 0)
        return -1;
    if (sbx_exists(*file))
        return 0;
    SBX_AUTO_NAMES struct sbx_names names = {0};
    struct sbx_suggestion suggestion = {name};
    list_names(home, &names, NULL);
    for (size_t i = 0; i < names.count; i++)
        sbx_suggest(&suggestion, names.items[i]);
    sbx_fail(err, SBX_NOT_FOUND, "there is no checkpoint called %s", name);
    return suggestion.best ? sbx_hint(err, "did you mean %s?", suggestion.best)
                           : sbx_hint(err, "`sbx checkpoint --list` lists them");
}

int sbx_checkpoint_check_name(const char *home, const char *name, struct sbx_error *err)
{
    SBX_AUTO_FREE char *file = NULL;
    if (find_file(home, name, &file, err) < 0)
        return -1;
    if (!sbx_exists(file))
        return 0;
    sbx_fail(err, SBX_CONFLICT, "there is a checkpoint called %s already", name);
    return sbx_hint(err, "pick another name, or run `sbx checkpoint --remove %s`", name);
}

int sbx_checkpoint_read(const char *home, const char *name, json_t **out, struct sbx_error *err)
{
    SBX_AUTO_FREE char *file = NULL;
    return find_existing(home, name, &file, err) < 0 ? -1 : sbx_holding_read(file, out, err);
}

int sbx_checkpoint_remove(const char *home, const char *name, struct sbx_error *err)
{
    SBX_AUTO_FREE char *file = NULL;
    return find_existing(home, name, &file, err) < 0 ? -1 : sbx_remove_tree(file, err);
}

/* Layers say only how a machine differed from its base, and on another base that is nonsense. */
static int check_usable(const struct sbx_context *context, const char *name,
                        const json_t *checkpoint, struct sbx_error *err)
{
    const char *home = sbx_config_text(context->config, SBX_SET_HOME);
    const struct sbx_backend *backend = NULL;
    const char *part = NULL;
    const json_t *unused = NULL;
    json_object_foreach(json_object_get(checkpoint, "parts"), part, unused) {
        SBX_AUTO_NAMES struct sbx_names paths = {0};
        if (sbx_holding_paths(home, checkpoint, part, &paths, err) < 0)
            return sbx_fail_within(err, "checkpoint %s", name);
    }
    if (sbx_backend_find(sbx_json_text(checkpoint, "backend"), &backend, err) < 0)
        return -1;
    SBX_AUTO_FREE char *base = backend->name_base ? backend->name_base() : NULL;
    if (!backend->name_base || sbx_equal(base, sbx_json_string(checkpoint, "base")))
        return 0;
    sbx_fail(err, SBX_CONFLICT,
             "checkpoint %s was made on another base (%s): %s or sbx has been updated since", name,
             sbx_json_text(checkpoint, "system"), backend->name);
    return sbx_hint(err, "run `sbx checkpoint --remove %s`, and make it again", name);
}

static const char *workspace_of(const json_t *checkpoint)
{
    return sbx_json_string(json_object_get(checkpoint, "workspace"), "source");
}

static json_t *describe(const struct sbx_context *context, const char *name)
{
    SBX_AUTO_JSON json_t *checkpoint = NULL;
    struct sbx_error why;
    bool is_usable = sbx_checkpoint_read(sbx_config_text(context->config, SBX_SET_HOME), name,
                                         &checkpoint, &why) == 0 &&
                     check_usable(context, name, checkpoint, &why) == 0;
    return json_pack("{s:o, s:s?, s:s?, s:s?, s:s?, s:s?, s:s?, s:b, s:o}", "name",
                     sbx_json_from_text(name), "backend", sbx_json_string(checkpoint, "backend"),
                     "system", sbx_json_string(checkpoint, "system"), "image",
                     sbx_json_string(json_object_get(checkpoint, "image"), "name"), "sandbox",
                     sbx_json_string(checkpoint, "sandbox"), "created_at",
                     sbx_json_string(checkpoint, "created_at"), "workspace",
                     workspace_of(checkpoint), "usable", is_usable, "problem",
                     sbx_json_from_text(is_usable ? NULL : why.message));
}

int sbx_checkpoint_list(const struct sbx_context *context, json_t **out, struct sbx_error *err)
{
    SBX_AUTO_NAMES struct sbx_names names = {0};
    if (list_names(sbx_config_text(context->config, SBX_SET_HOME), &names, err) < 0)
        return -1;
    json_t *list = json_array();
    for (size_t i = 0; i < names.count; i++)
        json_array_append_new(list, describe(context, names.items[i]));
    return sbx_json_give(list, out, err);
}

int sbx_checkpoint_save(const struct sbx_context *context, const struct sbx_session *session,
                        const char *name, const json_t *origin, json_t **out, struct sbx_error *err)
{
    const char *home = sbx_config_text(context->config, SBX_SET_HOME);
    SBX_AUTO_FREE char *folder = sbx_path_join(home, SBX_CHECKPOINTS_FOLDER);
    SBX_AUTO_FREE char *turn = sbx_path_join(folder, "lock");
    SBX_AUTO_FREE char *file = NULL;
    SBX_AUTO_FILE_LOCK struct sbx_file_lock *lock = NULL;
    SBX_AUTO_JSON json_t *checkpoint = json_deep_copy(origin);
    json_object_del(json_object_get(checkpoint, "workspace"), "family"); /* each use founds one */
    if (json_object_get(checkpoint, "cargo")) /* or later runs would test today's project */
        sbx_json_set_text(checkpoint, "cargo", "left_out");
    sbx_json_set_text(checkpoint, "checkpoint", name);
    sbx_json_set_text(checkpoint, "sandbox", session->id);
    sbx_json_set_text(checkpoint, "created_at", sbx_timestamp_text(sbx_wall_clock()).text);
    if (find_file(home, name, &file, err) < 0 || sbx_make_folders(folder, err) < 0 ||
        sbx_file_lock(turn, SBX_LOCK_EXCLUSIVE, sbx_deadline_in(LOCK_TIMEOUT_MS), &lock, err) < 0 ||
        sbx_checkpoint_check_name(home, name, err) < 0)
        return -1;
    /* Overlays never wait for the disk, and a power cut must not spoil what has a name. */
    SBX_AUTO_FOLDER struct sbx_folder opened = SBX_NO_FOLDER;
    if (sbx_folder_open(folder, false, &opened) < 0)
        return sbx_fail_os(err, "open %s", folder);
    sbx_flush_disk(&opened);
    if (sbx_holding_write(home, file, checkpoint, err) < 0)
        return -1;
    sbx_flush_entry(&opened, sbx_path_name(file));
    if (session->backend->hold_base &&
        session->backend->hold_base(sbx_config_text(context->config, SBX_SET_CACHE), checkpoint,
                                    file, err) < 0)
        return -1;
    return sbx_json_give(describe(context, name), out, err);
}

int sbx_checkpoint_fill_in(const struct sbx_context *context, json_t *options,
                           struct sbx_error *err)
{
    const char *name = sbx_json_string(options, "from");
    SBX_AUTO_JSON json_t *checkpoint = NULL;
    if (!name || sbx_is_remote(context->config)) /* a server does this itself */
        return 0;
    if (sbx_checkpoint_read(sbx_config_text(context->config, SBX_SET_HOME), name, &checkpoint,
                            err) < 0)
        return -1;
    if (!sbx_json_string(options, "backend"))
        json_object_set(options, "backend", json_object_get(checkpoint, "backend"));
    const char *workspace = workspace_of(checkpoint);
    if (!workspace || sbx_json_string(options, "workspace"))
        return 0;
    SBX_AUTO_FREE char *resolved = NULL;
    if (sbx_path_resolve(workspace, &resolved, err) < 0) {
        sbx_fail_within(err, "the workspace of checkpoint %s", name);
        return sbx_hint(err, "give another with --workspace");
    }
    if (!sbx_roots_allow(context->roots, resolved)) {
        sbx_fail(err, SBX_DENIED, "the workspace of checkpoint %s is outside the allowed roots",
                 name);
        return sbx_hint(err, "the user can add %s to SANDBOX_MCP_ALLOWED_ROOTS", resolved);
    }
    sbx_json_set_text(options, "workspace", resolved);
    return 0;
}

/* Changes to one folder mean nothing in another, but the tools in the home folder do. */
static void drop_other_workspace(const char *name, json_t *checkpoint, json_t *plan)
{
    const char *ours = sbx_json_string(json_object_get(plan, "policy"), "workspace");
    const char *theirs = workspace_of(checkpoint);
    if (ours == theirs || sbx_equal(ours, theirs))
        return;
    SBX_AUTO_JSON json_t *note =
        sbx_json_format("Checkpoint %s had another workspace, %s; its files there are left out.",
                        name, theirs ? theirs : SBX_EMPTY_WORKSPACE);
    if (sbx_origin_drop_workspace(checkpoint))
        sbx_json_append(plan, "notes", SBX_TAKE(note));
}

/* The very image that it was made on, wherever its tag has moved since. */
static int take_image(const char *name, const json_t *checkpoint, json_t *plan,
                      struct sbx_error *err)
{
    json_t *policy = json_object_get(plan, "policy");
    const json_t *ours = json_object_get(policy, "image");
    const json_t *theirs = json_object_get(checkpoint, "image");
    const char *key = sbx_json_string(ours, "digest") ? "digest" : "name";
    bool fits = ours ? sbx_equal(sbx_json_string(ours, key), sbx_json_string(theirs, key))
                     : !theirs || !json_object_get(plan, "parent");
    if (!fits) {
        sbx_fail(err, SBX_INVALID_REQUEST, "checkpoint %s was made on another system: %s", name,
                 theirs ? sbx_json_text(theirs, "name") : "the host's");
        return sbx_hint(err, "leave out --image and --parent");
    }
    return theirs && json_object_set_new(policy, "image", json_deep_copy(theirs)) < 0
               ? sbx_fail_memory(err)
               : 0;
}

int sbx_plan_from_checkpoint(const struct sbx_context *context, const json_t *options, json_t *plan,
                             struct sbx_error *err)
{
    const char *name = sbx_json_string(options, "from");
    if (!name)
        return 0;
    const char *wanted = sbx_json_text(plan, "backend");
    const struct sbx_backend *backend = NULL;
    SBX_AUTO_JSON json_t *checkpoint = NULL;
    if (sbx_backend_find(wanted, &backend, err) < 0 || sbx_backend_check_seals(backend, err) < 0 ||
        sbx_checkpoint_read(sbx_json_text(plan, "home"), name, &checkpoint, err) < 0)
        return -1;
    if (!sbx_equal(wanted, sbx_json_string(checkpoint, "backend"))) {
        sbx_fail(err, SBX_INVALID_REQUEST, "checkpoint %s is of the %s backend, not of %s", name,
                 sbx_json_text(checkpoint, "backend"), wanted);
        return sbx_hint(err, "`sbx create --from %s` starts one like it", name);
    }
    if (take_image(name, checkpoint, plan, err) < 0 ||
        check_usable(context, name, checkpoint, err) < 0)
        return -1;
    drop_other_workspace(name, checkpoint, plan);
    sbx_json_set_text(plan, "from", name);
    return json_object_set(plan, "origin", checkpoint) < 0 ? sbx_fail_memory(err) : 0;
}
