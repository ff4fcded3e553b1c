/* Boots a sandbox for a channel, by the operation that a route would use, within the limits that
 * the client's own settings add. */
#include <string.h>

#include "base/text.h"
#include "ops/table.h"
#include "policy/mask.h"
#include "sandbox/remote/order.h"
#include "server/channel.h"

enum {
    MOST_ITEMS = 256,
    LONGEST_ITEM = 1024
};

struct making {
    struct sbx_admission admission; /* first, so that its functions can find the rest */
    const struct sbx_tenant *tenant;
    struct sbx_call *call;
    json_t *limits;
    struct sbx_session *session;
};

static int fail_malformed(const char *key, struct sbx_error *err)
{
    return sbx_fail(err, SBX_INVALID_REQUEST, "the order's %s is malformed or too large", key);
}

static bool is_text(const json_t *value, size_t longest)
{
    return json_is_string(value) && json_string_length(value) <= longest &&
           strlen(json_string_value(value)) == json_string_length(value);
}

static bool is_list(const json_t *list)
{
    bool fits = json_is_array(list) && json_array_size(list) <= MOST_ITEMS;
    for (size_t i = 0; fits && i < json_array_size(list); i++)
        fits = is_text(json_array_get(list, i), LONGEST_ITEM);
    return fits;
}

static int extend(struct sbx_config *config, enum sbx_setting_id id, json_t *more,
                  struct sbx_error *err)
{
    if (!more)
        return 0;
    if (!is_list(more))
        return fail_malformed(sbx_settings[id].key, err);
    SBX_AUTO_JSON json_t *all = json_deep_copy(more);
    if (!all || (config->values[id] && json_array_extend(all, config->values[id]) < 0))
        return sbx_fail_memory(err);
    sbx_config_set(config, id, SBX_TAKE(all));
    return 0;
}

/* A listed name leads only to public addresses. A listed address, or localhost, is itself reached;
 * and no form of an address ends in a label that starts with a letter. */
static bool is_public_name(const char *pattern)
{
    size_t end = strcspn(pattern, ":");
    if (pattern[end] && pattern[end + 1 + strspn(pattern + end + 1, "0123456789")])
        return false;
    while (end && pattern[end - 1] == '.')
        end--;
    size_t start = end;
    while (start && pattern[start - 1] != '.')
        start--;
    char first = (char)(pattern[start] | 0x20);
    return start > 0 && first >= 'a' && first <= 'z';
}

/* The client's list takes the place of the operator's, if it reaches no further than the caller
 * could anyway. `most` is the loosest network where the operator has not said. */
static int narrow_allowed(struct sbx_config *config, json_t *allow, enum sbx_network most,
                          struct sbx_error *err)
{
    if (!allow)
        return 0;
    if (!is_list(allow))
        return fail_malformed("allow", err);
    sbx_config_network(config, &most);
    size_t index = 0;
    const json_t *item = NULL;
    json_array_foreach(allow, index, item) {
        if (sbx_json_holds(config->values[SBX_SET_ALLOW], item) ||
            (most >= SBX_NETWORK_BLOCKLIST && is_public_name(json_string_value(item))))
            continue;
        sbx_fail(err, SBX_DENIED, "this server does not let its callers allow %.200s",
                 json_string_value(item));
        return sbx_hint(err, "its operator can add that to the `allow` setting");
    }
    sbx_config_set(config, SBX_SET_ALLOW, json_deep_copy(allow));
    return 0;
}

static int tighten_settings(struct sbx_config *config, const json_t *settings,
                            struct sbx_error *err)
{
    size_t taken = 0;
    for (int id = SBX_SET_WORKDIR; id < SBX_SETTINGS; id++) {
        const json_t *value = json_object_get(settings, sbx_settings[id].key);
        if (is_text(value, LONGEST_ITEM) &&
            (id == SBX_SET_WORKDIR ||
             sbx_equal(json_string_value(value), sbx_settings[id].tightest))) {
            sbx_config_set(config, (enum sbx_setting_id)id, json_deep_copy(value));
            taken++;
        }
    }
    return taken == json_object_size(settings)
               ? 0
               : sbx_fail(err, SBX_DENIED,
                          "a remote caller can only tighten the server's settings");
}

static int check_secrets(json_t *secrets, struct sbx_error *err)
{
    const char *name = NULL;
    const json_t *value = NULL;
    json_object_foreach(secrets, name, value)
        if (!*name || strchr(name, '=') || !is_text(value, SBX_LONGEST_SECRET) ||
            !json_string_length(value) || json_object_size(secrets) > MOST_ITEMS)
            return fail_malformed("secrets", err);
    return 0;
}

static int apply_limits(struct sbx_config *config, const struct sbx_op *op, json_t *limits,
                        struct sbx_error *err)
{
    const json_t *gate = json_object_get(limits, "gate");
    sbx_config_set(config, SBX_SET_KEEP_ON_EXIT, NULL);
    if (narrow_allowed(config, json_object_get(limits, "allow"),
                       op == &sbx_op_start ? SBX_NETWORK_ON : SBX_NETWORK_OFF, err) < 0 ||
        extend(config, SBX_SET_BLOCK, json_object_get(limits, "block"), err) < 0 ||
        extend(config, SBX_SET_RISK_HIGH, json_object_get(gate, "high"), err) < 0 ||
        extend(config, SBX_SET_RISK_CRITICAL, json_object_get(gate, "critical"), err) < 0 ||
        tighten_settings(config, json_object_get(limits, "settings"), err) < 0)
        return -1;
    return check_secrets(json_object_get(limits, "secrets"), err);
}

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
    struct sbx_context context = tenant->context;
    context.config = &config;
    context.cancel = sbx_call_cancellation(call);
    context.admission = &self.admission;
    context.user = &self;
    context.on_progress = send_progress;
    context.on_keep = take_session;

    SBX_AUTO_JSON json_t *args = NULL;
    SBX_AUTO_JSON json_t *result = NULL;
    if (apply_limits(&config, op, self.limits, err) < 0 ||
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
