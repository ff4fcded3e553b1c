#include "server/revival.h"

#include "sandbox/revival.h"
#include "server/log.h"
#include "server/records.h"
#include "server/tenants.h"

enum {
    HELPERS = 15 /* one by one, the last pods' leases would lapse */
};

struct work {
    struct sbx_api *api;
    const json_t *records;
    atomic_size_t next;
};

static void revive_some(void *pointer)
{
    struct work *work = pointer;
    for (const json_t *record; (record = json_array_get(work->records, work->next++));) {
        const char *id = sbx_json_text(record, "id");
        struct sbx_tenant *tenant = NULL;
        struct sbx_error err;
        int outcome = sbx_tenant_find(work->api, sbx_json_text(record, "tenant"), &tenant, &err) < 0
                          ? -1
                          : sbx_revive(&tenant->context, id, &err);
        if (outcome < 0)
            sbx_log_error("revival_failed", &err);
        else if (outcome)
            sbx_log_info("sandbox_revived", json_pack("{s:s}", "sandbox", id));
    }
}

int sbx_revive_sandboxes(struct sbx_api *api, struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *records = NULL;
    if (sbx_records_live(api, &records, err) < 0)
        return -1;
    struct work work = {api, records};
    struct sbx_thread *helpers[HELPERS] = {0};
    for (size_t i = 0; i < HELPERS && i + 1 < json_array_size(records); i++)
        sbx_thread_start(revive_some, &work, &helpers[i], NULL);
    revive_some(&work);
    for (size_t i = 0; i < HELPERS; i++)
        sbx_thread_join(helpers[i]);
    return 0;
}
