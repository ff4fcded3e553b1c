/* Makes a workspace's files the start of others (workspace/lineage.h). */
#include "base/path.h"
#include "base/text.h"
#include "workspace/lineage.h"
#include "workspace/posix/sealing.h"

/* Injected files were mounted on these, which would be changes to one who has no such files. */
static void remove_mount_points(const struct sbx_visit *visit)
{
    const struct sbx_part *part = visit->part;
    struct sbx_folder upper = {visit->own.fd, true};
    for (size_t i = 0; i < json_array_size(part->left_out); i++) {
        const char *path = sbx_relative_to(json_string_value(json_array_get(part->left_out, i)),
                                           part->host ? part->host : SBX_EMPTY_WORKSPACE);
        SBX_AUTO_FOLDER struct sbx_folder folder = SBX_NO_FOLDER;
        struct sbx_stamp stamp;
        if (path && sbx_folder_of(&upper, path, &folder) == 0 &&
            sbx_stamp_of(&folder, sbx_path_name(path), &stamp) == 0 && S_ISREG(stamp.mode) &&
            !stamp.size)
            sbx_remove_entry(&folder, sbx_path_name(path), false);
    }
}

static int seal_overlay(const struct sbx_sealing *own, struct sbx_visit *visit, json_t *origin,
                        const char *ledger, struct sbx_error *err)
{
    const struct sbx_part *part = visit->part;
    remove_mount_points(visit);
    sbx_folder_close(&visit->own);
    int status = sbx_seal_upper(own, part->name, part->own, err);
    if (sbx_holding_set_part(origin, part->name, sbx_holding_part(own->holding, part->name),
                             status < 0 ? NULL : err) < 0 ||
        status < 0)
        return -1;
    return sbx_clone_file(visit->ledger->file, ledger, err);
}

/* The sandbox keeps its own copy, and holds the layer to know later what it gave to its forks. */
static int seal_copy(const struct sbx_sealing *own, const struct sbx_visit *visit, json_t *origin,
                     const char *ledger, struct sbx_error *err)
{
    const struct sbx_part *part = visit->part;
    SBX_AUTO_FREE char *layer = sbx_layer_new_path(own->home);
    if (sbx_make_folder(layer, err) < 0 ||
        sbx_clone_copy(part, part->own, visit->ledger->file, layer, ledger, err) < 0 ||
        sbx_seal_alone(origin, sbx_copy_part(part).text, layer, err) < 0 ||
        sbx_seal_alone(own->holding, sbx_copy_part(part).text, layer, err) < 0)
        return -1;
    return sbx_holding_write(own->home, own->file, own->holding, err);
}

/* With the ledger locked, so that nobody is listing or applying its changes. */
static int seal_part(const struct sbx_sealing *own, struct sbx_part *part, json_t *origin,
                     struct sbx_error *err)
{
    SBX_AUTO_VISIT struct sbx_visit visit = SBX_NO_VISIT;
    SBX_AUTO_FREE char *ledger = sbx_layer_new_path(own->home);
    if (!part->own)
        return 0;
    if (sbx_visit_begin(part, &visit, err) < 0 ||
        (part->is_copy && part->host ? seal_copy(own, &visit, origin, ledger, err)
                                     : seal_overlay(own, &visit, origin, ledger, err)) < 0)
        return -1;
    return sbx_seal_alone(origin, sbx_ledger_part(part).text, ledger, err);
}

/* A read-only workspace passes on what it was given, and adds nothing but its denials. */
static int describe(const struct sbx_workspace_store *store, json_t *origin, struct sbx_error *err)
{
    static const char *const always[] = {"source", "deny_names", "denied_in_layers"};
    static const char *const with_files[] = {"mode", "git_mode", "reason", "since", "repository"};
    if (!json_object_get(origin, "workspace") &&
        json_object_set_new(origin, "workspace", json_object()) < 0)
        return sbx_fail_memory(err);
    json_t *described = json_object_get(origin, "workspace");
    for (size_t i = 0; i < SBX_COUNT(always); i++)
        if (json_object_set(described, always[i], json_object_get(store->record, always[i])) < 0)
            json_object_del(described, always[i]);
    for (size_t i = 0; store->files.own && i < SBX_COUNT(with_files); i++)
        json_object_set(described, with_files[i], json_object_get(store->record, with_files[i]));
    SBX_AUTO_FREE char *run = sbx_path_parent(store->folder);
    if (run && !json_object_get(described, "family"))
        sbx_json_set_text(described, "family", sbx_path_name(run));
    return 0;
}

int sbx_workspace_seal(struct sbx_workspace *workspace, const char *home, json_t *origin,
                       struct sbx_error *err)
{
    struct sbx_workspace_store *store = workspace->store;
    SBX_AUTO_FREE char *file = sbx_path_join(store->folder, SBX_HOLDING_FILE);
    SBX_AUTO_JSON json_t *holding = NULL;
    if (sbx_checkout_pin(store, err) < 0 || sbx_store_holding(store->folder, &holding, err) < 0 ||
        describe(store, origin, err) < 0)
        return -1;
    struct sbx_sealing own = {home, holding, file};
    return seal_part(&own, &store->files, origin, err) < 0
               ? -1
               : seal_part(&own, &store->git, origin, err);
}
