/* job and create */
#include "base/clock.h"
#include "base/path.h"
#include "base/system.h"
#include "base/text.h"
#include "flow/carry.h"
#include "ops/argv.h"
#include "ops/changes.h"
#include "ops/policy.h"
#include "ops/remote.h"
#include "ops/spec.h"
#include "ops/table.h"
#include "ops/tunnels.h"
#include "policy/roots.h"
#include "sandbox/checkpoints.h"
#include "sandbox/clearance.h"
#include "sandbox/family.h"
#include "sandbox/placement.h"
#include "sandbox/state.h"
#include "sandbox/supervisor.h"

enum {
    PORT_PATIENCE_MS = 30000,
    TUNNEL_PATIENCE_MS = 5000, /* a visitor is told if nothing listens yet */
};

static const struct sbx_param network = {"network",
                                         "MODE",
                                         "Network access; off unless the settings say otherwise",
                                         {SBX_CHOICE, sbx_network_choices},
                                         .audience = SBX_FOR_AGENTS};
static const struct sbx_param startup = {
    "command", "-- STARTUP…", "A program and its arguments, to start in the background",
    .traits = SBX_AFTER_DASHES | SBX_REPEATED | SBX_MAY_BE_EMPTY, .audience = SBX_FOR_AGENTS};
static const struct sbx_param apply = {
    "apply", NULL, "If the command succeeds, bring its changes to the host", {SBX_BOOL}};
static const struct sbx_param keep = {"keep", NULL, "Leave the sandbox running", {SBX_BOOL}};
static const struct sbx_param keep_on_failure = {
    "keep_on_failure", NULL, "Leave the sandbox running if the command fails", {SBX_BOOL}};

#define COMMON_PARAMS                                                                   \
    SBX_POLICY_PARAMS, &sbx_param_image, &sbx_param_from, &sbx_param_backend, &network, \
        &sbx_param_offline, &sbx_param_allow, &sbx_param_block, &sbx_param_publish,     \
        SBX_WINDOWS_SANDBOX_PARAMS

static int check_image_is_taken(const struct sbx_backend *backend, const json_t *args,
                                struct sbx_error *err)
{
    if (json_object_get(args, "image") && !backend->is_posix) {
        sbx_fail(err, SBX_UNSUPPORTED, "the %s backend cannot start from an image", backend->name);
        return sbx_hint(err, "that takes the linux backend, here or on a server");
    }
    return 0;
}

/* The first --windows-sandbox-* flag that describes the machine; `networking` is the network's. */
static char *find_machine_flag(const json_t *args)
{
    for (size_t i = 0; i < SBX_COUNT(sbx_params_windows_sandbox); i++) {
        const struct sbx_param *param = &sbx_params_windows_sandbox[i];
        if (json_object_get(args, param->name) &&
            !sbx_equal(param->name, "windows_sandbox_networking"))
            return sbx_param_label(param);
    }
    return NULL;
}

/* The workspace need not be the current folder, and what its repository forbids holds too. */
static int read_workspaces_settings(const json_t *args, struct sbx_config *config,
                                    struct sbx_error *err)
{
    const char *given = sbx_json_string(args, "workspace");
    SBX_AUTO_FREE char *workspace = NULL;
    return given && sbx_path_resolve(given, &workspace, NULL) == 0
               ? sbx_config_read_repository(config, workspace, err)
               : 0;
}

static int boot_with_files(const struct sbx_context *context, const struct sbx_backend *backend,
                           const json_t *plan, struct sbx_session **out, struct sbx_error *err)
{
    const json_t *policy = json_object_get(plan, "policy");
    SBX_AUTO_CARGO struct sbx_cargo *cargo = NULL;
    SBX_AUTO_SESSION struct sbx_session *session = NULL;
    if ((policy && !sbx_backend_mounts_workspace(backend) &&
         sbx_carry_survey(context, policy, !backend->is_posix, &cargo, err) < 0) ||
        sbx_session_boot(context, plan, &session, err) < 0 ||
        sbx_carry_in(context, session, cargo, err) < 0)
        return -1;
    *out = SBX_TAKE(session);
    return 0;
}

