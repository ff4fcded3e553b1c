#include "base/fs.h"

#include <wchar.h>

#include "base/clock.h"
#include "base/path.h"
#include "base/text.h"
#include "base/whole_file.h"
#include "base/win32/token.h"
#include "base/winpath.h"

enum {
    SHARE_ALL = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
    RENAME_PATIENCE_MS = 2000,
    LONGEST_PATH = 32768
};

const char sbx_path_separators[] = "\\/";

bool sbx_path_is_absolute(const char *path)
{
    return sbx_winpath_is_absolute(path) || sbx_starts_with(path, "\\\\");
}

/* `\x` and `C:x` are relative too, each to something else. */
char *sbx_path_absolute(const char *path)
{
    SBX_AUTO_FREE wchar_t *wide = sbx_wide_path(path && !*path ? "." : path);
    return sbx_narrow_path(wide);
}

static bool is_folder(const wchar_t *path)
{
    DWORD saved = GetLastError();
    DWORD attributes = GetFileAttributesW(path);
    SetLastError(saved);
    return attributes != INVALID_FILE_ATTRIBUTES && attributes & FILE_ATTRIBUTE_DIRECTORY;
}

/* NULL on failure. */
static HANDLE open_handle(const char *path, DWORD access, DWORD disposition, DWORD flags,
                          struct sbx_error *err)
{
    SBX_AUTO_FREE wchar_t *wide = sbx_wide_path(path);
    if (!wide) {
        sbx_fail_memory(err);
        return NULL;
    }
    HANDLE handle = CreateFileW(wide, access, SHARE_ALL, NULL, disposition, flags, NULL);
    if (handle != INVALID_HANDLE_VALUE)
        return handle;
    /* For a folder, Windows says that access is denied. */
    if (!(flags & FILE_FLAG_BACKUP_SEMANTICS) && is_folder(wide))
        sbx_fail(err, disposition == CREATE_NEW ? SBX_CONFLICT : SBX_INVALID_REQUEST,
                 "%s is not an ordinary file", path);
    else
        sbx_fail_os(err, "%s %s", disposition == OPEN_EXISTING ? "open" : "create", path);
    return NULL;
}

int sbx_path_resolve(const char *path, char **out, struct sbx_error *err)
{
    SBX_AUTO_HANDLE HANDLE file =
        open_handle(path, 0, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS, err);
    if (!file)
        return -1;
    char *resolved = sbx_path_of_handle(file);
    /* An AppContainer is not told drive letters. A link there leads only where it may go anyway. */
    SBX_AUTO_FREE char *container = resolved ? NULL : sbx_container_of(GetCurrentProcess());
    if (container)
        resolved = sbx_path_absolute(path);
    if (!resolved)
        return sbx_fail_os(err, "resolve %s", path);
    *out = resolved;
    return 0;
}

int sbx_file_info(const char *path, struct sbx_file_info *out, struct sbx_error *err)
{
    SBX_AUTO_FREE wchar_t *wide = sbx_wide_path(path);
    WIN32_FILE_ATTRIBUTE_DATA data;
    if (!wide)
        return sbx_fail_memory(err);
    if (!GetFileAttributesExW(wide, GetFileExInfoStandard, &data))
        return sbx_fail_os(err, "find %s", path);
    *out = (struct sbx_file_info){
        .kind = data.dwFileAttributes & FILE_ATTRIBUTE_REPARSE_POINT ? SBX_LINK
                : data.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY   ? SBX_FOLDER
                                                                     : SBX_FILE,
        .size = (uint64_t)data.nFileSizeHigh << 32 | data.nFileSizeLow,
        .modified = sbx_wall_clock_from(data.ftLastWriteTime),
    };
    return 0;
}

