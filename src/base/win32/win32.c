#include "base/win32/win32.h"

#include <wchar.h>

#include "base/clock.h"
#include "base/text.h"

/* After windows.h */
#include <winternl.h>

void sbx_close_handle(HANDLE *handle)
{
    DWORD saved = GetLastError();
    if (*handle && *handle != INVALID_HANDLE_VALUE)
        CloseHandle(*handle);
    *handle = NULL;
    SetLastError(saved);
}

wchar_t *sbx_wide(const char *text)
{
    int count = text ? MultiByteToWideChar(CP_UTF8, 0, text, -1, NULL, 0) : 0;
    wchar_t *wide = count ? malloc((size_t)count * sizeof *wide) : NULL;
    if (wide)
        MultiByteToWideChar(CP_UTF8, 0, text, -1, wide, count);
    return wide;
}

char *sbx_narrow(const wchar_t *text)
{
    int size = text ? WideCharToMultiByte(CP_UTF8, 0, text, -1, NULL, 0, NULL, NULL) : 0;
    char *narrow = size ? malloc((size_t)size) : NULL;
    if (narrow)
        WideCharToMultiByte(CP_UTF8, 0, text, -1, narrow, size, NULL, NULL);
    return narrow;
}

wchar_t *sbx_wide_path(const char *path)
{
    SBX_AUTO_FREE wchar_t *given = sbx_wide(path);
    DWORD count = given ? GetFullPathNameW(given, 0, NULL, NULL) : 0;
    if (count == 0)
        return SBX_TAKE(given);
    SBX_AUTO_FREE wchar_t *full = malloc(count * sizeof *full);
    if (!full || !GetFullPathNameW(given, count, full, NULL))
        return NULL;
    bool is_unc = full[0] == L'\\' && full[1] == L'\\';
    if (is_unc && (full[2] == L'?' || full[2] == L'.'))
        return SBX_TAKE(full);
    const wchar_t *prefix = is_unc ? L"\\\\?\\UNC" : L"\\\\?\\";
    wchar_t *prefixed = malloc((wcslen(prefix) + count) * sizeof *prefixed);
    return prefixed ? wcscat(wcscpy(prefixed, prefix), full + is_unc) : NULL;
}

char *sbx_narrow_path(const wchar_t *path)
{
    SBX_AUTO_FREE char *narrow = sbx_narrow(path);
    if (sbx_starts_with(narrow, "\\\\?\\UNC\\"))
        return sbx_format("\\%s", narrow + 7);
    return sbx_starts_with(narrow, "\\\\?\\") ? sbx_copy(narrow + 4) : SBX_TAKE(narrow);
}

/* Wine's GetFinalPathNameByHandleW() stops at MAX_PATH. The handle's own name, which there is
 * \??\C:\..., does not. */
static char *long_path_under_wine(HANDLE file)
{
    FARPROC address = GetProcAddress(GetModuleHandleW(L"ntdll"), "NtQueryObject");
    __typeof__(NtQueryObject) *query = (void *)address;
    ULONG size = sizeof(OBJECT_NAME_INFORMATION) + USHRT_MAX;
    SBX_AUTO_FREE OBJECT_NAME_INFORMATION *info = calloc(1, size + sizeof(wchar_t));
    if (!query || !info || query(file, ObjectNameInformation, info, size, NULL) != 0 ||
        !info->Name.Buffer || wcsncmp(info->Name.Buffer, L"\\??\\", 4) != 0)
        return NULL;
    info->Name.Buffer[1] = L'\\';
    return sbx_narrow_path(info->Name.Buffer);
}

char *sbx_path_of_handle(HANDLE file)
{
    DWORD count = GetFinalPathNameByHandleW(file, NULL, 0, 0) + 1;
    if (count == 1 && GetLastError() == ERROR_MORE_DATA)
        return long_path_under_wine(file);
    SBX_AUTO_FREE wchar_t *path = count > 1 ? malloc(count * sizeof *path) : NULL;
    DWORD length = path ? GetFinalPathNameByHandleW(file, path, count, 0) : 0;
    return length && length < count ? sbx_narrow_path(path) : NULL;
}

DWORD sbx_timeout_until(int64_t deadline)
{
    int64_t left = sbx_time_left(deadline);
    return left == SBX_NEVER ? INFINITE : (DWORD)SBX_MIN(left, INT32_MAX);
}

