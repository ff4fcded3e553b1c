#include "workspace/layer_store.h"

#include <string.h>

#include "base/clock.h"
#include "base/path.h"
#include "base/system.h"
#include "base/text.h"
#include "workspace/workspace.h"

enum {
    ID_LENGTH = 16,
    LOCK_TIMEOUT_MS = 10 * 60 * 1000
};

static const char condemned[] = ".gone";

/* Where holdings are: in each entry of a folder, or the entry itself. */
static const struct {
    const char *folder;
    const char *entries;
    const char *file;
} holders[] = {
    {SBX_CHECKPOINTS_FOLDER, "*.json", ""},
    {"live", "########-*", "/" SBX_HOLDING_FILE},
    {"runs", "########-*", "/" SBX_WORKSPACE_FOLDER "/" SBX_HOLDING_FILE},
};

static bool is_layer_id(const char *text)
{
    return text && strspn(text, "0123456789abcdef") == ID_LENGTH && !text[ID_LENGTH];
}

static char *path_in_store(const char *home, const char *name)
{
    SBX_AUTO_FREE char *folder = sbx_path_join(home, SBX_LAYERS_FOLDER);
    return sbx_path_join(folder, name);
}

char *sbx_layer_new_path(const char *home)
{
    char id[ID_LENGTH + 1];
    snprintf(id, sizeof id, "%016llx", (unsigned long long)sbx_random());
    return path_in_store(home, id);
}

json_t *sbx_holding_new(void)
{
    return json_pack("{s:i, s:{}}", "schema", SBX_LAYERS_SCHEMA, "parts");
}

/* Makes its ids keys of `ids`. False if it is malformed. */
static bool gather_ids(const json_t *holding, json_t *ids)
{
    json_t *parts = json_object_get(holding, "parts");
    const char *part = NULL;
    const json_t *stack = NULL;
    json_object_foreach(parts, part, stack) {
        if (!json_array_size(stack) || json_array_size(stack) > SBX_MOST_LAYERS)
            return false;
        for (size_t i = 0; i < json_array_size(stack); i++) {
            const char *id = json_string_value(json_array_get(stack, i));
            if (!is_layer_id(id) || json_object_set_new(ids, id, json_true()) < 0)
                return false;
        }
    }
    return json_is_object(parts);
}

int sbx_holding_read(const char *file, json_t **out, struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *holding = NULL;
    SBX_AUTO_JSON json_t *ids = json_object();
    if (sbx_json_read_file(file, &holding, err) < 0)
        return -1;
    if (sbx_json_int(holding, "schema", 0) != SBX_LAYERS_SCHEMA) {
        sbx_fail(err, SBX_UNSUPPORTED, "%s is not of version %d", file, SBX_LAYERS_SCHEMA);
        return sbx_hint(err, "use the sbx that wrote it");
    }
    if (!gather_ids(holding, ids))
        return sbx_fail(err, SBX_INTERNAL, "%s is damaged", file);
    *out = SBX_TAKE(holding);
    return 0;
}

static int lock_store(const char *home, enum sbx_lock_mode mode, struct sbx_file_lock **lock,
                      struct sbx_error *err)
{
    SBX_AUTO_FREE char *folder = sbx_path_join(home, SBX_LAYERS_FOLDER);
    SBX_AUTO_FREE char *file = sbx_path_join(folder, "lock");
    return sbx_make_folders(folder, err) < 0
               ? -1
               : sbx_file_lock(file, mode, sbx_deadline_in(LOCK_TIMEOUT_MS), lock, err);
}

int sbx_layers_lock(const char *home, struct sbx_file_lock **lock, struct sbx_error *err)
{
    return lock_store(home, SBX_LOCK_SHARED, lock, err);
}

static int find_layer(const char *home, const char *id, char **resolved, struct sbx_error *err)
{
    SBX_AUTO_FREE char *path = path_in_store(home, id);
    if (!path || sbx_exists(path))
        return sbx_path_resolve(path, resolved, err);
    sbx_fail(err, SBX_NOT_FOUND, "the layer %s has gone", path);
    return sbx_hint(err, "what lay on it cannot be restored; make it again");
}

int sbx_holding_write(const char *home, const char *file, const json_t *holding,
                      struct sbx_error *err)
{
    SBX_AUTO_FILE_LOCK struct sbx_file_lock *lock = NULL;
    SBX_AUTO_JSON json_t *ids = json_object();
    if (!gather_ids(holding, ids))
        return sbx_fail(err, SBX_INTERNAL, "the list of layers for %s is malformed", file);
    if (sbx_layers_lock(home, &lock, err) < 0)
        return -1;
    const char *id = NULL;
    const json_t *unused = NULL;
    json_object_foreach(ids, id, unused) {
        SBX_AUTO_FREE char *path = NULL;
        if (find_layer(home, id, &path, err) < 0)
            return -1;
    }
    return sbx_json_write_file(file, holding, err);
}

