/* A workspace on FOLDER/PROJECT, with FOLDER/state as both sbx's home and the run. */
#pragma once

#include "unit/json_text.h"

#include "base/fs.h"
#include "base/path.h"
#include "base/text.h"
#include "workspace/changes.h"

static inline int prepare(const char *folder, const char *project, const char *rules,
                          struct sbx_workspace **out, struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *policy = json_of(rules);
    SBX_AUTO_FREE char *home = sbx_path_join(folder, "state");
    SBX_AUTO_FREE char *path = sbx_path_join(folder, project);
    sbx_json_set_text(policy, "workspace", path);
    write_text(folder, "state/file", "");
    return sbx_workspace_prepare(&(struct sbx_workspace_request){policy, home, home, home}, out,
                                 err);
}

static inline void assert_changes(struct sbx_workspace *workspace, const char *expected)
{
    struct sbx_error err;
    SBX_AUTO_JSON json_t *result = json_object();
    SBX_AUTO_BUF struct sbx_buf text = {0};
    assert_ok(sbx_workspace_list_changes(workspace, result, &err));
    size_t index = 0;
    const json_t *change = NULL;
    json_array_foreach(json_object_get(result, "changes"), index, change)
        sbx_buf_printf(&text, "%c:%s ", *sbx_json_text(change, "change"),
                       sbx_json_text(change, "path"));
    assert_string_equal(sbx_buf_text(&text), expected);
}

static inline void remove_in(const char *folder, const char *name)
{
    struct sbx_error err;
    SBX_AUTO_FREE char *path = sbx_path_join(folder, name);
    assert_ok(sbx_remove_tree(path, &err));
}

static inline bool has(const char *folder, const char *name)
{
    SBX_AUTO_FREE char *path = sbx_path_join(folder, name);
    return sbx_exists(path);
}

/* `paths` is JSON, or NULL for all. */
static inline int apply(struct sbx_workspace *workspace, const char *paths, struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *named = paths ? json_of(paths) : NULL;
    SBX_AUTO_JSON json_t *result = json_object();
    return sbx_workspace_apply(workspace, &(struct sbx_apply_request){named, .may_release = true},
                               result, err);
}
