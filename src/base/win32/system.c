#include "base/system.h"

#include <string.h>

#include "base/diversion.h"
#include "base/hosted.h"
#include "base/path.h"
#include "base/text.h"
#include "base/win32/win32.h"

/* After windows.h */
#include <ntsecapi.h>

enum {
    LONGEST_PATH = 32768,
    INTERRUPTED_STATUS = 130
};

static struct sbx_cancel *cancel_on_interrupt;

static BOOL WINAPI on_console_event(DWORD event)
{
    if (event == CTRL_C_EVENT && sbx_signal_is_diverted(SBX_SIGNAL_INTERRUPT))
        return TRUE;
    if (cancel_on_interrupt->requested)
        ExitProcess(INTERRUPTED_STATUS);
    sbx_cancel_request(cancel_on_interrupt);
    return TRUE;
}

void sbx_cancel_on_interrupt(struct sbx_cancel *cancel)
{
    cancel_on_interrupt = cancel;
    SetConsoleCtrlHandler(on_console_event, TRUE);
}

char *sbx_environment(const char *name)
{
    SBX_AUTO_FREE wchar_t *wide_name = sbx_wide(name);
    DWORD count = wide_name ? GetEnvironmentVariableW(wide_name, NULL, 0) : 0;
    SBX_AUTO_FREE wchar_t *value = count > 1 ? malloc(count * sizeof *value) : NULL;
    return value && GetEnvironmentVariableW(wide_name, value, count) ? sbx_narrow(value) : NULL;
}

char *sbx_current_folder(void)
{
    SBX_AUTO_FREE wchar_t *path = malloc(LONGEST_PATH * sizeof *path);
    return path && GetCurrentDirectoryW(LONGEST_PATH, path) ? sbx_narrow_path(path) : NULL;
}

char *sbx_own_executable(void)
{
    if (sbx_hosted_executable())
        return sbx_copy(sbx_hosted_executable());
    SBX_AUTO_FREE wchar_t *path = malloc(LONGEST_PATH * sizeof *path);
    return path && GetModuleFileNameW(NULL, path, LONGEST_PATH) ? sbx_narrow_path(path) : NULL;
}

int64_t sbx_own_pid(void)
{
    return GetCurrentProcessId();
}

char *sbx_guest_folder_of(const char *executable)
{
    SBX_AUTO_FREE char *bin = sbx_path_parent(executable);
    return sbx_path_join(bin, "guest");
}

char *sbx_known_folder(enum sbx_known_folder which)
{
    static const struct {
        const char *variable;
        const char *below;
    } places[] = {
        [SBX_FOLDER_HOME] = {"USERPROFILE", ""},
        [SBX_FOLDER_CONFIG] = {"APPDATA", "sbx"},
        [SBX_FOLDER_STATE] = {"LOCALAPPDATA", "sbx"},
        [SBX_FOLDER_CACHE] = {"LOCALAPPDATA", "sbx/cache"},
    };
    if (which == SBX_FOLDER_GUEST) {
        SBX_AUTO_FREE char *executable = sbx_own_executable();
        return sbx_guest_folder_of(executable);
    }
    SBX_AUTO_FREE char *base = sbx_environment(places[which].variable);
    return sbx_path_join(base, places[which].below);
}

uint64_t sbx_random(void)
{
    uint64_t number = 0;
    RtlGenRandom(&number, sizeof number);
    return number;
}

enum sbx_code sbx_last_os_error(char *text, size_t size)
{
    DWORD number = GetLastError();
    wchar_t wide[200] = L"";
    DWORD length = FormatMessageW(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS, NULL,
                                  number, 0, wide, SBX_COUNT(wide), NULL);
    while (length && wcschr(L". \r\n", wide[length - 1]))
        wide[--length] = L'\0';
    SBX_AUTO_FREE char *message = sbx_narrow(wide);
    snprintf(text, size, "%s (error %lu)", message && *message ? message : "failed", number);
    switch (number) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
    case ERROR_INVALID_DRIVE:
    case ERROR_DIRECTORY:
        return SBX_NOT_FOUND;
    case ERROR_FILE_EXISTS:
    case ERROR_ALREADY_EXISTS:
    case ERROR_SHARING_VIOLATION:
    case ERROR_LOCK_VIOLATION:
        return SBX_CONFLICT;
    case ERROR_ACCESS_DENIED:
        return SBX_DENIED;
    case ERROR_DISK_FULL:
    case ERROR_HANDLE_DISK_FULL:
        return SBX_NO_CAPACITY;
    case ERROR_INVALID_NAME:
    case ERROR_FILENAME_EXCED_RANGE:
        return SBX_INVALID_REQUEST;
    default:
        return SBX_INTERNAL;
    }
}
