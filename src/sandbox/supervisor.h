/* One supervisor a sandbox: the sbx executable started again. It owns the machine, the channel to
 * the guest, the deadlines and the audit log, and serves any number of clients. */
#pragma once

#define SBX_COMMAND_ENDED "its command ended" /* why a job's sandbox stops */

#include "backend/backend.h"

#define SBX_SUPERVISOR_ARGUMENT "__supervise"

/* The whole life of that process. Returns its exit status. `request` is the "boot" request that is
 * to come, if that is known already, or NULL. */
int sbx_supervisor_main(const void *request);

/* The spec in a "boot" request, which it borrows from. */
struct sbx_spec sbx_spec_from_request(const json_t *request);
