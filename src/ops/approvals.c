/* approvals, approve and deny */
#include "sandbox/approvals.h"
#include "base/hosted.h"
#include "base/text.h"
#include "ops/table.h"
#include "report/oversight.h"
#include "report/terminal.h"

static const struct sbx_param watch = {"watch",
                                       NULL,
                                       "Stay and listen, so that high-risk commands wait for you",
                                       {SBX_BOOL},
                                       .audience = SBX_FOR_ADMIN};
static const struct sbx_param id = {"id", "ID", "As `sbx approvals` gives it",
                                    .traits = SBX_POSITIONAL | SBX_REQUIRED,
                                    .audience = SBX_FOR_ADMIN};

static void tell(const struct sbx_context *context, const struct sbx_buf *text)
{
    struct sbx_stream *errors = sbx_standard_stream(SBX_STDERR);
    if (context->audience == SBX_FOR_LOCAL && !sbx_hosted_executable())
        errors->write(errors, sbx_buf_text(text), text->size, NULL);
}

/* With no terminal to ask on, the answer has to come from another. */
static enum sbx_answer show_and_hold(void *context, const json_t *approval, struct sbx_cancel *moot)
{
    SBX_AUTO_BUF struct sbx_buf text = {0};
    sbx_render_question(approval, &text);
    sbx_line(&text, "Answer with `sbx approve %s` or `sbx deny %s`.", sbx_json_text(approval, "id"),
             sbx_json_text(approval, "id"));
    tell(context, &text);
    sbx_await_moot(moot);
    return SBX_NO_ANSWER;
}

static int listen_until_interrupted(const struct sbx_context *context, struct sbx_error *err)
{
    const char *home = sbx_config_text(context->config, SBX_SET_HOME);
    SBX_AUTO(sbx_approvals_stop_listening) struct sbx_approval_listener *listener = NULL;
    SBX_AUTO_JSON json_t *open = NULL;
    SBX_AUTO_BUF struct sbx_buf text = {0};
    if (!context->cancel)
        return sbx_fail(err, SBX_INVALID_REQUEST, "watch needs a caller that can interrupt it");
    if (sbx_approvals_listen(home, NULL,
                             context->approver.ask
                                 ? context->approver
                                 : (struct sbx_approver){show_and_hold, (void *)context},
                             &listener, err) < 0 ||
        sbx_approvals_list(home, &open, err) < 0)
        return -1;
    sbx_progress(context, "listening");
    for (size_t i = 0; i < json_array_size(open); i++)
        sbx_render_approval(json_array_get(open, i), &text);
    sbx_line(&text, "Listening for high-risk commands. Ctrl-C stops.");
    tell(context, &text);
    sbx_await_moot(context->cancel);
    return 0;
}

static int list(const struct sbx_request *request, json_t **result, struct sbx_error *err)
{
    json_t *approvals = NULL;
    if ((sbx_json_bool(request->args, "watch") &&
         listen_until_interrupted(request->context, err) < 0) ||
        sbx_approvals_list(sbx_config_text(request->context->config, SBX_SET_HOME), &approvals,
                           err) < 0)
        return -1;
    return sbx_json_give(json_pack("{s:o}", "approvals", approvals), result, err);
}

static void render_list(const json_t *result, struct sbx_buf *out)
{
    const json_t *approvals = json_object_get(result, "approvals");
    for (size_t i = 0; i < json_array_size(approvals); i++)
        sbx_render_approval(json_array_get(approvals, i), out);
    sbx_line(out, json_array_size(approvals) ? "Answer with `sbx approve ID` or `sbx deny ID`."
                                             : "No command needs approval.");
}

const struct sbx_op sbx_op_approvals = {
    .name = "approvals",
    .group = SBX_GROUP_OVERSIGHT,
    .summary = "List the high-risk commands that need your approval",
    .details = "Such a command waits only while somebody is listening. Otherwise it is refused at "
               "once, and stays on this list for an hour.",
    .examples = SBX_LIST("sbx approvals", "sbx approvals --watch"),
    .params = SBX_PARAMS(&watch),
    .audience = SBX_FOR_REMOTE | SBX_FOR_ADMIN,
    .on_server = true,
    .run = list,
    .render = render_list,
};

static int decide(const struct sbx_request *request, bool approves, json_t **result,
                  struct sbx_error *err)
{
    const struct sbx_context *context = request->context;
    const char *by = context->caller                     ? context->caller
                     : context->audience & SBX_FOR_ADMIN ? "admin"
                                                         : "user";
    return sbx_approvals_decide(sbx_config_text(context->config, SBX_SET_HOME),
                                sbx_json_text(request->args, "id"), approves, by, result, err);
}

static int approve(const struct sbx_request *request, json_t **result, struct sbx_error *err)
{
    return decide(request, true, result, err);
}

static int deny(const struct sbx_request *request, json_t **result, struct sbx_error *err)
{
    return decide(request, false, result, err);
}

static void render_decision(const json_t *result, struct sbx_buf *out)
{
    bool is_approved = sbx_equal(sbx_json_string(result, "decision"), "approved");
    sbx_line(out, "%s: %s", is_approved ? "Approved" : "Denied", sbx_json_text(result, "command"));
    if (is_approved && sbx_equal(sbx_json_string(result, "state"), "refused"))
        sbx_line(out, "It had been refused. Run again within an hour, it passes once.");
}

const struct sbx_op sbx_op_approve = {
    .name = "approve",
    .group = SBX_GROUP_OVERSIGHT,
    .summary = "Let a high-risk command run, once",
    .details = "One that is waiting goes on. One that was refused passes the next time that it is "
               "run with the same words, folder and environment.",
    .examples = SBX_LIST("sbx approve 3fa9c1d2"),
    .params = SBX_PARAMS(&id),
    .audience = SBX_FOR_ADMIN,
    .on_server = true,
    .run = approve,
    .render = render_decision,
};

const struct sbx_op sbx_op_deny = {
    .name = "deny",
    .group = SBX_GROUP_OVERSIGHT,
    .summary = "Refuse a high-risk command",
    .examples = SBX_LIST("sbx deny 3fa9c1d2"),
    .params = SBX_PARAMS(&id),
    .audience = SBX_FOR_ADMIN,
    .on_server = true,
    .run = deny,
    .render = render_decision,
};
