#include "base/win32/nt.h"

#include <errno.h>
#include <string.h>
#include <wchar.h>

#include "base/text.h"

enum {
    LISTING_BYTES = 16 << 10,
    SHARE_ALL = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE
};

NTSTATUS NTAPI NtQueryDirectoryFile(HANDLE folder, HANDLE event, PIO_APC_ROUTINE routine,
                                    void *context, IO_STATUS_BLOCK *outcome, void *entries,
                                    ULONG size, FILE_INFORMATION_CLASS kind, BOOLEAN only_one,
                                    UNICODE_STRING *pattern, BOOLEAN restart);

NTSTATUS NTAPI NtQueryFullAttributesFile(OBJECT_ATTRIBUTES *object,
                                         FILE_NETWORK_OPEN_INFORMATION *out);

int sbx_nt_fail(DWORD error)
{
    static const int numbers[][2] = {
        {ERROR_FILE_NOT_FOUND, ENOENT}, {ERROR_PATH_NOT_FOUND, ENOENT},
        {ERROR_DELETE_PENDING, ENOENT}, {ERROR_DIRECTORY, ENOTDIR},
        {ERROR_ACCESS_DENIED, EACCES},  {ERROR_SHARING_VIOLATION, EBUSY},
        {ERROR_FILE_EXISTS, EEXIST},    {ERROR_ALREADY_EXISTS, EEXIST},
        {ERROR_FILE_TOO_LARGE, EFBIG},
    };
    errno = EIO;
    for (size_t i = 0; i < SBX_COUNT(numbers); i++)
        if ((DWORD)numbers[i][0] == error)
            errno = numbers[i][1];
    SetLastError(error);
    return -1;
}

int sbx_nt_fail_status(NTSTATUS status)
{
    return sbx_nt_fail(RtlNtStatusToDosError(status));
}

static UNICODE_STRING counted(wchar_t *text)
{
    USHORT size = (USHORT)(wcslen(text) * sizeof *text);
    return (UNICODE_STRING){size, size, text};
}

static OBJECT_ATTRIBUTES object_in(HANDLE root, UNICODE_STRING *name)
{
    return (OBJECT_ATTRIBUTES){.Length = sizeof(OBJECT_ATTRIBUTES),
                               .RootDirectory = root,
                               .ObjectName = name,
                               .Attributes = OBJ_CASE_INSENSITIVE};
}

/* NULL for what is not one name, but a path or a stream's. */
static wchar_t *wide_name(const struct sbx_folder *folder, const char *name)
{
    SBX_AUTO_FREE wchar_t *wide = sbx_wide(name);
    if (wide && folder->fd >= 0 && !strpbrk(name, ":\\/") && wcslen(wide) <= MAX_PATH)
        return SBX_TAKE(wide);
    sbx_nt_fail(folder->fd < 0 ? ERROR_PATH_NOT_FOUND : ERROR_INVALID_NAME);
    return NULL;
}

bool sbx_nt_describe(wchar_t *path, FILE_NETWORK_OPEN_INFORMATION *out)
{
    if (wcsncmp(path, L"\\\\?\\", 4) != 0 || wcslen(path) > INT16_MAX)
        return false;
    path[1] = L'?';
    UNICODE_STRING text = counted(path);
    OBJECT_ATTRIBUTES object = object_in(NULL, &text);
    return NtQueryFullAttributesFile(&object, out) >= 0;
}

static DWORD reparse_tag(HANDLE entry)
{
    FILE_ATTRIBUTE_TAG_INFO info = {0};
    GetFileInformationByHandleEx(entry, FileAttributeTagInfo, &info, sizeof info);
    return info.FileAttributes & FILE_ATTRIBUTE_REPARSE_POINT ? info.ReparseTag : 0;
}

bool sbx_nt_is_link(const struct sbx_folder *folder, HANDLE entry)
{
    DWORD tag = reparse_tag(entry);
    return folder->is_ours ? tag != 0 : IsReparseTagNameSurrogate(tag);
}

