/* The real entries of struct sbx_container_calls. */
#pragma once

#include "backend/appcontainer/calls.h"
#include "base/win32/win32.h"

/* What Windows allocated, for LocalFree(). */
#define SBX_AUTO_LOCAL SBX_AUTO(sbx_free_local)
static inline void sbx_free_local(void *variable)
{
    DWORD saved = GetLastError();
    LocalFree(*(void **)variable);
    SetLastError(saved);
}

/* access.c */
bool sbx_windows_is_open_to_all(const char *path);
bool sbx_windows_has_grant(const char *path, const char *capability);
int sbx_windows_grant(const char *path, const char *capability, enum sbx_access access,
                      struct sbx_error *err);
int sbx_windows_revoke(const char *path, const char *capability, enum sbx_access access,
                       struct sbx_error *err);
/* Whether any AppContainer may see the folder's own attributes. */
bool sbx_windows_is_passable(const char *folder);
bool sbx_windows_null_is_open(void);
/* Adds an entry to the list of a window station, which needs READ_CONTROL and WRITE_DAC. */
bool sbx_windows_grant_station(HWINSTA station, const char *capability, DWORD rights);

/* profile.c. Whether this system has AppContainers, and cuts their network. */
int sbx_windows_check_profiles(struct sbx_error *err);
int sbx_windows_check_firewall(struct sbx_error *err);
int sbx_windows_create_profile(const char *name, char **container, struct sbx_error *err);
int sbx_windows_delete_profile(const char *name, struct sbx_error *err);

/* desktop.c: one of the sandbox's own, away from the user's windows and clipboard. */
struct sbx_desktop {
    HWINSTA station;
    HDESK desktop;
    char *name; /* "STATION\DESKTOP" */
};
int sbx_desktop_create(const char *container, struct sbx_desktop *out, struct sbx_error *err);
void sbx_desktop_close(struct sbx_desktop *desktop);

/* launch.c */
int sbx_windows_create_suspended(const struct sbx_confinement *confinement,
                                 struct sbx_confined **out, struct sbx_stream **channel,
                                 struct sbx_error *err);
json_t *sbx_windows_inspect(const struct sbx_confined *confined);
int sbx_windows_resume(struct sbx_confined *confined, struct sbx_error *err);
unsigned sbx_windows_count_processes(const struct sbx_confined *confined);
void sbx_windows_end(struct sbx_confined *confined);

/* For the caller to LocalFree(); NULL on failure. */
PSID sbx_sid_from_text(const char *text);
PSECURITY_DESCRIPTOR sbx_descriptor_from_text(const char *sddl);
