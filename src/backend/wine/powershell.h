/* PowerShell 7 for Windows, kept in the cache and shown to every Wine sandbox. */
#pragma once

#include "backend/backend.h"
#include "base/fs.h"

/* Starts zeroed, and stays so if the user has not added PowerShell. */
struct sbx_wine_powershell {
    char *folder;
    struct sbx_file_lock *in_use;
};

int sbx_wine_powershell_acquire(const char *cache, struct sbx_wine_powershell *out,
                                struct sbx_error *err);
void sbx_wine_powershell_release(struct sbx_wine_powershell *powershell);
/* For bubblewrap, in a jail whose `addition` is that folder. Ends with NULL. */
extern const char *const sbx_wine_powershell_mounts[];
/* This program of the guest's takes the place of those stubs, whose paths end with NULL. */
#define SBX_POWERSHELL_ALIAS "sbx-powershell.exe"
extern const char *const sbx_wine_powershell_stubs[];
json_t *sbx_wine_powershell_variables(void);

bool sbx_wine_has_powershell(const char *cache);
int sbx_wine_add_powershell(const char *cache, const char *source, struct sbx_cancel *cancel,
                            json_t **result, struct sbx_error *err);
