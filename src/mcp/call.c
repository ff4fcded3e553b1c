/* tools/call: starts an operation, or finds one, and waits for it as long as a client will. */
#include "base/clock.h"
#include "base/text.h"
#include "mcp/answer.h"
#include "mcp/elicitation.h"
#include "mcp/ledger.h"
#include "mcp/reach.h"
#include "mcp/roots.h"
#include "sandbox/state.h"

enum {
    MOST_THREADS = 256,
    MOST_ENDED_KEPT = 100,
    HEARTBEAT_MS = 2000,
};

struct sbx_mcp_call {
    struct sbx_mcp_request request;
    struct sbx_mcp_tool tool;
    json_t *arguments;
    int64_t deadline;
    int64_t reports;

    /* Under the server's mutex */
    struct sbx_mcp_call *next;
    bool cancelled;
};

/* The mutex is held for these four. */

/* Without `run`, counts the calling thread. */
static int start_thread(struct sbx_mcp *server, void (*run)(void *), void *argument,
                        struct sbx_error *err)
{
    if (server->closing)
        return sbx_fail(err, SBX_CANCELLED, "the server is closing");
    if (server->threads + server->threads_elsewhere >= MOST_THREADS) {
        sbx_fail(err, SBX_NO_CAPACITY, "too many calls are running at once");
        return sbx_hint(err, "wait until some have ended, and call again");
    }
    if (run && sbx_thread_start(run, argument, NULL, err) < 0)
        return -1;
    server->threads++;
    return 0;
}

static void forget_ended_operations(struct sbx_mcp *server)
{
    size_t kept = 0;
    for (struct sbx_mcp_operation **link = &server->operations; *link;) {
        struct sbx_mcp_operation *each = *link;
        if (!each->answer || each->watchers || (each->announced && ++kept <= MOST_ENDED_KEPT)) {
            link = &each->next;
        } else {
            *link = each->next;
            sbx_mcp_operation_free(&each);
        }
    }
}

static void end_thread(struct sbx_mcp *server)
{
    forget_ended_operations(server);
    server->threads--;
    sbx_wake_all(&server->changed);
}

static json_t *describe_progress(const struct sbx_mcp_operation *operation)
{
    return sbx_json_format("%s (%s so far)", *operation->progress ? operation->progress : "running",
                           sbx_duration_text(sbx_now() - operation->began).text);
}

static void run_operation(void *pointer)
{
    struct sbx_mcp_operation *operation = pointer;
    struct sbx_mcp *server = operation->server;
    json_t *answer = sbx_mcp_perform(operation);
    sbx_mcp_settle(operation, answer);
    SBX_LOCKED(&server->mutex);
    operation->answer = answer ? answer : json_null();
    end_thread(server);
}

/* Lets go of the mutex while it writes. */
static void report_progress(struct sbx_mcp_call *call, const struct sbx_mcp_operation *operation)
{
    struct sbx_mcp *server = call->request.server;
    json_t *token =
        json_object_get(json_object_get(call->request.params, "_meta"), "progressToken");
    if (!json_is_string(token) && !json_is_integer(token))
        return;
    json_t *params =
        json_pack("{s:O, s:I, s:o}", "progressToken", token, "progress",
                  (json_int_t)++call->reports, "message", describe_progress(operation));
    sbx_unlock(&server->mutex);
    sbx_mcp_tell(&call->request, sbx_rpc_notification("notifications/progress", params));
    sbx_lock(&server->mutex);
}

/* Likewise. */
static void check_client(struct sbx_mcp_call *call)
{
    struct sbx_mcp_outlet *outlet = call->request.outlet;
    sbx_unlock(&call->request.server->mutex);
    bool is_awaited = outlet->is_awaited(outlet);
    sbx_lock(&call->request.server->mutex);
    call->cancelled |= !is_awaited;
}

/* Until the operation ends or has a question, or the call is cancelled or out of time. The mutex is
 * held. */
