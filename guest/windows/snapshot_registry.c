/* The registry as a 64-bit program sees it, which has the 32-bit view under Wow6432Node. */
#include <wchar.h>

#include "base/fs.h"
#include "base/system.h"
#include "base/text.h"
#include "windows/registry_key.h"
#include "windows/snapshot.h"
#include "wire/wine_registry.h"

enum {
    LONGEST_KEY_NAME = 256,
    LONGEST_VALUE_NAME = 16384,
    USUAL_VALUE_SIZE = 4096,
};

/* Any other link only repeats what is listed elsewhere. */
static const char *const followed_links[] = {"HKLM\\System\\CurrentControlSet",
                                             "HKCU\\Software\\Classes", NULL};

struct reading {
    struct walk *walk;
    wchar_t value_name[LONGEST_VALUE_NAME];
    struct sbx_buf data;
};

static HKEY open_key(HKEY parent, const wchar_t *name, DWORD options)
{
    HKEY key = NULL;
    REGSAM access = KEY_READ | KEY_WOW64_64KEY;
    if (RegOpenKeyExW(parent, name, options, access, &key) == ERROR_ACCESS_DENIED)
        RegOpenKeyExW(parent, name, options | REG_OPTION_BACKUP_RESTORE, access, &key);
    return key;
}

static int add_values(struct reading *reading, HKEY key, size_t depth)
{
    struct sbx_buf *data = &reading->data;
    for (DWORD index = 0; !data->failed;) {
        DWORD length = LONGEST_VALUE_NAME;
        DWORD size = (DWORD)data->size;
        DWORD type = 0;
        LSTATUS status = RegEnumValueW(key, index, reading->value_name, &length, NULL, &type,
                                       (BYTE *)data->data, &size);
        if (status == ERROR_MORE_DATA && size > data->size) {
            sbx_buf_extend(data, size - data->size);
            continue;
        }
        if (status != ERROR_SUCCESS && status != ERROR_MORE_DATA)
            return walk_send(reading->walk);
        if (status == ERROR_SUCCESS)
            sbx_buf_add_value_entry(
                &reading->walk->entries, depth,
                (struct sbx_utf16){reading->value_name, length * sizeof(wchar_t)}, type,
                (const uint8_t *)data->data, size);
        index++;
    }
    return sbx_fail_memory(reading->walk->err);
}

static int add_contents(struct reading *reading, HKEY key, size_t depth)
{
    struct walk *walk = reading->walk;
    int status = add_values(reading, key, depth);
    for (DWORD index = 0; status == 0; index++) {
        wchar_t letters[LONGEST_KEY_NAME + 1];
        DWORD length = SBX_COUNT(letters);
        if (RegEnumKeyExW(key, index, letters, &length, NULL, NULL, NULL, NULL) != ERROR_SUCCESS)
            break;
        struct sbx_utf16 name = {letters, length * sizeof *letters};
        size_t path_size = walk_enter(walk, name);
        if (!walk_is_among(walk, "skip")) {
            bool follows = sbx_matches_one_of(sbx_buf_text(&walk->path), followed_links);
            AUTO_KEY HKEY child = depth < SBX_SNAPSHOT_DEEPEST
                                      ? open_key(key, letters, follows ? 0 : REG_OPTION_OPEN_LINK)
                                      : NULL;
            sbx_buf_add_named_entry(&walk->entries,
                                    (struct sbx_entry){SBX_ENTRY_KEY, !child, depth}, name);
            status = child ? add_contents(reading, child, depth + 1) : 0;
        }
        sbx_buf_truncate(&walk->path, path_size);
    }
    return status;
}

static bool add_saved_contents(struct walk *walk, HKEY key, size_t depth)
{
    SBX_AUTO_FREE char *path =
        sbx_format("C:\\windows\\" WALK_SCRATCH_NAME "%08x", (unsigned)sbx_random());
    SBX_AUTO_FREE wchar_t *wide = sbx_wide(path);
    struct sbx_mapping text = {0};
    bool added = wide && RegSaveKeyW(key, wide, NULL) == ERROR_SUCCESS &&
                 sbx_file_map(path, &text, NULL) == 0 && text.size &&
                 sbx_read_wine_registry((const char *)text.data, text.size, depth, &walk->entries);
    sbx_file_unmap(&text);
    DeleteFileW(wide);
    return added;
}

/* `hive` is the name that reports give it; `subkey` may be empty. */
static int add_hive(struct reading *reading, const wchar_t *hive, HKEY root, const wchar_t *subkey)
{
    struct walk *walk = reading->walk;
    AUTO_KEY HKEY key = open_key(root, subkey, 0);
    const wchar_t *const parts[] = {hive, subkey};
    size_t depth = 0;
    for (; depth < SBX_COUNT(parts) && *parts[depth]; depth++) {
        struct sbx_utf16 name = {parts[depth], wcslen(parts[depth]) * sizeof(wchar_t)};
        walk_enter(walk, name);
        sbx_buf_add_named_entry(&walk->entries, (struct sbx_entry){SBX_ENTRY_KEY, .depth = depth},
                                name);
    }
    int status =
        !key ? sbx_fail(walk->err, SBX_INTERNAL, "cannot open %s", sbx_buf_text(&walk->path))
        : sbx_json_bool(walk->params, "saved_text") && add_saved_contents(walk, key, depth)
            ? walk_send(walk)
            : add_contents(reading, key, depth);
    sbx_buf_truncate(&walk->path, 0);
    return status;
}

int walk_registry(struct walk *walk)
{
    struct reading reading = {walk};
    sbx_buf_extend(&reading.data, USUAL_VALUE_SIZE);
    bool added = add_hive(&reading, L"HKLM", HKEY_LOCAL_MACHINE, L"") == 0 &&
                 add_hive(&reading, L"HKCU", HKEY_CURRENT_USER, L"") == 0 &&
                 add_hive(&reading, L"HKU", HKEY_USERS, L".Default") == 0;
    sbx_buf_free(&reading.data);
    return added ? 0 : -1;
}
