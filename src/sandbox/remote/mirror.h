/* A remote sandbox's run folder on the client: its record, with `server`; what flows and commands
 * leave in out/; a carried workspace; and a copy of the server's audit.jsonl. */
#pragma once

#include "policy/servers.h"

/* Makes the folder if need be, and gives its record. Of the server's `status` it takes only an id
 * that is no other run's, and plain values. `plan` is NULL unless this client has just booted it.
 */
int sbx_mirror_open(const char *home, const struct sbx_remote *server, const json_t *status,
                    const json_t *plan, json_t **record, struct sbx_error *err);
/* What is removed when the sandbox is stopped. */
char *sbx_mirror_scratch(const char *run);

/* Makes a result of the server's fit to pass for one of ours: its ids are ids, and it names no file
 * that would be opened here. */
int sbx_mirror_adopt_result(const struct sbx_config *config, json_t *result, struct sbx_error *err);

int sbx_mirror_fetch_audit(const struct sbx_remote *server, const char *id, const char *run,
                           struct sbx_error *err);
/* Likewise if the run is one of the server that is set; otherwise it does nothing. */
int sbx_mirror_refresh(const struct sbx_config *config, const char *id, struct sbx_error *err);