/* What the guest is, and so what may be carried into it, is known only once it has booted. */
static int boot_on_server(const struct sbx_context *context, const json_t *args,
                          struct sbx_session **out, struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *policy = NULL;
    SBX_AUTO_JSON json_t *plan = NULL;
    SBX_AUTO_SESSION struct sbx_session *session = NULL;
    SBX_AUTO_CARGO struct sbx_cargo *cargo = NULL;
    if (sbx_policy_for(context, args, &policy, err) < 0 ||
        sbx_plan_for_commands(context, NULL, args, policy, &plan, err) < 0 ||
        sbx_session_boot(context, plan, &session, err) < 0 ||
        sbx_carry_survey(context, policy, !session->backend->is_posix, &cargo, err) < 0 ||
        sbx_carry_in(context, session, cargo, err) < 0)
        return -1;
    *out = SBX_TAKE(session);
    return 0;
}

/* As from `sbx start`, but for its network. A server's presets hold for all that it makes. */
static bool is_bare_desktop(const struct sbx_context *context, const struct sbx_backend *backend,
                            const json_t *args)
{
    for (size_t i = 0; i < SBX_COUNT(sbx_params_policy); i++)
        if (json_object_get(args, sbx_params_policy[i].name))
            return false;
    return !backend->takes_policy && !(context->audience & SBX_FOR_REMOTE);
}

static int boot(const struct sbx_context *caller, const json_t *args, bool lasts,
                struct sbx_session **out, struct sbx_error *err)
{
    SBX_AUTO_CONFIG struct sbx_config config = sbx_config_copy(caller->config);
    struct sbx_context in_workspace = *caller;
    const struct sbx_context *context = &in_workspace;
    in_workspace.config = &config;
    if (read_workspaces_settings(args, &config, err) < 0)
        return -1;
    if (sbx_is_remote(&config))
        return boot_on_server(context, args, out, err);
    const char *wanted = sbx_json_string(args, "backend");
    const struct sbx_backend *backend = NULL;
    SBX_AUTO_JSON json_t *policy = NULL;
    SBX_AUTO_JSON json_t *plan = NULL;
    if (sbx_backend_find_for_commands(
            wanted ? wanted : sbx_config_text(context->config, SBX_SET_PROCESS_BACKEND), &backend,
            err) < 0 ||
        check_image_is_taken(backend, args, err) < 0 ||
        sbx_policy_for(context, args, &policy, err) < 0)
        return -1;
    if (is_bare_desktop(context, backend, args))
        return sbx_plan_bare_desktop(context, backend, args, policy, &plan, err) < 0
                   ? -1
                   : sbx_session_boot(context, plan, out, err);
    if (sbx_plan_for_commands(context, backend, args, policy, &plan, err) < 0)
        return -1;
    SBX_AUTO_FREE char *unused_flag = backend->takes_policy ? find_machine_flag(args) : NULL;
    if (unused_flag)
        sbx_json_append(plan, "notes",
                        sbx_json_format("%s has no effect on the %s backend, which has no desktop.",
                                        unused_flag, backend->name));
    if (lasts && sbx_backend_mounts_workspace(backend))
        sbx_admit_later_files(plan);
    /* An admission records how the boot went, and so needs all of it. */
    if (!lasts && !sbx_json_bool(args, "keep_on_failure") && !context->admission &&
        backend->is_posix && sbx_backend_mounts_workspace(backend))
        sbx_json_set_bool(plan, "errand", true);
    return boot_with_files(context, backend, plan, out, err);
}

