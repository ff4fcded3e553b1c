#include "server/upkeep.h"

#include "base/clock.h"
#include "base/text.h"
#include "ops/table.h"
#include "server/log.h"
#include "server/operation.h"
#include "server/records.h"
#include "server/revival.h"
#include "server/tenants.h"

enum {
    REFRESH_MS = 5000,
    HOUR_MS = 60 * 60 * 1000,
    DAY_MS = 24 * HOUR_MS,
};

/* A new sandbox ends with its maker's connection unless it has been kept, which is the last step.
 */
static int resume_creation(struct sbx_tenant *tenant, const json_t *args, json_t **result,
                           struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *status = NULL;
    if (sbx_json_string(args, "sandbox") &&
        sbx_op_perform(&sbx_op_status, &tenant->context, args, &status, err) == 0 &&
        sbx_json_bool(status, "kept"))
        return sbx_json_give(SBX_TAKE(status), result, err);
    sbx_fail(err, SBX_CANCELLED, "the server was stopped meanwhile, and the sandbox is gone");
    return sbx_hint(err, "create another");
}

static int resume_deletion(struct sbx_tenant *tenant, const json_t *args, json_t **result,
                           struct sbx_error *err)
{
    if (sbx_op_perform(&sbx_op_stop, &tenant->context, args, result, err) == 0)
        return 0;
    if (err->code != SBX_NOT_FOUND) /* which is also the word for one that is stopping */
        return -1;
    return sbx_json_give(
        json_pack("{s:s, s:s}", "sandbox", sbx_json_text(args, "sandbox"), "state", "stopped"),
        result, err);
}

/* A supervisor cancels the calls of a client that has gone, so nothing else can be running. */
static int resume(struct sbx_api *api, const json_t *operation, json_t **result,
                  struct sbx_error *err)
{
    const char *kind = sbx_json_text(operation, "kind");
    const char *sandbox = sbx_json_string(operation, "sandbox");
    SBX_AUTO_JSON json_t *args = json_pack("{s:s*}", "sandbox", sandbox);
    bool creates = sbx_equal(kind, sbx_op_create.name) || sbx_equal(kind, sbx_op_start.name);
    if (creates || (sandbox && sbx_equal(kind, sbx_op_stop.name))) {
        struct sbx_tenant *tenant = NULL;
        if (sbx_tenant_find(api, sbx_json_text(operation, "tenant"), &tenant, err) < 0)
            return -1;
        return (creates ? resume_creation : resume_deletion)(tenant, args, result, err);
    }
    sbx_fail(err, SBX_CANCELLED,
             "the server was stopped meanwhile: this runs no longer, and may have been done in "
             "part or in whole");
    return sbx_hint(err, "look at the sandbox and its log before you repeat it");
}

int sbx_recover(struct sbx_api *api, struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *unfinished = NULL;
    SBX_AUTO_JSON json_t *live = NULL;
    if (sbx_revive_sandboxes(api, err) < 0 ||
        sbx_store_run(api->store,
                      "SELECT id, tenant, kind, sandbox FROM operations WHERE ended_at IS NULL",
                      json_array(), &unfinished, err) < 0)
        return -1;
    size_t index = 0;
    const json_t *operation = NULL;
    json_array_foreach(unfinished, index, operation) {
        SBX_AUTO_JSON json_t *result = NULL;
        struct sbx_error why;
        bool failed = resume(api, operation, &result, &why) < 0;
        sbx_operation_conclude(api, sbx_json_text(operation, "id"), failed, result,
                               failed ? &why : NULL);
    }
    /* Nobody is booting those any more, so only their supervisors can tell. */
    if (sbx_store_run(api->store, "UPDATE sandboxes SET state = 'running' WHERE ended_at IS NULL",
                      json_array(), NULL, err) < 0 ||
        sbx_records_refresh(api, err) < 0 || sbx_records_live(api, &live, err) < 0)
        return -1;
    sbx_log_info("recovered", json_pack("{s:i, s:i}", "sandboxes", (int)json_array_size(live),
                                        "operations", (int)json_array_size(unfinished)));
    return 0;
}

static int collect_garbage(struct sbx_api *api, struct sbx_error *err)
{
    int64_t days = sbx_config_int(api->config, SBX_SET_KEEP_RUNS_DAYS);
    SBX_AUTO_JSON json_t *names = NULL;
    SBX_AUTO_JSON json_t *no_args = json_object();
    if (!days)
        return 0;
    if (sbx_store_run(
            api->store, "DELETE FROM operations WHERE ended_at < ?",
            json_pack("[s]", sbx_timestamp_text(SBX_MAX(sbx_wall_clock() - days * DAY_MS, 0)).text),
            NULL, err) < 0 ||
        sbx_tenant_names(api, &names, err) < 0)
        return -1;
    for (size_t i = 0; i < json_array_size(names); i++) {
        struct sbx_tenant *tenant = NULL;
        SBX_AUTO_JSON json_t *result = NULL;
        if (sbx_tenant_find(api, json_string_value(json_array_get(names, i)), &tenant, err) < 0 ||
            sbx_op_perform(&sbx_op_gc, &(struct sbx_context){&tenant->config, SBX_FOR_LOCAL},
                           no_args, &result, err) < 0)
            sbx_log_error("upkeep_failed", err); /* the others are still collected */
    }
    return 0;
}

static bool pause_unless_stopping(struct sbx_api *api)
{
    int64_t deadline = sbx_deadline_in(REFRESH_MS);
    SBX_LOCKED(&api->mutex);
    while (!api->is_stopping && sbx_wait(&api->changed, &api->mutex, deadline))
        continue;
    return !api->is_stopping;
}

/* A collection takes the images that are not in use, so it is rare, and a restart brings none. */
void sbx_keep_up(struct sbx_api *api)
{
    for (int64_t next_collection = sbx_deadline_in(HOUR_MS); pause_unless_stopping(api);) {
        struct sbx_error err;
        if (sbx_records_refresh(api, &err) < 0)
            sbx_log_error("upkeep_failed", &err);
        if (sbx_now() < next_collection)
            continue;
        next_collection = sbx_deadline_in(DAY_MS);
        if (collect_garbage(api, &err) < 0)
            sbx_log_error("upkeep_failed", &err);
    }
}
