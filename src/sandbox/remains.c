#include "sandbox/remains.h"

#include "base/path.h"
#include "base/text.h"
#include "sandbox/audit.h"
#include "workspace/system.h"
#include "workspace/workspace.h"

static void remove_drafts(const char *folder)
{
    static const char *const drafts[] = {".sbx-*.tmp", "*.draft", NULL};
    SBX_AUTO_NAMES struct sbx_names names = {0};
    sbx_list_folder(folder, &names, NULL);
    for (size_t i = 0; i < names.count; i++) {
        SBX_AUTO_FREE char *path = sbx_path_join(folder, names.items[i]);
        struct sbx_file_info info;
        /* A link goes by the supervisor's process id, which another process will get. */
        if (sbx_matches_one_of(names.items[i], drafts) ||
            (sbx_file_info(path, &info, NULL) == 0 && info.kind == SBX_LINK))
            sbx_remove_tree(path, NULL);
    }
}

/* Or the next line would be lost with it. */
static void drop_cut_line(const char *path)
{
    struct sbx_mapping log = {0};
    sbx_file_map(path, &log, NULL);
    size_t whole = log.size;
    while (whole && log.data[whole - 1] != '\n')
        whole--;
    bool is_cut = whole < log.size;
    sbx_file_unmap(&log);
    if (is_cut)
        sbx_cut_file(path, whole, NULL);
}

void sbx_clear_remains(const char *run)
{
    SBX_AUTO_FREE char *store = sbx_path_join(run, SBX_WORKSPACE_FOLDER);
    SBX_AUTO_FREE char *log = sbx_path_join(run, SBX_AUDIT_FILE);
    remove_drafts(run);
    remove_drafts(store);
    drop_cut_line(log);
}
