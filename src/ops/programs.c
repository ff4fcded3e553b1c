/* exec, launch, proc and errors */
#include <string.h>

#include "analysis/verdict.h"
#include "base/text.h"
#include "base/winpath.h"
#include "flow/capture.h"
#include "flow/carry.h"
#include "flow/exec.h"
#include "ops/export_test.h"
#include "ops/remote.h"
#include "ops/table.h"
#include "policy/windows_dlls.h"
#include "report/terminal.h"
#include "sandbox/clearance.h"

enum {
    UNATTENDED_TIMEOUT_MS = 300000,
    LARGEST_STATUS = 255,
    PROC_OUTPUT_LINES = 20
};

const struct sbx_param sbx_param_command = {"command", "COMMAND…", "One line for the guest's shell",
                                            .traits = SBX_COMMAND_WORDS, .audience = SBX_FOR_ALL};
const struct sbx_param sbx_param_argv = {
    "argv", "-- PROGRAM ARGUMENT…", "A program and its arguments, with no shell",
    .traits = SBX_AFTER_DASHES | SBX_REPEATED | SBX_MAY_BE_EMPTY, .audience = SBX_FOR_ALL};
const struct sbx_param sbx_param_cwd = {"cwd", "FOLDER", "The guest's folder to run in",
                                        .audience = SBX_FOR_ALL};
static const struct sbx_param env = {"env", "NAME=VALUE", "Set a variable", .traits = SBX_REPEATED,
                                     .audience = SBX_FOR_ALL};
const struct sbx_param sbx_param_timeout = {
    "timeout",
    "T",
    "End it and its children after this long (default: a preset's; or never at the command line, "
    "otherwise 300)",
    {SBX_DURATION},
    .audience = SBX_FOR_ALL};
const struct sbx_param sbx_param_shell = {"shell",
                                          NULL,
                                          "Give the words to the guest's shell, even after --",
                                          {SBX_BOOL},
                                          .audience = SBX_FOR_TEST};
const struct sbx_param sbx_param_terminal = {
    "terminal", NULL, "Give it a terminal; also -t", {SBX_BOOL}, .other_name = "t"};
const struct sbx_param sbx_param_cmd = {
    "cmd", NULL, "Give the words to cmd.exe", {SBX_BOOL}, .audience = SBX_FOR_ALL};
static const struct sbx_param program = {
    "exe", "EXE", "A program in the sandbox: a path, or a name on its PATH",
    .traits = SBX_POSITIONAL | SBX_REQUIRED, .audience = SBX_FOR_ALL};
static const struct sbx_param pid = {"pid",
                                     "PID",
                                     "As launch gave it",
                                     {SBX_INTEGER, .least = 1, .most = UINT32_MAX},
                                     SBX_POSITIONAL | SBX_REQUIRED,
                                     SBX_FOR_ALL};

static int check_environment(const json_t *args, struct sbx_error *err)
{
    size_t index = 0;
    const json_t *pair = NULL;
    json_array_foreach(json_object_get(args, "env"), index, pair) {
        const char *text = json_string_value(pair);
        if (*text == '=' || !strchr(text, '='))
            return sbx_fail(err, SBX_INVALID_REQUEST,
                            "env takes NAME=VALUE, and entry %zu is not that", index + 1);
    }
    return 0;
}

/* What exec and launch have in common. */
static json_t *start_request(const struct sbx_request *request)
{
    json_t *params = sbx_pick_args(request->args, (const char *[]){"cwd", "args", NULL});
    json_t *variables = json_object();
    size_t index = 0;
    const json_t *pair = NULL;
    json_array_foreach(json_object_get(request->args, "env"), index, pair) {
        const char *text = json_string_value(pair);
        size_t length = strcspn(text, "=");
        json_object_setn_new(variables, text, length, json_string(text + length + 1));
    }
    json_object_set_new(params, "env", variables);
    sbx_json_set_bool(params, "debug",
                      request->session->backend->needs_debugger &&
                          !sbx_json_bool(request->args, "no_debugger"));
    return params;
}

