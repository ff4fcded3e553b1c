#include "windows/wine_boot.h"

#include <stdatomic.h>
#include <string.h>

#include "base/text.h"
#include "base/thread.h"
#include "base/win32/win32.h"
#include "windows/wine_shortcuts.h"
#include "wire/wine_shortcuts.h"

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

int start_desktop(struct sbx_error *err)
{
    static atomic_flag started = ATOMIC_FLAG_INIT;
    if (atomic_flag_test_and_set(&started) || !sbx_version_of_wine())
        return 0;
    struct sbx_process_options options = {"C:\\windows\\system32\\explorer.exe",
                                          "\"C:\\windows\\system32\\explorer.exe\" /desktop",
                                          "C:\\windows\\system32"};
    PROCESS_INFORMATION created;
    if (!sbx_create_process(&options, &created))
        return sbx_fail_os(err, "start Wine's desktop");
    SBX_AUTO_HANDLE HANDLE explorer = created.hProcess;
    CloseHandle(created.hThread);
    bool has_shortcuts = has_wine_shortcuts();
    if (start_services(has_shortcuts, err) < 0)
        return -1;
    WaitForInputIdle(explorer, INFINITE);
    if (has_shortcuts && remove_wine_shortcuts(err) < 0)
        return -1;
    return sbx_thread_start(join_desktop_early, NULL, NULL, err);
}
