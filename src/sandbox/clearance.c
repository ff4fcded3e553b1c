#include "sandbox/clearance.h"

#include "base/system.h"

void sbx_clearance_prepare(const struct sbx_context *context, json_t *request)
{
    const char *by = context->caller                      ? context->caller
                     : context->audience & SBX_FOR_REMOTE ? "remote"
                     : context->audience & SBX_FOR_MCP    ? "mcp"
                     : context->audience & SBX_FOR_TEST   ? "test"
                                                          : "user";
    sbx_json_set_text(request, "by", by);
    sbx_json_set_bool(request, "hears_gate", true);
    if (context->approver.ask) /* the pid, so that this process is not asked as a listener too */
        sbx_json_set_int(request, "can_ask", sbx_own_pid());
}

struct inquiry {
    struct sbx_call *call;
    json_t *state;
    struct sbx_cancel moot;
};

/* The verdict is the call's next message, whoever answers. A failure is met again by the caller. */
static void await_verdict(void *pointer)
{
    struct inquiry *inquiry = pointer;
    struct sbx_message message;
    if (sbx_call_next(inquiry->call, &message, NULL) == 0)
        json_object_set(inquiry->state, "gate", json_object_get(message.json, "gate"));
    sbx_cancel_request(&inquiry->moot);
}

static void ask(const struct sbx_approver *approver, struct sbx_session *session,
                struct inquiry *inquiry, const json_t *approval)
{
    struct sbx_thread *waiter = NULL;
    enum sbx_answer answer = sbx_thread_start(await_verdict, inquiry, &waiter, NULL) == 0
                                 ? approver->ask(approver->user, approval, &inquiry->moot)
                                 : SBX_NO_ANSWER;
    if (!inquiry->moot.requested)
        sbx_session_ask(session, "decide",
                        json_pack("{s:s, s:i, s:s?}", "id", sbx_json_text(approval, "id"), "answer",
                                  answer, "by", approver->name),
                        NULL, NULL);
    sbx_thread_join(waiter);
}

void sbx_clearance_hear(const struct sbx_context *context, struct sbx_session *session,
                        struct sbx_call *call, json_t *event, json_t *state)
{
    SBX_AUTO_JSON json_t *approval = json_incref(json_object_get(event, "approval"));
    json_object_set(state, "gate", json_object_get(event, "gate"));
    if (!approval)
        return;
    if (sbx_json_bool(event, "ask") && context->approver.ask && !session->server)
        ask(&context->approver, session, &(struct inquiry){call, state}, approval);
    else if (!context->is_foreground)
        sbx_progress(context, "waiting for approval %s", sbx_json_text(approval, "id"));
}

int sbx_session_start_command(const struct sbx_context *context, struct sbx_session *session,
                              const char *method, json_t *params, json_t **result,
                              struct sbx_error *err)
{
    SBX_AUTO_CALL struct sbx_call *call = NULL;
    sbx_clearance_prepare(context, params);
    if (sbx_session_call(session, method, params, &call, err) < 0)
        return -1;
    for (struct sbx_message message; sbx_call_next(call, &message, err) == 0;) {
        if (message.kind == SBX_MESSAGE_REPLY)
            return result ? sbx_json_give(json_incref(message.json), result, err) : 0;
        if (message.kind == SBX_MESSAGE_EVENT)
            sbx_clearance_hear(context, session, call, message.json, NULL);
    }
    return -1;
}