static int check_exec(const json_t *args, struct sbx_error *err)
{
    bool has_argv = json_array_size(json_object_get(args, "argv"));
    if (has_argv == (sbx_json_string(args, "command") != NULL)) {
        sbx_fail(err, SBX_INVALID_REQUEST,
                 "give either a command for the shell, or argv: a program and its arguments");
        return sbx_hint(err, "for example: sbx exec dir, or sbx exec -- app.exe --version");
    }
    return check_environment(args, err);
}

static int exec(const struct sbx_request *request, json_t **result, struct sbx_error *err)
{
    const json_t *args = request->args;
    const struct sbx_backend *backend = request->session->backend;
    if (sbx_json_bool(args, backend->is_posix ? "cmd" : "terminal"))
        return sbx_fail(err, SBX_UNSUPPORTED, "the %s backend has no %s", backend->name,
                        backend->is_posix ? "cmd.exe" : "terminal to give a command");
    json_t *words = json_object_get(args, "argv");
    json_t *params = start_request(request);
    if (json_array_size(words) && !sbx_json_bool(args, "shell") && !sbx_json_bool(args, "cmd")) {
        json_object_set(params, "argv", words);
    } else {
        SBX_AUTO_BUF struct sbx_buf line = {0};
        sbx_buf_add_text(&line, sbx_json_text(args, "command"));
        for (size_t i = 0; i < json_array_size(words); i++)
            sbx_buf_add_item(&line, " ", json_string_value(json_array_get(words, i)));
        sbx_json_set_text(params, "line", sbx_buf_text(&line));
        sbx_json_set_bool(params, "best_shell", !sbx_json_bool(args, "cmd"));
    }
    int64_t usual = request->session->timeout;
    if (usual < 0 && request->context->audience != SBX_FOR_LOCAL)
        usual = UNATTENDED_TIMEOUT_MS;
    sbx_json_set_int(params, "timeout_ms", sbx_json_int(args, "timeout", usual));
    json_object_set(params, "terminal", json_object_get(args, "terminal"));
    if ((backend->is_posix ? sbx_exec_posix : sbx_exec)(request->context, request->session, params,
                                                        result, err) < 0)
        return -1;
    if (!request->session->owned) /* as the sandbox may end with nobody there to ask */
        sbx_carry_back_after_command(request->session, *result);
    if (!backend->is_posix && sbx_json_int(*result, "exit_code", -1) == 0)
        sbx_remember(request, &sbx_op_exec, json_deep_copy(args));
    return 0;
}

static int status_of_exec(const json_t *result)
{
    int64_t code = sbx_json_int(result, "exit_code", LARGEST_STATUS);
    return sbx_json_bool(result, "timed_out") ? SBX_STATUS_TIMED_OUT
           : code > LARGEST_STATUS            ? LARGEST_STATUS
                                              : (int)code;
}

static void render_exit_code(const json_t *result, const char *prefix, struct sbx_buf *out)
{
    long long code = sbx_json_int(result, "exit_code", 0);
    sbx_line(out, code > 0xFFFF ? "%sexited with code 0x%08llX" : "%sexited with code %lld", prefix,
             code);
}

static void render_outputs(const json_t *result, size_t most_lines, struct sbx_buf *out)
{
    static const char *const keys[][2] = {{"stdout", "stdout_file"}, {"stderr", "stderr_file"}};
    for (size_t i = 0; i < SBX_COUNT(keys); i++) {
        const char *file = sbx_json_string(result, keys[i][1]);
        if (json_string_length(json_object_get(result, keys[i][0])))
            sbx_line(out, "%s%s%s:", keys[i][0], file ? ", cut; all of it is in " : "",
                     file ? file : "");
        sbx_lines(out, "", json_object_get(result, keys[i][0]), most_lines);
    }
}

