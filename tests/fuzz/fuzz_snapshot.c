/* Any bytes as two snapshots, or as Wine's registry text. Nothing differs from itself. */
#include "unit/support.h"

#include <assert.h>

#include "analysis/snapshot_diff.h"
#include "report/system_changes.h"
#include "wire/wine_registry.h"

static bool load(const uint8_t *data, size_t size, struct sbx_snapshot *snapshot)
{
    sbx_buf_add_named_entry(&snapshot->bytes, (struct sbx_entry){SBX_ENTRY_KEY},
                            (struct sbx_utf16){BYTES("H\0K\0L\0M\0")});
    bool is_text = sbx_read_wine_registry((const char *)data, size, 1, &snapshot->bytes);
    if (!is_text)
        sbx_buf_add(&snapshot->bytes, data, size);
    bool is_tree = sbx_snapshot_index(snapshot, 0, NULL) == 0;
    assert(is_tree || !is_text);
    return is_tree;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SBX_AUTO_SNAPSHOT struct sbx_snapshot from = {0};
    SBX_AUTO_SNAPSHOT struct sbx_snapshot to = {0};
    SBX_AUTO_JSON json_t *same = NULL;
    SBX_AUTO_JSON json_t *diff = NULL;
    SBX_AUTO_JSON json_t *sections = json_array();
    SBX_AUTO_BUF struct sbx_buf text = {0};
    const uint8_t *divider = memchr(data, 0xFE, size);
    size_t first = divider ? (size_t)(divider - data) : size;
    size_t second = divider ? size - first - 1 : 0;
    if (!load(data, first, &from) || !load(data + size - second, second, &to))
        return 0;
    int status = sbx_diff_snapshots(&from, &from, &sbx_windows_noise, NULL, NULL, &same, NULL);
    assert(status == 0 && json_array_size(json_object_get(same, "changes")) == 0);
    if (sbx_diff_snapshots(&from, &to, &sbx_windows_noise, NULL, NULL, &diff, NULL) == 0)
        sbx_render_section(
            sbx_add_changes_section(sections, "", json_object_get(diff, "changes"), 0), "",
            SIZE_MAX, &text);
    return 0;
}
