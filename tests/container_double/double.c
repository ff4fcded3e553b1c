/* What Wine lacks of AppContainers, for sbx-double.exe. It confines nothing: it answers as Windows
 * is documented to, and writes what it was asked to log.jsonl in the folder CONTAINER_DOUBLE.
 *
 * CONTAINER_DOUBLE_LACKS leaves one part to Wine itself: firewall, lists, attribute or token. */
#include <string.h>

#include "base/fs.h"
#include "base/json.h"
#include "base/path.h"
#include "base/sha256.h"
#include "base/system.h"
#include "base/text.h"
#include "base/win32/token.h"

/* After windows.h */
#include <aclapi.h>
#include <sddl.h>

/* The linker sends sbx's calls of NAME to double_NAME, and real_NAME is Wine's. */
#define DOUBLE(name)                                                     \
    extern __typeof__(name) *real_##name __asm__("__real___imp_" #name); \
    static __typeof__(name) double_##name;                               \
    __typeof__(name) *wrap_##name __asm__("__wrap___imp_" #name) = double_##name

DOUBLE(GetProcAddress);
DOUBLE(OpenServiceW);
DOUBLE(UpdateProcThreadAttribute);
DOUBLE(SetInformationJobObject);
DOUBLE(CreateProcessW);
DOUBLE(ResumeThread);
DOUBLE(GetTokenInformation);
DOUBLE(GetKernelObjectSecurity);
DOUBLE(SetKernelObjectSecurity);
DOUBLE(SetNamedSecurityInfoW);

static const SECURITY_CAPABILITIES *asked;
/* The suspended guest's. Until it is resumed, every token passes for its token. */
static char *container;

static bool lacks(const char *part)
{
    SBX_AUTO_FREE char *lacking = sbx_environment("CONTAINER_DOUBLE_LACKS");
    return sbx_equal(lacking, part);
}

static char *state_file(const char *name)
{
    SBX_AUTO_FREE char *folder = sbx_environment("CONTAINER_DOUBLE");
    return sbx_path_join(folder, name);
}

static void record(json_t *entry)
{
    SBX_AUTO_JSON json_t *owned = entry;
    SBX_AUTO_FREE char *path = state_file("log.jsonl");
    SBX_AUTO_STREAM struct sbx_stream *log = NULL;
    SBX_AUTO_BUF struct sbx_buf line = {0};
    sbx_buf_add_json(&line, entry, JSON_COMPACT);
    sbx_buf_add_char(&line, '\n');
    if (sbx_file_open(path, SBX_OPEN_APPEND, &log, NULL) == 0)
        log->write(log, line.data, line.size, NULL);
}

static json_t *as_text(PSECURITY_DESCRIPTOR descriptor)
{
    char *text = NULL;
    ConvertSecurityDescriptorToStringSecurityDescriptorA(descriptor, SDDL_REVISION_1,
                                                         DACL_SECURITY_INFORMATION, &text, NULL);
    json_t *copy = sbx_json_from_text(text);
    LocalFree(text);
    return copy;
}

static HRESULT WINAPI create_profile(PCWSTR wide, PCWSTR shown, PCWSTR description,
                                     SID_AND_ATTRIBUTES *capabilities, DWORD count, PSID *sid)
{
    static const char allowed[] = "-_. abcdefghijklmnopqrstuvwxyz0123456789";
    SBX_AUTO_FREE char *name = sbx_narrow(wide);
    SBX_AUTO_FREE char *folder = state_file(name);
    if (strlen(name) > 64 || name[strspn(name, allowed)] || !shown || !description ||
        (count && !capabilities))
        return E_INVALIDARG;
    if (sbx_make_folder(folder, NULL) < 0)
        return HRESULT_FROM_WIN32(ERROR_ALREADY_EXISTS);
    record(json_pack("{s:s, s:s}", "call", "create_profile", "name", name));
    struct sbx_sha256 hash = sbx_sha256(name, strlen(name));
    hash.text[7] = '\0';
    AllocateAndInitializeSid(&(SID_IDENTIFIER_AUTHORITY){SECURITY_APP_PACKAGE_AUTHORITY}, 8, 2,
                             strtoul(hash.text, NULL, 16), 1, 2, 3, 4, 5, 6, sid);
    return S_OK;
}

static HRESULT WINAPI delete_profile(PCWSTR wide)
{
    SBX_AUTO_FREE char *name = sbx_narrow(wide);
    SBX_AUTO_FREE char *folder = state_file(name);
    return sbx_remove_tree(folder, NULL) < 0 ? E_FAIL : S_OK;
}

