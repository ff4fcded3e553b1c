/* start, status, list and stop */
#include "base/clock.h"
#include "base/path.h"
#include "base/text.h"
#include "flow/carry.h"
#include "ops/remote.h"
#include "ops/table.h"
#include "report/terminal.h"
#include "sandbox/checkpoints.h"
#include "sandbox/remote/session.h"
#include "sandbox/state.h"
#include "wire/tree.h"
#include "workspace/workspace.h"

enum {
    MOST_FILES_LISTED = 200,
    MOST_BLOCKED_LISTED = 20
};

const struct sbx_param sbx_param_name = {"name", "NAME", "A name to pick it by",
                                         .audience = SBX_FOR_AGENTS};
const struct sbx_param sbx_param_ttl = {
    "ttl", "T", "End it after this long, idle or not", {SBX_DURATION}, .audience = SBX_FOR_AGENTS};
static const struct sbx_param all = {"all", NULL, "Every running sandbox", {SBX_BOOL}};

static int start(const struct sbx_request *request, json_t **result, struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *options = json_copy((json_t *)request->args);
    if (sbx_checkpoint_fill_in(request->context, options, err) < 0)
        return -1;
    const char *wanted = sbx_json_string(options, "backend");
    const struct sbx_backend *backend = NULL;
    if (wanted && sbx_is_remote(request->context->config))
        sbx_remote_find_backend(request->context, wanted, &backend, err);
    else if (wanted)
        sbx_backend_find(wanted, &backend, NULL);
    if (backend && backend->takes_policy && !backend->desktop)
        return sbx_op_create.run(request, result, err);
    SBX_AUTO_JSON json_t *plan = NULL;
    SBX_AUTO_SESSION struct sbx_session *session = NULL;
    if (sbx_plan_sandbox(request->context, request->args, &plan, err) < 0 ||
        sbx_session_start(request->context, plan, &session, err) < 0 ||
        sbx_session_hand_over(request->context, session, err) < 0)
        return -1;
    return sbx_json_give(json_incref(session->status), result, err);
}

static void render_status(const json_t *status, struct sbx_buf *out)
{
    const char *named = sbx_json_string(status, "name");
    sbx_line(out, "%s%s%s%s is %s", sbx_json_text(status, "sandbox"), named ? " (" : "",
             named ? named : "", named ? ")" : "", sbx_json_text(status, "state"));
    sbx_line(out, "  backend     %s: %s", sbx_json_text(status, "backend"),
             sbx_json_text(status, "system"));
    if (sbx_json_string(status, "server"))
        sbx_line(out, "  server      %s", sbx_json_text(status, "server"));
    const json_t *placement = json_object_get(status, "placement");
    if (sbx_json_string(placement, "pod"))
        sbx_line(out, "  pod         %s/%s on %s", sbx_json_text(placement, "namespace"),
                 sbx_json_text(placement, "pod"), sbx_json_text(placement, "node"));
    const json_t *image = json_object_get(status, "image");
    if (image)
        sbx_line(out, "  image       %s (%.19s)", sbx_json_text(image, "name"),
                 sbx_json_text(image, "digest"));
    const json_t *workspace = json_object_get(status, "workspace");
    if (workspace)
        sbx_line(out, "  workspace   %s (%s)", sbx_json_text(workspace, "path"),
                 sbx_json_text(workspace, "mode"));
    if (sbx_json_string(status, "parent"))
        sbx_line(out, "  parent      %s", sbx_json_text(status, "parent"));
    if (sbx_json_string(status, "from"))
        sbx_line(out, "  from        checkpoint %s", sbx_json_text(status, "from"));
    sbx_line(out, "  network     %s", sbx_json_text(status, "network"));
    const char *rule = sbx_json_string(status, "isolation_rule");
    sbx_line(out, "  isolation   %s (%s%s)", sbx_json_text(status, "isolation"),
             rule ? "rule: " : "no rule asks for microvm", rule ? rule : "");
    if (sbx_json_string(status, "expires_at"))
        sbx_line(out, "  ends        at %s", sbx_json_text(status, "expires_at"));
    if (sbx_json_int(status, "idle_timeout_ms", 0))
        sbx_line(out, "  ends        when idle for %s",
                 sbx_duration_text(sbx_json_int(status, "idle_timeout_ms", 0)).text);
    sbx_line(out, "  evidence    %s", sbx_json_text(status, "folder"));
    size_t index = 0;
    const json_t *item = NULL;
    json_array_foreach(json_object_get(status, "tunnels"), index, item)
        sbx_line(out, "  port %-6d %s (%s)", (int)sbx_json_int(item, "port", 0),
                 sbx_json_text(item, json_object_get(item, "id") ? "public_url" : "url"),
                 sbx_json_bool(item, "ready") ? "ready" : "nothing listens yet");
    json_array_foreach(json_object_get(status, "blocked"), index, item)
        if (index < MOST_BLOCKED_LISTED)
            sbx_line(out, "  blocked     %s", sbx_json_text(item, "destination"));
    if (index > MOST_BLOCKED_LISTED)
        sbx_line(out, "  blocked     and %zu more, in audit.jsonl", index - MOST_BLOCKED_LISTED);
    json_array_foreach(json_object_get(status, "unenforced"), index, item)
        sbx_line(out, "  unenforced  %s", json_string_value(item));
    json_array_foreach(json_object_get(status, "notes"), index, item)
        sbx_line(out, "  note        %s", json_string_value(item));
}