static void watch(struct sbx_mcp_call *call, struct sbx_mcp_operation *operation)
{
    struct sbx_mcp *server = call->request.server;
    unsigned reported = 0;
    int64_t heartbeat = sbx_deadline_in(HEARTBEAT_MS);
    operation->watchers++;
    while (!operation->answer && !call->cancelled && sbx_now() < call->deadline &&
           !sbx_mcp_has_question(&call->request, operation)) {
        if (reported == operation->progress_count && sbx_now() < heartbeat) {
            sbx_wait(&server->changed, &server->mutex, SBX_MIN(heartbeat, call->deadline));
        } else {
            reported = operation->progress_count;
            heartbeat = sbx_deadline_in(HEARTBEAT_MS);
            report_progress(call, operation);
            if (call->request.outlet)
                check_client(call);
        }
    }
    operation->watchers--;
}

static json_t *unfinished_answer(const struct sbx_mcp_operation *operation, const char *state)
{
    const char *name = operation->tool.declared->name;
    SBX_AUTO_JSON json_t *progress = describe_progress(operation);
    SBX_AUTO_FREE char *hint =
        sbx_format("call sandbox_wait with operation \"%s\" for its result", operation->id);
    SBX_AUTO_FREE char *text = sbx_format(SBX_TOOL_PREFIX "%s has not finished: %s\nNext: %s", name,
                                          json_string_value(progress), hint);
    return text
               ? sbx_mcp_answer(text,
                                json_pack("{s:i, s:s, s:s+, s:s, s:O, s:s}", "schema", SBX_SCHEMA,
                                          "operation", operation->id, "tool", SBX_TOOL_PREFIX, name,
                                          "state", state, "progress", progress, "hint", hint),
                                false)
               : NULL;
}

/* The tool's own result, with its data one level down. */
static json_t *finished_answer(const struct sbx_mcp_operation *operation)
{
    json_t *answer = json_copy(operation->answer);
    json_t *data = json_object_get(answer, "structuredContent");
    json_object_set_new(answer, "structuredContent",
                        json_pack("{s:i, s:s, s:s+, s:s, s:O, s:O*}", "schema", SBX_SCHEMA,
                                  "operation", operation->id, "tool", SBX_TOOL_PREFIX,
                                  operation->tool.declared->name, "state",
                                  sbx_json_bool(answer, "isError") ? "failed" : "succeeded",
                                  "result", data, "error", json_object_get(data, "error")));
    return answer;
}

static json_t *first_answer(struct sbx_mcp_operation *operation)
{
    if (!(operation->tool.declared->traits & SBX_NAMES_OPERATION))
        return json_copy(operation->answer);
    json_t *answer = json_deep_copy(operation->answer);
    sbx_json_set_text(json_object_get(answer, "structuredContent"), "operation", operation->id);
    operation->announced = true;
    return answer;
}

/* The answer to the call that started it. The mutex is held. */
static json_t *see_through(struct sbx_mcp_call *call, struct sbx_mcp_operation *operation)
{
    if (operation->waits)
        watch(call, operation);
    if (call->cancelled)
        sbx_cancel_request(&operation->cancel);
    operation->announced = !operation->answer && !call->cancelled;
    if (operation->waits && sbx_mcp_has_question(&call->request, operation))
        return sbx_mcp_question(operation);
    /* Not "running", which from sandbox_start would mean a sandbox ready for use. */
    return operation->answer ? first_answer(operation) : unfinished_answer(operation, "pending");
}

static int resume_operation(struct sbx_mcp_call *call, json_t **answer, struct sbx_error *err)
{
    SBX_LOCKED(&call->request.server->mutex);
    struct sbx_mcp_operation *operation = sbx_mcp_resume(&call->request);
    if (!operation || operation->tool.op != call->tool.op) {
        sbx_fail(err, SBX_NOT_FOUND,
                 "requestState is not that of a call of this tool that is under way");
        return sbx_hint(err, "call again without it");
    }
    *answer = see_through(call, operation);
    return 0;
}

