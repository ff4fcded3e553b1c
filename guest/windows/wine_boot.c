#include "windows/wine_boot.h"

#include <stdatomic.h>

#include "base/thread.h"
#include "base/win32/win32.h"

/* After windows.h */
#include <tlhelp32.h>

static void start_rpc_service(void *unused)
{
    (void)unused;
    SC_HANDLE manager = OpenSCManagerW(NULL, NULL, SC_MANAGER_CONNECT);
    SC_HANDLE service = manager ? OpenServiceW(manager, L"RpcSs", SERVICE_START) : NULL;
    if (service) {
        StartServiceW(service, 0, NULL);
        CloseServiceHandle(service);
    }
    if (manager)
        CloseServiceHandle(manager);
}

void start_desktop(void)
{
    /* Wine's desktop needs this service, and would start it only as its last step. */
    static atomic_flag started = ATOMIC_FLAG_INIT;
    if (!atomic_flag_test_and_set(&started))
        sbx_thread_start(start_rpc_service, NULL, NULL, NULL);
    GetDesktopWindow();
}

/* False if it had them already, or has ended. */
static bool widen(DWORD pid, DWORD_PTR mask)
{
    SBX_AUTO_HANDLE HANDLE process =
        OpenProcess(PROCESS_QUERY_INFORMATION | PROCESS_SET_INFORMATION, FALSE, pid);
    DWORD_PTR own = 0;
    DWORD_PTR system = 0;
    return process && GetProcessAffinityMask(process, &own, &system) && own != mask &&
           SetProcessAffinityMask(process, mask);
}

int release_processors(uint64_t mask, struct sbx_error *err)
{
    if (!SetProcessAffinityMask(GetCurrentProcess(), mask))
        return sbx_fail_os(err, "use every processor");
    /* Again, for one that was being started, and took its parent's old mask. */
    for (bool has_widened = true; has_widened;) {
        SBX_AUTO_HANDLE HANDLE list = CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0);
        PROCESSENTRY32W entry = {.dwSize = sizeof entry};
        if (list == INVALID_HANDLE_VALUE)
            return sbx_fail_os(err, "list the processes");
        has_widened = false;
        for (BOOL more = Process32FirstW(list, &entry); more; more = Process32NextW(list, &entry))
            has_widened |= widen(entry.th32ProcessID, mask);
    }
    return 0;
}
