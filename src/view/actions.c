#include "view/actions.h"

#include "base/text.h"
#include "ops/op.h"

static int about(const struct sbx_view_request *request, json_t **answer, struct sbx_error *err)
{
    return sbx_json_give(json_pack("{s:s?, s:b}", "tenant", request->viewer->tenant, "may_approve",
                                   request->viewer->may_approve),
                         answer, err);
}

static int perform(const struct sbx_view_request *request, json_t **answer, struct sbx_error *err)
{
    const struct sbx_op *op = NULL;
    if (sbx_op_find(request->action, &op, err) < 0)
        return -1;
    return sbx_op_perform(op, request->context, request->args, answer, err);
}

static const struct action {
    const char *name;
    sbx_view_action *run;
    bool is_for_approvers;
} actions[] = {
    {"about", about},
    {"overview", sbx_view_overview},
    {"sandbox", sbx_view_sandbox},
    {"report", sbx_view_report},
    {"screen", sbx_view_screen},
    {"eval", perform},
    {"ui", perform},
    {"click", perform},
    {"type", perform},
    {"stop", perform},
    {"watch", sbx_view_watch, .is_for_approvers = true},
    {"approve", perform, .is_for_approvers = true},
    {"deny", perform, .is_for_approvers = true},
};

int sbx_view_act(const struct sbx_viewer *viewer, const char *action, const json_t *args,
                 struct sbx_exchange *exchange, json_t **answer, struct sbx_error *err)
{
    const struct action *found = actions;
    while (found < actions + SBX_COUNT(actions) && !sbx_equal(found->name, action))
        found++;
    if (found == actions + SBX_COUNT(actions))
        return sbx_fail(err, SBX_NOT_FOUND, "the view has no action \"%.80s\"", action);
    if (found->is_for_approvers && !viewer->may_approve)
        return sbx_fail(err, SBX_DENIED, "only an admin's token can decide on commands");

    struct sbx_context context = *viewer->context;
    context.audience = found->is_for_approvers ? SBX_FOR_ADMIN : SBX_FOR_REMOTE;
    context.cancel = exchange->stopping;
    return found->run(&(struct sbx_view_request){viewer, &context, action, args, exchange}, answer,
                      err);
}
