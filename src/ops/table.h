/* The operations, each declared beside its code, and the parameters that several share. */
#pragma once

#include "ops/op.h"

#define SBX_PARAMS(...) ((const struct sbx_param *const[]){__VA_ARGS__, NULL})

enum {
    SBX_FOR_AGENTS = SBX_FOR_MCP | SBX_FOR_REMOTE,
    SBX_FOR_ALL = SBX_FOR_AGENTS | SBX_FOR_TEST,
};

extern const struct sbx_op sbx_op_run, sbx_op_deps, sbx_op_export_test;
extern const struct sbx_op sbx_op_detonate, sbx_op_batch, sbx_op_runtime_prefix;
extern const struct sbx_op sbx_op_start, sbx_op_status, sbx_op_pool, sbx_op_list, sbx_op_stop;
extern const struct sbx_op sbx_op_job, sbx_op_create;
extern const struct sbx_op sbx_op_checkpoint, sbx_op_fork;
extern const struct sbx_op sbx_op_push, sbx_op_pull;
extern const struct sbx_op sbx_op_exec, sbx_op_launch, sbx_op_proc, sbx_op_errors;
extern const struct sbx_op sbx_op_install_test, sbx_op_snapshot, sbx_op_diff;
extern const struct sbx_op sbx_op_windows, sbx_op_shot;
extern const struct sbx_op sbx_op_ui, sbx_op_click, sbx_op_type;
extern const struct sbx_op sbx_op_ui_tree, sbx_op_ui_action, sbx_op_ui_wait;
extern const struct sbx_op sbx_op_doctor, sbx_op_runs, sbx_op_gc;
extern const struct sbx_op sbx_op_presets, sbx_op_changes, sbx_op_apply;
extern const struct sbx_op sbx_op_log, sbx_op_eval, sbx_op_approvals, sbx_op_approve, sbx_op_deny;
extern const struct sbx_op sbx_op_runtime_add, sbx_op_config_show, sbx_op_config_set_server;
extern const struct sbx_op sbx_op_agent_list, sbx_op_agent_run, sbx_op_events;
extern const struct sbx_op sbx_op_mcp_config, sbx_op_mcp_install;

extern const struct sbx_param sbx_param_sandbox, sbx_param_backend, sbx_param_args,
    sbx_param_no_debugger;
extern const struct sbx_param sbx_param_command, sbx_param_argv, sbx_param_cwd, sbx_param_timeout,
    sbx_param_shell, sbx_param_cmd, sbx_param_terminal, sbx_param_name, sbx_param_ttl;
extern const struct sbx_param sbx_param_window, sbx_param_pid, sbx_param_exclude;

extern const struct sbx_param sbx_param_from, sbx_param_parent;

/* What sbx_plan_sandbox() reads. */
extern const struct sbx_param sbx_param_network, sbx_param_offline, sbx_param_memory,
    sbx_param_no_gpu, sbx_param_minimized, sbx_param_queue, sbx_param_allow, sbx_param_block,
    sbx_param_publish, sbx_params_windows_sandbox[12];
#define SBX_MACHINE_PARAMS &sbx_param_network, SBX_MACHINE_PARAMS_BUT_NETWORK
#define SBX_MACHINE_PARAMS_BUT_NETWORK                                                             \
    &sbx_param_backend, &sbx_param_offline, &sbx_param_allow, &sbx_param_block, &sbx_param_memory, \
        &sbx_param_no_gpu, &sbx_param_minimized, &sbx_param_queue, SBX_WINDOWS_SANDBOX_PARAMS
#define SBX_WINDOWS_SANDBOX_PARAMS                                                              \
    sbx_params_windows_sandbox, sbx_params_windows_sandbox + 1, sbx_params_windows_sandbox + 2, \
        sbx_params_windows_sandbox + 3, sbx_params_windows_sandbox + 4,                         \
        sbx_params_windows_sandbox + 5, sbx_params_windows_sandbox + 6,                         \
        sbx_params_windows_sandbox + 7, sbx_params_windows_sandbox + 8,                         \
        sbx_params_windows_sandbox + 9, sbx_params_windows_sandbox + 10,                        \
        sbx_params_windows_sandbox + 11

/* The sandbox that the request means, which the caller closes. */
int sbx_open_sandbox(const struct sbx_context *context, const json_t *args,
                     struct sbx_session **out, struct sbx_error *err);
/* The arguments that have these names, which end with NULL, for a request to the guest. */
json_t *sbx_pick_args(const json_t *args, const char *const *names);
