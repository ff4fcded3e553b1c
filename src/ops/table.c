#include "ops/table.h"

#include "base/text.h"
#include "ops/remote.h"
#include "ops/tunnels.h"

/* In the order of `sbx help`. */
/* clang-format off */
const struct sbx_op *const sbx_ops[] = {
    &sbx_op_run,
    &sbx_op_install_test, &sbx_op_detonate, &sbx_op_deps,
    &sbx_op_batch,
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
    &sbx_op_runtime_prefix,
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
