/* The user's own installers, run before the app. */
#pragma once

#include "flow/timeline.h"

/* Installs unattended. Fails with SBX_FAILED if the installer does, and with SBX_UNSUPPORTED if
 * it called a command that the backend's PowerShell lacks. */
int sbx_provision(struct sbx_timeline *timeline, const char *path, int64_t timeout, bool debug,
                  struct sbx_error *err);
