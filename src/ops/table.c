#include "ops/table.h"

#include "base/text.h"
#include "ops/remote.h"
#include "ops/tunnels.h"
#include "sandbox/remote/session.h"
#include "sandbox/state.h"

/* In the order of `sbx help`. */
/* clang-format off */
const struct sbx_op *const sbx_ops[] = {
    &sbx_op_run,
    &sbx_op_install_test, &sbx_op_detonate, &sbx_op_deps,
    &sbx_op_export_test,
    &sbx_op_start,
    &sbx_op_job,
    &sbx_op_create,
    &sbx_op_agent_run,
    &sbx_op_status,
    &sbx_op_list,
    &sbx_op_stop,
    &sbx_op_wait,
    &sbx_op_checkpoint,
    &sbx_op_fork,
    &sbx_op_pool,
    &sbx_op_push,
    &sbx_op_pull,
    &sbx_op_exec,
    &sbx_op_changes,
    &sbx_op_apply,
    &sbx_op_tunnel_create, &sbx_op_tunnel_list, &sbx_op_tunnel_delete,
    &sbx_op_log,
    &sbx_op_events,
    &sbx_op_eval,
    &sbx_op_approvals,
    &sbx_op_approve,
    &sbx_op_deny,
    &sbx_op_launch,
    &sbx_op_proc,
    &sbx_op_errors,
    &sbx_op_windows,
    &sbx_op_shot,
    &sbx_op_ui,
    &sbx_op_ui_tree,
    &sbx_op_ui_action,
    &sbx_op_ui_wait,
    &sbx_op_click,
    &sbx_op_type,
    &sbx_op_snapshot,
    &sbx_op_diff,
    &sbx_op_doctor,
    &sbx_op_runtime_add,
    &sbx_op_runs,
    &sbx_op_gc,
    &sbx_op_presets,
    &sbx_op_config_show,
    &sbx_op_config_set_server,
    &sbx_op_agent_list,
    &sbx_op_mcp_config,
    &sbx_op_mcp_install,
    NULL,
};
/* clang-format on */

int sbx_op_find(const char *name, const struct sbx_op **out, struct sbx_error *err)
{
    struct sbx_suggestion suggestion = {name};
    for (const struct sbx_op *const *op = sbx_ops; *op; op++) {
        if (sbx_equal(name, (*op)->name) || sbx_equal(name, (*op)->other_name)) {
            *out = *op;
            return 0;
        }
        if ((*op)->name)
            sbx_suggest(&suggestion, (*op)->name);
    }
    sbx_fail(err, SBX_INVALID_REQUEST, "there is no command \"%.80s\"", name);
    return suggestion.best ? sbx_hint(err, "did you mean %s?", suggestion.best)
                           : sbx_hint(err, "`sbx help` lists them");
}

int sbx_open_sandbox(const struct sbx_context *context, const json_t *args,
                     struct sbx_session **out, struct sbx_error *err)
{
    const char *named = sbx_json_string(args, "sandbox");
    const char *selector = named ? named : context->default_sandbox;
    if (sbx_is_remote(context->config))
        return sbx_remote_session_open(context, selector, out, err);
    SBX_AUTO_FREE char *id = NULL;
    if (sbx_select_sandbox(context, selector, &id, err) < 0)
        return -1;
    return sbx_session_open(context, id, out, err);
}

json_t *sbx_pick_args(const json_t *args, const char *const *names)
{
    json_t *picked = json_object();
    for (; *names; names++)
        json_object_set(picked, *names, json_object_get(args, *names));
    return picked;
}

static void clear_dead_sandboxes(const struct sbx_context *context)
{
    SBX_AUTO_JSON json_t *live = NULL;
    sbx_state_list_live(sbx_config_text(context->config, SBX_SET_HOME), &live, NULL, NULL);
}

int sbx_op_perform(const struct sbx_op *op, const struct sbx_context *context, const json_t *given,
                   json_t **result, struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *args = NULL;
    SBX_AUTO_SESSION struct sbx_session *opened = NULL;
    if (sbx_op_validate(op, context, given, &args, err) < 0)
        return -1;
    if (sbx_json_bool(args, sbx_param_no_wait.name))
        return sbx_begin_on_server(op, context, given, args, result, err);
    if (op->on_server && sbx_is_remote(context->config))
        return sbx_perform_on_server(op, context, given, result, err);
    if (op->on_sandbox && !context->session && sbx_open_sandbox(context, args, &opened, err) < 0)
        return -1;

    struct sbx_request request = {context, args, opened ? opened : context->session};
    SBX_AUTO_JSON json_t *own = NULL;
    int status = op->run(&request, &own, err);
    if (!op->on_sandbox) /* choosing a sandbox has done it */
        clear_dead_sandboxes(context);
    if (status < 0)
        return -1;
    json_t *whole = op->on_sandbox
                        ? json_pack("{s:i, s:s, s:s}", "schema", SBX_SCHEMA, "sandbox",
                                    request.session->id, "backend", request.session->backend->name)
                        : json_pack("{s:i}", "schema", SBX_SCHEMA);
    json_object_update_missing(whole, own);
    return sbx_json_give(whole, result, err);
}