static const struct sbx_field status_fields[] = {{"sandbox", "string"},   {"backend", "string"},
                                                 {"state", "string"},     {"network", "string"},
                                                 {"unenforced", "array"}, {NULL}};

const struct sbx_op sbx_op_start = {
    .name = "start",
    .group = SBX_GROUP_SANDBOXES,
    .summary = "Boot a clean desktop sandbox to work in step by step",
    .details =
        "It lives until it is stopped, its time to live runs out, or it has been idle for 30 "
        "minutes (the idle_minutes setting).",
    .examples = SBX_LIST("sbx start", "sbx start --name build --offline --ttl 1h"),
    .params = SBX_PARAMS(&sbx_param_name, &sbx_param_ttl, &sbx_param_from, &sbx_param_publish,
                         SBX_MACHINE_PARAMS, &sbx_param_no_wait),
    .audience = SBX_FOR_AGENTS,
    .run = start,
    .render = render_status,
    .tools = SBX_TOOLS(
        {"start", SBX_TOOLSET_APPS, SBX_MAY_TAKE_LONG, "Later calls go to it. It ends when idle."}),
    .fields = status_fields,
};

static int ask_status(struct sbx_session *session, json_t **result, struct sbx_error *err)
{
    if (sbx_session_ask(session, "status", json_pack("{s:b}", "ping", true), result, err) < 0)
        return -1;
    if (session->server)
        sbx_remote_amend_status(session, *result);
    return 0;
}

static int status(const struct sbx_request *request, json_t **result, struct sbx_error *err)
{
    return ask_status(request->session, result, err);
}

const struct sbx_op sbx_op_status = {
    .name = "status",
    .other_name = "inspect",
    .group = SBX_GROUP_SANDBOXES,
    .summary = "Show a sandbox's state and settings, and whether its guest answers",
    .examples = SBX_LIST("sbx status", "sbx status --sandbox build --json"),
    .params = SBX_PARAMS(&sbx_param_sandbox),
    .audience = SBX_FOR_ALL,
    .on_sandbox = true,
    .run = status,
    .render = render_status,
    .tools = SBX_TOOLS({"status", SBX_TOOLSET_APPS, SBX_READ_ONLY},
                       {"inspect", SBX_TOOLSET_CODE, SBX_READ_ONLY}),
    .fields = status_fields,
};

typedef int sandbox_visitor(struct sbx_session *session, json_t **result, struct sbx_error *err);

static int list_live(const struct sbx_context *context, json_t **records, struct sbx_error *err)
{
    if (!sbx_is_remote(context->config))
        return sbx_state_list_live(sbx_config_text(context->config, SBX_SET_HOME), records, NULL,
                                   err);
    SBX_AUTO_JSON json_t *listed = NULL;
    if (sbx_perform_on_server(&sbx_op_list, context, NULL, &listed, err) < 0)
        return -1;
    *records = json_incref(json_object_get(listed, "sandboxes"));
    return 0;
}

/* Gives {sandboxes[]}. One that ends meanwhile is passed over. */
static int visit_all(const struct sbx_context *context, sandbox_visitor *visit, json_t **result,
                     struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *records = NULL;
    SBX_AUTO_JSON json_t *visited = json_array();
    if (list_live(context, &records, err) < 0)
        return -1;
    size_t index = 0;
    const json_t *record = NULL;
    json_array_foreach(records, index, record) {
        SBX_AUTO_SESSION struct sbx_session *session = NULL;
        json_t *one = NULL;
        if (sbx_json_bool(record, "spare"))
            continue;
        if (sbx_session_open(context, sbx_json_text(record, "sandbox"), &session, err) == 0 &&
            visit(session, &one, err) == 0)
            json_array_append_new(visited, one);
        else if (err->code == SBX_TIMEOUT || err->code == SBX_CANCELLED ||
                 (sbx_is_remote(context->config) && err->code != SBX_NOT_FOUND))
            return sbx_fail_within(err, "%s", sbx_json_text(record, "sandbox"));
    }
    return sbx_json_give(json_pack("{s:O}", "sandboxes", visited), result, err);
}

static int list(const struct sbx_request *request, json_t **result, struct sbx_error *err)
{
    return visit_all(request->context, ask_status, result, err);
}

