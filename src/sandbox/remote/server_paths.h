/* How a server shows its callers the paths in its tenants' homes. */
#pragma once

#include "base/json.h"

/* What the name of each such home starts with. */
#define SBX_TENANT_HOME_PREFIX "tenant-"

/* A copy that has "server:" in place of the folder that holds them. `homes` is that folder joined
 * with the prefix. What a program printed or wrote stays as it is. */
json_t *sbx_hide_server_paths(const json_t *value, const char *homes);
