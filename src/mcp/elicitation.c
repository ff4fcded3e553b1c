#include "mcp/elicitation.h"

#include "base/clock.h"
#include "base/system.h"
#include "base/text.h"
#include "report/oversight.h"

struct sbx_mcp_inquiry {
    struct sbx_mcp_inquiry *next;
    const struct sbx_mcp_operation *operation; /* if its client is stateless */
    char id[64]; /* of the request, or the state that the client hands back */
    json_t *form;
    json_t *reply;
};

static const char method[] = "elicitation/create";
static const char approver_name[] = "mcp";

bool sbx_mcp_offers_forms(const json_t *capabilities)
{
    const json_t *modes = json_object_get(capabilities, "elicitation");
    return json_is_object(modes) &&
           (json_object_get(modes, "form") || !json_object_get(modes, "url"));
}

/* It has a field, as some clients accept a form with none by themselves. */
static json_t *form_for(const json_t *approval)
{
    SBX_AUTO_BUF struct sbx_buf message = {0};
    sbx_render_question(approval, &message);
    return json_pack("{s:s, s:{s:s, s:{s:{s:s, s:s}}, s:[s]}}", "message", sbx_buf_text(&message),
                     "requestedSchema", "type", "object", "properties", "approve", "type",
                     "boolean", "title", "Run this command, once", "required", "approve");
}

static enum sbx_answer answer_in(const json_t *reply)
{
    const char *action = sbx_rpc_name(reply, "action");
    if (sbx_equal(action, "accept") && sbx_json_bool(json_object_get(reply, "content"), "approve"))
        return SBX_APPROVE;
    return sbx_equal(action, "accept") || sbx_equal(action, "decline") ? SBX_DENY : SBX_NO_ANSWER;
}

static void wake(void *pointer)
{
    struct sbx_mcp *server = pointer;
    SBX_LOCKED(&server->mutex);
    sbx_wake_all(&server->changed);
}

static void await_reply(struct sbx_mcp *server, struct sbx_mcp_inquiry *inquiry,
                        struct sbx_cancel *moot)
{
    struct sbx_cancel_watch watch = {wake, server};
    sbx_cancel_watch(moot, &watch);
    sbx_lock(&server->mutex);
    while (!inquiry->reply && !moot->requested && !server->closing && !server->input_ended)
        sbx_wait(&server->changed, &server->mutex, SBX_NEVER);
    struct sbx_mcp_inquiry **link = &server->inquiries;
    while (*link != inquiry)
        link = &(*link)->next;
    *link = inquiry->next;
    sbx_unlock(&server->mutex);
    sbx_cancel_unwatch(moot, &watch);
}

static enum sbx_answer inquire(struct sbx_mcp *server, const struct sbx_mcp_operation *operation,
                               const json_t *approval, struct sbx_cancel *moot)
{
    SBX_AUTO_JSON json_t *form = form_for(approval);
    struct sbx_mcp_inquiry inquiry = {.operation = operation, .form = form};
    snprintf(inquiry.id, sizeof inquiry.id, "%s/%016llx", operation ? operation->id : "approval",
             (unsigned long long)sbx_random());
    sbx_lock(&server->mutex);
    inquiry.next = server->inquiries;
    server->inquiries = &inquiry;
    sbx_wake_all(&server->changed);
    sbx_unlock(&server->mutex);
    if (!operation)
        sbx_mcp_send(server, json_pack("{s:s, s:s, s:s, s:O}", "jsonrpc", "2.0", "id", inquiry.id,
                                       "method", method, "params", form));
    await_reply(server, &inquiry, moot);

    SBX_AUTO_JSON json_t *reply = inquiry.reply;
    if (!operation && !reply)
        sbx_mcp_send(server, sbx_rpc_notification("notifications/cancelled",
                                                  json_pack("{s:s}", "requestId", inquiry.id)));
    return answer_in(reply);
}

static enum sbx_answer ask_by_request(void *server, const json_t *approval, struct sbx_cancel *moot)
{
    return inquire(server, NULL, approval, moot);
}

static enum sbx_answer ask_by_result(void *user, const json_t *approval, struct sbx_cancel *moot)
{
    const struct sbx_mcp_operation *operation = user;
    return inquire(operation->server, operation, approval, moot);
}

struct sbx_approver sbx_mcp_owner(struct sbx_mcp *server)
{
    SBX_LOCKED(&server->mutex);
    bool can_ask = server->offers_forms && !server->catalog.is_remote;
    return (struct sbx_approver){can_ask ? ask_by_request : NULL, server, approver_name};
}

struct sbx_approver sbx_mcp_approver(const struct sbx_mcp_request *request,
                                     struct sbx_mcp_operation *operation)
{
    if (!request->stateless)
        return sbx_mcp_owner(request->server);
    bool can_ask = request->offers_forms && !request->server->catalog.is_remote;
    return (struct sbx_approver){can_ask ? ask_by_result : NULL, operation, approver_name};
}

/* The mutex is held. */
static void deliver(struct sbx_mcp *server, const char *id, json_t *reply)
{
    for (struct sbx_mcp_inquiry *each = server->inquiries; each; each = each->next)
        if (sbx_equal(each->id, id) && !each->reply)
            each->reply = json_incref(reply);
    sbx_wake_all(&server->changed);
}

void sbx_mcp_take_answer(struct sbx_mcp *server, const json_t *response)
{
    json_t *result = json_object_get(response, "result");
    SBX_LOCKED(&server->mutex);
    deliver(server, sbx_rpc_name(response, "id"), result ? result : json_null());
}

static const struct sbx_mcp_inquiry *open_inquiry(const struct sbx_mcp_operation *operation)
{
    const struct sbx_mcp_inquiry *inquiry = operation->server->inquiries;
    while (inquiry && (inquiry->operation != operation || inquiry->reply))
        inquiry = inquiry->next;
    return inquiry;
}

bool sbx_mcp_has_question(const struct sbx_mcp_request *request,
                          const struct sbx_mcp_operation *operation)
{
    return request->offers_forms && !operation->cancel.requested && open_inquiry(operation);
}

json_t *sbx_mcp_question(const struct sbx_mcp_operation *operation)
{
    const struct sbx_mcp_inquiry *inquiry = open_inquiry(operation);
    return json_pack("{s:s, s:{s:{s:s, s:o}}, s:s}", "resultType", "input_required",
                     "inputRequests", "approval", "method", method, "params",
                     json_deep_copy(inquiry->form), "requestState", inquiry->id);
}

struct sbx_mcp_operation *sbx_mcp_resume(const struct sbx_mcp_request *request)
{
    const char *state = sbx_json_text(request->params, "requestState");
    deliver(request->server, state,
            json_object_get(json_object_get(request->params, "inputResponses"), "approval"));
    struct sbx_mcp_operation *operation = request->server->operations;
    while (operation && !sbx_starts_with(state, operation->id))
        operation = operation->next;
    return operation;
}
