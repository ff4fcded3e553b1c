/* Calling an operation: on a server, or here, in the sandbox that its arguments mean. */
#include "ops/remote.h"
#include "ops/table.h"
#include "policy/servers.h"
#include "sandbox/state.h"

int sbx_open_sandbox(const struct sbx_context *context, const json_t *args,
                     struct sbx_session **out, struct sbx_error *err)
{
    const char *named = sbx_json_string(args, "sandbox");
    const char *selector = named ? named : context->default_sandbox;
    return sbx_session_open_selected(context, selector, out, err);
}

json_t *sbx_pick_args(const json_t *args, const char *const *names)
{
    json_t *picked = json_object();
    for (; *names; names++)
        json_object_set(picked, *names, json_object_get(args, *names));
    return picked;
}

static int run(const struct sbx_op *op, const struct sbx_context *context, json_t *args,
               json_t **result, struct sbx_error *err)
{
    SBX_AUTO_SESSION struct sbx_session *opened = NULL;
    if (op->on_sandbox && !context->session && sbx_open_sandbox(context, args, &opened, err) < 0)
        return -1;

    struct sbx_request request = {context, args, opened ? opened : context->session};
    SBX_AUTO_JSON json_t *own = NULL;
    int status = op->run(&request, &own, err);
    /* Choosing a sandbox does it too. */
    if (!op->on_sandbox && (status < 0 || !op->clears_abandoned))
        sbx_state_clear_abandoned(sbx_config_text(context->config, SBX_SET_HOME));
    if (status < 0)
        return -1;
    json_t *whole = op->on_sandbox
                        ? json_pack("{s:i, s:s, s:s}", "schema", SBX_SCHEMA, "sandbox",
                                    request.session->id, "backend", request.session->backend->name)
                        : json_pack("{s:i}", "schema", SBX_SCHEMA);
    json_object_update_missing(whole, own);
    return sbx_json_give(whole, result, err);
}

int sbx_op_perform(const struct sbx_op *op, const struct sbx_context *context, const json_t *given,
                   json_t **result, struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *args = NULL;
    if (sbx_op_validate(op, context, given, &args, err) < 0)
        return -1;
    if (sbx_json_bool(args, sbx_param_no_wait.name))
        return sbx_begin_on_server(op, context, given, args, result, err);
    if (op->on_server && sbx_is_remote(context->config))
        return sbx_perform_on_server(op, context, given, result, err);
    return run(op, context, args, result, err);
}

int sbx_op_perform_locally(const struct sbx_op *op, const struct sbx_context *context,
                           const json_t *given, json_t **result, struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *args = NULL;
    return sbx_op_validate(op, context, given, &args, err) < 0
               ? -1
               : run(op, context, args, result, err);
}