json_t *sbx_holding_part(const json_t *holding, const char *part)
{
    return json_object_get(json_object_get(holding, "parts"), part);
}

int sbx_holding_set_part(json_t *holding, const char *part, const json_t *stack,
                         struct sbx_error *err)
{
    json_t *parts = json_object_get(holding, "parts");
    if (!stack)
        json_object_del(parts, part);
    else if (json_object_set_new(parts, part, json_deep_copy(stack)) < 0)
        return sbx_fail_memory(err);
    return 0;
}

int sbx_seal_alone(json_t *holding, const char *part, const char *path, struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *stack = json_pack("[s]", sbx_path_name(path));
    return stack ? sbx_holding_set_part(holding, part, stack, err) : sbx_fail_memory(err);
}

int sbx_holding_paths(const char *home, const json_t *holding, const char *part,
                      struct sbx_names *paths, struct sbx_error *err)
{
    const json_t *stack = sbx_holding_part(holding, part);
    for (size_t i = 0; i < json_array_size(stack); i++) {
        char *path = NULL;
        if (find_layer(home, json_string_value(json_array_get(stack, i)), &path, err) < 0 ||
            sbx_names_add(paths, path, err) < 0)
            return -1;
    }
    return 0;
}

int sbx_holding_open(const char *home, const json_t *holding, const char *part,
                     struct sbx_folder *stack, struct sbx_error *err)
{
    SBX_AUTO_NAMES struct sbx_names paths = {0};
    if (sbx_holding_paths(home, holding, part, &paths, err) < 0)
        return -1;
    for (size_t i = 0; i < paths.count; i++)
        if (sbx_folder_underlay(stack, paths.items[i]) < 0)
            return sbx_fail_os(err, "open the layer %s", paths.items[i]);
    return 0;
}

/* A holding that cannot be read might name any layer, so then none is removed. */
static int find_held(const char *home, json_t *held, struct sbx_error *err)
{
    for (size_t h = 0; h < SBX_COUNT(holders); h++) {
        SBX_AUTO_FREE char *folder = sbx_path_join(home, holders[h].folder);
        SBX_AUTO_NAMES struct sbx_names names = {0};
        if ((!folder || sbx_exists(folder)) && sbx_list_folder(folder, &names, err) < 0)
            return -1;
        for (size_t i = 0; i < names.count; i++) {
            SBX_AUTO_FREE char *name = sbx_format("%s%s", names.items[i], holders[h].file);
            SBX_AUTO_FREE char *file = sbx_path_join(folder, name);
            SBX_AUTO_JSON json_t *holding = NULL;
            if (!sbx_matches_any_case(names.items[i], holders[h].entries))
                continue;
            if (sbx_holding_read(file, &holding, err) < 0 && err->code != SBX_NOT_FOUND) {
                sbx_fail_within(err, "cannot tell which layers are in use");
                return *err->hint ? -1 : sbx_hint(err, "remove that file");
            }
            if (holding && !gather_ids(holding, held))
                return sbx_fail_memory(err);
        }
    }
    return 0;
}

/* Renames them, so that a removal that is cut short leaves nothing that looks like a layer. */
static int condemn_unheld(const char *home, const char *store, json_t *removed,
                          struct sbx_error *err)
{
    SBX_AUTO_FILE_LOCK struct sbx_file_lock *lock = NULL;
    SBX_AUTO_JSON json_t *held = json_object();
    SBX_AUTO_NAMES struct sbx_names names = {0};
    if (lock_store(home, SBX_LOCK_EXCLUSIVE, &lock, err) < 0 || find_held(home, held, err) < 0 ||
        sbx_list_folder(store, &names, err) < 0)
        return -1;
    for (size_t i = 0; i < names.count; i++) {
        const char *id = names.items[i];
        if (!is_layer_id(id) || json_object_get(held, id))
            continue;
        SBX_AUTO_FREE char *path = sbx_path_join(store, id);
        SBX_AUTO_FREE char *gone = path ? sbx_format("%s%s", path, condemned) : NULL;
        if (sbx_rename(path, gone, err) < 0)
            return -1;
        json_array_append_new(removed, json_string(id));
    }
    return 0;
}

int sbx_layers_collect(const char *home, json_t *removed, struct sbx_error *err)
{
    SBX_AUTO_FREE char *store = sbx_path_join(home, SBX_LAYERS_FOLDER);
    SBX_AUTO_NAMES struct sbx_names names = {0};
    if (!sbx_exists(store))
        return 0;
    if (condemn_unheld(home, store, removed, err) < 0 || sbx_list_folder(store, &names, err) < 0)
        return -1;
    for (size_t i = 0; i < names.count; i++) {
        SBX_AUTO_FREE char *path = sbx_path_join(store, names.items[i]);
        if (sbx_ends_with_any_case(names.items[i], condemned) && sbx_remove_tree(path, err) < 0)
            return -1;
    }
    return 0;
}