int sbx_file_open(const char *path, enum sbx_open_mode mode, struct sbx_stream **out,
                  struct sbx_error *err)
{
    static const struct {
        DWORD access;
        DWORD disposition;
        DWORD flags;
    } modes[] = {
        [SBX_OPEN_READ] = {GENERIC_READ, OPEN_EXISTING},
        [SBX_OPEN_NEW] = {GENERIC_WRITE, CREATE_NEW},
        [SBX_OPEN_REPLACE] = {GENERIC_WRITE, CREATE_ALWAYS},
        [SBX_OPEN_APPEND] = {FILE_APPEND_DATA, OPEN_ALWAYS},
        [SBX_OPEN_PLAIN] = {GENERIC_READ, OPEN_EXISTING, FILE_FLAG_OPEN_REPARSE_POINT},
    };
    SBX_AUTO_HANDLE HANDLE file =
        open_handle(path, modes[mode].access, modes[mode].disposition, modes[mode].flags, err);
    if (!file)
        return -1;
    if (GetFileType(file) != FILE_TYPE_DISK)
        return sbx_fail(err, SBX_INVALID_REQUEST, "%s is not an ordinary file", path);
    return sbx_stream_from_handle(SBX_TAKE(file), false, out, err);
}

int sbx_mark_as_downloaded(const char *path, struct sbx_error *err)
{
    static const char internet_zone[] = "[ZoneTransfer]\r\nZoneId=3\r\n";
    struct sbx_file_info info = {0};
    SBX_AUTO_NAMES struct sbx_names names = {0};
    if (sbx_file_info(path, &info, err) < 0 ||
        (info.kind == SBX_FOLDER && sbx_list_folder(path, &names, err) < 0))
        return -1;
    for (size_t i = 0; i < names.count; i++) {
        SBX_AUTO_FREE char *child = sbx_path_join(path, names.items[i]);
        if (sbx_mark_as_downloaded(child, err) < 0)
            return -1;
    }
    if (info.kind != SBX_FILE)
        return 0;
    SBX_AUTO_FREE char *mark = sbx_format("%s:Zone.Identifier", path);
    SBX_AUTO_STREAM struct sbx_stream *stream = NULL;
    return sbx_file_open(mark, SBX_OPEN_REPLACE, &stream, err) < 0
               ? -1
               : stream->write(stream, internet_zone, sizeof internet_zone - 1, err);
}

int sbx_file_create_like(const char *path, const char *model, struct sbx_stream **out,
                         struct sbx_error *err)
{
    SBX_AUTO_FREE wchar_t *wide = sbx_wide_path(path);
    SBX_AUTO_FREE wchar_t *wide_model = sbx_wide_path(model);
    if (!wide || !wide_model)
        return sbx_fail_memory(err);
    DWORD size = 0;
    GetFileSecurityW(wide_model, DACL_SECURITY_INFORMATION, NULL, 0, &size);
    /* No size: the file system has no access lists. */
    SBX_AUTO_FREE void *access = size ? malloc(size) : NULL;
    if (size && !access)
        return sbx_fail_memory(err);
    if (size && !GetFileSecurityW(wide_model, DACL_SECURITY_INFORMATION, access, size, &size))
        return sbx_fail_os(err, "read the permissions of %s", model);
    SECURITY_ATTRIBUTES security = {.nLength = sizeof security, .lpSecurityDescriptor = access};
    HANDLE file = CreateFileW(wide, GENERIC_WRITE, SHARE_ALL, &security, CREATE_NEW,
                              FILE_ATTRIBUTE_NORMAL, NULL);
    if (file == INVALID_HANDLE_VALUE)
        return sbx_fail_os(err, "create %s", path);
    return sbx_stream_from_handle(file, false, out, err);
}

bool sbx_create_whole_file(const char *path, const struct sbx_buf *contents)
{
    (void)path, (void)contents; /* Windows has no files without names */
    return false;
}