static void render_exec(const json_t *result, struct sbx_buf *out)
{
    if (!sbx_json_bool(result, "timed_out"))
        render_exit_code(result, "It ", out);
    sbx_note_lines(out, result);
    render_outputs(result, SIZE_MAX, out);
}

const struct sbx_op sbx_op_exec = {
    .name = "exec",
    .group = SBX_GROUP_INSIDE,
    .summary = "Run a command in a sandbox and wait for it",
    .details =
        "Its input and output pass through as they come, and its exit status is sbx's: 255 if "
        "it is larger, 124 after a time-out, 126 if it is refused or cannot run, 127 if it is not "
        "there. "
        "Options go before the command. The shell speaks UTF-8, and a program's bytes reach a "
        "pipe or a file unchanged. With --json, output becomes text: what is not UTF-8 is read "
        "as UTF-16 if it has a BOM, or else in the Western code page that fits it best.",
    .examples = SBX_EXAMPLES("sbx exec dir 'C:\\apps'",
                             "sbx exec --env LEVEL=3 --timeout 1m -- 'C:\\apps\\tool.exe' --check"),
    .params = SBX_PARAMS(&sbx_param_command, &sbx_param_argv, &sbx_param_cwd, &env,
                         &sbx_param_timeout, &sbx_param_shell, &sbx_param_cmd, &sbx_param_terminal,
                         &sbx_param_no_debugger, &sbx_param_sandbox, &sbx_param_no_wait),
    .audience = SBX_FOR_ALL,
    .on_sandbox = true,
    .passes_status = true,
    .check = check_exec,
    .run = exec,
    .render = render_exec,
    .exit_status = status_of_exec,
    .tools =
        SBX_TOOLS({"exec", SBX_TOOLSET_BOTH, SBX_DESTRUCTIVE | SBX_OPEN_WORLD | SBX_MAY_TAKE_LONG,
                   "Give either command or argv.",
                   "see its output and notes, then correct the command or raise its timeout"}),
    .fields = SBX_FIELDS({"exit_code", "integer?"}, {"timed_out", "boolean"}, {"stdout", "string"},
                         {"stderr", "string"}, {"truncated", "boolean"}, {"stdout_file", "string"},
                         {"stderr_file", "string"}, {"risk", "string?"}),
};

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
    json_t *params = start_request(request);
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
        render_exit_code(result, prefix, out);
    size_t index = 0;
    const json_t *item = NULL;
    json_array_foreach(json_object_get(result, "windows"), index, item)
        sbx_line(out, "window: \"%s\"", sbx_json_text(item, "title"));
    json_array_foreach(json_object_get(result, "crashes"), index, item) {
        SBX_AUTO_BUF struct sbx_buf what = {0};
        sbx_buf_add_crash(&what, item);
        sbx_line(out, "crash: %s", sbx_buf_text(&what));
    }
    render_outputs(result, PROC_OUTPUT_LINES, out);
}

