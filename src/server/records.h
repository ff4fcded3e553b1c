/* The store's record of each sandbox, which stays when the sandbox has ended:
 *
 *   {id, tenant, name, backend, state, memory_mib, cpu_millis, details{}, created_at, ended_at,
 *    reason}
 *
 * A supervisor needs no server, so a record can be behind until it is refreshed. */
#pragma once

#include "server/api.h"

/* For a plan that is about to be booted. It holds no variable's value. */
json_t *sbx_record_for(const struct sbx_tenant *tenant, const json_t *plan);
int sbx_record_add(struct sbx_api *api, const json_t *record, struct sbx_error *err);
/* `failure` is NULL if it has booted. */
int sbx_record_boot(const struct sbx_tenant *tenant, const char *id,
                    const struct sbx_error *failure, struct sbx_error *err);

/* The tenant's sandbox with this id, or its latest with this name, refreshed. With `by_admin`, an
 * id may be another tenant's. */
int sbx_record_find(const struct sbx_tenant *tenant, const char *selector, bool by_admin,
                    json_t **record, struct sbx_error *err);

/* Of every tenant's sandboxes that are not known to have ended: {id, tenant, backend, state,
 * memory_mib, cpu_millis}. */
int sbx_records_live(struct sbx_api *api, json_t **records, struct sbx_error *err);
/* Notes the end of those that have ended. */
int sbx_records_refresh(struct sbx_api *api, struct sbx_error *err);
/* Oldest first; the latest thousand with `ended_too`. A NULL tenant is all. */
int sbx_records_list(struct sbx_api *api, const char *tenant, bool ended_too, json_t **records,
                     struct sbx_error *err);

/* As a caller sees it: the record, with the sandbox's own status while it runs. */
json_t *sbx_record_describe(struct sbx_api *api, const json_t *record, bool asks_guest);
