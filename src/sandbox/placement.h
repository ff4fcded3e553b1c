/* Whether this machine and a backend will do for what a request says of itself. */
#pragma once

#include "backend/backend.h"
#include "policy/config.h"

/* Fails with SBX_NO_CAPACITY if they will not. The plan has its policy, if any, and its network,
 * and gets `declared`: more keys for the sandbox's record. */
int sbx_place(const struct sbx_config *config, const struct sbx_backend *backend,
              const json_t *options, json_t *plan, struct sbx_error *err);

/* Whether it failed because the backend's boundary is too weak. */
bool sbx_is_isolation_refusal(const struct sbx_error *err);
/* The first backend of this build that makes virtual machines, or NULL. */
const struct sbx_backend *sbx_virtual_machine_backend(void);

/* Fails with SBX_NO_CAPACITY if the two sandboxes' records have an anti-affinity key in common. */
int sbx_check_affinity(const json_t *record, const json_t *neighbour, struct sbx_error *err);