const struct sbx_op sbx_op_launch = {
    .name = "launch",
    .group = SBX_GROUP_INSIDE,
    .summary = "Start a program in a sandbox and return at once with its process id",
    .examples = SBX_EXAMPLES("sbx launch 'C:\\apps\\hello.exe'",
                             "sbx launch notepad --args 'C:\\notes.txt'"),
    .params = SBX_PARAMS(&program, &sbx_param_args, &sbx_param_cwd, &env, &sbx_param_no_debugger,
                         &sbx_param_sandbox),
    .audience = SBX_FOR_ALL,
    .on_sandbox = true,
    .check = check_environment,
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
    .examples = SBX_EXAMPLES("sbx proc 228"),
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

static int errors(const struct sbx_request *request, json_t **result, struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *answer = NULL;
    SBX_AUTO_JSON json_t *settled = NULL;
    enum {
        BRIEF_HANG_MS = 1000
    };
    if (sbx_session_ask(request->session, "settle", json_pack("{s:i}", "timeout_ms", BRIEF_HANG_MS),
                        &settled, err) < 0 ||
        sbx_session_ask(request->session, "errors", NULL, &answer, err) < 0)
        return -1;
    json_t *sorted = json_pack("{s:[], s:[], s:[], s:[], s:[]}", "crashes", "missing",
                               "unsupported", "hung", "killed");
    json_array_extend(json_object_get(sorted, "hung"), json_object_get(settled, "hung"));
    size_t index = 0;
    json_t *problem = NULL;
    json_array_foreach(json_object_get(answer, "errors"), index, problem) {
        const char *kind = sbx_json_string(problem, "kind");
        if (sbx_equal(kind, "missing_dll"))
            sbx_json_set_text(problem, "provided_by",
                              sbx_redistributable_for(sbx_json_text(problem, "name")));
        sbx_json_append(sorted,
                        sbx_equal(kind, "crash")         ? "crashes"
                        : sbx_equal(kind, "missing_dll") ? "missing"
                        : sbx_equal(kind, "hang")        ? "hung"
                        : sbx_equal(kind, "killed")      ? "killed"
                                                         : "unsupported",
                        json_incref(problem));
    }
    return sbx_json_give(sorted, result, err);
}

static void render_errors(const json_t *result, struct sbx_buf *out)
{
    size_t before = out->size;
    size_t index = 0;
    const json_t *item = NULL;
    json_array_foreach(json_object_get(result, "crashes"), index, item) {
        SBX_AUTO_BUF struct sbx_buf what = {0};
        sbx_buf_add_crash(&what, item);
        sbx_line(out, "crash: %s (pid %lld): %s", sbx_json_text(item, "process"),
                 (long long)sbx_json_int(item, "pid", 0), sbx_buf_text(&what));
        sbx_lines(out, "", json_object_get(item, "stack"), PROC_OUTPUT_LINES);
    }
    json_array_foreach(json_object_get(result, "killed"), index, item)
        sbx_line(out, "killed: %s, by the host's signal %d", sbx_json_text(item, "name"),
                 (int)sbx_json_int(item, "signal", 0));
    json_array_foreach(json_object_get(result, "hung"), index, item)
        sbx_line(out, "not responding: \"%s\" (pid %lld)",
                 sbx_json_text(item, sbx_json_string(item, "title") ? "title" : "process"),
                 (long long)sbx_json_int(item, "pid", 0));
    json_array_foreach(json_object_get(result, "missing"), index, item)
        sbx_line(out, "missing: %s, needed by %s%s%s", sbx_json_text(item, "name"),
                 sbx_json_text(item, "needed_by"),
                 sbx_json_string(item, "provided_by") ? "; it comes with " : "",
                 sbx_json_text(item, "provided_by"));
    json_array_foreach(json_object_get(result, "unsupported"), index, item)
        sbx_line(out, "not on this backend: %s", sbx_json_text(item, "name"));
    if (out->size == before)
        sbx_line(out, "No crash, hang or missing DLL so far.");
}

const struct sbx_op sbx_op_errors = {
    .name = "errors",
    .group = SBX_GROUP_INSIDE,
    .summary = "List the crashes, hung windows and missing DLLs in a sandbox",
    .examples = SBX_EXAMPLES("sbx errors"),
    .params = SBX_PARAMS(&sbx_param_sandbox),
    .audience = SBX_FOR_ALL,
    .on_sandbox = true,
    .run = errors,
    .render = render_errors,
    .tools = SBX_TOOLS({"app_errors", SBX_TOOLSET_APPS, SBX_READ_ONLY}),
    .fields = SBX_FIELDS({"crashes", "array"}, {"hung", "array"}, {"missing", "array"},
                         {"unsupported", "array"}),
};
