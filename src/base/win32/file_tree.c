#include <errno.h>
#include <string.h>
#include <wchar.h>

#include "base/clock.h"
#include "base/file_tree_system.h"
#include "base/path.h"
#include "base/text.h"
#include "base/win32/nt.h"
#include "base/winpath.h"

enum {
    CHUNK = 32 << 10,
    TICK_NS = 100,
    BUSY_PATIENCE_MS = 2000,
    BUSY_RETRY_MS = 5
};

static const int64_t ticks_until_1970 = 116444736000000000;

const bool sbx_has_windows_names = true;
const size_t sbx_most_flushed_singly = SIZE_MAX;

int sbx_fail_too_deep(void)
{
    return sbx_nt_fail(ERROR_FILENAME_EXCED_RANGE);
}

static int fail(void)
{
    return sbx_nt_fail(GetLastError());
}

static uint64_t nanoseconds(int64_t ticks)
{
    return (uint64_t)(ticks - ticks_until_1970) * TICK_NS;
}

uint64_t sbx_stamp_clock(void)
{
    FILETIME now;
    GetSystemTimeAsFileTime(&now);
    return nanoseconds((int64_t)now.dwHighDateTime << 32 | now.dwLowDateTime);
}

void sbx_folder_close(struct sbx_folder *folder)
{
    sbx_close_handle(&(HANDLE){LongToHandle(folder->turn)});
    sbx_close_handle(&(HANDLE){LongToHandle(folder->fd)});
    *folder = SBX_NO_FOLDER;
}

static int give_folder(HANDLE handle, bool is_ours, struct sbx_folder *out)
{
    *out = (struct sbx_folder){handle ? HandleToLong(handle) : -1, is_ours};
    return out->fd < 0 ? fail() : 0;
}

int sbx_folder_open(const char *path, bool is_ours, struct sbx_folder *out)
{
    SBX_AUTO_FREE wchar_t *wide = sbx_wide_path(path);
    HANDLE folder =
        CreateFileW(wide, FILE_TRAVERSE | FILE_READ_ATTRIBUTES,
                    FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, NULL, OPEN_EXISTING,
                    FILE_FLAG_BACKUP_SEMANTICS | FILE_FLAG_OPEN_REPARSE_POINT, NULL);
    if (give_folder(folder, is_ours, out) < 0)
        return -1;
    if (!sbx_nt_is_link(out, folder))
        return 0;
    sbx_folder_close(out);
    return sbx_nt_fail(ERROR_DIRECTORY);
}

int sbx_folder_reopen(const struct sbx_folder *folder, struct sbx_folder *out)
{
    HANDLE copy = NULL;
    *out = SBX_NO_FOLDER;
    if (folder->fd < 0)
        return 0;
    DuplicateHandle(GetCurrentProcess(), LongToHandle(folder->fd), GetCurrentProcess(), &copy, 0,
                    FALSE, DUPLICATE_SAME_ACCESS);
    return give_folder(copy, folder->is_ours, out);
}

static uint64_t mode_of(bool is_link, DWORD attributes)
{
    if (is_link)
        return S_IFLNK | 0777;
    return attributes & FILE_ATTRIBUTE_DIRECTORY ? S_IFDIR | 0755 : S_IFREG | 0644;
}

static int stamp_handle(const struct sbx_folder *folder, HANDLE entry, struct sbx_stamp *out)
{
    BY_HANDLE_FILE_INFORMATION info;
    FILE_BASIC_INFO times;
    if (!GetFileInformationByHandle(entry, &info) ||
        !GetFileInformationByHandleEx(entry, FileBasicInfo, &times, sizeof times))
        return fail();
    *out = (struct sbx_stamp){mode_of(sbx_nt_is_link(folder, entry), info.dwFileAttributes),
                              (uint64_t)info.nFileSizeHigh << 32 | info.nFileSizeLow,
                              (uint64_t)info.nFileIndexHigh << 32 | info.nFileIndexLow,
                              nanoseconds(times.LastWriteTime.QuadPart),
                              nanoseconds(times.ChangeTime.QuadPart)};
    return 0;
}