static FARPROC WINAPI double_GetProcAddress(HMODULE module, LPCSTR name)
{
    if (!IS_INTRESOURCE(name) && sbx_equal(name, "CreateAppContainerProfile"))
        return (void *)create_profile;
    if (!IS_INTRESOURCE(name) && sbx_equal(name, "DeleteAppContainerProfile"))
        return (void *)delete_profile;
    return real_GetProcAddress(module, name);
}

/* A service that Wine does run stands in for the firewall's. */
static SC_HANDLE WINAPI double_OpenServiceW(SC_HANDLE manager, LPCWSTR name, DWORD access)
{
    bool stands_in = wcscmp(name, L"mpssvc") == 0 && !lacks("firewall");
    return real_OpenServiceW(manager, stands_in ? L"MountMgr" : name, access);
}

static WINBOOL WINAPI double_UpdateProcThreadAttribute(LPPROC_THREAD_ATTRIBUTE_LIST list,
                                                       DWORD flags, DWORD_PTR attribute,
                                                       PVOID value, SIZE_T size, PVOID previous,
                                                       PSIZE_T returned)
{
    if (attribute == PROC_THREAD_ATTRIBUTE_MITIGATION_POLICY)
        record(json_pack("{s:s}", "call", "mitigate"));
    if (attribute != PROC_THREAD_ATTRIBUTE_SECURITY_CAPABILITIES || lacks("attribute"))
        return real_UpdateProcThreadAttribute(list, flags, attribute, value, size, previous,
                                              returned);
    asked = value;
    return size == sizeof *asked;
}

static WINBOOL WINAPI double_SetInformationJobObject(HANDLE job, JOBOBJECTINFOCLASS which,
                                                     LPVOID information, DWORD size)
{
    const JOBOBJECT_EXTENDED_LIMIT_INFORMATION *limits = information;
    const JOBOBJECT_CPU_RATE_CONTROL_INFORMATION *rate = information;
    if (which == JobObjectCpuRateControlInformation) {
        record(json_pack("{s:s, s:i, s:i}", "call", "limit_cpu", "flags", (int)rate->ControlFlags,
                         "rate", (int)rate->CpuRate));
        return size == sizeof *rate;
    }
    if (which == JobObjectExtendedLimitInformation)
        record(json_pack("{s:s, s:i, s:I, s:i}", "call", "limit_job", "flags",
                         (int)limits->BasicLimitInformation.LimitFlags, "memory",
                         (json_int_t)limits->JobMemoryLimit, "processes",
                         (int)limits->BasicLimitInformation.ActiveProcessLimit));
    return real_SetInformationJobObject(job, which, information, size);
}

static json_t *describe_request(DWORD flags, SECURITY_ATTRIBUTES *security, STARTUPINFOW *startup)
{
    SBX_AUTO_FREE char *desktop = sbx_narrow(startup->lpDesktop);
    json_t *capabilities = json_array();
    for (DWORD i = 0; i < asked->CapabilityCount; i++) {
        SBX_AUTO_FREE char *sid = sbx_sid_text(asked->Capabilities[i].Sid);
        if (asked->Capabilities[i].Attributes == SE_GROUP_ENABLED)
            json_array_append_new(capabilities, json_string(sid));
    }
    return json_pack("{s:s, s:s, s:o, s:b, s:o, s:s?}", "call", "create_process", "container",
                     container, "capabilities", capabilities, "suspended",
                     (int)(flags & CREATE_SUSPENDED), "permissions",
                     as_text(security->lpSecurityDescriptor), "desktop", desktop);
}

static bool has_variable(const wchar_t *block, const wchar_t *start)
{
    while (*block && _wcsnicmp(block, start, wcslen(start)) != 0)
        block += wcslen(block) + 1;
    return *block;
}

static WINBOOL WINAPI double_CreateProcessW(LPCWSTR program, LPWSTR line,
                                            SECURITY_ATTRIBUTES *process,
                                            SECURITY_ATTRIBUTES *thread, WINBOOL inherits,
                                            DWORD flags, LPVOID environment, LPCWSTR folder,
                                            STARTUPINFOW *startup, PROCESS_INFORMATION *out)
{
    if (asked && environment && !has_variable(environment, L"LOCALAPPDATA=")) {
        SetLastError(ERROR_ENVVAR_NOT_FOUND);
        return FALSE;
    }
    if (asked) {
        container = sbx_sid_text(asked->AppContainerSid);
        record(describe_request(flags, process, startup));
        asked = NULL;
    }
    return real_CreateProcessW(program, line, process, thread, inherits, flags, environment, folder,
                               startup, out);
}

