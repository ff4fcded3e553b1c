/* The host's side of forking a carried workspace. Its files are in the guest, and reach the fork
 * with the machine's; here the fork gets what has come back of them so far. */
#include "base/path.h"
#include "base/text.h"
#include "workspace/cargo.h"
#include "workspace/lineage.h"

int sbx_carried_seal(const char *run, json_t **out, struct sbx_error *err)
{
    SBX_AUTO_WORKSPACE struct sbx_workspace *workspace = NULL;
    if (sbx_workspace_open(run, &workspace, err) < 0)
        return -1;
    struct sbx_workspace_store *store = workspace->store;
    struct sbx_part *part = &store->files;
    SBX_AUTO_FREE char *home = sbx_home_of_store(store->folder);
    SBX_AUTO_FREE char *file = sbx_path_join(store->folder, SBX_HOLDING_FILE);
    SBX_AUTO_FREE char *layer = sbx_layer_new_path(home);
    SBX_AUTO_FREE char *ledger = sbx_layer_new_path(home);
    SBX_AUTO_FILE_LOCK struct sbx_file_lock *lock = NULL;
    SBX_AUTO_VISIT struct sbx_visit visit = SBX_NO_VISIT;
    SBX_AUTO_JSON json_t *holding = NULL;
    if (sbx_layers_lock(home, &lock, err) < 0 || sbx_visit_begin(part, &visit, err) < 0 ||
        sbx_store_holding(store->folder, &holding, err) < 0 || sbx_make_folder(layer, err) < 0 ||
        sbx_clone_copy(part, part->own, visit.ledger->file, layer, ledger, err) < 0 ||
        sbx_seal_alone(holding, sbx_copy_part(part).text, layer, err) < 0 ||
        sbx_seal_alone(holding, sbx_ledger_part(part).text, ledger, err) < 0 ||
        sbx_holding_write(home, file, holding, err) < 0)
        return -1;
    json_t *record = json_deep_copy(store->record);
    if (!sbx_json_string(record, "family"))
        sbx_json_set_text(record, "family", sbx_path_name(run));
    if (json_object_set_new(holding, "record", record) < 0)
        return sbx_fail_memory(err);
    *out = SBX_TAKE(holding);
    return 0;
}

/* The layer lacks unchanged files as well as removed ones, and so cannot tell them apart. */
static int mark_removals(struct sbx_part *part, struct sbx_error *err)
{
    SBX_AUTO_VISIT struct sbx_visit visit = SBX_NO_VISIT;
    if (sbx_visit_begin(part, &visit, err) < 0)
        return -1;
    for (size_t i = 0; i < visit.ledger->count; i++) {
        struct sbx_sighting seen = visit.ledger->items[i];
        SBX_AUTO_FOLDER struct sbx_folder folder = SBX_NO_FOLDER;
        struct sbx_stamp stamp = {0};
        if (!*seen.path || seen.flags & (SBX_DROPPED | SBX_FORGOTTEN))
            continue;
        if (sbx_folder_of(&visit.own, seen.path, &folder) == 0)
            sbx_stamp_of(&folder, sbx_path_name(seen.path), &stamp);
        seen.flags &= ~(uint64_t)SBX_GONE_AT_BIRTH;
        seen.flags |= stamp.mode ? 0 : SBX_GONE_AT_BIRTH;
        sbx_ledger_put(visit.ledger, seen);
    }
    return sbx_ledger_save(visit.ledger, err);
}

int sbx_carried_inherit(const char *home, const json_t *sealed, const char *run,
                        struct sbx_error *err)
{
    struct sbx_workspace_request request = {.home = home, .origin = sealed};
    SBX_AUTO_WORKSPACE struct sbx_workspace *workspace = NULL;
    if (sbx_carried_make_store(json_object_get(sealed, "record"), run, &workspace, err) < 0)
        return -1;
    struct sbx_workspace_store *store = workspace->store;
    SBX_AUTO_FREE char *incoming = sbx_path_join(store->folder, SBX_INCOMING_FOLDER);
    if (sbx_hold_inherited(&request, store->folder, err) < 0 ||
        sbx_inherit_part(&request, &store->files, err) < 0 || mark_removals(&store->files, err) < 0)
        return -1;
    return sbx_remove_tree(incoming, err);
}