/* Leaves `entry` NULL where nothing is spelled so, or it cannot be opened as what it is. */
static int find(const struct sbx_folder *folder, const char *name, ACCESS_MASK access,
                HANDLE *entry, struct sbx_stamp *out)
{
    SBX_AUTO_NAMES struct sbx_names found = {0};
    DWORD attributes = 0;
    *out = (struct sbx_stamp){0};
    if (sbx_nt_list(folder, name, &found, &attributes) < 0)
        return -1;
    bool is_there = false;
    for (size_t i = 0; i < found.count; i++)
        is_there |= sbx_equal(found.items[i], name);
    if (!is_there)
        return 0;
    if (sbx_file_name_problem(name)) {
        out->mode = S_IFIFO;
        return 0;
    }
    if (!(*entry = sbx_nt_open(folder, name, access, FILE_OPEN, 0)))
        return errno == ENOENT ? 0 : -1;
    if (stamp_handle(folder, *entry, out) < 0)
        return -1;
    /* Wine opens the target of a link, and owns up to it only in the listing. */
    FILE_BASIC_INFO opened = {0};
    GetFileInformationByHandleEx(*entry, FileBasicInfo, &opened, sizeof opened);
    bool is_hidden_link = attributes & ~opened.FileAttributes & FILE_ATTRIBUTE_REPARSE_POINT;
    if (S_ISLNK(out->mode) || is_hidden_link)
        out->mode = folder->is_ours ? S_IFIFO : S_IFLNK | 0777;
    return 0;
}

int sbx_folder_enter(const struct sbx_folder *parent, const char *name, struct sbx_folder *out)
{
    SBX_AUTO_HANDLE HANDLE entry = NULL;
    struct sbx_stamp stamp;
    *out = SBX_NO_FOLDER;
    if (find(parent, name, 0, &entry, &stamp) < 0)
        return -1;
    return S_ISDIR(stamp.mode) ? give_folder(SBX_TAKE(entry), parent->is_ours, out) : 0;
}

/* A name that lasts as long as a handle to it does. */
bool sbx_folder_try_turn(struct sbx_folder *folder)
{
    BY_HANDLE_FILE_INFORMATION info = {0};
    char name[64];
    GetFileInformationByHandle(LongToHandle(folder->fd), &info);
    snprintf(name, sizeof name, "Global\\sbx-turn-%lx-%lx-%lx", info.dwVolumeSerialNumber,
             info.nFileIndexHigh, info.nFileIndexLow);
    SBX_AUTO_HANDLE HANDLE turn = CreateEventA(NULL, TRUE, FALSE, name);
    if (!turn || GetLastError() == ERROR_ALREADY_EXISTS)
        return false;
    folder->turn = HandleToLong(SBX_TAKE(turn));
    return true;
}

bool sbx_folder_is_writable(const struct sbx_folder *folder)
{
    SBX_AUTO_HANDLE HANDLE handle =
        sbx_nt_open(folder, "", FILE_ADD_FILE, FILE_OPEN, FILE_DIRECTORY_FILE);
    return handle;
}

int sbx_folder_list_some(const struct sbx_folder *folder,
                         bool (*wants)(const json_t *, const char *name), const json_t *patterns,
                         struct sbx_names *names)
{
    (void)wants, (void)patterns;
    if (sbx_nt_list(folder, "*", names, &(DWORD){0}) < 0)
        return -1;
    sbx_sort_without_repeats(names);
    return 0;
}

int sbx_stamp_of(const struct sbx_folder *folder, const char *name, struct sbx_stamp *out)
{
    SBX_AUTO_HANDLE HANDLE entry = NULL;
    return *name ? find(folder, name, 0, &entry, out) : sbx_stamp_of_namesake(folder, name, out);
}

