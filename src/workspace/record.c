/* What workspace.json says of any workspace, whatever its mode. */
#include "base/path.h"
#include "base/text.h"
#include "workspace/store.h"

json_t *sbx_path_for_record(const char *path)
{
    SBX_AUTO_FREE char *copy = sbx_with_slashes(sbx_copy(path));
    return json_string(copy);
}

static json_t *list_left_out(const json_t *policy)
{
    json_t *paths = json_array();
    size_t index = 0;
    json_t *item = NULL;
    json_array_foreach(json_object_get(policy, "deny"), index, item)
        json_array_append_new(paths, sbx_path_for_record(json_string_value(item)));
    json_array_foreach(json_object_get(policy, "inject"), index, item)
        json_array_append_new(paths, sbx_path_for_record(sbx_json_string(item, "to")));
    return paths;
}

int sbx_begin_record(const json_t *policy, json_t **out, struct sbx_error *err)
{
    const char *source = sbx_json_string(policy, "workspace");
    SBX_AUTO_FOLDER struct sbx_folder folder = SBX_NO_FOLDER;
    struct sbx_stamp stamp = {0};
    if (source &&
        (sbx_folder_open(source, false, &folder) < 0 || sbx_stamp_of(&folder, "", &stamp) < 0))
        return sbx_fail_os(err, "find %s", source);
    json_t *repository =
        source ? sbx_find_repository(source, json_object_get(policy, "roots")) : NULL;
    return sbx_json_give(
        json_pack("{s:i, s:s, s:o, s:I, s:I, s:o?, s:O?, s:o}", "schema", SBX_WORKSPACE_SCHEMA,
                  "path", source ? source : SBX_EMPTY_WORKSPACE, "source",
                  source ? sbx_path_for_record(source) : json_null(), "inode",
                  (json_int_t)stamp.inode, "since", (json_int_t)sbx_stamp_clock(), "repository",
                  repository, "deny_names", json_object_get(policy, "deny_names"), "left_out",
                  list_left_out(policy)),
        out, err);
}

int sbx_refuse_own_folder(const char *source, const char *home, struct sbx_error *err)
{
    if (!sbx_path_within(source, home))
        return 0;
    sbx_fail(err, SBX_DENIED, "%s is in sbx's own folder", source);
    return sbx_hint(err, "work on a folder outside SBX_HOME");
}
