/* What the host would execute under a harmless name, because a link or git's settings lead there.
 */
#pragma once

#include "workspace/store.h"

/* {relative path: what it is}. A path need not exist, and may be a link on the way to another. */
int sbx_find_wired(const struct sbx_workspace_store *store, const struct sbx_cancel *cancel,
                   json_t **paths, struct sbx_error *err);
