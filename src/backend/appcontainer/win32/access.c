/* Access lists. Only entries for our own capabilities are ever added or removed; all others keep
 * their order and their flags. */
#include "backend/appcontainer/win32/calls.h"

/* After windows.h */
#include <aclapi.h>
#include <sddl.h>

#define ALL_CONTAINERS "S-1-15-2-1"

enum {
    PASSING = FILE_READ_ATTRIBUTES | FILE_READ_EA | READ_CONTROL | SYNCHRONIZE,
    READING = FILE_GENERIC_READ | FILE_EXECUTE,
    /* Without WRITE_DAC and WRITE_OWNER, so a sandbox cannot grant itself anything. */
    WRITING = READING | FILE_GENERIC_WRITE | DELETE,
    SHARE_ALL = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
};

static const DWORD rights_of[] = {PASSING, READING, WRITING};

PSID sbx_sid_from_text(const char *text)
{
    PSID sid = NULL;
    return text && ConvertStringSidToSidA(text, &sid) ? sid : NULL;
}

PSECURITY_DESCRIPTOR sbx_descriptor_from_text(const char *sddl)
{
    PSECURITY_DESCRIPTOR descriptor = NULL;
    return sddl && ConvertStringSecurityDescriptorToSecurityDescriptorA(sddl, SDDL_REVISION_1,
                                                                        &descriptor, NULL)
               ? descriptor
               : NULL;
}

static bool allows(const ACCESS_ALLOWED_ACE *entry, PSID sid)
{
    return entry->Header.AceType == ACCESS_ALLOWED_ACE_TYPE &&
           EqualSid((PSID)&entry->SidStart, sid);
}

static DWORD rights_in(ACL *list, const char *trustee)
{
    static GENERIC_MAPPING of_files = {FILE_GENERIC_READ, FILE_GENERIC_WRITE, FILE_GENERIC_EXECUTE,
                                       FILE_ALL_ACCESS};
    SBX_AUTO_LOCAL PSID sid = sbx_sid_from_text(trustee);
    DWORD rights = 0;
    ACCESS_ALLOWED_ACE *entry = NULL;
    for (DWORD i = 0; list && sid && GetAce(list, i, (void **)&entry); i++)
        if (allows(entry, sid) && !(entry->Header.AceFlags & INHERIT_ONLY_ACE))
            rights |= entry->Mask;
    MapGenericMask(&rights, &of_files);
    return rights;
}

/* A new list, in which the trustee has just these rights; 0 removes it. Its entry goes before the
 * inherited ones, as Windows expects. */
static ACL *with_rights(ACL *old, const char *trustee, DWORD rights, DWORD inheritance)
{
    SBX_AUTO_LOCAL PSID sid = sbx_sid_from_text(trustee);
    DWORD size = old->AclSize + sizeof(ACCESS_ALLOWED_ACE) + SECURITY_MAX_SID_SIZE;
    SBX_AUTO_FREE ACL *list = sid ? malloc(size) : NULL;
    if (!list || !InitializeAcl(list, size, old->AclRevision))
        return NULL;
    for (DWORD i = 0; i <= old->AceCount; i++) {
        ACCESS_ALLOWED_ACE *entry = NULL;
        if (i < old->AceCount && !GetAce(old, i, (void **)&entry))
            return NULL;
        if (rights && (!entry || entry->Header.AceFlags & INHERITED_ACE)) {
            if (!AddAccessAllowedAceEx(list, old->AclRevision, inheritance, rights, sid))
                return NULL;
            rights = 0;
        }
        if (entry && !allows(entry, sid) &&
            !AddAce(list, old->AclRevision, MAXDWORD, entry, entry->Header.AceSize))
            return NULL;
    }
    return SBX_TAKE(list);
}

/* `*list` points into the result. It is NULL where everyone may do everything. */
static PSECURITY_DESCRIPTOR read_list(HANDLE object, ACL **list)
{
    DWORD size = 0;
    BOOL is_present = FALSE;
    GetKernelObjectSecurity(object, DACL_SECURITY_INFORMATION, NULL, 0, &size);
    SBX_AUTO_FREE PSECURITY_DESCRIPTOR descriptor = size ? malloc(size) : NULL;
    *list = NULL;
    return descriptor &&
                   GetKernelObjectSecurity(object, DACL_SECURITY_INFORMATION, descriptor, size,
                                           &size) &&
                   GetSecurityDescriptorDacl(descriptor, &is_present, list, &(BOOL){0})
               ? SBX_TAKE(descriptor)
               : NULL;
}

static HANDLE open_for(const char *path, DWORD access)
{
    SBX_AUTO_FREE wchar_t *wide = *path ? sbx_wide_path(path) : NULL;
    return wide ? CreateFileW(wide, access, SHARE_ALL, NULL, OPEN_EXISTING,
                              FILE_FLAG_BACKUP_SEMANTICS | FILE_FLAG_OPEN_REPARSE_POINT, NULL)
                : INVALID_HANDLE_VALUE;
}

/* Closes the object. */
static DWORD rights_on(HANDLE opened, const char *trustee)
{
    SBX_AUTO_HANDLE HANDLE object = opened;
    ACL *list = NULL;
    SBX_AUTO_FREE PSECURITY_DESCRIPTOR descriptor =
        object == INVALID_HANDLE_VALUE ? NULL : read_list(object, &list);
    return descriptor ? rights_in(list, trustee) : 0;
}