int sbx_file_map(const char *path, struct sbx_mapping *out, struct sbx_error *err)
{
    SBX_AUTO_HANDLE HANDLE file = open_handle(path, GENERIC_READ, OPEN_EXISTING, 0, err);
    LARGE_INTEGER size;
    if (!file)
        return -1;
    if (!GetFileSizeEx(file, &size))
        return sbx_fail_os(err, "read %s", path);
    void *data = NULL;
    if (size.QuadPart) {
        SBX_AUTO_HANDLE HANDLE section = CreateFileMappingW(file, NULL, PAGE_READONLY, 0, 0, NULL);
        if (!section || !(data = MapViewOfFile(section, FILE_MAP_READ, 0, 0, 0)))
            return sbx_fail_os(err, "read %s", path);
    }
    *out = (struct sbx_mapping){data, (size_t)size.QuadPart};
    return 0;
}

void sbx_file_unmap(struct sbx_mapping *mapping)
{
    if (mapping->data)
        UnmapViewOfFile(mapping->data);
    *mapping = (struct sbx_mapping){0};
}

/* Privacy is inherited here: sbx's folders lie in the user's profile. */
int sbx_make_folder(const char *path, struct sbx_error *err)
{
    SBX_AUTO_FREE wchar_t *wide = sbx_wide_path(path);
    if (!wide)
        return sbx_fail_memory(err);
    return CreateDirectoryW(wide, NULL) ? 0 : sbx_fail_os(err, "create the folder %s", path);
}

bool sbx_disk_is_nearly_full(const char *folder)
{
    SBX_AUTO_FREE wchar_t *wide = sbx_wide_path(folder);
    ULARGE_INTEGER free_bytes;
    return wide && GetDiskFreeSpaceExW(wide, &free_bytes, NULL, NULL) &&
           free_bytes.QuadPart < SBX_LEAST_FREE_BYTES;
}

int sbx_rename(const char *from, const char *to, struct sbx_error *err)
{
    SBX_AUTO_FREE wchar_t *wide_from = sbx_wide_path(from);
    SBX_AUTO_FREE wchar_t *wide_to = sbx_wide_path(to);
    if (!wide_from || !wide_to)
        return sbx_fail_memory(err);
    /* A file cannot be replaced while a reader or a virus scanner has it open, and nothing signals
     * when they are done. */
    int64_t deadline = sbx_deadline_in(RENAME_PATIENCE_MS);
    while (!MoveFileExW(wide_from, wide_to, MOVEFILE_REPLACE_EXISTING)) {
        bool busy =
            GetLastError() == ERROR_ACCESS_DENIED || GetLastError() == ERROR_SHARING_VIOLATION;
        if (!busy || is_folder(wide_to) || sbx_now() >= deadline)
            return sbx_fail_os(err, "move %s to %s", from, to);
        sbx_sleep(1);
    }
    return 0;
}

int sbx_list_folder(const char *path, struct sbx_names *out, struct sbx_error *err)
{
    SBX_AUTO_FREE char *pattern = sbx_path_join(path, "*");
    SBX_AUTO_FREE wchar_t *wide = sbx_wide_path(pattern);
    if (!wide)
        return sbx_fail_memory(err);
    WIN32_FIND_DATAW entry;
    HANDLE search = FindFirstFileExW(wide, FindExInfoBasic, &entry, FindExSearchNameMatch, NULL, 0);
    if (search == INVALID_HANDLE_VALUE)
        return sbx_fail_os(err, "list %s", path);
    int status = 0;
    do {
        /* Wine keeps the mark of a download as a file beside the one that has it. */
        if (wcscmp(entry.cFileName, L".") != 0 && wcscmp(entry.cFileName, L"..") != 0 &&
            !wcsstr(entry.cFileName, L":Zone.Identifier"))
            status = sbx_names_add(out, sbx_narrow(entry.cFileName), err);
    } while (status == 0 && FindNextFileW(search, &entry));
    if (status == 0 && GetLastError() != ERROR_NO_MORE_FILES)
        status = sbx_fail_os(err, "list %s", path);
    FindClose(search);
    sbx_names_sort(out);
    return status;
}

