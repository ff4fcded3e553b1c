/* wait */
#include "base/clock.h"
#include "base/text.h"
#include "ops/remote.h"
#include "ops/table.h"
#include "report/terminal.h"
#include "sandbox/remote/api.h"

static const struct sbx_param operation_id = {"operation", "OPERATION", "As --no-wait printed it",
                                              .traits = SBX_POSITIONAL | SBX_REQUIRED};
static const struct sbx_param patience = {
    "timeout", "T", "Stop waiting after this long; the operation goes on", {SBX_DURATION}};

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
    .examples = SBX_LIST("sbx wait op-5d1f0c9a7be34d02",
                         "sbx wait op-5d1f0c9a7be34d02 --timeout 5m --json"),
    .params = SBX_PARAMS(&operation_id, &patience),
    .run = await,
    .render = render_operation,
    .exit_status = status_of_operation,
};