bool sbx_windows_is_open_to_all(const char *path)
{
    return rights_on(open_for(path, READ_CONTROL), ALL_CONTAINERS) & FILE_READ_DATA;
}

bool sbx_windows_is_passable(const char *folder)
{
    return rights_on(open_for(folder, READ_CONTROL), ALL_CONTAINERS) & FILE_READ_ATTRIBUTES;
}

bool sbx_windows_null_is_open(void)
{
    HANDLE null = CreateFileW(L"NUL", READ_CONTROL, SHARE_ALL, NULL, OPEN_EXISTING, 0, NULL);
    return rights_on(null, ALL_CONTAINERS) & FILE_WRITE_DATA;
}

bool sbx_windows_has_grant(const char *path, const char *capability)
{
    return rights_on(open_for(path, READ_CONTROL), capability);
}

/* On the object alone. SetNamedSecurityInfoW() would visit every file below, even for an entry that
 * none of them inherits, and this is done to the profile's own folder. */
static bool write_here(HANDLE object, ACL *list, SECURITY_DESCRIPTOR_CONTROL control)
{
    const WORD kept = SE_DACL_PROTECTED | SE_DACL_AUTO_INHERITED;
    /* Without the request, the mark of inheriting automatically would be cleared. */
    const WORD request = control & SE_DACL_AUTO_INHERITED ? SE_DACL_AUTO_INHERIT_REQ : 0;
    SECURITY_DESCRIPTOR descriptor;
    return InitializeSecurityDescriptor(&descriptor, SECURITY_DESCRIPTOR_REVISION) &&
           SetSecurityDescriptorDacl(&descriptor, TRUE, list, FALSE) &&
           SetSecurityDescriptorControl(&descriptor, kept | request, (control & kept) | request) &&
           SetKernelObjectSecurity(object, DACL_SECURITY_INFORMATION, &descriptor);
}

static bool write_below(const char *path, ACL *list, SECURITY_DESCRIPTOR_CONTROL control)
{
    SBX_AUTO_FREE wchar_t *wide = sbx_wide_path(path);
    SECURITY_INFORMATION what =
        DACL_SECURITY_INFORMATION |
        (control & SE_DACL_PROTECTED ? PROTECTED_DACL_SECURITY_INFORMATION
                                     : UNPROTECTED_DACL_SECURITY_INFORMATION);
    DWORD failure = wide ? SetNamedSecurityInfoW(wide, SE_FILE_OBJECT, what, NULL, NULL, list, NULL)
                         : ERROR_OUTOFMEMORY;
    SetLastError(failure);
    return failure == ERROR_SUCCESS;
}

static int set_rights(const char *path, const char *capability, DWORD rights, bool reaches_below,
                      struct sbx_error *err)
{
    SBX_AUTO_HANDLE HANDLE object = open_for(path, READ_CONTROL | WRITE_DAC | FILE_READ_ATTRIBUTES);
    BY_HANDLE_FILE_INFORMATION info;
    ACL *old = NULL;
    SECURITY_DESCRIPTOR_CONTROL control = 0;
    SBX_AUTO_FREE PSECURITY_DESCRIPTOR descriptor =
        object == INVALID_HANDLE_VALUE ? NULL : read_list(object, &old);
    if (!descriptor || !GetSecurityDescriptorControl(descriptor, &control, &(DWORD){0}) ||
        !GetFileInformationByHandle(object, &info)) {
        sbx_fail_os(err, "change the permissions of %s", path);
        return sbx_hint(err, "sbx can give a sandbox only what you own, or have full control of");
    }
    if (!old) /* a list with our entry alone would shut everyone else out */
        return 0;
    reaches_below = reaches_below && info.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY;
    SBX_AUTO_FREE ACL *list = with_rights(
        old, capability, rights, reaches_below ? OBJECT_INHERIT_ACE | CONTAINER_INHERIT_ACE : 0);
    if (list &&
        (reaches_below ? write_below(path, list, control) : write_here(object, list, control)))
        return 0;
    sbx_fail_os(err, "change the permissions of %s", path);
    err->code = SBX_INTERNAL; /* some may have been changed */
    return -1;
}

int sbx_windows_grant(const char *path, const char *capability, enum sbx_access access,
                      struct sbx_error *err)
{
    return set_rights(path, capability, rights_of[access], access != SBX_ACCESS_PASS, err);
}

int sbx_windows_revoke(const char *path, const char *capability, enum sbx_access access,
                       struct sbx_error *err)
{
    return set_rights(path, capability, 0, access != SBX_ACCESS_PASS, err);
}

bool sbx_windows_grant_station(HWINSTA station, const char *capability, DWORD rights)
{
    ACL *old = NULL;
    SBX_AUTO_FREE PSECURITY_DESCRIPTOR descriptor = read_list(station, &old);
    /* Having no list admits everyone, but no AppContainer. */
    SBX_AUTO_LOCAL PSECURITY_DESCRIPTOR everyone = sbx_descriptor_from_text("D:(A;;GA;;;WD)");
    if (!descriptor || !everyone ||
        (!old && !GetSecurityDescriptorDacl(everyone, &(BOOL){0}, &old, &(BOOL){0})))
        return false;
    if (rights_in(old, capability))
        return true;
    SBX_AUTO_FREE ACL *list = with_rights(old, capability, rights, 0);
    return list && write_here(station, list, 0);
}
