/* What to tell the user of a host that has refused to set a jail up. */
#pragma once

#include "base/error.h"

/* Looks for the cause among the kernel's settings and what encloses this process. */
const char *sbx_jail_remedy(void);
/* That, if a jail's output shows that bubblewrap gave up; otherwise NULL. */
const char *sbx_jail_remedy_for(const char *output);
/* Fails with errno, for an `action` that the host has refused, and gives the remedy. */
int sbx_jail_fail(const char *action, struct sbx_error *err);