HANDLE sbx_open_null_device(void)
{
    SECURITY_ATTRIBUTES inheritable = {.nLength = sizeof inheritable, .bInheritHandle = TRUE};
    HANDLE null =
        CreateFileW(L"NUL", GENERIC_READ | GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_WRITE,
                    &inheritable, OPEN_EXISTING, 0, NULL);
    /* An AppContainer may be denied NUL. A pipe whose other end has gone reads as empty too. */
    SBX_AUTO_HANDLE HANDLE other_end = NULL;
    if (null == INVALID_HANDLE_VALUE)
        sbx_create_pipe(PIPE_ACCESS_DUPLEX, &other_end, &null, NULL);
    return null;
}

const char *sbx_version_of_wine(void)
{
    const char *(*version)(void) =
        (void *)GetProcAddress(GetModuleHandleW(L"ntdll"), "wine_get_version");
    return version ? version() : NULL;
}

/* Stands for the console of whichever process inherits it. */
static HANDLE open_any_console(bool for_input)
{
    UNICODE_STRING name;
    RtlInitUnicodeString(&name,
                         for_input ? L"\\Device\\ConDrv\\Input" : L"\\Device\\ConDrv\\Output");
    OBJECT_ATTRIBUTES attributes;
    InitializeObjectAttributes(&attributes, &name, OBJ_INHERIT, NULL, NULL);
    HANDLE handle = NULL;
    NtCreateFile(&handle, GENERIC_READ | GENERIC_WRITE | SYNCHRONIZE, &attributes,
                 &(IO_STATUS_BLOCK){0}, NULL, 0, FILE_SHARE_READ | FILE_SHARE_WRITE, FILE_CREATE,
                 FILE_NON_DIRECTORY_FILE | FILE_SYNCHRONOUS_IO_NONALERT, NULL, 0);
    return handle;
}

/* Windows gives a program its pseudo console for the handles that are NULL; Wine 8 does not. */
static HANDLE open_stand_in(const struct sbx_process_options *options, size_t index)
{
    if (options->console)
        return sbx_version_of_wine() ? open_any_console(index == 0) : NULL;
    return options->standard[index] ? NULL : sbx_open_null_device();
}

bool sbx_create_process(const struct sbx_process_options *options, PROCESS_INFORMATION *out)
{
    SBX_AUTO_FREE wchar_t *program = sbx_wide(options->program);
    SBX_AUTO_FREE wchar_t *line = sbx_wide(options->command_line);
    SBX_AUTO_FREE wchar_t *folder = sbx_wide(options->folder);
    SIZE_T size = 0;
    InitializeProcThreadAttributeList(NULL, 2, 0, &size);
    SBX_AUTO_FREE LPPROC_THREAD_ATTRIBUTE_LIST attributes = malloc(size);
    if (!line || !attributes || (options->program && !program) || (options->folder && !folder)) {
        SetLastError(ERROR_OUTOFMEMORY);
        return false;
    }
    if (!InitializeProcThreadAttributeList(attributes, 2, 0, &size))
        return false;

    HANDLE standard[3];
    HANDLE stand_ins[3];
    for (size_t i = 0; i < SBX_COUNT(standard); i++) {
        stand_ins[i] = open_stand_in(options, i);
        standard[i] = options->console || stand_ins[i] ? stand_ins[i] : options->standard[i];
    }
    STARTUPINFOEXW startup = {
        .StartupInfo = {.cb = sizeof startup,
                        .dwFlags = STARTF_USESTDHANDLES,
                        .hStdInput = standard[0],
                        .hStdOutput = standard[1],
                        .hStdError = standard[2]},
        .lpAttributeList = attributes,
    };
    DWORD flags = options->flags | EXTENDED_STARTUPINFO_PRESENT | CREATE_UNICODE_ENVIRONMENT;
    bool inherits = !options->console || standard[0];
    bool created =
        (!options->console ||
         UpdateProcThreadAttribute(attributes, 0, PROC_THREAD_ATTRIBUTE_PSEUDOCONSOLE,
                                   options->console, sizeof(HPCON), NULL, NULL)) &&
        (!inherits || UpdateProcThreadAttribute(attributes, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST,
                                                standard, sizeof standard, NULL, NULL)) &&
        CreateProcessW(program, line, NULL, NULL, inherits, flags, options->environment, folder,
                       &startup.StartupInfo, out);
    DWORD failure = GetLastError();
    for (size_t i = 0; i < SBX_COUNT(stand_ins); i++)
        sbx_close_handle(&stand_ins[i]);
    DeleteProcThreadAttributeList(attributes);
    SetLastError(failure);
    return created;
}