/* Removes a file, a link or an empty folder. */
static bool remove_entry(const wchar_t *path)
{
    DWORD attributes = GetFileAttributesW(path);
    if (attributes == INVALID_FILE_ATTRIBUTES)
        return GetLastError() == ERROR_FILE_NOT_FOUND || GetLastError() == ERROR_PATH_NOT_FOUND;
    if (attributes & FILE_ATTRIBUTE_READONLY)
        SetFileAttributesW(path, FILE_ATTRIBUTE_NORMAL);
    if (attributes & FILE_ATTRIBUTE_DIRECTORY ? RemoveDirectoryW(path) : DeleteFileW(path))
        return true;
    /* Wine says this of a link's target, which must not be emptied. */
    if (attributes & FILE_ATTRIBUTE_REPARSE_POINT && GetLastError() == ERROR_DIR_NOT_EMPTY)
        SetLastError(ERROR_ACCESS_DENIED);
    return false;
}

/* Removes the folder's entries, then the folder. On failure, `path` names what would not go. */
static bool remove_folder(wchar_t *path)
{
    wchar_t *end = path + wcslen(path);
    WIN32_FIND_DATAW entry;
    wcscpy(end, L"\\*");
    HANDLE search = FindFirstFileExW(path, FindExInfoBasic, &entry, FindExSearchNameMatch, NULL, 0);
    bool removed = search != INVALID_HANDLE_VALUE;
    for (bool more = removed; more; more = removed && FindNextFileW(search, &entry)) {
        wcscpy(end + 1, entry.cFileName);
        removed = wcscmp(end + 1, L".") == 0 || wcscmp(end + 1, L"..") == 0 || remove_entry(path);
    }
    DWORD failure = GetLastError();
    if (search != INVALID_HANDLE_VALUE)
        FindClose(search);
    SetLastError(failure);
    if (!removed)
        return false;
    *end = L'\0';
    if (remove_entry(path))
        return true;
    if (GetLastError() == ERROR_DIR_NOT_EMPTY) /* listing it again would find the same */
        SetLastError(ERROR_SHARING_VIOLATION);
    return false;
}

/* A guest can nest folders deeper than a stack, and make names such as `...` and `nul` that mean
 * something else once converted. So this is a loop, over names exactly as Windows gives them. */
int sbx_remove_tree(const char *path, struct sbx_error *err)
{
    SBX_AUTO_FREE wchar_t *top = sbx_wide_path(path);
    size_t top_length = top ? wcslen(top) : 0;
    SBX_AUTO_FREE wchar_t *current = malloc((top_length + LONGEST_PATH + MAX_PATH) * sizeof *top);
    if (!top || !current)
        return sbx_fail_memory(err);
    if (top_length && top[top_length - 1] == L'\\')
        top[--top_length] = L'\0';
    wcscpy(current, top);
    for (bool removed = remove_entry(current);; removed = remove_folder(current)) {
        if (!removed && GetLastError() != ERROR_DIR_NOT_EMPTY)
            return sbx_fail_os(err, "remove %s", path);
        if (removed && wcslen(current) == top_length)
            return 0;
        if (removed)
            *wcsrchr(current, L'\\') = L'\0';
    }
}

int sbx_file_try_lock(const char *path, enum sbx_lock_mode mode, struct sbx_file_lock **out,
                      struct sbx_error *err)
{
    SBX_AUTO_HANDLE HANDLE file =
        open_handle(path, GENERIC_READ | GENERIC_WRITE, OPEN_ALWAYS, 0, err);
    if (!file)
        return -1;
    DWORD flags =
        LOCKFILE_FAIL_IMMEDIATELY | (mode == SBX_LOCK_SHARED ? 0 : LOCKFILE_EXCLUSIVE_LOCK);
    if (!LockFileEx(file, flags, 0, 1, 0, &(OVERLAPPED){0}))
        return sbx_fail_os(err, "lock %s", path);
    *out = SBX_TAKE(file); /* the lock is its handle */
    return 0;
}

void sbx_file_unlock(struct sbx_file_lock **lock)
{
    HANDLE file = SBX_TAKE(*lock);
    if (file)
        UnlockFileEx(file, 0, 1, 0, &(OVERLAPPED){0});
    sbx_close_handle(&file);
}
