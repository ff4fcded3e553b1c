/* Which changes `apply` holds back. All of it is judged by the host's files, never the sandbox's.
 */
#pragma once

#include "workspace/changes.h"
#include "workspace/scan.h"

/* Sets `held` on each change that the request does not release. */
int sbx_hold_back(const struct sbx_workspace_store *store, const struct sbx_visit *visit,
                  const struct sbx_apply_request *request, struct sbx_changes *changes,
                  struct sbx_error *err);
