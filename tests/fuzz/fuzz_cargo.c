/* Whatever a guest sends back lands only in the store's own folders, and can be listed. */
#include "unit/carrying.h"

#include <assert.h>

static size_t count_names(const char *folder, const char *name)
{
    SBX_AUTO_FREE char *path = sbx_path_join(folder, name);
    SBX_AUTO_NAMES struct sbx_names names = {0};
    sbx_list_folder(path, &names, NULL);
    return names.count;
}

static size_t count_outside(const char *folder)
{
    return count_names(folder, "") + count_names(folder, "p") + count_names(folder, "state") +
           count_names(folder, "state/workspace") - has(folder, "state/workspace/incoming");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    void *folder = NULL;
    if (size == 0 || make_scratch_folder(&folder) < 0)
        return 0;
    SBX_AUTO_BUF struct sbx_buf bytes = {0};
    if (data[0] & 1)
        add_cargo(&bytes, (const char *)data + 1, size - 1);
    else
        sbx_buf_add(&bytes, data + 1, size - 1);
    write_text(folder, "p/a", "..");
    write_text(folder, "p/d/b", "old");
    send_project(folder);
    size_t before = count_outside(folder);

    struct sbx_error err;
    SBX_AUTO_JSON json_t *result = json_object();
    SBX_AUTO_FREE char *run = sbx_path_join(folder, "state");
    struct sbx_workspace *workspace = NULL;
    receive_cargo(folder, &bytes, data[0] & 2, result, &err);
    bool is_sound = count_outside(folder) == before &&
                    sbx_workspace_open(run, &workspace, &err) == 0 &&
                    sbx_workspace_list_changes(workspace, result, &err) == 0;
    sbx_workspace_close(&workspace);
    remove_scratch_folder(&folder);
    assert(is_sound);
    return 0;
}
