/* What sbx has changed on the host for AppContainers, written down before each change so that
 * `sbx gc` can undo it after any ending. There is one for each user, whatever SBX_HOME is.
 *
 * A grant names a capability, not a container: a random SID for that path and that access alone. A
 * sandbox's token holds only the capabilities of its own plan. So a tool is granted once for all
 * workspaces, and one job's --rw does not pass to the next.
 *
 *   journal.json   grants{"ACCESS PATH": {path, access, capability, done}}
 *                  containers{NAME: [keys]}
 *   journal.lock   held while it is open, which also keeps two edits of an access list apart
 *   NAME.lock      held by the supervisor that uses that container */
#pragma once

#include "backend/appcontainer/calls.h"

/* Starts zeroed. */
struct sbx_grants {
    const struct sbx_container_calls *calls;
    const char *folder;
    struct sbx_file_lock *lock;
    json_t *contents;
};

/* A container's name, and the right to use it. Starts zeroed. */
struct sbx_lease {
    char *name;
    struct sbx_file_lock *lock;
};

#define SBX_AUTO_GRANTS SBX_AUTO(sbx_grants_close)

/* Waits for whoever has it open. `folder` is borrowed. */
int sbx_grants_open(const struct sbx_container_calls *calls, const char *folder,
                    const struct sbx_cancel *cancel, struct sbx_grants *journal,
                    struct sbx_error *err);
void sbx_grants_close(struct sbx_grants *journal);

/* Takes the plan's name, or a numbered one while another sandbox has that: programs in one
 * container can take each other over. Its grants then stay until the lease is released. */
int sbx_grants_lease(struct sbx_grants *journal, const struct sbx_container_plan *plan,
                     struct sbx_lease *lease, struct sbx_error *err);
void sbx_lease_release(struct sbx_lease *lease);

/* The capability for a grant that is in force, or NULL. */
const char *sbx_grants_find(const struct sbx_grants *journal, const struct sbx_grant *grant);
/* Puts it in force. The capability lasts as long as the journal is open. */
int sbx_grants_make(struct sbx_grants *journal, const struct sbx_grant *grant,
                    const char **capability, struct sbx_error *err);

/* Deletes the profiles whose leases have ended. */
int sbx_grants_sweep(struct sbx_grants *journal, struct sbx_error *err);
/* After that, revokes all that no lease needs. Adds {path, access} to `grants_revoked` in `result`,
 * and a sentence to `notes` for each that must be tried again. */
int sbx_grants_revoke(struct sbx_grants *journal, const struct sbx_cancel *cancel, json_t *result,
                      struct sbx_error *err);

char *sbx_new_capability(void);
/* Grants without any record, and checks that Windows has kept it. */
int sbx_grant_checked(const struct sbx_container_calls *calls, const struct sbx_grant *grant,
                      const char *capability, struct sbx_error *err);
