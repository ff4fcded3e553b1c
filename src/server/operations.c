#include "server/operations.h"

#include <string.h>

#include "base/clock.h"
#include "base/sha256.h"
#include "base/text.h"
#include "ops/table.h"
#include "server/across.h"
#include "server/operation.h"
#include "server/routes.h"

enum {
    USUAL_WAIT_MS = 1000,
    LONGEST_WAIT_MS = 300000,
    HANG_UP_CHECK_MS = 1000,
    LONGEST_KEY = 255,
};

const struct sbx_param sbx_param_await = {
    "wait", "SECONDS", "How long to wait for the operation to end; at most 300", {SBX_DURATION}};

static void await(const struct sbx_api_call *call, const char *id, bool or_is_admitted,
                  int64_t duration)
{
    int64_t deadline = sbx_deadline_in(SBX_MIN(duration, LONGEST_WAIT_MS));
    while (!sbx_operation_await(call->api, id, or_is_admitted,
                                SBX_MIN(deadline, sbx_deadline_in(HANG_UP_CHECK_MS))) &&
           sbx_now() < deadline && !sbx_exchange_is_abandoned(call->http))
        continue;
}

static int describe(const struct sbx_api_call *call, const char *id, json_t **answer,
                    struct sbx_error *err)
{
    json_t *operation = NULL;
    if (sbx_operation_describe(call->api, call->is_admin ? NULL : call->tenant->name, id,
                               &operation, err) < 0)
        return -1;
    return sbx_json_give(json_pack("{s:o}", "operation", operation), answer, err);
}

/* Salted with the key, so that it says little of any secret in the arguments. */
static int read_key(const struct sbx_api_call *call, const json_t *args, struct sbx_order *order,
                    struct sbx_sha256 *fingerprint, struct sbx_error *err)
{
    const char *key = sbx_http_field(&call->http->request, "Idempotency-Key");
    if (!key)
        return 0;
    if (!*key || strlen(key) > LONGEST_KEY || !sbx_utf8_valid(key, strlen(key)))
        return sbx_fail(err, SBX_INVALID_REQUEST, "an Idempotency-Key is text of 1 to %d bytes",
                        LONGEST_KEY);
    SBX_AUTO_BUF struct sbx_buf request = {0};
    sbx_buf_printf(&request, "%s\n%s %s\n", key, call->http->method, call->http->path);
    sbx_buf_add_json(&request, args, JSON_COMPACT | JSON_SORT_KEYS);
    if (request.failed)
        return sbx_fail_memory(err);
    *fingerprint = sbx_sha256(request.data, request.size);
    order->key = key;
    order->fingerprint = fingerprint->text;
    return 0;
}

static int check_order(const struct sbx_api_call *call, const struct sbx_order *order,
                       struct sbx_error *err)
{
    struct sbx_context context = sbx_context_for(order->tenant, order->is_admin, order->op);
    SBX_AUTO_JSON json_t *checked = NULL;
    if (sbx_op_validate(order->op, &context, order->given, &checked, err) < 0)
        return -1;
    bool needs_life = order->op->on_sandbox || order->op == &sbx_op_stop;
    if (!needs_life || !sbx_json_string(call->record, "ended_at"))
        return 0;
    sbx_fail(err, SBX_NOT_FOUND, "sandbox %s has ended: %s", call->sandbox,
             sbx_json_text(call->record, "reason"));
    return sbx_hint(err, "create another");
}

int sbx_answer_with_operation(struct sbx_api_call *call, const struct sbx_op *op,
                              const json_t *args, json_t **answer, struct sbx_error *err)
{
    if (json_object_get(args, "sandbox"))
        return sbx_fail(err, SBX_INVALID_REQUEST,
                        "the path names the sandbox, and the body cannot");
    SBX_AUTO_JSON json_t *given = json_copy((json_t *)args);
    if (!given)
        return sbx_fail_memory(err);
    if (call->sandbox)
        sbx_json_set_text(given, "sandbox", call->sandbox);

    struct sbx_order order = {
        call->tenant,   call->token,
        call->is_admin, op,
        given,          .spans_tenants = call->sees_all && sbx_can_span_tenants(op, given)};
    struct sbx_sha256 fingerprint;
    struct sbx_operation_id id;
    if (read_key(call, args, &order, &fingerprint, err) < 0 ||
        sbx_operation_recall(&order, &id, err) < 0 ||
        (!*id.text &&
         (check_order(call, &order, err) < 0 || sbx_operation_start(&order, &id, err) < 0)))
        return -1;
    await(call, id.text, false, sbx_json_int(call->query, "wait", USUAL_WAIT_MS));
    if (op == &sbx_op_create || op == &sbx_op_start) /* the answer names the sandbox */
        await(call, id.text, true, LONGEST_WAIT_MS);
    call->status = 202;
    return describe(call, id.text, answer, err);
}

int sbx_answer_with_outcome(struct sbx_api_call *call, const struct sbx_op *op, const json_t *args,
                            json_t **answer, struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *accepted = NULL;
    if (sbx_answer_with_operation(call, op, args, &accepted, err) < 0)
        return -1;
    const json_t *failure = json_object_get(json_object_get(accepted, "operation"), "error");
    return json_is_object(failure) ? sbx_error_from_json(failure, err)
                                   : sbx_json_give(SBX_TAKE(accepted), answer, err);
}

static int show(struct sbx_api_call *call, json_t **answer, struct sbx_error *err)
{
    const char *id = sbx_json_text(call->path, "id");
    SBX_AUTO_JSON json_t *visible = NULL;
    if (describe(call, id, &visible, err) < 0)
        return -1;
    if (sbx_json_string(json_object_get(visible, "operation"), "ended_at"))
        return sbx_json_give(SBX_TAKE(visible), answer, err);
    await(call, id, false, sbx_json_int(call->query, "wait", 0));
    return describe(call, id, answer, err);
}

const struct sbx_route sbx_route_operation = {
    "GET",
    "/v1/operations/{id}",
    "Show an operation, or wait for it",
    .query = SBX_PARAMS(&sbx_param_await),
    .returns = "OperationAnswer",
    .handle = show,
};

static int cancel(struct sbx_api_call *call, json_t **answer, struct sbx_error *err)
{
    const char *id = sbx_json_text(call->path, "id");
    SBX_AUTO_JSON json_t *visible = NULL;
    if (describe(call, id, &visible, err) < 0)
        return -1;
    sbx_operation_cancel(call->api, id);
    await(call, id, false, sbx_json_int(call->query, "wait", USUAL_WAIT_MS));
    return describe(call, id, answer, err);
}

const struct sbx_route sbx_route_cancel = {
    "DELETE",
    "/v1/operations/{id}",
    "Cancel an operation, unless it has ended",
    .query = SBX_PARAMS(&sbx_param_await),
    .returns = "OperationAnswer",
    .handle = cancel,
};
