/* Whether this machine and a backend will do for what a request says of itself. */
#pragma once

#include "backend/backend.h"
#include "policy/config.h"

/* Fails with SBX_NO_CAPACITY if they will not. The plan has its network, and any policy and origin,
 * and gets `declared`: more keys for the sandbox's record. For a backend that is elsewhere it gets
 * `cluster` too: those keys, any runtime_class, and the kubernetes_ settings. */
int sbx_place(const struct sbx_config *config, const struct sbx_backend *backend,
              const json_t *options, json_t *plan, struct sbx_error *err);

/* Likewise for a copy of a parent's plan. What that has said of itself, and the isolation that it
 * needed, hold for the child too; the options may add to it. */
int sbx_place_child(const struct sbx_config *config, const struct sbx_backend *backend,
                    const json_t *options, json_t *plan, struct sbx_error *err);

/* The backend to use in place of the usual one, if the options name none and need a virtual machine
 * that this build can make; otherwise NULL. sbx_place() still has the last word. */
const struct sbx_backend *sbx_stronger_backend_for(const struct sbx_config *config,
                                                   const json_t *options);

/* Fails with SBX_NO_CAPACITY if the two sandboxes' records have an anti-affinity key in common. */
int sbx_check_affinity(const json_t *record, const json_t *neighbour, struct sbx_error *err);