static void render_list(const json_t *result, struct sbx_buf *out)
{
    const json_t *sandboxes = json_object_get(result, "sandboxes");
    if (json_array_size(sandboxes) == 0)
        sbx_line(out, "No sandbox is running.");
    else
        sbx_line(out, "%-25s %-15s %-13s %-8s %s", "SANDBOX", "BACKEND", "STATE", "NETWORK",
                 "NAME");
    size_t index = 0;
    const json_t *one = NULL;
    json_array_foreach(sandboxes, index, one)
        sbx_line(out, "%-25s %-15s %-13s %-8s %s", sbx_json_text(one, "sandbox"),
                 sbx_json_text(one, "backend"), sbx_json_text(one, "state"),
                 sbx_json_text(one, "network"), sbx_json_text(one, "name"));
}

const struct sbx_op sbx_op_list = {
    .name = "list",
    .group = SBX_GROUP_SANDBOXES,
    .summary = "List the running sandboxes",
    .examples = SBX_LIST("sbx list"),
    .audience = SBX_FOR_AGENTS,
    .on_server = true,
    .run = list,
    .render = render_list,
    .tools = SBX_TOOLS({"list", SBX_TOOLSET_CODE, SBX_READ_ONLY}),
    .fields = SBX_FIELDS({"sandboxes", "array"}),
};

static void add_files(const char *path, json_t *files)
{
    SBX_AUTO_TREE struct sbx_tree kept = {0};
    sbx_tree_scan(path, &kept, NULL);
    for (size_t i = 0; i < kept.count && json_array_size(files) < MOST_FILES_LISTED; i++) {
        SBX_AUTO_FREE char *inner =
            *kept.entries[i].path ? sbx_path_join(path, kept.entries[i].path) : sbx_copy(path);
        if (!kept.entries[i].is_folder)
            json_array_append_new(files, json_string(inner));
    }
}

static int stop_one(struct sbx_session *session, json_t **result, struct sbx_error *err)
{
    sbx_carry_back_at_last(session);
    if (sbx_session_stop(session, "it was stopped", err) < 0)
        return -1;
    json_t *files = json_array();
    SBX_AUTO_NAMES struct sbx_names names = {0};
    sbx_list_folder(session->folder, &names, NULL);
    for (size_t i = 0; i < names.count; i++) {
        SBX_AUTO_FREE char *path = sbx_path_join(session->folder, names.items[i]);
        if (!sbx_equal(names.items[i], SBX_WORKSPACE_FOLDER)) /* `sbx changes` lists that */
            add_files(path, files);
    }
    return sbx_json_give(json_pack("{s:s, s:s, s:s, s:s, s:o}", "sandbox", session->id, "backend",
                                   session->backend->name, "state", "stopped", "folder",
                                   session->folder, "files", files),
                         result, err);
}

static int check_stop(const json_t *args, struct sbx_error *err)
{
    if (sbx_json_bool(args, "all") && sbx_json_string(args, "sandbox"))
        return sbx_fail(err, SBX_INVALID_REQUEST, "give --all or --sandbox, not both");
    return 0;
}

static int stop(const struct sbx_request *request, json_t **result, struct sbx_error *err)
{
    if (sbx_json_bool(request->args, "all"))
        return visit_all(request->context, stop_one, result, err);
    SBX_AUTO_SESSION struct sbx_session *session = NULL;
    return sbx_open_sandbox(request->context, request->args, &session, err) < 0
               ? -1
               : stop_one(session, result, err);
}

static void render_stop(const json_t *result, struct sbx_buf *out)
{
    const json_t *several = json_object_get(result, "sandboxes");
    if (!several)
        sbx_line(out, "Stopped %s. Its evidence is in %s", sbx_json_text(result, "sandbox"),
                 sbx_json_text(result, "folder"));
    else if (json_array_size(several) == 0)
        sbx_line(out, "No sandbox was running.");
    for (size_t i = 0; i < json_array_size(several); i++)
        render_stop(json_array_get(several, i), out);
}

const struct sbx_op sbx_op_stop = {
    .name = "stop",
    .other_name = "delete",
    .group = SBX_GROUP_SANDBOXES,
    .summary = "Destroy a sandbox, keeping its evidence",
    .examples = SBX_LIST("sbx stop", "sbx stop --all"),
    .params = SBX_PARAMS(&all, &sbx_param_sandbox, &sbx_param_no_wait),
    .audience = SBX_FOR_AGENTS,
    .check = check_stop,
    .run = stop,
    .render = render_stop,
    .tools = SBX_TOOLS({"stop", SBX_TOOLSET_APPS, SBX_DESTRUCTIVE},
                       {"delete", SBX_TOOLSET_CODE, SBX_DESTRUCTIVE | SBX_MAY_TAKE_LONG}),
    .fields = SBX_FIELDS({"sandbox", "string"}, {"folder", "string"}, {"files", "array"}),
};
