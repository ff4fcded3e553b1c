#include "windows/wine_boot.h"

#include <stdatomic.h>
#include <string.h>
#include <wchar.h>

#include "base/clock.h"
#include "base/text.h"
#include "base/thread.h"
#include "base/win32/win32.h"
#include "windows/wine_shortcuts.h"
#include "wire/wine_shortcuts.h"

/* After windows.h */
#include <tlhelp32.h>

enum {
    DESKTOP_TIMEOUT_MS = 120000,
    DESKTOP_RETRY_MS = 2
};

void join_desktop(void)
{
    static struct sbx_mutex mutex;
    static bool has_joined;
    SBX_LOCKED(&mutex);
    if (!has_joined)
        GetDesktopWindow();
    has_joined = true;
}

static void join_desktop_early(void *unused)
{
    (void)unused;
    join_desktop();
}

static void close_service(SC_HANDLE *handle)
{
    if (*handle)
        CloseServiceHandle(*handle);
}

/* Wine starts one service at a time, and tires of waiting for its turn. */
static int ensure_service(SC_HANDLE manager, const char *name, struct sbx_error *err)
{
    SBX_AUTO(close_service) SC_HANDLE service = OpenServiceA(manager, name, SERVICE_START);
    DWORD failure = ERROR_SERVICE_DATABASE_LOCKED;
    while (service && failure == ERROR_SERVICE_DATABASE_LOCKED)
        failure = StartServiceW(service, 0, NULL) ? 0 : GetLastError();
    return !failure || failure == ERROR_SERVICE_ALREADY_RUNNING
               ? 0
               : sbx_fail_os(err, "start Wine's service %s", name);
}

static int start_services(bool has_shortcuts, struct sbx_error *err)
{
    SBX_AUTO(close_service) SC_HANDLE manager = OpenSCManagerW(NULL, NULL, SC_MANAGER_CONNECT);
    /* The desktop wants this one, and would start it only as its last step. */
    ensure_service(manager, "RpcSs", NULL);
    for (size_t i = 0; has_shortcuts && i < SBX_COUNT(sbx_wine_shortcuts); i++) {
        const char *key = sbx_wine_shortcuts[i].key;
        if (sbx_starts_with(key, SBX_SERVICES_KEY) &&
            ensure_service(manager, key + strlen(SBX_SERVICES_KEY), err) < 0)
            return -1;
    }
    return 0;
}

static HANDLE find_explorer(void)
{
    SBX_AUTO_HANDLE HANDLE list = CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0);
    PROCESSENTRY32W entry = {.dwSize = sizeof entry};
    for (BOOL more = Process32FirstW(list, &entry); more; more = Process32NextW(list, &entry))
        if (wcscmp(entry.szExeFile, L"explorer.exe") == 0)
            return OpenProcess(SYNCHRONIZE | PROCESS_QUERY_INFORMATION, FALSE, entry.th32ProcessID);
    return NULL;
}

/* Until it has made the desktop's window, a program that wants one would start a second. */
static int await_explorer(struct sbx_error *err)
{
    for (int64_t deadline = sbx_deadline_in(DESKTOP_TIMEOUT_MS); sbx_now() < deadline;
         sbx_sleep(DESKTOP_RETRY_MS)) {
        SBX_AUTO_HANDLE HANDLE explorer = find_explorer();
        if (explorer && WaitForInputIdle(explorer, sbx_timeout_until(deadline)) == 0)
            return 0;
    }
    return sbx_fail(err, SBX_INTERNAL, "timed out waiting for Wine's desktop");
}

int start_desktop(bool is_under_way, struct sbx_error *err)
{
    static atomic_flag started = ATOMIC_FLAG_INIT;
    if (atomic_flag_test_and_set(&started) || !sbx_version_of_wine())
        return 0;
    bool has_shortcuts = has_wine_shortcuts();
    if (!is_under_way && sbx_thread_start(join_desktop_early, NULL, NULL, err) < 0)
        return -1;
    if (start_services(has_shortcuts, err) < 0)
        return -1;
    if (!is_under_way)
        join_desktop();
    else if (await_explorer(err) < 0 || sbx_thread_start(join_desktop_early, NULL, NULL, err) < 0)
        return -1;
    return has_shortcuts ? remove_wine_shortcuts(err) : 0;
}