static int start_operation(struct sbx_mcp_call *call, json_t **answer, struct sbx_error *err)
{
    struct sbx_mcp *server = call->request.server;
    if (sbx_json_string(call->request.params, "requestState"))
        return resume_operation(call, answer, err);
    SBX_AUTO_JSON json_t *roots = NULL;
    SBX_AUTO_OPERATION struct sbx_mcp_operation *prepared = NULL;
    SBX_AUTO_JSON json_t *reached = sbx_mcp_paths_reached(server, call->tool, call->arguments);
    if ((json_array_size(reached) || sbx_mcp_reads_host(call->tool, call->arguments)) &&
        !(roots = sbx_mcp_allowed_roots(&call->request)))
        return sbx_json_give(sbx_mcp_roots_wanted(), answer, err);
    if (sbx_mcp_check_reach(reached, roots, err) < 0 ||
        sbx_mcp_prepare(server, call->tool, call->arguments, roots, &prepared, err) < 0 ||
        sbx_mcp_enter(prepared, err) < 0)
        return -1;
    prepared->context.approver = sbx_mcp_approver(&call->request, prepared);

    SBX_LOCKED(&server->mutex);
    if (call->cancelled)
        return sbx_fail(err, SBX_CANCELLED, "interrupted");
    if (start_thread(server, run_operation, prepared, err) < 0)
        return -1;
    prepared->next = server->operations;
    struct sbx_mcp_operation *operation = server->operations = SBX_TAKE(prepared);
    *answer = see_through(call, operation);
    return 0;
}

/* False if this connection does not have it. */
static bool follow_own(struct sbx_mcp_call *call, const char *id, bool cancels, json_t **answer)
{
    struct sbx_mcp *server = call->request.server;
    SBX_LOCKED(&server->mutex);
    struct sbx_mcp_operation *operation = server->operations;
    while (operation && !sbx_equal(operation->id, id))
        operation = operation->next;
    if (!operation)
        return false;
    sbx_mcp_resume(&call->request);
    if (cancels)
        sbx_cancel_request(&operation->cancel);
    if (cancels || call->tool.op == &sbx_mcp_op_wait)
        watch(call, operation);
    *answer = operation->answer ? finished_answer(operation)
              : sbx_mcp_has_question(&call->request, operation)
                  ? sbx_mcp_question(operation)
                  : unfinished_answer(operation, "running");
    return true;
}

static bool may_wait_on(struct sbx_mcp_call *call)
{
    SBX_LOCKED(&call->request.server->mutex);
    check_client(call);
    return !call->cancelled && !call->request.server->closing && sbx_now() < call->deadline;
}

static int follow_stored(struct sbx_mcp_call *call, const char *id, bool cancels, json_t **answer,
                         struct sbx_error *err)
{
    const struct sbx_mcp *server = call->request.server;
    if (!server->ledger) {
        sbx_fail(err, SBX_NOT_FOUND, "there is no operation \"%.80s\"", id);
        return sbx_hint(err, "use an id from this connection, which keeps its last %d results",
                        MOST_ENDED_KEPT);
    }
    if (!cancels && call->tool.op != &sbx_mcp_op_wait)
        call->deadline = sbx_now();
    for (;;) {
        SBX_AUTO_JSON json_t *stored = NULL;
        int64_t until = SBX_MIN(call->deadline, sbx_deadline_in(HEARTBEAT_MS));
        if (server->ledger->look_up(&server->remote, id, cancels, until, &stored, err) < 0)
            return -1;
        if (sbx_json_string(stored, "ended_at") || !may_wait_on(call))
            return sbx_json_give(sbx_mcp_stored_answer(server, stored), answer, err);
    }
}

