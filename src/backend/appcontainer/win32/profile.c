/* Profiles, and the service that keeps an AppContainer off the network. */
#include "backend/appcontainer/win32/calls.h"
#include "base/text.h"
#include "base/win32/token.h"

typedef HRESULT WINAPI create_function(PCWSTR name, PCWSTR shown, PCWSTR description,
                                       SID_AND_ATTRIBUTES *capabilities, DWORD count, PSID *sid);
typedef HRESULT WINAPI delete_function(PCWSTR name);

/* Looked up, so that sbx.exe still starts where they are missing, and only from Windows' folder. */
static void *find_function(const char *name, struct sbx_error *err)
{
    HMODULE library = LoadLibraryExW(L"userenv.dll", NULL, LOAD_LIBRARY_SEARCH_SYSTEM32);
    void *function = library ? (void *)GetProcAddress(library, name) : NULL;
    if (!function) {
        sbx_fail(err, SBX_UNSUPPORTED, "this system has no AppContainers: it lacks %s", name);
        sbx_hint(err, "they need Windows 10 or later; on Linux, use the Linux build of sbx");
    }
    return function;
}

int sbx_windows_check_profiles(struct sbx_error *err)
{
    return find_function("CreateAppContainerProfile", err) &&
                   find_function("DeleteAppContainerProfile", err)
               ? 0
               : -1;
}

int sbx_windows_check_firewall(struct sbx_error *err)
{
    SERVICE_STATUS status = {0};
    SC_HANDLE manager = OpenSCManagerW(NULL, NULL, SC_MANAGER_CONNECT);
    SC_HANDLE service = manager ? OpenServiceW(manager, L"mpssvc", SERVICE_QUERY_STATUS) : NULL;
    if (service) {
        QueryServiceStatus(service, &status);
        CloseServiceHandle(service);
    }
    if (manager)
        CloseServiceHandle(manager);
    if (status.dwCurrentState == SERVICE_RUNNING)
        return 0;
    sbx_fail(err, SBX_UNSUPPORTED,
             "the Windows Defender Firewall service, which limits an AppContainer's network, is "
             "not running");
    return sbx_hint(err, "as an administrator, run `sc start mpssvc`");
}

static int fail_with(HRESULT result, const char *verb, const char *name, struct sbx_error *err)
{
    SetLastError(HRESULT_FACILITY(result) == FACILITY_WIN32 ? HRESULT_CODE(result) : (DWORD)result);
    sbx_fail_os(err, "%s the AppContainer %s", verb, name);
    return sbx_hint(err,
                    "sbx must run with your profile loaded, and not in an AppContainer itself");
}

int sbx_windows_create_profile(const char *name, char **container, struct sbx_error *err)
{
    create_function *create = find_function("CreateAppContainerProfile", err);
    SBX_AUTO_FREE wchar_t *wide = sbx_wide(name);
    PSID sid = NULL;
    if (!create || !wide)
        return create ? sbx_fail_memory(err) : -1;
    HRESULT result = create(wide, L"sbx", L"A sandbox of sbx", NULL, 0, &sid);
    if (FAILED(result))
        return fail_with(result, "create", name, err);
    *container = sbx_sid_text(sid);
    FreeSid(sid);
    return *container ? 0 : sbx_fail_os(err, "read the SID of %s", name);
}

int sbx_windows_delete_profile(const char *name, struct sbx_error *err)
{
    delete_function *delete_profile = find_function("DeleteAppContainerProfile", err);
    SBX_AUTO_FREE wchar_t *wide = sbx_wide(name);
    if (!delete_profile || !wide)
        return delete_profile ? sbx_fail_memory(err) : -1;
    HRESULT result = delete_profile(wide);
    return FAILED(result) ? fail_with(result, "delete", name, err) : 0;
}
