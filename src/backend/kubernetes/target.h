/* Where a new pod goes. */
#pragma once

#include "backend/backend.h"

/* {context, namespace}, by the settings or else by the kubeconfig. Inside a cluster there is no
 * context, and the service account's namespace does not change, so either may be null. */
int sbx_choose_target(const struct sbx_boot *boot, json_t **out, struct sbx_error *err);
