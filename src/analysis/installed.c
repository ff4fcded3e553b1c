#include "analysis/installed.h"

#include <string.h>

#include "base/text.h"
#include "base/winpath.h"

static bool is(const json_t *change, const char *key, const char *word)
{
    return sbx_equal(sbx_json_string(change, key), word);
}

bool sbx_installs_anything(const json_t *changes)
{
    static const char *const temporary[] = {"C:\\Users\\*\\Temp\\*", "C:\\Windows\\Temp\\*",
                                            "C:\\Windows\\SystemTemp\\*", NULL};
    size_t index = 0;
    const json_t *change = NULL;
    json_array_foreach(changes, index, change)
        if (!sbx_matches_one_of(sbx_json_text(change, "path"), temporary))
            return true;
    return false;
}

/* Without quotes, a final backslash, or an icon's ",0". */
static json_t *plain_path(const struct sbx_snapshot *snapshot, const char *text)
{
    SBX_AUTO_FREE char *expanded = sbx_snapshot_expand(snapshot, text + (*text == '"'));
    SBX_AUTO_FREE char *path = expanded ? sbx_winpath_join("", expanded) : NULL;
    if (!path)
        return json_string("");
    path[strcspn(path, "\"")] = '\0';
    char *comma = strrchr(path, ',');
    if (comma && !comma[1 + strspn(comma + 1, " -0123456789")])
        *comma = '\0';
    for (size_t length = strlen(path); length && path[length - 1] == '\\';)
        path[--length] = '\0';
    return sbx_json_from_text(path);
}

static json_t *expanded(const struct sbx_snapshot *snapshot, const char *text)
{
    SBX_AUTO_FREE char *whole = sbx_snapshot_expand(snapshot, text + strspn(text, " "));
    return sbx_json_from_text(whole ? whole : "");
}

static json_t *values_at(const struct sbx_snapshot *snapshot, const char *path)
{
    return sbx_snapshot_values(snapshot, sbx_snapshot_find(snapshot, path));
}

static json_t *describe_entry(const struct sbx_snapshot *snapshot, const char *path,
                              const json_t *values)
{
    const char *key = strrchr(path, '\\') + 1;
    const char *name = sbx_json_text(values, "displayname");
    const char *uninstall = sbx_json_text(values, "uninstallstring");
    bool is_msi =
        sbx_matches_any_case(key, "{*-*-*-*-*}") &&
        (is(values, "windowsinstaller", "1") || sbx_starts_with_any_case(uninstall, "msiexec"));
    return json_pack("{s:s, s:s, s:s, s:b, s:o, s:o, s:s, s:o, s:o}", "path", path, "name",
                     *name ? name : key, "version", sbx_json_text(values, "displayversion"),
                     "hidden", is(values, "systemcomponent", "1"), "location",
                     plain_path(snapshot, sbx_json_text(values, "installlocation")), "icon",
                     plain_path(snapshot, sbx_json_text(values, "displayicon")), "product_code",
                     is_msi ? key : "", "uninstall", expanded(snapshot, uninstall),
                     "quiet_uninstall",
                     expanded(snapshot, sbx_json_text(values, "quietuninstallstring")));
}

json_t *sbx_added_entries(const struct sbx_snapshot *snapshot, const json_t *changes)
{
    enum {
        MOST_ENTRIES = 200
    };
    json_t *entries = json_array();
    size_t index = 0;
    size_t count = 0;
    const json_t *change = NULL;
    json_array_foreach(changes, index, change) {
        if (!is(change, "kind", "program") || !is(change, "change", "added") ||
            ++count > MOST_ENTRIES)
            continue;
        const char *path = sbx_json_text(change, "path");
        SBX_AUTO_JSON json_t *values = values_at(snapshot, path);
        if (json_object_size(values))
            json_array_append_new(entries, describe_entry(snapshot, path, values));
    }
    return entries;
}

bool sbx_entry_exists(const struct sbx_snapshot *snapshot, const json_t *entry)
{
    SBX_AUTO_JSON json_t *values = values_at(snapshot, sbx_json_text(entry, "path"));
    return json_object_size(values);
}

/* "Acme 1.2 (x64)" and "Acme v1.10 (x64)" have the same. */
static char *name_without_version(const json_t *entry)
{
    struct sbx_buf stem = {0};
    for (const char *c = sbx_json_text(entry, "name"); *c; c++)
        if (!strchr("0123456789. -", *c) && !sbx_matches_any_case(c, "v#*"))
            sbx_buf_add_char(&stem, *c);
    return sbx_buf_take(&stem);
}

static bool is_same_product(const json_t *a, const json_t *b)
{
    SBX_AUTO_FREE char *name_of_a = name_without_version(a);
    SBX_AUTO_FREE char *name_of_b = name_without_version(b);
    const char *location = sbx_json_text(a, "location");
    return sbx_equal_any_case(name_of_a, name_of_b) ||
           (*location && sbx_equal_any_case(location, sbx_json_text(b, "location")));
}