static DWORD WINAPI double_ResumeThread(HANDLE thread)
{
    if (container)
        record(json_pack("{s:s}", "call", "resume"));
    free(SBX_TAKE(container));
    return real_ResumeThread(thread);
}

static WINBOOL WINAPI double_GetTokenInformation(HANDLE token, TOKEN_INFORMATION_CLASS which,
                                                 LPVOID out, DWORD room, PDWORD size)
{
    if (!container || lacks("token") ||
        (which != TokenIsAppContainer && which != TokenAppContainerSid &&
         which != TokenCapabilities))
        return real_GetTokenInformation(token, which, out, room, size);
    *size = which == TokenIsAppContainer ? sizeof(DWORD) : sizeof(TOKEN_GROUPS);
    if (room < *size) {
        SetLastError(ERROR_INSUFFICIENT_BUFFER);
        return FALSE;
    }
    if (which == TokenAppContainerSid)
        return ConvertStringSidToSidA(container, out);
    *(DWORD *)out = which == TokenIsAppContainer; /* or the number of capabilities */
    return TRUE;
}

/* Wine turns a file's list into Unix's three modes, so the lists are kept in files of their own. */
static char *list_file(const char *path)
{
    return path && !lacks("lists") ? state_file(sbx_sha256(path, strlen(path)).text) : NULL;
}

static char *path_of(HANDLE object)
{
    return GetFileType(object) == FILE_TYPE_DISK ? sbx_path_of_handle(object) : NULL;
}

static WINBOOL WINAPI double_GetKernelObjectSecurity(HANDLE object, SECURITY_INFORMATION what,
                                                     PSECURITY_DESCRIPTOR out, DWORD room,
                                                     LPDWORD size)
{
    SBX_AUTO_FREE char *path = path_of(object);
    SBX_AUTO_FREE char *file = list_file(path);
    SBX_AUTO_BUF struct sbx_buf text = {0};
    PSECURITY_DESCRIPTOR descriptor = NULL;
    if (!file)
        return real_GetKernelObjectSecurity(object, what, out, room, size);
    if (sbx_read_file(file, USHRT_MAX, &text, NULL) < 0)
        sbx_buf_add_text(&text, "D:AI(D;;FW;;;BG)(A;;FR;;;BU)(A;OICIID;FA;;;SY)");
    bool fits = ConvertStringSecurityDescriptorToSecurityDescriptorA(text.data, SDDL_REVISION_1,
                                                                     &descriptor, size) &&
                *size <= room;
    if (fits)
        memcpy(out, descriptor, *size);
    LocalFree(descriptor);
    return fits;
}

static bool keep_list(const char *call, const char *path, PSECURITY_DESCRIPTOR descriptor)
{
    SBX_AUTO_FREE char *file = list_file(path);
    SBX_AUTO_BUF struct sbx_buf text = {0};
    json_t *list = as_text(descriptor);
    sbx_buf_add_text(&text, json_string_value(list));
    record(json_pack("{s:s, s:s, s:o}", "call", call, "path", path, "list", list));
    return sbx_replace_file(file, &text, NULL) == 0;
}

static WINBOOL WINAPI double_SetKernelObjectSecurity(HANDLE object, SECURITY_INFORMATION what,
                                                     PSECURITY_DESCRIPTOR descriptor)
{
    SBX_AUTO_FREE char *path = lacks("lists") ? NULL : path_of(object);
    return path ? keep_list("set_here", path, descriptor)
                : real_SetKernelObjectSecurity(object, what, descriptor);
}

static DWORD WINAPI double_SetNamedSecurityInfoW(LPWSTR wide, SE_OBJECT_TYPE type,
                                                 SECURITY_INFORMATION what, PSID owner, PSID group,
                                                 PACL list, PACL audits)
{
    if (lacks("lists"))
        return real_SetNamedSecurityInfoW(wide, type, what, owner, group, list, audits);
    SBX_AUTO_FREE char *path = sbx_narrow_path(wide);
    SECURITY_DESCRIPTOR descriptor;
    InitializeSecurityDescriptor(&descriptor, SECURITY_DESCRIPTOR_REVISION);
    SetSecurityDescriptorDacl(&descriptor, TRUE, list, FALSE);
    descriptor.Control |= SE_DACL_AUTO_INHERITED |
                          (what & PROTECTED_DACL_SECURITY_INFORMATION ? SE_DACL_PROTECTED : 0);
    return keep_list("set_below", path, &descriptor) ? ERROR_SUCCESS : ERROR_WRITE_FAULT;
}
