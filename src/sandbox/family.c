#include "sandbox/family.h"

#include <string.h>

#include "base/text.h"
#include "policy/inherit.h"
#include "sandbox/checkpoints.h"
#include "sandbox/placement.h"
#include "sandbox/state.h"
#include "sandbox/supervisor.h"

enum {
    SEAL_TIMEOUT_MS = 30 * 60 * 1000,
    ID_TIME_LENGTH = 15 /* "20261225-063614" */
};

/* Of a boot request, what says who a sandbox is rather than what it may do. */
static const char *const personal[] = {"sandbox", "name", "spare", "pool", "origin", "from"};

static int check_backend(const struct sbx_session *parent, const json_t *options,
                         struct sbx_error *err)
{
    const char *wanted = sbx_json_string(options, "backend");
    const struct sbx_backend *backend = parent->backend;
    if (wanted && sbx_backend_find(wanted, &backend, err) < 0)
        return -1;
    if (backend != parent->backend && backend->desktop != parent->backend) {
        sbx_fail(err, SBX_DENIED, "a child has its parent's backend, %s", parent->backend->name);
        return sbx_hint(err, "leave --backend out");
    }
    return backend->many_at_once
               ? 0
               : sbx_fail(err, SBX_UNSUPPORTED,
                          "the %s backend runs one sandbox at a time, so none can have a child",
                          backend->name);
}

static int tighten(const struct sbx_context *context, const json_t *options, json_t *plan,
                   struct sbx_error *err)
{
    struct sbx_policy_request request = {context->config, options,
                                         context->audience == SBX_FOR_LOCAL, context->base_folder,
                                         context->roots};
    json_t *policy = json_object_get(plan, "policy");
    if (sbx_policy_tighten(&request, policy, err) < 0 ||
        sbx_traffic_tighten(&request, plan, err) < 0)
        return -1;
    int64_t memory = sbx_json_int(policy, "memory_mib", 0);
    int64_t inherited = sbx_json_int(plan, "memory_mb", 0);
    if (memory && (!inherited || memory < inherited))
        sbx_json_set_int(plan, "memory_mb", memory);
    return 0;
}

int sbx_plan_child(const struct sbx_context *context, struct sbx_session *parent,
                   const json_t *options, json_t **out, struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *plan = NULL;
    if (check_backend(parent, options, err) < 0 ||
        sbx_session_ask(parent, "bequeath", NULL, &plan, err) < 0)
        return -1;
    for (size_t i = 0; i < SBX_COUNT(personal); i++)
        json_object_del(plan, personal[i]);
    json_array_clear(json_object_get(plan, "notes"));
    json_array_clear(json_object_get(plan, "unenforced"));
    sbx_json_set_text(plan, "parent", parent->id);
    json_object_set(plan, "name", json_object_get(options, "name"));
    sbx_json_set_int(plan, "ttl_ms", sbx_json_int(options, "ttl", -1));
    sbx_json_set_int(plan, "debug", sbx_config_debug_level(context->config));
    if (sbx_check_sandbox_name(sbx_json_string(options, "name"), err) < 0 ||
        tighten(context, options, plan, err) < 0 ||
        sbx_plan_from_checkpoint(context, options, plan, err) < 0 ||
        sbx_place_child(context->config, parent->backend, options, plan, err) < 0)
        return -1;
    const struct sbx_backend *backend = parent->backend;
    if (!backend->takes_policy &&
        sbx_check_desktop_policy(backend, options, json_object_get(plan, "policy"), err) < 0)
        return -1;
    if (sbx_backend_mounts_workspace(backend))
        sbx_admit_later_files(plan);
    struct sbx_spec spec = sbx_spec_from_request(plan);
    const struct sbx_admission *admission = context->admission;
    if (sbx_backend_admit(backend, &spec, err) < 0 ||
        (admission && admission->foresee &&
         admission->foresee(admission, plan, sbx_json_int(options, "count", 1), err) < 0))
        return -1;
    *out = SBX_TAKE(plan);
    return 0;
}

int sbx_session_seal(struct sbx_session *session, struct sbx_call **call, json_t **origin,
                     struct sbx_error *err)
{
    struct sbx_message message;
    if (sbx_session_call(session, "seal", json_pack("{s:i}", "timeout_ms", SEAL_TIMEOUT_MS), call,
                         err) < 0 ||
        sbx_call_next(*call, &message, err) < 0)
        return -1;
    return sbx_json_give(json_incref(message.json), origin, err);
}

int sbx_list_children(const char *home, const char *id, struct sbx_names *children,
                      struct sbx_error *err)
{
    SBX_AUTO_NAMES struct sbx_names ids = {0};
    if (sbx_state_list_runs(home, &ids, err) < 0)
        return -1;
    for (size_t i = 0; i < ids.count; i++) {
        if (strncmp(ids.items[i], id, ID_TIME_LENGTH) < 0) /* older than the parent */
            continue;
        SBX_AUTO_JSON json_t *record = sbx_state_read_record(home, ids.items[i]);
        if (sbx_equal(sbx_json_string(record, "parent"), id) &&
            sbx_names_add(children, SBX_TAKE(ids.items[i]), err) < 0)
            return -1;
    }
    return 0;
}