int sbx_stamp_of_namesake(const struct sbx_folder *folder, const char *name, struct sbx_stamp *out)
{
    SBX_AUTO_HANDLE HANDLE entry = sbx_nt_open(folder, name, 0, FILE_OPEN, 0);
    *out = (struct sbx_stamp){0};
    return entry ? stamp_handle(folder, entry, out) : errno == ENOENT ? 0 : -1;
}

int sbx_glance_at(const struct sbx_folder *folder, const char *name, const char *path,
                  struct sbx_stamp *out)
{
    SBX_AUTO_FREE wchar_t *wide = sbx_file_name_problem(name) ? NULL : sbx_wide_path(path);
    FILE_NETWORK_OPEN_INFORMATION info;
    if (!wide || !sbx_nt_describe(wide, &info))
        return sbx_stamp_of_namesake(folder, name, out);
    *out = (struct sbx_stamp){
        mode_of(info.FileAttributes & FILE_ATTRIBUTE_REPARSE_POINT, info.FileAttributes),
        (uint64_t)info.EndOfFile.QuadPart, 0, nanoseconds(info.LastWriteTime.QuadPart),
        nanoseconds(info.ChangeTime.QuadPart)};
    return 0;
}

static HANDLE open_plain(const struct sbx_folder *folder, const char *name, ACCESS_MASK access)
{
    SBX_AUTO_HANDLE HANDLE file =
        sbx_nt_open(folder, name, access, FILE_OPEN, FILE_NON_DIRECTORY_FILE);
    if (file && sbx_nt_is_link(folder, file)) {
        sbx_nt_fail(ERROR_ACCESS_DENIED);
        return NULL;
    }
    return SBX_TAKE(file);
}

int sbx_open_stream_in(const struct sbx_folder *folder, const char *name, struct sbx_stream **out)
{
    HANDLE file = open_plain(folder, name, FILE_GENERIC_READ);
    return file ? sbx_stream_from_handle(file, false, out, NULL) : -1;
}

int sbx_create_stream_in(const struct sbx_folder *folder, const char *name, uint64_t mode,
                         struct sbx_stream **out)
{
    (void)mode;
    HANDLE file =
        sbx_nt_open(folder, name, FILE_GENERIC_WRITE, FILE_CREATE, FILE_NON_DIRECTORY_FILE);
    return file ? sbx_stream_from_handle(file, false, out, NULL) : -1;
}

int sbx_read_in(const struct sbx_folder *folder, const char *name, size_t limit,
                struct sbx_buf *out)
{
    SBX_AUTO_HANDLE HANDLE file = open_plain(folder, name, FILE_GENERIC_READ);
    char chunk[CHUNK];
    DWORD count = 1;
    for (size_t total = 0; count; sbx_buf_add(out, chunk, count)) {
        if (!file || !ReadFile(file, chunk, sizeof chunk, &count, NULL))
            return fail();
        if ((total += count) > limit)
            return sbx_nt_fail(ERROR_FILE_TOO_LARGE);
    }
    return out->failed ? sbx_nt_fail(ERROR_OUTOFMEMORY) : 0;
}

bool sbx_same_contents(const struct sbx_folder *a, const struct sbx_folder *b, const char *name)
{
    SBX_AUTO_HANDLE HANDLE one = open_plain(a, name, FILE_GENERIC_READ);
    SBX_AUTO_HANDLE HANDLE other = open_plain(b, name, FILE_GENERIC_READ);
    char chunks[2][CHUNK];
    DWORD counts[2] = {1};
    while (counts[0])
        if (!one || !other || !ReadFile(one, chunks[0], CHUNK, &counts[0], NULL) ||
            !ReadFile(other, chunks[1], CHUNK, &counts[1], NULL) || counts[0] != counts[1] ||
            memcmp(chunks[0], chunks[1], counts[0]) != 0)
            return false;
    return true;
}

