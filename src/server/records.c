#include "server/records.h"

#include "base/clock.h"
#include "base/text.h"
#include "policy/policy.h"
#include "sandbox/audit.h"
#include "sandbox/state.h"
#include "server/log.h"
#include "server/tenants.h"

json_t *sbx_record_for(const struct sbx_tenant *tenant, const json_t *plan)
{
    const json_t *policy = json_object_get(plan, "policy");
    const struct sbx_backend *backend = NULL;
    json_t *details = json_deep_copy(json_object_get(plan, "declared"));
    sbx_json_set_text(details, "network", sbx_json_string(plan, "network"));
    if (sbx_backend_of(plan, &backend, NULL) == 0)
        sbx_json_set_text(details, "isolation", backend->isolation);
    if (policy)
        json_object_set_new(details, "policy", sbx_policy_describe(policy));
    return json_pack("{s:s, s:s, s:s?, s:s, s:I, s:I, s:o}", "id", sbx_json_text(plan, "sandbox"),
                     "tenant", tenant->name, "name", sbx_json_string(plan, "name"), "backend",
                     sbx_json_text(plan, "backend"), "memory_mib",
                     (json_int_t)sbx_json_int(plan, "memory_mb", 0), "cpu_millis",
                     (json_int_t)sbx_json_int(policy, "cpu_millis", 0), "details", details);
}

int sbx_record_add(struct sbx_api *api, const json_t *record, struct sbx_error *err)
{
    static const char *const keys[] = {"id",         "tenant",     "name",   "backend",
                                       "memory_mib", "cpu_millis", "details"};
    json_t *values = json_array();
    for (size_t i = 0; i < SBX_COUNT(keys); i++)
        json_array_append(values, json_object_get(record, keys[i]));
    json_array_append_new(values, json_string(sbx_timestamp_text(sbx_wall_clock()).text));
    return sbx_store_run(
        api->store,
        "INSERT INTO sandboxes (id, tenant, name, backend, memory_mib, cpu_millis, "
        "details, created_at, state) VALUES (?, ?, ?, ?, ?, ?, ?, ?, 'starting')",
        values, NULL, err);
}

/* `time` may be NULL for now. */
static int record_end(const struct sbx_tenant *tenant, const char *id, const char *state,
                      const char *time, const char *reason, struct sbx_error *err)
{
    struct sbx_time_text now = sbx_timestamp_text(sbx_wall_clock());
    json_t *changed = NULL;
    if (sbx_store_get(tenant->api->store,
                      "UPDATE sandboxes SET state = ?, ended_at = ?, reason = ? "
                      "WHERE id = ? AND ended_at IS NULL "
                      "RETURNING id AS sandbox, tenant, state, reason",
                      json_pack("[s, s, o, s]", state, time ? time : now.text,
                                sbx_json_from_text(reason), id),
                      &changed, err) < 0)
        return -1;
    if (changed)
        sbx_log_info("sandbox_ended", changed);
    return 0;
}

int sbx_record_boot(const struct sbx_tenant *tenant, const char *id,
                    const struct sbx_error *failure, struct sbx_error *err)
{
    if (failure)
        return record_end(tenant, id, "failed", NULL, failure->message, err);
    sbx_log_info("sandbox_started", json_pack("{s:s, s:s}", "sandbox", id, "tenant", tenant->name));
    return sbx_store_run(tenant->api->store, "UPDATE sandboxes SET state = 'running' WHERE id = ?",
                         json_pack("[s]", id), NULL, err);
}

/* Returns 1 if the sandbox has ended and the record did not say so. */
static int refresh(struct sbx_api *api, const json_t *record, struct sbx_error *err)
{
    const char *id = sbx_json_text(record, "id");
    struct sbx_tenant *tenant = NULL;
    if (!sbx_equal(sbx_json_string(record, "state"), "running"))
        return 0;
    if (sbx_tenant_find(api, sbx_json_text(record, "tenant"), &tenant, err) < 0)
        return -1;
    const char *home = sbx_tenant_home(tenant);
    if (sbx_state_is_live(home, id))
        return 0;

    SBX_AUTO_FREE char *remains = sbx_live_folder(home, id);
    SBX_AUTO_FREE char *run = sbx_run_folder(home, id);
    SBX_AUTO_JSON json_t *entries = NULL;
    if (sbx_exists(remains)) /* this clears them, and says so in the audit log */
        sbx_state_clear_abandoned(home);
    sbx_audit_read(run, "stopped", &entries, NULL);
    const json_t *last = json_array_get(entries, json_array_size(entries) - 1);
    return record_end(tenant, id, "stopped", sbx_json_string(last, "time"),
                      last ? sbx_json_text(last, "reason") : "it left no word", err) < 0
               ? -1
               : 1;
}