static HANDLE open_relative(HANDLE root, wchar_t *name, ACCESS_MASK access, ULONG disposition,
                            ULONG options)
{
    UNICODE_STRING text = counted(name);
    OBJECT_ATTRIBUTES object = object_in(root, &text);
    IO_STATUS_BLOCK outcome;
    HANDLE handle = NULL;
    NTSTATUS status = NtCreateFile(&handle, access | SYNCHRONIZE | FILE_READ_ATTRIBUTES, &object,
                                   &outcome, NULL, FILE_ATTRIBUTE_NORMAL, SHARE_ALL, disposition,
                                   options | FILE_SYNCHRONOUS_IO_NONALERT, NULL, 0);
    return status < 0 && sbx_nt_fail_status(status) < 0 ? NULL : handle;
}

HANDLE sbx_nt_open(const struct sbx_folder *folder, const char *name, ACCESS_MASK access,
                   ULONG disposition, ULONG options)
{
    SBX_AUTO_FREE wchar_t *wide = wide_name(folder, name);
    if (!wide)
        return NULL;
    SBX_AUTO_HANDLE HANDLE entry = open_relative(LongToHandle(folder->fd), wide, access,
                                                 disposition, options | FILE_OPEN_REPARSE_POINT);
    if (entry && access & FILE_READ_DATA && reparse_tag(entry) && !sbx_nt_is_link(folder, entry))
        return open_relative(entry, (wchar_t[]){L""}, access, FILE_OPEN, options);
    return SBX_TAKE(entry);
}

static int add_name(const FILE_DIRECTORY_INFORMATION *entry, struct sbx_names *names)
{
    char name[3 * MAX_PATH];
    int size = WideCharToMultiByte(CP_UTF8, WC_ERR_INVALID_CHARS, entry->FileName,
                                   (int)(entry->FileNameLength / sizeof(wchar_t)), name,
                                   sizeof name - 1, NULL, NULL);
    name[size] = 0;
    /* Wine keeps a file's streams as files beside it. */
    if (!size || sbx_equal(name, ".") || sbx_equal(name, "..") || strchr(name, ':'))
        return 0;
    return sbx_names_add(names, sbx_copy(name), NULL) < 0 ? sbx_nt_fail(ERROR_OUTOFMEMORY) : 0;
}

/* On a handle of its own, as each remembers its first pattern. */
int sbx_nt_list(const struct sbx_folder *folder, const char *pattern, struct sbx_names *names,
                DWORD *attributes)
{
    SBX_AUTO_HANDLE HANDLE listed =
        sbx_nt_open(folder, "", FILE_LIST_DIRECTORY, FILE_OPEN, FILE_DIRECTORY_FILE);
    if (!listed)
        return errno == ENOENT ? 0 : -1;
    SBX_AUTO_FREE wchar_t *wide = sbx_wide(pattern);
    SBX_AUTO_FREE char *entries = malloc(LISTING_BYTES);
    if (!wide || !entries)
        return sbx_nt_fail(ERROR_OUTOFMEMORY);
    UNICODE_STRING text = counted(wide);
    IO_STATUS_BLOCK outcome;
    NTSTATUS status;
    while (
        (status = NtQueryDirectoryFile(listed, NULL, NULL, NULL, &outcome, entries, LISTING_BYTES,
                                       FileDirectoryInformation, FALSE, &text, FALSE)) >= 0) {
        const FILE_DIRECTORY_INFORMATION *entry = NULL;
        for (size_t at = 0; !entry || entry->NextEntryOffset; at += entry->NextEntryOffset) {
            entry = (void *)(entries + at);
            *attributes = entry->FileAttributes;
            if (add_name(entry, names) < 0)
                return -1;
        }
    }
    DWORD error = RtlNtStatusToDosError(status);
    return error == ERROR_NO_MORE_FILES || error == ERROR_FILE_NOT_FOUND ? 0 : sbx_nt_fail(error);
}
