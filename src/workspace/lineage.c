#include "workspace/lineage.h"

#include <errno.h>

#include "base/path.h"
#include "base/text.h"
#include "policy/policy.h"
#include "workspace/guarded.h"

enum {
    STORE_DEPTH = 3 /* runs/ID/workspace */
};

static struct sbx_part_name with_suffix(const char *name, const char *suffix)
{
    struct sbx_part_name whole;
    snprintf(whole.text, sizeof whole.text, "%s%s", name, suffix);
    return whole;
}

struct sbx_part_name sbx_copy_part(const struct sbx_part *part)
{
    return with_suffix(part->name, ".copy");
}

struct sbx_part_name sbx_ledger_part(const struct sbx_part *part)
{
    return with_suffix(part->name, ".ledger");
}

bool sbx_origin_drop_workspace(json_t *origin)
{
    static const char *const ours[] = {"files", "files.*", "git", "git.*", NULL};
    bool had_files = sbx_holding_part(origin, "files") || sbx_holding_part(origin, "files.copy");
    json_t *parts = json_object_get(origin, "parts");
    const char *part = NULL;
    const json_t *unused = NULL;
    void *next = NULL;
    json_object_foreach_safe(parts, next, part, unused) if (sbx_matches_one_of(part, ours))
        json_object_del(parts, part);
    json_object_del(origin, "workspace");
    return had_files;
}

char *sbx_home_of_store(const char *store)
{
    char *path = sbx_copy(store);
    for (int i = 0; i < STORE_DEPTH; i++) {
        SBX_AUTO_FREE char *inner = path;
        path = sbx_path_parent(inner);
    }
    return path;
}

int sbx_store_holding(const char *store, json_t **out, struct sbx_error *err)
{
    SBX_AUTO_FREE char *file = sbx_path_join(store, SBX_HOLDING_FILE);
    return !file || sbx_exists(file) ? sbx_holding_read(file, out, err)
                                     : sbx_json_give(sbx_holding_new(), out, err);
}

/* The holding is read each time, as the supervisor may have sealed the part since. */
int sbx_part_open(const struct sbx_part *part, struct sbx_folder *out, struct sbx_error *err)
{
    SBX_AUTO_FREE char *store = sbx_path_parent(part->own);
    SBX_AUTO_JSON json_t *holding = NULL;
    if (!sbx_exists(part->own)) {
        sbx_fail(err, SBX_NOT_FOUND, "its changes are lost: %s is not there", part->own);
        return sbx_hint(err, "--disk-mib keeps them in memory until the end, when there was no "
                             "room to save them, or its supervisor had been killed");
    }
    if (sbx_folder_open(part->own, true, out) < 0)
        return sbx_fail_os(err, "open %s", part->own);
    if (sbx_store_holding(store, &holding, err) < 0)
        return -1;
    if (!sbx_holding_part(holding, part->name))
        return 0;
    SBX_AUTO_FREE char *home = sbx_home_of_store(store);
    return sbx_holding_open(home, holding, part->name, out, err);
}

static int resume_record(const char *store, json_t *record, struct sbx_error *err)
{
    SBX_AUTO_FREE char *file = sbx_path_join(store, SBX_RECORD_FILE);
    SBX_AUTO_JSON json_t *former = NULL;
    if (sbx_json_read_file(file, &former, err) < 0)
        return -1;
    json_object_del(former, "left_out"); /* the host may have more such files by now */
    return json_object_update(record, former) < 0 ? sbx_fail_memory(err) : 0;
}

static int check_fits(const json_t *policy, const json_t *theirs, const json_t *record,
                      struct sbx_error *err)
{
    const char *wanted = sbx_json_text(policy, "workspace_mode");
    const char *mode = sbx_json_text(theirs, "mode");
    if (sbx_json_string(record, "source") && !sbx_equal(wanted, mode) &&
        !sbx_equal(wanted, "auto") && !sbx_equal(wanted, "read-only")) {
        sbx_fail(err, SBX_INVALID_REQUEST, "the files to start with are in %s mode, not in %s mode",
                 mode, wanted);
        return sbx_hint(err, "leave --workspace-mode out");
    }
    const char *git = sbx_json_string(json_object_get(theirs, "repository"), "common");
    if (!sbx_json_string(theirs, "git_mode") ||
        sbx_equal(git, sbx_json_string(json_object_get(record, "repository"), "common")))
        return 0;
    sbx_fail(err, SBX_CONFLICT, "the files to start with belong with the repository %s", git);
    return sbx_hint(err, "the workspace is no longer in it, or it is outside the allowed roots");
}

int sbx_hold_inherited(const struct sbx_workspace_request *request, const char *store,
                       struct sbx_error *err)
{
    static const char *const parts[][2] = {{"files", "files"},
                                           {"git", "git"},
                                           {"files", SBX_BIRTH_PART},
                                           {"files.copy", SBX_BIRTH_PART}};
    SBX_AUTO_FREE char *file = sbx_path_join(store, SBX_HOLDING_FILE);
    SBX_AUTO_JSON json_t *holding = sbx_holding_new();
    for (size_t i = 0; i < SBX_COUNT(parts); i++) {
        const json_t *stack = sbx_holding_part(request->origin, parts[i][0]);
        if (stack && sbx_holding_set_part(holding, parts[i][1], stack, err) < 0)
            return -1;
    }
    return sbx_holding_write(request->home, file, holding, err);
}