/* It starts afresh on its parent's project. */
static int boot_child(const struct sbx_context *context, const json_t *options,
                      struct sbx_session **out, struct sbx_error *err)
{
    SBX_AUTO_FREE char *id = NULL;
    SBX_AUTO_SESSION struct sbx_session *parent = NULL;
    SBX_AUTO_JSON json_t *plan = NULL;
    if (sbx_select_sandbox(context, sbx_json_text(options, "parent"), &id, err) < 0 ||
        sbx_session_open(context, id, &parent, err) < 0 ||
        sbx_plan_child(context, parent, options, &plan, err) < 0)
        return -1;
    return boot_with_files(context, parent->backend, plan, out, err);
}

static int boot_well_isolated(const struct sbx_context *context, json_t *options,
                              struct sbx_session **out, struct sbx_error *err)
{
    if (json_object_get(options, "parent") && !sbx_is_remote(context->config))
        return boot_child(context, options, out, err);
    if (sbx_checkpoint_fill_in(context, options, err) < 0)
        return -1;
    const struct sbx_backend *stronger =
        sbx_is_remote(context->config) /* which chooses for itself */
            ? NULL
            : sbx_stronger_backend_for(context->config, options);
    if (stronger)
        sbx_json_set_text(options, "backend", stronger->name);
    if (boot(context, options, true, out, err) == 0)
        return 0;
    if (!stronger || (err->code != SBX_UNSUPPORTED && err->code != SBX_CONFLICT))
        return -1;
    err->code = SBX_NO_CAPACITY;
    return sbx_fail_within(err, "this needs microvm isolation");
}

static int start_in_background(const struct sbx_context *context, struct sbx_session *session,
                               const json_t *args, struct sbx_error *err)
{
    json_t *argv = json_object_get(args, "command");
    const char *line = sbx_json_string(args, "command_line");
    if (!json_array_size(argv) && !line)
        return 0;
    if (!session->backend->takes_policy) {
        sbx_fail(err, SBX_UNSUPPORTED, "the %s backend takes no start-up command",
                 session->backend->name);
        return sbx_hint(err, "there, use `sbx launch`");
    }
    if (sbx_session_start_command(context, session, session->backend->is_posix ? "exec" : "launch",
                                  json_pack("{s:O*, s:s*, s:b}", "argv", line ? NULL : argv, "line",
                                            line, "background", true),
                                  NULL, err) < 0)
        return -1;
    const json_t *first = json_array_get(json_object_get(session->status, "tunnels"), 0);
    if (!first)
        return 0;
    int patience = json_object_get(first, "id") ? TUNNEL_PATIENCE_MS : PORT_PATIENCE_MS;
    sbx_progress(context, "waiting for it to listen");
    return sbx_session_ask(session, "await_ports", json_pack("{s:i}", "timeout_ms", patience), NULL,
                           err);
}

static int create(const struct sbx_request *request, json_t **result, struct sbx_error *err)
{
    SBX_AUTO_SESSION struct sbx_session *session = NULL;
    SBX_AUTO_JSON json_t *options = NULL;
    if (sbx_spec_to_options(request->args, &options, err) < 0 ||
        boot_well_isolated(request->context, options, &session, err) < 0 ||
        sbx_expose(request->context, session, request->args, err) < 0 ||
        start_in_background(request->context, session, request->args, err) < 0 ||
        sbx_session_hand_over(request->context, session, err) < 0)
        return -1;
    return sbx_json_give(json_incref(session->status), result, err);
}

static int check_create(const json_t *args, struct sbx_error *err)
{
    SBX_AUTO_FREE char *flag = json_object_get(args, "parent") ? find_machine_flag(args) : NULL;
    if (!flag)
        return sbx_check_exposures(args, err);
    sbx_fail(err, SBX_INVALID_REQUEST, "a child's machine is like its parent's, so it takes no %s",
             flag);
    return sbx_hint(err, "give that to the parent");
}

static void render_created(const json_t *result, struct sbx_buf *out)
{
    sbx_op_status.render(result, out);
}

