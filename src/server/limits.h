/* The `limits` of a client's order: sandbox/remote/order.h */
#pragma once

#include "policy/config.h"

/* Checks them, and tightens the settings by those that are settings. `most` is the loosest network
 * that a caller may have where the operator has not said. `limits` may be NULL. */
int sbx_apply_limits(struct sbx_config *config, enum sbx_network most, json_t *limits,
                     struct sbx_error *err);
