/* launch and proc */
#include "analysis/verdict.h"
#include "base/text.h"
#include "base/winpath.h"
#include "flow/capture.h"
#include "ops/export_test.h"
#include "ops/programs.h"
#include "report/terminal.h"
#include "sandbox/clearance.h"

static const struct sbx_param program = {
    "exe", "EXE", "A program in the sandbox: a path, or a name on its PATH",
    .traits = SBX_POSITIONAL | SBX_REQUIRED, .audience = SBX_FOR_ALL};
static const struct sbx_param pid = {"pid",
                                     "PID",
                                     "As launch gave it",
                                     {SBX_INTEGER, .least = 1, .most = UINT32_MAX},
                                     SBX_POSITIONAL | SBX_REQUIRED,
                                     SBX_FOR_ALL};

static json_t *describe_process(const json_t *state)
{
    json_t *process = sbx_pick_args(state, (const char *[]){"pid", "image", "running", "exit_code",
                                                            "windows", "crashes", NULL});
    const json_t *window = json_array_get(json_object_get(state, "windows"), 0);
    sbx_json_set_text(process, "window", sbx_json_string(window, "title"));
    return process;
}

static int launch(const struct sbx_request *request, json_t **result, struct sbx_error *err)
{
    json_t *params = sbx_start_request(request);
    SBX_AUTO_JSON json_t *state = NULL;
    sbx_json_set_text(params, "program", sbx_json_text(request->args, "exe"));
    if (sbx_session_start_command(request->context, request->session, "launch", params, &state,
                                  err) < 0)
        return -1;
    const char *stub =
        sbx_find_stub(request->session->backend, json_object_get(state, "processes"));
    if (stub) {
        sbx_fail(err, SBX_UNSUPPORTED, "on the %s backend, %s is a stub that does nothing",
                 request->session->backend->name, stub);
        return sbx_hint(err, "run it on real Windows");
    }
    json_t *again = json_deep_copy(request->args);
    if (*sbx_json_text(state, "program"))
        sbx_json_set_text(again, "exe", sbx_json_text(state, "program"));
    sbx_remember(request, &sbx_op_launch, again);
    return sbx_json_give(describe_process(state), result, err);
}

static void render_process(const json_t *result, struct sbx_buf *out)
{
    SBX_AUTO_FREE char *prefix =
        sbx_format("%s, pid %lld, ", sbx_winpath_name(sbx_json_text(result, "image")),
                   (long long)sbx_json_int(result, "pid", 0));
    if (sbx_json_bool(result, "running"))
        sbx_line(out, "%sis running", prefix);
    else
        sbx_render_exit_code(result, prefix, out);
    size_t index = 0;
    const json_t *item = NULL;
    json_array_foreach(json_object_get(result, "windows"), index, item)
        sbx_line(out, "window: \"%s\"", sbx_json_text(item, "title"));
    json_array_foreach(json_object_get(result, "crashes"), index, item) {
        SBX_AUTO_BUF struct sbx_buf what = {0};
        sbx_buf_add_crash(&what, item);
        sbx_line(out, "crash: %s", sbx_buf_text(&what));
    }
    sbx_render_outputs(result, SBX_LINES_SHOWN, out);
}

const struct sbx_op sbx_op_launch = {
    .name = "launch",
    .group = SBX_GROUP_INSIDE,
    .summary = "Start a program in a sandbox and return at once with its process id",
    .examples =
        SBX_LIST("sbx launch 'C:\\apps\\hello.exe'", "sbx launch notepad --args 'C:\\notes.txt'"),
    .params = SBX_PARAMS(&program, &sbx_param_args, &sbx_param_cwd, &sbx_param_env,
                         &sbx_param_no_debugger, &sbx_param_sandbox),
    .audience = SBX_FOR_ALL,
    .on_sandbox = true,
    .check = sbx_check_environment,
    .run = launch,
    .render = render_process,
    .tools = SBX_TOOLS({"launch", SBX_TOOLSET_APPS, SBX_DESTRUCTIVE | SBX_OPEN_WORLD}),
    .fields = SBX_FIELDS({"pid", "integer"}, {"running", "boolean"}, {"window", "string?"}),
};

static int proc(const struct sbx_request *request, json_t **result, struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *state = NULL;
    SBX_AUTO_JSON json_t *problems = NULL;
    if (sbx_session_ask(request->session, "process",
                        sbx_pick_args(request->args, (const char *[]){"pid", NULL}), &state,
                        err) < 0 ||
        sbx_session_ask(request->session, "errors", NULL, &problems, err) < 0)
        return -1;
    SBX_AUTO_JSON json_t *process = describe_process(state);
    json_object_set_new(process, "crashes",
                        sbx_find_crashes(state, json_object_get(problems, "errors")));
    if (sbx_describe_output(request->context, request->session,
                            sbx_json_int(request->args, "pid", 0), process, err) < 0)
        return -1;
    return sbx_json_give(SBX_TAKE(process), result, err);
}

const struct sbx_op sbx_op_proc = {
    .name = "proc",
    .group = SBX_GROUP_INSIDE,
    .summary = "Show whether a launched program is running, with its windows and output",
    .examples = SBX_LIST("sbx proc 228"),
    .params = SBX_PARAMS(&pid, &sbx_param_sandbox),
    .audience = SBX_FOR_ALL,
    .on_sandbox = true,
    .run = proc,
    .render = render_process,
    .tools = SBX_TOOLS({"process", SBX_TOOLSET_APPS, SBX_READ_ONLY}),
    .fields = SBX_FIELDS({"running", "boolean"}, {"exit_code", "integer?"}, {"windows", "array"},
                         {"crashes", "array"}, {"stdout", "string"}, {"stderr", "string"},
                         {"truncated", "boolean"}),
};