const struct sbx_op sbx_op_create = {
    .name = "create",
    .group = SBX_GROUP_SANDBOXES,
    .summary = "Make a sandbox for commands, on a project's folder or an empty one",
    .details = "Its files and background processes last from one `sbx exec` to the next, and the "
               "host's folder is not touched. It lives until it is deleted, its time to live runs "
               "out, or it has been idle for 30 minutes (the idle_minutes setting).",
    .examples = SBX_LIST("sbx create --workspace . --name work",
                         "sbx create --workspace . --preset node-dev -- npm run dev"),
    .params = SBX_PARAMS(&startup, &sbx_param_name, &sbx_param_ttl, &sbx_param_parent,
                         &sbx_param_exposures, SBX_SPEC_PARAMS, COMMON_PARAMS, &sbx_param_no_gpu,
                         &sbx_param_minimized, &sbx_param_queue, &sbx_param_no_wait),
    .audience = SBX_FOR_AGENTS,
    .check = check_create,
    .run = create,
    .render = render_created,
    .tools = SBX_TOOLS({"create", SBX_TOOLSET_CODE, SBX_MAY_TAKE_LONG | SBX_NAMES_OPERATION,
                        "Later calls go to it."}),
    .fields = SBX_FIELDS({"sandbox", "string"}, {"state", "string"}),
};

static int choose_workspace(const struct sbx_context *context, json_t *args, struct sbx_error *err)
{
    if (sbx_json_string(args, "workspace") || context->audience & SBX_FOR_REMOTE)
        return 0;
    SBX_AUTO_FREE char *current = sbx_current_folder();
    if (!current)
        return sbx_fail_os(err, "find the current folder");
    if (!sbx_roots_allow(context->roots, current)) {
        sbx_fail(err, SBX_DENIED, "%s is outside the allowed roots", current);
        return sbx_hint(err, "add it to SANDBOX_MCP_ALLOWED_ROOTS, or give another --workspace");
    }
    return json_object_set_new(args, "workspace", json_string(current)) < 0
               ? sbx_fail(err, SBX_INVALID_REQUEST, "the current folder's path is not UTF-8")
               : 0;
}

/* What the sandbox has to say about itself comes before what the command gave rise to. */
static void add_sandbox_facts(const json_t *status, json_t *result)
{
    static const char *const keys[] = {"sandbox", "backend", "network",    "workspace",
                                       "image",   "from",    "unenforced", "system"};
    for (size_t i = 0; i < SBX_COUNT(keys); i++)
        json_object_set(result, keys[i], json_object_get(status, keys[i]));
    if (json_object_get(json_object_get(status, "placement"), "pod"))
        json_object_set(result, "placement", json_object_get(status, "placement"));
    json_t *notes = json_deep_copy(json_object_get(status, "notes"));
    size_t index = 0;
    const json_t *gap = NULL;
    json_array_foreach(json_object_get(status, "unenforced"), index, gap)
        json_array_append_new(notes, sbx_json_format("Not enforced: %s.", json_string_value(gap)));
    json_array_extend(notes, json_object_get(result, "notes"));
    json_object_set_new(result, "notes", notes);
}

static void add_blocked(struct sbx_session *session, json_t *result)
{
    SBX_AUTO_JSON json_t *status = NULL;
    if (json_object_get(session->status, "blocked") &&
        sbx_session_ask(session, "status", NULL, &status, NULL) == 0)
        json_object_set(result, "blocked", json_object_get(status, "blocked"));
}

static int end_job(const struct sbx_request *request, json_t *result, struct sbx_error *err)
{
    struct sbx_session *session = request->session;
    bool keeps =
        sbx_json_bool(request->args, "keep") ||
        (sbx_json_bool(request->args, "keep_on_failure") && sbx_op_exec.exit_status(result));
    sbx_json_set_bool(result, "kept", keeps);
    if (!keeps)
        return sbx_session_halt(session, SBX_COMMAND_ENDED, err);
    sbx_json_append(
        result, "notes",
        sbx_json_format("Sandbox %s is still running; `sbx delete` ends it.", session->id));
    return sbx_session_hand_over(request->context, session, err);
}