/* The contents alone: no other stream, attribute or access list. */
int sbx_copy_entry(const struct sbx_folder *from, const char *name, const struct sbx_stamp *stamp,
                   const struct sbx_folder *to, const char *new_name)
{
    if (!S_ISREG(stamp->mode))
        return sbx_nt_fail(ERROR_ACCESS_DENIED);
    SBX_AUTO_HANDLE HANDLE source = open_plain(from, name, FILE_GENERIC_READ);
    SBX_AUTO_HANDLE HANDLE copy =
        source ? sbx_nt_open(to, new_name, FILE_GENERIC_WRITE, FILE_CREATE, FILE_NON_DIRECTORY_FILE)
               : NULL;
    char chunk[CHUNK];
    DWORD count = 1;
    for (uint64_t left = stamp->size; copy && left && count; left -= count)
        if (!ReadFile(source, chunk, (DWORD)SBX_MIN(left, CHUNK), &count, NULL) ||
            !WriteFile(copy, chunk, count, &(DWORD){0}, NULL))
            return fail();
    return copy ? 0 : -1;
}

int sbx_make_folder_in(const struct sbx_folder *folder, const char *name, uint64_t mode)
{
    (void)mode;
    SBX_AUTO_HANDLE HANDLE made =
        sbx_nt_open(folder, name, FILE_LIST_DIRECTORY, FILE_CREATE, FILE_DIRECTORY_FILE);
    return made ? 0 : -1;
}

/* One may lead to another computer, to which Explorer would then offer the user's password. */
int sbx_make_link_in(const struct sbx_folder *folder, const char *name, const char *target)
{
    (void)folder, (void)name, (void)target;
    return sbx_nt_fail(ERROR_NOT_SUPPORTED);
}

static int set_modified(HANDLE entry, uint64_t modified)
{
    FILE_BASIC_INFO times = {.LastWriteTime.QuadPart =
                                 (int64_t)modified / TICK_NS + ticks_until_1970};
    return entry && SetFileInformationByHandle(entry, FileBasicInfo, &times, sizeof times) ? 0
                                                                                           : fail();
}

int sbx_set_stream_modified(struct sbx_stream *file, uint64_t modified)
{
    return set_modified(sbx_handle_of_stream(file), modified);
}

int sbx_set_modified(const struct sbx_folder *folder, const char *name, uint64_t modified)
{
    SBX_AUTO_HANDLE HANDLE entry = sbx_nt_open(folder, name, FILE_WRITE_ATTRIBUTES, FILE_OPEN, 0);
    return set_modified(entry, modified);
}

static void make_removable(const struct sbx_folder *folder, const char *name)
{
    SBX_AUTO_HANDLE HANDLE entry = sbx_nt_open(folder, name, FILE_WRITE_ATTRIBUTES, FILE_OPEN, 0);
    if (!entry) /* Wine neither grants that right to a read-only file, nor asks for it */
        entry = sbx_nt_open(folder, name, FILE_READ_ATTRIBUTES, FILE_OPEN, 0);
    FILE_BASIC_INFO info;
    if (!entry || !GetFileInformationByHandleEx(entry, FileBasicInfo, &info, sizeof info) ||
        !(info.FileAttributes & FILE_ATTRIBUTE_READONLY))
        return;
    info = (FILE_BASIC_INFO){.FileAttributes = FILE_ATTRIBUTE_NORMAL};
    SetFileInformationByHandle(entry, FileBasicInfo, &info, sizeof info);
}

/* A reader or a virus scanner may have either file open, and nothing signals when it is done. */
static int change_name(const struct sbx_folder *folder, const char *name, void *how, size_t size,
                       FILE_INFORMATION_CLASS kind)
{
    for (int64_t deadline = sbx_deadline_in(BUSY_PATIENCE_MS);; sbx_sleep(BUSY_RETRY_MS)) {
        SBX_AUTO_HANDLE HANDLE entry = sbx_nt_open(folder, name, DELETE, FILE_OPEN, 0);
        IO_STATUS_BLOCK outcome;
        NTSTATUS status = entry ? NtSetInformationFile(entry, &outcome, how, (ULONG)size, kind) : 0;
        if (entry && status >= 0)
            return 0;
        if (entry)
            sbx_nt_fail_status(status);
        if ((errno != EACCES && errno != EBUSY) || sbx_now() >= deadline)
            return -1;
    }
}

