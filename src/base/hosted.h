/* As libsbx, this code is a guest in someone else's program, and the process is not its own. */
#pragma once

#include "base/core.h"

/* From now on sbx_own_executable() gives this path, which must last. */
void sbx_become_hosted(const char *executable);
/* NULL in sbx itself. */
const char *sbx_hosted_executable(void);

/* Where the installation that has this executable keeps its guest. */
char *sbx_guest_folder_of(const char *executable);