/* The files are then only in the sandbox. */
static int fail_to_carry_back(const struct sbx_request *request, struct sbx_error *err)
{
    struct sbx_error ignored;
    if (err->code == SBX_CANCELLED ||
        !(sbx_json_bool(request->args, "keep") ||
          sbx_json_bool(request->args, "keep_on_failure")) ||
        sbx_session_hand_over(request->context, request->session, &ignored) < 0)
        return -1;
    return sbx_hint(err, "sandbox %s is still running: `sbx pull` copies files out of it",
                    request->session->id);
}

static int job(const struct sbx_request *request, json_t **result, struct sbx_error *err)
{
    int64_t began = sbx_now();
    SBX_AUTO_JSON json_t *args = NULL;
    SBX_AUTO_SESSION struct sbx_session *session = NULL;
    SBX_AUTO_JSON json_t *outcome = NULL;
    if (sbx_spec_to_options(request->args, &args, err) < 0 ||
        choose_workspace(request->context, args, err) < 0 ||
        sbx_checkpoint_fill_in(request->context, args, err) < 0 ||
        boot(request->context, args, sbx_json_bool(args, "keep"), &session, err) < 0)
        return -1;
    json_object_del(args, "env"); /* the sandbox has them */
    struct sbx_request inside = {request->context, args, session};
    if (sbx_op_exec.run(&inside, &outcome, err) < 0)
        return -1;
    if (sbx_carry_back(session, outcome, err) < 0)
        return fail_to_carry_back(&inside, err);
    add_sandbox_facts(session->status, outcome);
    add_blocked(session, outcome);
    bool applies = sbx_json_bool(args, "apply") && sbx_op_exec.exit_status(outcome) == 0;
    if (end_job(&inside, outcome, err) < 0 ||
        sbx_conclude_changes(request->context, session, applies, outcome, err) < 0)
        return -1;
    sbx_json_set_int(outcome, "duration_ms", sbx_now() - began);
    sbx_state_clear_abandoned(sbx_config_text(request->context->config, SBX_SET_HOME));
    return sbx_json_give(SBX_TAKE(outcome), result, err);
}

static int check_job(const json_t *args, struct sbx_error *err)
{
    if (sbx_op_exec.check(args, err) == 0)
        return 0;
    return sbx_hint(err, "for example: sbx job --env LEVEL=3 -- make test");
}

static void render_job(const json_t *result, struct sbx_buf *out)
{
    sbx_op_exec.render(result, out);
}

static int status_of_job(const json_t *result)
{
    return sbx_op_exec.exit_status(result);
}

const struct sbx_op sbx_op_job = {
    .name = "job",
    .group = SBX_GROUP_COMMANDS,
    .summary = "Run one command on the current folder, in a sandbox that keeps its changes apart",
    .details = "The command sees the folder at its own path, your tools, and an empty home folder; "
               "on a desktop backend, a copy of the tracked and unignored files. "
               "Its input, output, signals and exit status pass through: 128+N for signal N, 124 "
               "after a time-out, 125 if sbx failed, 126 if it is refused or cannot run, 127 if it "
               "is not there.",
    .examples =
        SBX_LIST("sbx job -- make test", "sbx job --preset node-dev --timeout 5m -- npm test",
                 "sbx job -t -- bash", "sbx job --backend wine -- cmd /c test.cmd"),
    .params = SBX_PARAMS(&sbx_param_command, &sbx_param_argv, &sbx_param_shell, &sbx_param_cmd,
                         &sbx_param_terminal, &sbx_param_cwd, &sbx_param_timeout, &apply, &keep,
                         &keep_on_failure, &sbx_param_queue, &sbx_param_no_debugger, COMMON_PARAMS),
    .passes_status = true,
    .clears_abandoned = true,
    .check = check_job,
    .run = job,
    .render = render_job,
    .exit_status = status_of_job,
};
