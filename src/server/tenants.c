#include "server/tenants.h"

#include <string.h>

#include "base/clock.h"
#include "base/sha256.h"
#include "base/text.h"
#include "server/admission.h"
#include "server/tokens.h"

enum {
    OUTPUT_LIMIT = 256 << 10,
    BURST_MS = 2000,
    ONE_REQUEST = 1000,
    MOST_REQUESTS = 256,
};

/* Windows folds case and reserves some names, so the name alone cannot be a folder's. */
static json_t *home_for(const struct sbx_api *api, const char *name)
{
    SBX_AUTO_FREE char *home =
        sbx_format("%s%s-%.8s", api->homes, name, sbx_sha256(name, strlen(name)).text);
    return json_string(home);
}

static void tenant_free(struct sbx_tenant *self)
{
    sbx_config_free(&self->config);
    free(self->name);
    free(self);
}

static struct sbx_tenant *tenant_new(struct sbx_api *api, const char *name)
{
    struct sbx_tenant *self = malloc(sizeof *self);
    if (!self)
        return NULL;
    *self = (struct sbx_tenant){sbx_tenant_admission, api, .name = sbx_copy(name),
                                .config = sbx_config_copy(api->config),
                                .allowance_at = sbx_now() - BURST_MS};
    sbx_config_set(&self->config, SBX_SET_HOME, home_for(api, name));
    sbx_config_set(&self->config, SBX_SET_URL, NULL);
    sbx_config_set(&self->config, SBX_SET_TOKEN, NULL);
    self->context = (struct sbx_context){
        .config = &self->config,
        .audience = SBX_FOR_REMOTE,
        .roots = api->no_roots,
        .roots_hint = "a remote caller cannot name a path on the server",
        .base_folder = sbx_tenant_home(self),
        .admission = &self->admission,
        .gateway = &api->gateway,
        .output_limit = OUTPUT_LIMIT,
    };
    if (self->name && sbx_tenant_home(self))
        return self;
    tenant_free(self);
    return NULL;
}

int sbx_tenant_find(struct sbx_api *api, const char *name, struct sbx_tenant **out,
                    struct sbx_error *err)
{
    if (sbx_check_tenant_name(name, err) < 0)
        return -1;
    SBX_LOCKED(&api->mutex);
    struct sbx_tenant **link = &api->tenants;
    while (*link && !sbx_equal((*link)->name, name))
        link = &(*link)->next;
    if (!*link && !(*link = tenant_new(api, name)))
        return sbx_fail_memory(err);
    *out = *link;
    return 0;
}

int sbx_tenant_names(struct sbx_api *api, json_t **names, struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *rows = NULL;
    if (sbx_store_run(api->store, "SELECT DISTINCT tenant FROM sandboxes", json_array(), &rows,
                      err) < 0)
        return -1;
    json_t *found = json_array();
    for (size_t i = 0; i < json_array_size(rows); i++)
        json_array_append(found, json_object_get(json_array_get(rows, i), "tenant"));
    return sbx_json_give(found, names, err);
}

const char *sbx_tenant_home(const struct sbx_tenant *tenant)
{
    return sbx_config_text(&tenant->config, SBX_SET_HOME);
}

void sbx_tenants_free(struct sbx_api *api)
{
    while (api->tenants) {
        struct sbx_tenant *tenant = api->tenants;
        api->tenants = tenant->next;
        tenant_free(tenant);
    }
}

int sbx_tenant_enter(struct sbx_tenant *tenant, struct sbx_error *err)
{
    int64_t rate = sbx_json_int(tenant->api->options, "tenant_rate", 0);
    SBX_LOCKED(&tenant->api->mutex);
    int64_t now = sbx_now();
    tenant->allowance =
        SBX_MIN(tenant->allowance + (now - tenant->allowance_at) * rate, BURST_MS * rate);
    tenant->allowance_at = now;
    if (tenant->allowance < ONE_REQUEST) {
        sbx_fail(err, SBX_NO_CAPACITY, "a tenant may make %lld requests a second", (long long)rate);
        return sbx_hint(err, "try again in a second; use ?wait= in place of polling");
    }
    if (tenant->requests >= MOST_REQUESTS) {
        sbx_fail(err, SBX_NO_CAPACITY, "a tenant may have %d requests open at once", MOST_REQUESTS);
        return sbx_hint(err, "try again when one has ended");
    }
    tenant->allowance -= ONE_REQUEST;
    tenant->requests++;
    return 0;
}

void sbx_tenant_leave(struct sbx_tenant *tenant)
{
    SBX_LOCKED(&tenant->api->mutex);
    tenant->requests--;
}