int sbx_move_entry(const struct sbx_folder *from, const char *name, const struct sbx_folder *to,
                   const char *new_name, bool replaces)
{
    SBX_AUTO_FREE wchar_t *wide = sbx_wide(new_name);
    size_t length = wide ? wcslen(wide) * sizeof *wide : 0;
    SBX_AUTO_FREE FILE_RENAME_INFORMATION *how = calloc(1, sizeof *how + length);
    if (!wide || !how || strpbrk(new_name, ":\\/"))
        return sbx_nt_fail(wide && how ? ERROR_INVALID_NAME : ERROR_OUTOFMEMORY);
    *how = (FILE_RENAME_INFORMATION){replaces, LongToHandle(to->fd), (ULONG)length};
    memcpy(how->FileName, wide, length + sizeof *wide);
    if (replaces)
        make_removable(to, new_name);
    return change_name(from, name, how, sizeof *how + length, FileRenameInformation);
}

int sbx_remove_entry(const struct sbx_folder *folder, const char *name, bool is_folder)
{
    (void)is_folder;
    make_removable(folder, name);
    return change_name(folder, name, &(BOOLEAN){TRUE}, sizeof(BOOLEAN), FileDispositionInformation);
}

int sbx_remove_tree_in(const struct sbx_folder *folder, const char *name, struct sbx_error *err)
{
    SBX_AUTO_FREE char *parent = sbx_path_of_handle(LongToHandle(folder->fd));
    if (!parent)
        return sbx_fail_os(err, "remove %s", name);
    SBX_AUTO_FREE char *path = sbx_path_join(parent, name);
    return sbx_remove_tree(path, err);
}

void sbx_flush_entry(const struct sbx_folder *folder, const char *name)
{
    SBX_AUTO_HANDLE HANDLE file = open_plain(folder, name, FILE_GENERIC_WRITE);
    if (file)
        FlushFileBuffers(file);
}

void sbx_flush_disk(const struct sbx_folder *folder)
{
    (void)folder;
}

/* NULL if it has none. */
static void *read_security(HANDLE entry, SECURITY_INFORMATION what)
{
    DWORD size = 0;
    GetKernelObjectSecurity(entry, what, NULL, 0, &size);
    SBX_AUTO_FREE void *security = size ? malloc(size) : NULL;
    return security && GetKernelObjectSecurity(entry, what, security, size, &size)
               ? SBX_TAKE(security)
               : NULL;
}

void sbx_match_owner(const struct sbx_folder *folder, const char *name,
                     const struct sbx_folder *model_folder, const char *model)
{
    SBX_AUTO_HANDLE HANDLE old = *model ? open_plain(model_folder, model, READ_CONTROL) : NULL;
    SBX_AUTO_HANDLE HANDLE new = old ? open_plain(folder, name, WRITE_DAC) : NULL;
    SBX_AUTO_FREE void *security = new ? read_security(old, DACL_SECURITY_INFORMATION) : NULL;
    if (security)
        SetKernelObjectSecurity(new, DACL_SECURITY_INFORMATION, security);
}

static void *read_owner(const char *path, PSID *owner)
{
    SBX_AUTO_FOLDER struct sbx_folder place = SBX_NO_FOLDER;
    sbx_folder_open(path, false, &place);
    SBX_AUTO_HANDLE HANDLE entry = sbx_nt_open(&place, "", READ_CONTROL, FILE_OPEN, 0);
    void *security = entry ? read_security(entry, OWNER_SECURITY_INFORMATION) : NULL;
    if (security)
        GetSecurityDescriptorOwner(security, owner, &(BOOL){0});
    return security;
}

bool sbx_have_same_owner(const char *path, const char *other)
{
    PSID owners[2] = {NULL};
    SBX_AUTO_FREE void *first = read_owner(path, &owners[0]);
    SBX_AUTO_FREE void *second = read_owner(other, &owners[1]);
    return owners[0] && owners[1] && EqualSid(owners[0], owners[1]);
}
