/* remote.h, and wait */
#include "ops/remote.h"

#include "base/clock.h"
#include "base/text.h"
#include "ops/argv.h"
#include "ops/policy.h"
#include "ops/spec.h"
#include "ops/table.h"
#include "report/terminal.h"
#include "sandbox/remote/api.h"
#include "sandbox/state.h"

const struct sbx_param sbx_param_no_wait = {
    "no_wait",
    NULL,
    "Through a server: print the operation's id at once, for `sbx wait`",
    {SBX_BOOL}};
static const struct sbx_param operation_id = {"operation", "OPERATION", "As --no-wait printed it",
                                              .traits = SBX_POSITIONAL | SBX_REQUIRED};
static const struct sbx_param patience = {
    "timeout", "T", "Stop waiting after this long; the operation goes on", {SBX_DURATION}};

static const json_t *given_for(const struct sbx_param *param, const json_t *given)
{
    const json_t *value = json_object_get(given, param->name);
    return value || !param->other_name ? value : json_object_get(given, param->other_name);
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

static int await(const struct sbx_request *request, json_t **result, struct sbx_error *err)
{
    if (!sbx_is_remote(request->context->config)) {
        sbx_fail(err, SBX_NOT_FOUND, "only a server has operations, and none is set");
        return sbx_hint(err, "set SANDBOX_URL or pass --server, as for the command with --no-wait");
    }
    SBX_AUTO_JSON json_t *operation = NULL;
    if (sbx_remote_await(request->context, sbx_json_text(request->args, "operation"),
                         sbx_deadline_in(sbx_json_int(request->args, "timeout", -1)), &operation,
                         err) < 0)
        return -1;
    return sbx_json_give(json_pack("{s:O?, s:O, s:b}", "sandbox",
                                   json_object_get(operation, "sandbox"), "operation", operation,
                                   "waited", true),
                         result, err);
}

/* The command that has a result to present, or NULL. */
static const struct sbx_op *command_of(const json_t *operation)
{
    const struct sbx_op *op = NULL;
    sbx_op_find(sbx_json_text(operation, "kind"), &op, &(struct sbx_error){0});
    return op && op->audience & (SBX_FOR_REMOTE | SBX_FOR_ADMIN) &&
                   json_is_object(json_object_get(operation, "result"))
               ? op
               : NULL;
}

static void render_operation(const json_t *result, struct sbx_buf *out)
{
    const json_t *operation = json_object_get(result, "operation");
    const json_t *error = json_object_get(operation, "error");
    const struct sbx_op *op = command_of(operation);
    if (!sbx_json_bool(result, "waited"))
        sbx_line(out, "%s", sbx_json_text(operation, "id"));
    else if (op)
        op->render(json_object_get(operation, "result"), out);
    else
        sbx_line(out, "Operation %s %s: %s%s%s", sbx_json_text(operation, "id"),
                 sbx_json_text(operation, "state"), sbx_json_text(error, "message"),
                 *sbx_json_text(error, "hint") ? "; " : "", sbx_json_text(error, "hint"));
}

static int status_of_operation(const json_t *result)
{
    const json_t *operation = json_object_get(result, "operation");
    const struct sbx_op *op = command_of(operation);
    if (!sbx_json_bool(result, "waited"))
        return 0;
    int status = op && op->exit_status ? op->exit_status(json_object_get(operation, "result")) : 0;
    return status ? status : !sbx_equal(sbx_json_string(operation, "state"), "succeeded");
}

const struct sbx_op sbx_op_wait = {
    .name = "wait",
    .group = SBX_GROUP_SERVING,
    .summary = "Wait for an operation that --no-wait began on a server",
    .details = "It shows the command's result and exits with its status; with 1 if the operation "
               "failed without one, or has not ended in time.",
    .examples = SBX_EXAMPLES("sbx wait op-5d1f0c9a7be34d02",
                             "sbx wait op-5d1f0c9a7be34d02 --timeout 5m --json"),
    .params = SBX_PARAMS(&operation_id, &patience),
    .run = await,
    .render = render_operation,
    .exit_status = status_of_operation,
};
