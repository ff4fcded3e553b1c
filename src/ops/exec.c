/* exec, and the options that job shares with it */
#include "flow/exec.h"
#include "base/text.h"
#include "flow/carry.h"
#include "flow/foreground.h"
#include "ops/export_test.h"
#include "ops/programs.h"
#include "ops/remote.h"
#include "report/terminal.h"

enum {
    UNATTENDED_TIMEOUT_MS = 300000,
    LARGEST_STATUS = 255
};

const struct sbx_param sbx_param_command = {"command", "COMMAND…", "One line for the guest's shell",
                                            .traits = SBX_COMMAND_WORDS, .audience = SBX_FOR_ALL};
const struct sbx_param sbx_param_argv = {
    "argv", "-- PROGRAM ARGUMENT…", "A program and its arguments, with no shell",
    .traits = SBX_AFTER_DASHES | SBX_REPEATED | SBX_MAY_BE_EMPTY, .audience = SBX_FOR_ALL};
const struct sbx_param sbx_param_cwd = {"cwd", "FOLDER", "The guest's folder to run in",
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

static int check_exec(const json_t *args, struct sbx_error *err)
{
    bool has_argv = json_array_size(json_object_get(args, "argv"));
    if (has_argv == (sbx_json_string(args, "command") != NULL)) {
        sbx_fail(err, SBX_INVALID_REQUEST,
                 "give either a command for the shell, or argv: a program and its arguments");
        return sbx_hint(err, "for example: sbx exec dir, or sbx exec -- app.exe --version");
    }
    return sbx_check_environment(args, err);
}

/* A test would take a line that starts with a dash for a flag. */
static json_t *as_a_test_would_give(const json_t *args)
{
    json_t *copy = json_deep_copy(args);
    if (sbx_starts_with(sbx_json_string(args, "command"), "-")) {
        json_object_update_new(copy, json_pack("{s:[O], s:b}", "argv",
                                               json_object_get(args, "command"), "shell", true));
        json_object_del(copy, "command");
    }
    return copy;
}

static int exec(const struct sbx_request *request, json_t **result, struct sbx_error *err)
{
    const json_t *args = request->args;
    const struct sbx_backend *backend = request->session->backend;
    if (backend->is_posix && sbx_json_bool(args, "cmd"))
        return sbx_fail(err, SBX_UNSUPPORTED, "the %s backend has no cmd.exe", backend->name);
    json_t *words = json_object_get(args, "argv");
    json_t *params = sbx_start_request(request);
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
    struct sbx_context context = sbx_json_bool(args, "terminal")
                                     ? sbx_context_with_terminal(request->context)
                                     : *request->context;
    if ((backend->is_posix ? sbx_exec_posix : sbx_exec)(&context, request->session, params, result,
                                                        err) < 0)
        return -1;
    if (!request->session->owned) /* as the sandbox may end with nobody there to ask */
        sbx_carry_back_after_command(request->session, *result);
    if (!backend->is_posix && sbx_json_int(*result, "exit_code", -1) == 0)
        sbx_remember(request, &sbx_op_exec, as_a_test_would_give(args));
    return 0;
}

static int status_of_exec(const json_t *result)
{
    int64_t code = sbx_json_int(result, "exit_code", LARGEST_STATUS);
    return sbx_json_bool(result, "timed_out") ? SBX_STATUS_TIMED_OUT
           : code > LARGEST_STATUS            ? LARGEST_STATUS
                                              : (int)code;
}

static void render_exec(const json_t *result, struct sbx_buf *out)
{
    if (!sbx_json_bool(result, "timed_out"))
        sbx_render_exit_code(result, "It ", out);
    sbx_note_lines(out, result);
    sbx_render_outputs(result, SIZE_MAX, out);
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
    .examples = SBX_LIST("sbx exec dir 'C:\\apps'",
                         "sbx exec --env LEVEL=3 --timeout 1m -- 'C:\\apps\\tool.exe' --check"),
    .params = SBX_PARAMS(&sbx_param_command, &sbx_param_argv, &sbx_param_cwd, &sbx_param_env,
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
