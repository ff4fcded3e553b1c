/* A program that loads user32.dll must be able to open a window station and a desktop, or it ends
 * with 0xC0000142. A job's UI limits could guard the user's own, but would stop jobs from nesting.
 */
#include "backend/appcontainer/win32/calls.h"
#include "base/system.h"
#include "base/text.h"
#include "base/win32/token.h"

enum {
    /* What connecting takes. Not the clipboard, which would join one sandbox to another. */
    STATION_RIGHTS = READ_CONTROL | WINSTA_READATTRIBUTES | WINSTA_ACCESSGLOBALATOMS |
                     WINSTA_ENUMDESKTOPS | WINSTA_EXITWINDOWS,
    OWN_RIGHTS = READ_CONTROL | WRITE_DAC | WINSTA_READATTRIBUTES | WINSTA_CREATEDESKTOP,
};

/* Only an administrator may name a station. The unnamed one is the logon session's hidden one,
 * which browsers' sandboxes use too; so it admits what they expect, if we are the first. */
static HWINSTA open_station(const char *user)
{
    SBX_AUTO_FREE char *rules =
        sbx_format("D:(A;;GA;;;%s)(A;;GA;;;SY)(A;;GA;;;RC)(A;;0x%x;;;AC)(A;;0x%x;;;S-1-15-2-2)",
                   user, (unsigned)STATION_RIGHTS, (unsigned)STATION_RIGHTS);
    SBX_AUTO_LOCAL PSECURITY_DESCRIPTOR descriptor = sbx_descriptor_from_text(rules);
    SECURITY_ATTRIBUTES security = {sizeof security, descriptor};
    return descriptor ? CreateWindowStationW(NULL, 0, OWN_RIGHTS, &security) : NULL;
}

/* A desktop is made in the caller's station. The supervisor has no windows that would mind. */
static HDESK create_in(HWINSTA station, const char *name, const char *user, const char *container)
{
    SBX_AUTO_FREE char *rules =
        sbx_format("D:P(A;;GA;;;%s)(A;;GA;;;SY)(A;;GA;;;%s)S:(ML;;NW;;;LW)", user, container);
    SBX_AUTO_LOCAL PSECURITY_DESCRIPTOR descriptor = sbx_descriptor_from_text(rules);
    SECURITY_ATTRIBUTES security = {sizeof security, descriptor};
    HWINSTA own = GetProcessWindowStation();
    if (!descriptor || !own || !SetProcessWindowStation(station))
        return NULL;
    HDESK desktop = CreateDesktopA(
        name, NULL, NULL, 0, DESKTOP_CREATEWINDOW | DESKTOP_READOBJECTS | DESKTOP_WRITEOBJECTS,
        &security);
    DWORD failure = GetLastError();
    SetProcessWindowStation(own);
    SetLastError(failure);
    return desktop;
}

int sbx_desktop_create(const char *container, struct sbx_desktop *out, struct sbx_error *err)
{
    SBX_AUTO_FREE char *user = sbx_own_user();
    SBX_AUTO_FREE char *name = sbx_format("sbx-%016llx", (unsigned long long)sbx_random());
    char station[MAX_PATH] = "";
    if (!user || !name || !(out->station = open_station(user)) ||
        !sbx_windows_grant_station(out->station, SBX_CAPABILITY_STATION, STATION_RIGHTS) ||
        !GetUserObjectInformationA(out->station, UOI_NAME, station, sizeof station, NULL))
        return sbx_fail_os(err, "open a window station");
    if (!(out->desktop = create_in(out->station, name, user, container)))
        return sbx_fail_os(err, "create a desktop");
    return (out->name = sbx_format("%s\\%s", station, name)) ? 0 : sbx_fail_memory(err);
}

void sbx_desktop_close(struct sbx_desktop *desktop)
{
    if (desktop->desktop)
        CloseDesktop(desktop->desktop);
    if (desktop->station)
        CloseWindowStation(desktop->station);
    free(desktop->name);
    *desktop = (struct sbx_desktop){0};
}