static bool has_successor(const json_t *entry, const json_t *old, const json_t *now)
{
    size_t index = 0;
    const json_t *other = NULL;
    json_array_foreach(now, index, other)
        if (!sbx_json_bool(other, "hidden") && !sbx_json_holds(old, other) &&
            is_same_product(entry, other))
            return true;
    return false;
}

json_t *sbx_duplicate_entries(const json_t *old, const json_t *now)
{
    json_t *duplicates = json_array();
    size_t index = 0;
    json_t *entry = NULL;
    json_array_foreach(old, index, entry)
        if (!sbx_json_bool(entry, "hidden") && sbx_json_holds(now, entry) &&
            has_successor(entry, old, now))
            json_array_append(duplicates, entry);
    return duplicates;
}

static bool lies_in(const char *path, const char *folder)
{
    return *folder && sbx_starts_with_any_case(path, folder) && path[strlen(folder)] == '\\';
}

/* Higher is likelier to be what the user installed: an entry's icon, in an entry's folder, a
 * program, near the top, large. Negative for what cannot be. */
static int64_t rank_file(const json_t *change, const json_t *entries)
{
    static const char *const incidental[] = {"C:\\Windows\\*", "*\\Package Cache\\*",
                                             "*\\Temp\\*",     "*\\Start Menu\\*",
                                             "*\\Desktop\\*",  NULL};
    static const char *const helpers[] = {"*unins*", "*setup*", "update.exe", NULL};
    const char *path = sbx_json_text(change, "path");
    if (!is(change, "type", "file") || !is(change, "change", "added") ||
        sbx_matches_one_of(path, incidental))
        return -1;
    bool is_program = sbx_ends_with_any_case(path, ".exe") &&
                      !sbx_matches_one_of(sbx_winpath_name(path), helpers);
    bool is_icon = false;
    bool is_inside = false;
    size_t index = 0;
    const json_t *entry = NULL;
    json_array_foreach(entries, index, entry) {
        is_icon |= sbx_equal_any_case(path, sbx_json_text(entry, "icon"));
        is_inside |= lies_in(path, sbx_json_text(entry, "location"));
    }
    int64_t height = UINT8_MAX;
    for (const char *c = path; *c; c++)
        height -= *c == '\\' && height;
    int64_t merits = is_program << 2 | is_icon << 1 | is_inside;
    return (merits << 8 | height) << 32 | SBX_MIN(sbx_json_int(change, "size", 0), UINT32_MAX);
}

void sbx_locate_program(const struct sbx_snapshot *snapshot, const json_t *changes,
                        const json_t *entries, json_t *result)
{
    static const int64_t least_rank_of_program = (int64_t)4 << 40;
    const char *best = NULL;
    int64_t best_rank = -1;
    size_t index = 0;
    const json_t *item = NULL;
    json_array_foreach(changes, index, item) {
        int64_t rank = rank_file(item, entries);
        best = rank > best_rank ? sbx_json_text(item, "path") : best;
        best_rank = SBX_MAX(rank, best_rank);
    }
    SBX_AUTO_FREE char *parent = best ? sbx_winpath_parent(best) : NULL;
    const char *folder = parent;
    json_array_foreach(entries, index, item) {
        const char *location = sbx_json_text(item, "location");
        if ((!best || lies_in(best, location)) &&
            sbx_snapshot_find(snapshot, location) != SBX_NO_ENTRY)
            folder = location;
    }
    sbx_json_set_text(result, "install_dir", folder);
    sbx_json_set_text(result, "program", best_rank >= least_rank_of_program ? best : NULL);
}

static size_t length_of_bare_program(const char *line)
{
    static const char *const extensions[] = {".exe", ".cmd", ".bat", ".com"};
    size_t first_word = strcspn(line, " ");
    for (const char *c = line; *c && sbx_winpath_is_absolute(line); c++)
        for (size_t i = 0; i < SBX_COUNT(extensions); i++)
            if (sbx_starts_with_any_case(c, extensions[i]) && (!c[4] || c[4] == ' '))
                return (size_t)(c + 4 - line);
    return first_word;
}

json_t *sbx_split_command(const char *line, const char *more)
{
    bool quoted = *line == '"';
    const char *program = line + quoted;
    size_t length = quoted ? strcspn(program, "\"") : length_of_bare_program(line);
    const char *rest = program + length + (program[length] != '\0');
    SBX_AUTO_BUF struct sbx_buf args = {0};
    sbx_buf_add_text(&args, rest + strspn(rest, " "));
    if (more && *more)
        sbx_buf_add_item(&args, " ", more);
    return json_pack("{s:s%, s:s}", "program", program, length, "args", sbx_buf_text(&args));
}