int sbx_inherit_record(const struct sbx_workspace_request *request, const char *store,
                       json_t *record, struct sbx_error *err)
{
    static const char *const keys[] = {"mode", "git_mode", "reason", "since", "family"};
    const json_t *theirs = json_object_get(request->origin, "workspace");
    if (request->resumes)
        return resume_record(store, record, err);
    if (!sbx_json_string(theirs, "mode"))
        return 0;
    if (check_fits(request->policy, theirs, record, err) < 0)
        return -1;
    if (sbx_json_string(record, "source") &&
        sbx_equal(sbx_json_string(request->policy, "workspace_mode"), "read-only"))
        return 0;
    for (size_t i = 0; i < SBX_COUNT(keys); i++)
        json_object_set(record, keys[i], json_object_get(theirs, keys[i]));
    return sbx_hold_inherited(request, store, err);
}

struct search {
    const json_t *patterns;
    const json_t *former_patterns;
    json_t *found;
};

/* A link is passed over: it holds nothing, and what it leads to is judged by its own name. */
static int search_layers(const struct search *search, const struct sbx_folder *folder,
                         const char *path, int depth)
{
    SBX_AUTO_NAMES struct sbx_names names = {0};
    if (sbx_folder_list_some(folder, sbx_policy_denies_name, search->patterns, &names) < 0)
        return -1;
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        SBX_AUTO_FREE char *inner_path = sbx_relative_join(path, name);
        SBX_AUTO_FOLDER struct sbx_folder inner = SBX_NO_FOLDER;
        struct sbx_stamp stamp;
        if (!inner_path || sbx_stamp_of(folder, name, &stamp) < 0)
            return -1;
        if (!stamp.mode || S_ISLNK(stamp.mode) || sbx_is_git_name(name))
            continue;
        bool is_denied = sbx_is_denied_by_name(search->patterns, folder, name) &&
                         !sbx_policy_denies_name(search->former_patterns, name);
        errno = EILSEQ;
        if (is_denied ? json_array_append_new(search->found, json_string(inner_path)) < 0
                      : sbx_folder_descend(folder, name, depth, &inner) < 0 ||
                            search_layers(search, &inner, inner_path, depth + 1) < 0)
            return -1;
    }
    return 0;
}

int sbx_find_denied_in_layers(const struct sbx_workspace_request *request, json_t *record,
                              struct sbx_names *hidden, struct sbx_error *err)
{
    const json_t *origin = request->origin;
    const json_t *theirs = json_object_get(origin, "workspace");
    SBX_AUTO_FOLDER struct sbx_folder layers = SBX_NO_FOLDER;
    struct search search = {json_object_get(record, "deny_names"),
                            json_object_get(theirs, "deny_names")};
    if (!theirs || !json_array_size(search.patterns))
        return 0;
    if (json_object_set_new(record, "denied_in_layers", search.found = json_array()) < 0)
        return sbx_fail_memory(err);
    size_t index = 0;
    json_t *path = NULL;
    json_array_foreach(json_object_get(theirs, "denied_in_layers"), index, path)
        if (sbx_policy_denies_name(search.patterns, sbx_path_name(json_string_value(path))))
            json_array_append(search.found, path);
    if (!json_equal(search.patterns, search.former_patterns) &&
        sbx_holding_open(request->home, origin,
                         sbx_holding_part(origin, "files") ? "files" : "files.copy", &layers,
                         err) < 0)
        return -1;
    if (search_layers(&search, &layers, sbx_json_text(record, "path"), 0) < 0)
        return sbx_fail_os(err, "search the files to start with for those that are denied");
    json_array_foreach(search.found, index, path)
        if (sbx_names_add(hidden, sbx_copy(json_string_value(path)), err) < 0)
            return -1;
    return 0;
}

int sbx_inherit_part(const struct sbx_workspace_request *request, struct sbx_part *part,
                     struct sbx_error *err)
{
    SBX_AUTO_NAMES struct sbx_names copy = {0};
    SBX_AUTO_NAMES struct sbx_names ledger = {0};
    if (sbx_holding_paths(request->home, request->origin, sbx_copy_part(part).text, &copy, err) <
            0 ||
        sbx_holding_paths(request->home, request->origin, sbx_ledger_part(part).text, &ledger,
                          err) < 0)
        return -1;
    if (!ledger.count)
        return 0;
    SBX_AUTO_FREE char *own_ledger = sbx_format("%s.ledger", part->own);
    return copy.count ? sbx_clone_copy(part, *copy.items, *ledger.items, part->own, own_ledger, err)
                      : sbx_clone_file(*ledger.items, own_ledger, err);
}

int sbx_lay_mount(const struct sbx_workspace_request *request, const struct sbx_part *part,
                  struct sbx_mount *mount, struct sbx_error *err)
{
    SBX_AUTO_NAMES struct sbx_names copy = {0};
    if (sbx_holding_paths(request->home, request->origin, part->name, &mount->layers, err) < 0 ||
        sbx_holding_paths(request->home, request->origin, sbx_copy_part(part).text, &copy, err) < 0)
        return -1;
    if (copy.count && mount->kind == SBX_MOUNT_READ_ONLY) {
        free(mount->source);
        mount->source = SBX_TAKE(*copy.items);
    }
    if (!mount->layers.count || mount->kind != SBX_MOUNT_WRITABLE)
        return 0;
    /* The empty workspace, which has only its layers to lie on. */
    mount->kind = SBX_MOUNT_OVERLAY;
    mount->upper = mount->source;
    mount->source = mount->layers.items[--mount->layers.count];
    mount->layers.items[mount->layers.count] = NULL;
    return (mount->work = sbx_format("%s.work", part->own)) ? 0 : sbx_fail_memory(err);
}
