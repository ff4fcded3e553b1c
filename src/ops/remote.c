#include "ops/remote.h"

#include "base/text.h"
#include "ops/argv.h"
#include "ops/policy.h"
#include "ops/spec.h"
#include "ops/table.h"
#include "sandbox/remote/api.h"
#include "sandbox/state.h"

const struct sbx_param sbx_param_no_wait = {
    "no_wait",
    NULL,
    "Through a server: print the operation's id at once, for `sbx wait`",
    {SBX_BOOL}};

static const json_t *given_for(const struct sbx_param *param, const json_t *given)
{
    const char *const names[] = {param->name, param->other_name, param->json_name};
    const json_t *value = NULL;
    for (size_t i = 0; !value && i < SBX_COUNT(names); i++)
        value = json_object_get(given, names[i]);
    return value;
}

/* So that no path or command of this machine's is sent, only to be refused. */
static int make_arguments(const struct sbx_op *op, const struct sbx_context *context,
                          const json_t *given, json_t *out, struct sbx_error *err)
{
    for (const struct sbx_param *const *each = op->params; each && *each; each++) {
        const struct sbx_param *param = *each;
        const json_t *value = given_for(param, given);
        if (sbx_equal(param->name, "sandbox") && !json_is_string(value))
            sbx_json_set_text(out, param->name,
                              context->session ? context->session->id : context->default_sandbox);
        if (!value || json_is_null(value) || param == &sbx_param_no_wait)
            continue;
        if (!(param->audience & (SBX_FOR_REMOTE | SBX_FOR_ADMIN))) {
            SBX_AUTO_FREE char *label = sbx_param_label(param);
            return sbx_fail(err, SBX_UNSUPPORTED, "the server would do this, and it takes no %s",
                            label);
        }
        json_object_set_new(out, param->name, json_deep_copy(value));
    }
    return 0;
}

int sbx_perform_on_server(const struct sbx_op *op, const struct sbx_context *context,
                          const json_t *given, json_t **result, struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *arguments = json_object();
    return make_arguments(op, context, given, arguments, err) < 0
               ? -1
               : sbx_remote_perform(context, op->name, arguments, result, err);
}

static int plan_boot(const struct sbx_op *op, const struct sbx_context *context, const json_t *args,
                     json_t **plan, struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *options = NULL;
    SBX_AUTO_JSON json_t *policy = NULL;
    if (op == &sbx_op_start)
        return sbx_plan_sandbox(context, args, plan, err);
    if (sbx_spec_to_options(args, &options, err) < 0 ||
        sbx_policy_for(context, options, &policy, err) < 0)
        return -1;
    return sbx_plan_for_commands(context, NULL, options, policy, plan, err);
}

/* The user's settings hold for a boot that nobody waits for, too. */
static int make_boot_arguments(const struct sbx_op *op, const struct sbx_context *context,
                               const json_t *args, json_t *out, struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *plan = NULL;
    if (plan_boot(op, context, args, &plan, err) < 0)
        return -1;
    const json_t *policy = json_object_get(plan, "policy");
    const json_t *order = json_object_get(plan, "order");
    const char *obstacle = json_object_iter_key(json_object_iter(json_object_get(order, "limits")));
    if (json_array_size(json_object_get(policy, "inject")))
        obstacle = "inject";
    if (obstacle) {
        sbx_fail(err, SBX_UNSUPPORTED,
                 "with --no-wait, the option or setting `%s` cannot go to the server", obstacle);
        return sbx_hint(err, "leave --no-wait out");
    }
    json_object_update(out, json_object_get(order, "arguments"));
    json_object_update_new(
        out, sbx_pick_args(args, (const char *[]){"command", "command_line", "exposures", NULL}));
    return 0;
}

int sbx_begin_on_server(const struct sbx_op *op, const struct sbx_context *context,
                        const json_t *given, const json_t *args, json_t **result,
                        struct sbx_error *err)
{
    if (!sbx_is_remote(context->config)) {
        sbx_fail(err, SBX_UNSUPPORTED, "--no-wait needs a server, which keeps the operation");
        return sbx_hint(err, "set SANDBOX_URL, or run the command in your shell's background");
    }
    SBX_AUTO_JSON json_t *arguments = json_object();
    json_t *operation = NULL;
    bool boots = op == &sbx_op_start || op == &sbx_op_create;
    if ((boots ? make_boot_arguments(op, context, args, arguments, err)
               : make_arguments(op, context, given, arguments, err)) < 0 ||
        sbx_remote_submit(context, op->name, arguments, false, &operation, err) < 0)
        return -1;
    return sbx_json_give(json_pack("{s:i, s:O?, s:o, s:b}", "schema", SBX_SCHEMA, "sandbox",
                                   json_object_get(operation, "sandbox"), "operation", operation,
                                   "waited", false),
                         result, err);
}
