#include "server/admission.h"

#include "base/clock.h"
#include "base/text.h"
#include "server/log.h"
#include "server/records.h"

static int claim_for(const struct sbx_tenant *tenant, json_t *plan, struct sbx_error *err)
{
    json_t *declared = json_object_get(plan, "declared");
    const char *named = sbx_json_string(declared, "tenant");
    if (named && !sbx_equal(named, tenant->name)) {
        sbx_fail(err, SBX_DENIED, "this token is of the tenant %s, not %.80s", tenant->name, named);
        return sbx_hint(err, "leave tenant out");
    }
    sbx_json_set_text(declared, "tenant", tenant->name);
    return 0;
}

/* No caller can ask for these, but the operator's own default presets could hand them out. */
static int check_host_stays_private(const json_t *plan, struct sbx_error *err)
{
    static const char *const keys[] = {"workspace", "ro", "rw", "inject", "secrets"};
    for (size_t i = 0; i < SBX_COUNT(keys); i++) {
        const json_t *given = json_object_get(json_object_get(plan, "policy"), keys[i]);
        /* A child's secrets are its parent's, which a caller sent. */
        bool is_callers = sbx_equal(keys[i], "secrets") && sbx_json_string(plan, "parent");
        if (!is_callers &&
            (json_is_string(given) || json_array_size(given) || json_object_size(given))) {
            sbx_fail(err, SBX_DENIED, "it would get the server's own files or secrets");
            return sbx_hint(err, "the server's operator must take %s out of its presets", keys[i]);
        }
    }
    return 0;
}

static int limit_life(const struct sbx_api *api, json_t *plan, struct sbx_error *err)
{
    int64_t longest = sbx_json_int(api->options, "max_ttl", 0);
    int64_t asked = sbx_json_int(plan, "ttl_ms", -1);
    if (asked < 0)
        sbx_json_set_int(plan, "ttl_ms", longest);
    if (asked <= longest)
        return 0;
    sbx_fail(err, SBX_DENIED, "on this server a sandbox lives for at most %s",
             sbx_duration_text(longest).text);
    return sbx_hint(err, "ask for less; the operator sets that with --max-ttl");
}

static const struct quota {
    const char *option;
    const char *column; /* of a sandbox's record; NULL counts each as one */
    bool is_for_all_tenants;
} quotas[] = {
    {"tenant_sandboxes"},
    {"tenant_memory_mib", "memory_mib"},
    {"tenant_cpu_millis", "cpu_millis"},
    {"max_sandboxes", .is_for_all_tenants = true},
};

static int64_t share_of(const json_t *record, const struct quota *quota)
{
    return quota->column ? sbx_json_int(record, quota->column, 0) : 1;
}

static int check_quota(const struct sbx_api *api, const struct quota *quota, const json_t *live,
                       const json_t *wanted, int64_t count, struct sbx_error *err)
{
    int64_t most = sbx_json_int(api->options, quota->option, 0);
    if (!most)
        return 0;
    if (!share_of(wanted, quota)) {
        sbx_fail(err, SBX_INVALID_REQUEST, "this server has a quota of %s", quota->column);
        return sbx_hint(err, "say with %s how much the sandbox needs", quota->column);
    }
    int64_t used = 0;
    size_t index = 0;
    const json_t *record = NULL;
    json_array_foreach(live, index, record)
        if (quota->is_for_all_tenants ||
            sbx_equal(sbx_json_text(record, "tenant"), sbx_json_text(wanted, "tenant")))
            used += share_of(record, quota);
    if (used + count * share_of(wanted, quota) <= most)
        return 0;
    sbx_fail(err, SBX_NO_CAPACITY, "%s quota is %lld %s, and %lld are in use",
             quota->is_for_all_tenants ? "the server's" : "the tenant's", (long long)most,
             quota->column ? quota->column : "sandboxes", (long long)used);
    return sbx_hint(err, "delete a sandbox, or wait for one to end");
}

/* The backend would refuse too, but would name a sandbox that may be another tenant's. */
static int check_backend_is_free(const json_t *live, const json_t *plan, struct sbx_error *err)
{
    const struct sbx_backend *backend = NULL;
    if (sbx_backend_of(plan, &backend, err) < 0)
        return -1;
    if (backend->many_at_once || sbx_json_bool(plan, "queue"))
        return 0;
    for (size_t i = 0; i < json_array_size(live); i++) {
        if (sbx_equal(sbx_json_string(json_array_get(live, i), "backend"), backend->name)) {
            sbx_fail(err, SBX_NO_CAPACITY, "the %s backend runs one sandbox at a time, and is busy",
                     backend->name);
            return sbx_hint(err, "try again later, or wait for a turn with `sbx start --queue`");
        }
    }
    return 0;
}

static int check_room(struct sbx_api *api, const json_t *plan, const json_t *wanted, int64_t count,
                      struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *live = NULL;
    if (sbx_records_live(api, &live, err) < 0)
        return -1;
    for (size_t i = 0; i < SBX_COUNT(quotas); i++)
        if (check_quota(api, &quotas[i], live, wanted, count, err) < 0)
            return -1;
    return check_backend_is_free(live, plan, err);
}

/* Some may have ended since the records were last looked over. */
static int find_room(struct sbx_api *api, const json_t *plan, const json_t *wanted, int64_t count,
                     struct sbx_error *err)
{
    if (check_room(api, plan, wanted, count, err) == 0)
        return 0;
    return err->code != SBX_NO_CAPACITY || sbx_records_refresh(api, err) < 0
               ? -1
               : check_room(api, plan, wanted, count, err);
}

static int apply_rules(const struct sbx_tenant *tenant, json_t *plan, struct sbx_error *err)
{
    return claim_for(tenant, plan, err) < 0 || check_host_stays_private(plan, err) < 0
               ? -1
               : limit_life(tenant->api, plan, err);
}

static int admit(const struct sbx_admission *self, json_t *plan, struct sbx_error *err)
{
    const struct sbx_tenant *tenant = (const struct sbx_tenant *)self;
    struct sbx_api *api = tenant->api;
    if (apply_rules(tenant, plan, err) < 0)
        return -1;
    SBX_AUTO_JSON json_t *record = sbx_record_for(tenant, plan);
    SBX_LOCKED(&api->admitting);
    return find_room(api, plan, record, 1, err) < 0 ? -1 : sbx_record_add(api, record, err);
}

static int foresee(const struct sbx_admission *self, const json_t *plan, int64_t count,
                   struct sbx_error *err)
{
    const struct sbx_tenant *tenant = (const struct sbx_tenant *)self;
    SBX_AUTO_JSON json_t *trial = json_deep_copy(plan);
    if (apply_rules(tenant, trial, err) < 0)
        return -1;
    SBX_AUTO_JSON json_t *record = sbx_record_for(tenant, trial);
    return find_room(tenant->api, trial, record, count, err);
}

static void settle(const struct sbx_admission *self, const json_t *plan,
                   const struct sbx_error *failure)
{
    struct sbx_error err;
    if (sbx_record_boot((const struct sbx_tenant *)self, sbx_json_text(plan, "sandbox"), failure,
                        &err) < 0)
        sbx_log_error("record_lost", &err);
}

const struct sbx_admission sbx_tenant_admission = {admit, settle, foresee};
