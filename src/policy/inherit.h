/* A child sandbox has its parent's policy, and whoever makes it can only tighten that: the user
 * too. Both functions fail with SBX_DENIED where the request would loosen something. */
#pragma once

#include "policy/policy.h"

/* Changes the parent's `policy` into the child's. It is NULL for a sandbox that has none. */
int sbx_policy_tighten(const struct sbx_policy_request *request, json_t *policy,
                       struct sbx_error *err);
/* Likewise for the `network` and the `traffic` (policy/traffic.h) in `plan`. */
int sbx_traffic_tighten(const struct sbx_policy_request *request, json_t *plan,
                        struct sbx_error *err);
