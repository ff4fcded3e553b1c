/* Boots a sandbox for a channel, by the operation that a route would use, within the limits that
 * the client's own settings add. */
#include "base/text.h"
#include "ops/table.h"
#include "sandbox/remote/order.h"
#include "server/channel.h"
#include "server/limits.h"

struct making {
    struct sbx_admission admission; /* first, so that its functions can find the rest */
    const struct sbx_tenant *tenant;
    struct sbx_call *call;
    json_t *limits;
    struct sbx_session *session;
};

/* A desktop has a workspace, and with it the gate, only if its policy says so. The host never opens
 * that folder, so the guest's name for it will do. */
static void expect_workspace(json_t *plan)
{
    const struct sbx_backend *backend = NULL;
    if (sbx_backend_of(plan, &backend, NULL) < 0 || backend->takes_policy)
        return;
    if (!sbx_json_string(plan, "workdir"))
        sbx_json_set_text(plan, "workdir", SBX_DESKTOP_WORKSPACE);
    sbx_json_set_text(json_object_get(plan, "policy"), "workspace", SBX_DESKTOP_WORKSPACE);
}

static int add_secrets(json_t *plan, json_t *secrets, struct sbx_error *err)
{
    json_t *policy = json_object_get(plan, "policy");
    const char *name = NULL;
    const json_t *value = NULL;
    if (!json_object_size(secrets))
        return 0;
    if (!policy)
        return sbx_fail(err, SBX_UNSUPPORTED, "this sandbox takes no secrets");
    if (!sbx_json_string(plan, "parent"))
        return json_object_set_new(policy, "secrets", json_deep_copy(secrets)) < 0
                   ? sbx_fail_memory(err)
                   : 0;
    json_object_foreach(secrets, name, value)
        if (!json_object_get(json_object_get(policy, "secrets"), name))
            return sbx_fail(err, SBX_DENIED, "that would loosen the parent's policy on secret");
    return 0;
}

/* After the tenant's admission, which refuses the only other secrets there could be: the server's.
 */
static int admit(const struct sbx_admission *admission, json_t *plan, struct sbx_error *err)
{
    const struct making *self = (const struct making *)admission;
    const struct sbx_admission *tenants = &self->tenant->admission;
    json_t *policy = json_object_get(plan, "policy");
    if (tenants->admit(tenants, plan, err) < 0)
        return -1;
    if (add_secrets(plan, json_object_get(self->limits, "secrets"), err) < 0) {
        tenants->settle(tenants, plan, err);
        return -1;
    }
    if (sbx_json_bool(self->limits, "workspace"))
        expect_workspace(plan);
    if (sbx_json_bool(self->limits, "no_mirror"))
        sbx_json_set_text(policy, "mirror_env", "none");
    return 0;
}

static void settle(const struct sbx_admission *admission, const json_t *plan,
                   const struct sbx_error *failure)
{
    const struct sbx_admission *tenants = &((const struct making *)admission)->tenant->admission;
    tenants->settle(tenants, plan, failure);
}

static void send_progress(void *making, const char *text)
{
    SBX_AUTO_JSON json_t *event = json_pack("{s:o}", "progress", sbx_json_from_text(text));
    sbx_call_event(((struct making *)making)->call, event, NULL);
}

static void take_session(void *making, struct sbx_session *session)
{
    ((struct making *)making)->session = session;
}

int sbx_channel_make(const struct sbx_tenant *tenant, struct sbx_call *call,
                     struct sbx_session **out, struct sbx_error *err)
{
    const json_t *order = sbx_call_params(call);
    const char *command = sbx_json_string(order, "command");
    const struct sbx_op *op =
        sbx_equal(command, sbx_op_start.name) ? &sbx_op_start : &sbx_op_create;
    if (!sbx_equal(command, op->name))
        return sbx_fail(err, SBX_INVALID_REQUEST, "the order's command must be start or create");
    struct making self = {{admit, settle}, tenant, call, json_object_get(order, "limits")};
    SBX_AUTO_CONFIG struct sbx_config config = sbx_config_copy(&tenant->config);
    sbx_config_set(&config, SBX_SET_KEEP_ON_EXIT, NULL);
    struct sbx_context context = tenant->context;
    context.config = &config;
    context.cancel = sbx_call_cancellation(call);
    context.admission = &self.admission;
    context.user = &self;
    context.on_progress = send_progress;
    context.on_keep = take_session;

    SBX_AUTO_JSON json_t *args = NULL;
    SBX_AUTO_JSON json_t *result = NULL;
    if (sbx_apply_limits(&config, op == &sbx_op_start ? SBX_NETWORK_ON : SBX_NETWORK_OFF,
                         self.limits, err) < 0 ||
        sbx_op_validate(op, &context, json_object_get(order, "arguments"), &args, err) < 0)
        return -1;
    if (json_object_get(args, "parent")) /* which takes no list from the settings */
        json_object_update_new(
            args, sbx_pick_args(self.limits, (const char *[]){"allow", "block", NULL}));
    sbx_json_set_bool(args, "traced", sbx_json_bool(self.limits, "traced"));
    if (json_object_size(json_object_get(self.limits, "secrets")))
        sbx_json_set_bool(args, "needs_secrets", true);
    int status = op->run(&(struct sbx_request){&context, args}, &result, err);
    SBX_AUTO_SESSION struct sbx_session *session = self.session;
    if (status < 0)
        return -1;
    *out = SBX_TAKE(session);
    return 0;
}