/* sandbox_operation and sandbox_wait. Cancelling either call leaves the operation running. */
static int follow_operation(struct sbx_mcp_call *call, json_t **answer, struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *args = NULL;
    if (sbx_op_validate(call->tool.op, &(struct sbx_context){.audience = SBX_FOR_MCP},
                        call->arguments, &args, err) < 0)
        return -1;
    const char *id = sbx_json_text(args, "operation");
    bool cancels = sbx_json_bool(args, "cancel");
    call->deadline = SBX_MIN(call->deadline, sbx_deadline_in(sbx_json_int(args, "timeout", -1)));
    if (!follow_own(call, id, cancels, answer) && follow_stored(call, id, cancels, answer, err) < 0)
        return -1;
    json_t *data = json_object_get(*answer, "structuredContent");
    if (cancels &&
        sbx_equal(sbx_json_string(json_object_get(data, "error"), "code"), "cancelled")) {
        SBX_AUTO_JSON json_t *failure = *answer; /* of the operation, but not of this call */
        *answer = sbx_mcp_answer("It has been cancelled.", json_incref(data), false);
    }
    return 0;
}

static void call_free(struct sbx_mcp_call *call)
{
    json_decref(call->request.id);
    json_decref(call->request.params);
    json_decref(call->arguments);
    free(call);
}

static void run_call(void *pointer)
{
    struct sbx_mcp_call *call = pointer;
    struct sbx_mcp *server = call->request.server;
    json_t *answer = NULL;
    struct sbx_error err;
    if ((call->tool.op->run ? start_operation : follow_operation)(call, &answer, &err) < 0)
        answer = sbx_mcp_error_answer(call->tool, &err);
    SBX_AUTO_JSON json_t *response = sbx_rpc_result(json_is_object(answer) ? answer : NULL);

    sbx_lock(&server->mutex);
    bool cancelled = call->cancelled;
    sbx_unlock(&server->mutex);
    if (!cancelled)
        sbx_mcp_respond(&call->request, SBX_TAKE(response));

    SBX_LOCKED(&server->mutex);
    struct sbx_mcp_call **link = &server->calls;
    while (*link != call)
        link = &(*link)->next;
    *link = call->next;
    call_free(call);
    end_thread(server);
}

static int start_call(const struct sbx_mcp_request *request, struct sbx_mcp_tool tool,
                      json_t *arguments, struct sbx_error *err)
{
    struct sbx_mcp *server = request->server;
    struct sbx_mcp_call *call = malloc(sizeof *call);
    if (!call)
        return sbx_fail_memory(err);
    *call = (struct sbx_mcp_call){
        *request, tool, json_is_object(arguments) ? json_incref(arguments) : json_object(),
        sbx_deadline_in(sbx_config_int(&server->config, SBX_SET_MCP_WAIT))};
    json_incref(request->id);
    json_incref(request->params);
    sbx_lock(&server->mutex);
    int status = start_thread(server, request->outlet ? NULL : run_call, call, err);
    if (status == 0) {
        call->next = server->calls;
        server->calls = call;
    }
    sbx_unlock(&server->mutex);
    if (status < 0)
        call_free(call);
    else if (request->outlet)
        run_call(call);
    return status;
}

json_t *sbx_mcp_call_tool(const struct sbx_mcp_request *request)
{
    const char *name = sbx_rpc_name(request->params, "name");
    json_t *arguments = json_object_get(request->params, "arguments");
    struct sbx_mcp_tool tool;
    struct sbx_error err;
    if (!name || (arguments && !json_is_object(arguments) && !json_is_null(arguments)))
        return sbx_rpc_error(SBX_RPC_INVALID_PARAMS,
                             "name must be a string, and arguments an object");
    if (sbx_mcp_find_tool(&request->server->catalog, name, &tool, &err) < 0)
        return sbx_rpc_error(SBX_RPC_INVALID_PARAMS, "%s; %s", err.message, err.hint);
    return start_call(request, tool, arguments, &err) < 0
               ? sbx_rpc_result(sbx_mcp_error_answer(tool, &err))
               : NULL;
}

void sbx_mcp_cancel_call(struct sbx_mcp *self, const json_t *id)
{
    SBX_LOCKED(&self->mutex);
    for (struct sbx_mcp_call *call = self->calls; call; call = call->next)
        call->cancelled |= json_equal(call->request.id, id);
    sbx_wake_all(&self->changed);
}
