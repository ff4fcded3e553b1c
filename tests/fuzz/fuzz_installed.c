/* Whatever an installer registers, its entry can be described; and whatever is given as a script's
 * arguments or as a path to exclude is read to its end. NULs divide the input into values. */
#include "unit/support.h"

#include <assert.h>

#include "analysis/exclusions.h"
#include "analysis/installed.h"
#include "analysis/script_errors.h"
#include "base/text.h"
#include "unit/snapshots.h"

static const char *const value_names[] = {"UninstallString", "InstallLocation", "DisplayIcon",
                                          "DisplayName", "QuietUninstallString"};

static void put_entry(struct sbx_snapshot *snapshot, enum sbx_entry_type type, size_t depth,
                      const char *name, const char *text)
{
    add_entry(&snapshot->bytes,
              &(struct sbx_entry){type, .depth = depth, .name = name, .name_size = strlen(name),
                                  .text = text,
                                  .text_size = SBX_MIN(strlen(text), SBX_LONGEST_VALUE_TEXT)});
}

static void check_entry(const struct sbx_snapshot *snapshot, const char *file)
{
    SBX_AUTO_JSON json_t *changes =
        json_pack("[{s:s, s:s, s:s}, {s:s, s:s, s:s}]", "kind", "program", "change", "added",
                  "path", "HKLM\\A", "type", "file", "change", "added", "path", file);
    SBX_AUTO_JSON json_t *entries = sbx_added_entries(snapshot, changes);
    const json_t *entry = json_array_get(entries, 0);
    assert(*sbx_json_text(entry, "name") && sbx_entry_exists(snapshot, entry));
    assert(!strchr(sbx_json_text(entry, "location"), '"'));
    SBX_AUTO_JSON json_t *old = json_pack("[{s:s}]", "name", file);
    SBX_AUTO_JSON json_t *now = json_copy(entries);
    json_array_extend(now, old);
    json_decref(sbx_duplicate_entries(old, now));
    SBX_AUTO_JSON json_t *result = json_object();
    sbx_locate_program(snapshot, changes, entries, result);
    assert(!sbx_json_string(result, "program") || sbx_ends_with_any_case(file, ".exe"));
}

static void check_given(const struct sbx_snapshot *snapshot, const char *text)
{
    SBX_AUTO_FREE char *code = sbx_watched_script("a.ps1", text);
    assert(sbx_utf8_valid(code, strlen(code)));
    SBX_AUTO_JSON json_t *paths = json_pack("[s]", text);
    SBX_AUTO_NAMES struct sbx_names exclusions = {0};
    if (sbx_add_exclusions(paths, snapshot, &exclusions, &(struct sbx_error){0}) == 0)
        assert(exclusions.count == 1 && sbx_is_excluded(&exclusions, exclusions.items[0]));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SBX_AUTO_BUF struct sbx_buf input = {0};
    sbx_buf_add_valid(&input, (const char *)data, size);
    const char *text = sbx_buf_text(&input);
    SBX_AUTO_SNAPSHOT struct sbx_snapshot snapshot = {
        .facts = json_pack("{s:{s:s}}", "variables", "a", "C:\\b")};
    put_entry(&snapshot, SBX_ENTRY_KEY, 0, "HKLM", "");
    put_entry(&snapshot, SBX_ENTRY_KEY, 1, "A", "");
    for (size_t i = 0, at = 0; i < SBX_COUNT(value_names) && at <= input.size; i++) {
        put_entry(&snapshot, SBX_ENTRY_VALUE, 2, value_names[i], text + at);
        at += strlen(text + at) + 1;
    }
    int status = sbx_snapshot_index(&snapshot, 0, NULL);
    assert(status == 0);
    check_entry(&snapshot, text);
    check_given(&snapshot, text);
    return 0;
}