static int look_up(const struct sbx_tenant *tenant, const char *selector, bool by_admin,
                   json_t **record, struct sbx_error *err)
{
    struct sbx_store *store = tenant->api->store;
    if (sbx_is_sandbox_id(selector))
        return sbx_store_get(store, "SELECT * FROM sandboxes WHERE id = ? AND (tenant = ? OR ?)",
                             json_pack("[s, s, b]", selector, tenant->name, by_admin), record, err);
    return sbx_store_get(store,
                         "SELECT * FROM sandboxes WHERE name = ? AND tenant = ? "
                         "ORDER BY state = 'running' DESC, id DESC LIMIT 1",
                         json_pack("[s, s]", selector, tenant->name), record, err);
}

int sbx_record_find(const struct sbx_tenant *tenant, const char *selector, bool by_admin,
                    json_t **record, struct sbx_error *err)
{
    for (;;) {
        SBX_AUTO_JSON json_t *found = NULL;
        if (look_up(tenant, selector, by_admin, &found, err) < 0)
            return -1;
        if (!found) {
            sbx_fail(err, SBX_NOT_FOUND, "no sandbox is called %.80s", selector);
            return sbx_hint(err, "`sbx list`, or GET /v1/sandboxes, shows those that are running");
        }
        int was_behind = refresh(tenant->api, found, err);
        if (was_behind <= 0)
            return was_behind < 0 ? -1 : sbx_json_give(SBX_TAKE(found), record, err);
    }
}

int sbx_records_live(struct sbx_api *api, json_t **records, struct sbx_error *err)
{
    return sbx_store_run(api->store,
                         "SELECT id, tenant, backend, state, memory_mib, cpu_millis FROM sandboxes "
                         "INDEXED BY live_sandboxes WHERE ended_at IS NULL",
                         json_array(), records, err);
}

int sbx_records_refresh(struct sbx_api *api, struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *live = NULL;
    if (sbx_records_live(api, &live, err) < 0)
        return -1;
    for (size_t i = 0; i < json_array_size(live); i++)
        if (refresh(api, json_array_get(live, i), err) < 0)
            return -1;
    return 0;
}

int sbx_records_list(struct sbx_api *api, const char *tenant, bool ended_too, json_t **records,
                     struct sbx_error *err)
{
    static const char latest[] = "SELECT * FROM (SELECT * FROM sandboxes WHERE tenant = "
                                 "coalesce(?, tenant) ORDER BY id DESC LIMIT 1000) ORDER BY id";
    static const char live[] =
        "SELECT * FROM sandboxes INDEXED BY live_sandboxes "
        "WHERE ended_at IS NULL AND tenant = coalesce(?, tenant) ORDER BY id";
    if (sbx_records_refresh(api, err) < 0)
        return -1;
    return sbx_store_run(api->store, ended_too ? latest : live, json_pack("[s?]", tenant), records,
                         err);
}

static int ask_status(struct sbx_api *api, const json_t *record, bool asks_guest, json_t **status,
                      struct sbx_error *err)
{
    struct sbx_tenant *tenant = NULL;
    SBX_AUTO_SESSION struct sbx_session *session = NULL;
    if (sbx_tenant_find(api, sbx_json_text(record, "tenant"), &tenant, err) < 0 ||
        sbx_session_open(&tenant->context, sbx_json_text(record, "id"), &session, err) < 0)
        return -1;
    return sbx_session_ask(session, "status", json_pack("{s:b}", "ping", asks_guest), status, err);
}

json_t *sbx_record_describe(struct sbx_api *api, const json_t *record, bool asks_guest)
{
    static const char *const keys[] = {"id",    "tenant",     "name",     "backend",
                                       "state", "created_at", "ended_at", "reason"};
    json_t *shown = json_object();
    for (size_t i = 0; i < SBX_COUNT(keys); i++)
        json_object_set(shown, keys[i], json_object_get(record, keys[i]));
    json_object_set(shown, "sandbox", json_object_get(record, "id"));
    json_object_update_missing(shown, json_object_get(record, "details"));
    if (!sbx_equal(sbx_json_string(record, "state"), "running"))
        return shown;
    json_t *status = NULL;
    struct sbx_error err;
    if (ask_status(api, record, asks_guest, &status, &err) == 0)
        json_object_update_new(shown, status);
    else
        sbx_json_set_text(shown, "state", err.code == SBX_TIMEOUT ? "unresponsive" : "stopping");
    return shown;
}
