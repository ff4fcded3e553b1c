#pragma once

#include "server/api.h"

int sbx_tenant_find(struct sbx_api *api, const char *name, struct sbx_tenant **out,
                    struct sbx_error *err);
/* An array of all that have ever had a sandbox. */
int sbx_tenant_names(struct sbx_api *api, json_t **names, struct sbx_error *err);
const char *sbx_tenant_home(const struct sbx_tenant *tenant);
void sbx_tenants_free(struct sbx_api *api);

/* Counts a request until it is left. SBX_NO_CAPACITY if they come too fast or too many at once. */
int sbx_tenant_enter(struct sbx_tenant *tenant, struct sbx_error *err);
void sbx_tenant_leave(struct sbx_tenant *tenant);
