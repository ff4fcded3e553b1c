/* export-test */
#include "ops/export_test.h"

#include <string.h>

#include "base/path.h"
#include "base/text.h"
#include "base/winpath.h"
#include "flow/push.h"
#include "ops/script.h"
#include "ops/table.h"
#include "report/terminal.h"
#include "sandbox/audit.h"
#include "sandbox/remote/mirror.h"
#include "sandbox/state.h"

void sbx_remember(const struct sbx_request *request, const struct sbx_op *op, json_t *args)
{
    json_object_del(args, "sandbox");
    json_object_del(args, "pid");
    size_t index = 0;
    json_t *pair = NULL;
    json_array_foreach(json_object_get(args, "env"), index, pair) /* a value may be a secret */
        json_string_setn(pair, json_string_value(pair), strcspn(json_string_value(pair), "=") + 1);
    sbx_session_note(request->session, "action",
                     json_pack("{s:s, s:o}", "command", op->name, "args", args), NULL);
}

struct export
{
    json_t *actions;
    json_t *result;
    const char *folder; /* the test's; resolved */
    struct sbx_buf lines;
    size_t count;
    size_t checks;
};

static void export_free(struct export *export)
{
    json_decref(export->actions);
    json_decref(export->result);
    sbx_buf_free(&export->lines);
}

static const json_t *args_of(const json_t *action, const struct sbx_op *op)
{
    return sbx_equal(sbx_json_string(action, "command"), op->name) ? json_object_get(action, "args")
                                                                   : NULL;
}

static void add_shell_word(struct sbx_buf *out, const char *flag, const char *word)
{
    const char *quote = !*word || strpbrk(word, " \\\"&|;<>()$`*?#") ? "'" : "";
    sbx_buf_printf(out, " %s%s%s%s", flag, quote, word, quote);
}

/* The index of the push that brought this program, or `before` if the guest had it already. */
static size_t find_push_of(const json_t *actions, const char *program, size_t before)
{
    for (size_t i = before; i-- > 0;) {
        const char *target =
            sbx_json_string(args_of(json_array_get(actions, i), &sbx_op_push), "guest_path");
        if (sbx_starts_with_any_case(program, target) && strchr("\\", program[strlen(target)]))
            return i;
    }
    return before;
}

/* `sbx run` copies and launches the app itself, so those actions become its {path, exe, args}. */
static json_t *take_app(struct export *export)
{
    json_t *actions = export->actions;
    size_t at = 0;
    while (at < json_array_size(actions) && !args_of(json_array_get(actions, at), &sbx_op_launch))
        at++;
    const json_t *launch = args_of(json_array_get(actions, at), &sbx_op_launch);
    if (!launch)
        return json_pack("{s:s}", "path", "APP");
    const char *program = sbx_json_text(launch, "exe");
    size_t push_at = find_push_of(actions, program, at);
    const json_t *push = args_of(json_array_get(actions, push_at), &sbx_op_push);
    const char *below = push ? program + strlen(sbx_json_text(push, "guest_path")) : "";
    json_t *app =
        json_pack("{s:s, s:s*, s:s*}", "path", push ? sbx_json_text(push, "host_path") : program,
                  "exe", *below ? below + 1 : NULL, "args", sbx_json_string(launch, "args"));

    SBX_AUTO_FREE char *usual =
        sbx_winpath_join(SBX_APPS_FOLDER, sbx_path_name(sbx_json_text(push, "host_path")));
    bool run_copies_it = sbx_equal_any_case(usual, sbx_json_string(push, "guest_path"));
    if (at > run_copies_it)
        sbx_json_append(export->result, "notes",
                        json_string("What was done before the app's launch now comes after it."));
    json_array_remove(actions, at);
    if (run_copies_it)
        json_array_remove(actions, push_at);
    return app;
}

static void add_replay_command(struct sbx_buf *out, const json_t *app, const char *file)
{
    sbx_buf_add_text(out, "sbx run");
    add_shell_word(out, "", sbx_json_text(app, "path"));
    if (sbx_json_string(app, "exe"))
        add_shell_word(out, "--exe ", sbx_json_text(app, "exe"));
    if (sbx_json_string(app, "args"))
        add_shell_word(out, "--args ", sbx_json_text(app, "args"));
    add_shell_word(out, "--test ", file ? file : "FILE.sbx");
}

static void make_relative(struct export *export, json_t *push)
{
    SBX_AUTO_FREE char *path = sbx_copy(sbx_json_text(push, "host_path"));
    if (!path)
        return;
    bool beside = sbx_path_within(path, export->folder) && !sbx_equal(path, export->folder);
    const char *below = path + (beside ? strlen(export->folder) : 0);
    sbx_json_set_text(push, "host_path",
                      beside ? below + strspn(below, sbx_path_separators) : sbx_path_name(path));
    if (!beside)
        sbx_json_append(export->result, "notes",
                        sbx_json_format("Copy %s into the test's folder.", path));
}

static void add_action(struct export *export, const json_t *action)
{
    const struct sbx_op *op = NULL;
    json_t *args = json_object_get(action, "args");
    if (sbx_op_find(sbx_json_text(action, "command"), &op, NULL) < 0 ||
        !(op->audience & SBX_FOR_TEST))
        return;
    if (op == &sbx_op_push)
        make_relative(export, args);
    if (json_object_get(args, "env"))
        sbx_json_append(export->result, "notes",
                        json_string("Fill in the values of --env, which are never recorded."));
    if (sbx_json_bool(args, sbx_param_terminal.name))
        sbx_json_append(export->result, "notes",
                        json_string("A command had a terminal, and in a test it has none."));
    json_object_del(args, sbx_param_terminal.name);
    export->checks += op == &sbx_op_exec || op == &sbx_op_pull ||
                      sbx_matches_one_of(sbx_json_string(args, "action"),
                                         (const char *[]){"expect", "wait", NULL});
    export->count++;
    sbx_script_add_line(&export->lines, op, args);
}

/* A sandbox that has ended can still be exported, by its id. */
static int find_run(const struct sbx_request *request, char **id, struct sbx_error *err)
{
    const char *home = sbx_config_text(request->context->config, SBX_SET_HOME);
    const char *named = sbx_json_string(request->args, "sandbox");
    const char *selector = named ? named : request->context->default_sandbox;
    SBX_AUTO_FREE char *folder =
        selector && sbx_is_sandbox_id(selector) ? sbx_run_folder(home, selector) : NULL;
    if (sbx_exists(folder))
        return (*id = sbx_copy(selector)) ? 0 : sbx_fail_memory(err);
    return sbx_select_sandbox(request->context, selector, id, err);
}

static int write_test(const struct sbx_request *request, const char *file,
                      const struct sbx_buf *text, struct sbx_error *err)
{
    if (sbx_exists(file) && !sbx_json_bool(request->args, "force")) {
        sbx_fail(err, SBX_CONFLICT, "%s exists already", file);
        return sbx_hint(err, "pass --force to replace it");
    }
    return sbx_replace_file(file, text, err);
}

static int export_test(const struct sbx_request *request, json_t **result, struct sbx_error *err)
{
    const char *home = sbx_config_text(request->context->config, SBX_SET_HOME);
    const char *file = sbx_json_string(request->args, "file");
    SBX_AUTO_FREE char *parent = sbx_path_parent(file ? file : "test.sbx");
    SBX_AUTO_FREE char *folder = NULL;
    SBX_AUTO_FREE char *id = NULL;
    if (find_run(request, &id, err) < 0 ||
        sbx_mirror_refresh(request->context->config, id, err) < 0 ||
        sbx_path_resolve(parent, &folder, err) < 0)
        return -1;
    SBX_AUTO_FREE char *run = sbx_run_folder(home, id);
    SBX_AUTO_JSON json_t *record = sbx_state_read_record(home, id);
    SBX_AUTO(export_free)
    struct export export = {
        .result = json_pack("{s:s, s:s?, s:s?, s:[]}", "sandbox", id, "backend",
                            sbx_json_string(record, "backend"), "path", file, "notes"),
        .folder = folder,
    };
    SBX_AUTO_JSON json_t *from_run = NULL;
    if (sbx_audit_read(run, "action", &export.actions, err) < 0 ||
        sbx_audit_read(run, "app", &from_run, err) < 0)
        return -1;

    SBX_AUTO_JSON json_t *app =
        json_array_size(from_run) ? json_incref(json_array_get(from_run, 0)) : take_app(&export);
    SBX_AUTO_BUF struct sbx_buf command = {0};
    add_replay_command(&command, app, file);
    for (size_t i = 0; i < json_array_size(export.actions); i++)
        add_action(&export, json_array_get(export.actions, i));
    if (export.count == 0) {
        sbx_fail(err, SBX_NOT_FOUND, "nothing has been done in sandbox %s that a test could repeat",
                 id);
        return sbx_hint(err, "drive the app with `sbx ui` first");
    }
    if (export.checks == 0)
        sbx_json_append(export.result, "notes",
                        json_string("It checks no outcome: `sbx ui read` or `sbx ui expect` what "
                                    "should hold, and export again."));

    SBX_AUTO_BUF struct sbx_buf text = {0};
    sbx_line(&text, "# %s", sbx_buf_text(&command));
    sbx_buf_add(&text, export.lines.data, export.lines.size);
    text.failed |= export.lines.failed;
    if (file && write_test(request, file, &text, err) < 0)
        return -1;
    sbx_json_set_int(export.result, "steps", (int64_t) export.count);
    sbx_json_set_text(export.result, "replay", sbx_buf_text(&command));
    sbx_json_set_text(export.result, "test", sbx_buf_text(&text));
    return sbx_json_give(SBX_TAKE(export.result), result, err);
}

static void render_export(const json_t *result, struct sbx_buf *out)
{
    const char *path = sbx_json_string(result, "path");
    const char *test = sbx_json_text(result, "test");
    int steps = (int)sbx_json_int(result, "steps", 0);
    if (path) {
        sbx_line(out, "Wrote %d step%s to %s. Replay them with:", steps, steps == 1 ? "" : "s",
                 path);
        sbx_line(out, "  %s", sbx_json_text(result, "replay"));
    } else {
        sbx_buf_add_printable(out, test, strlen(test), "\n\t");
    }
    size_t index = 0;
    const json_t *note = NULL;
    json_array_foreach(json_object_get(result, "notes"), index, note)
        sbx_line(out, "%s %s", path ? "note:" : "#", json_string_value(note));
}

static int check_export(const json_t *args, struct sbx_error *err)
{
    const char *file = sbx_json_string(args, "file");
    if (file && !sbx_ends_with_any_case(file, ".sbx"))
        return sbx_fail(err, SBX_INVALID_REQUEST,
                        "a test's name must end with .sbx, and %s does not", file);
    return 0;
}

static const struct sbx_param file = {"file", "FILE", "Where to write the test (default: print it)",
                                      .traits = SBX_POSITIONAL};
static const struct sbx_param force = {"force", NULL, "Replace the file if it exists", {SBX_BOOL}};

const struct sbx_op sbx_op_export_test = {
    .name = "export-test",
    .group = SBX_GROUP_TESTING,
    .summary = "Turn what was done in a sandbox into a .sbx test",
    .details =
        "Every action that succeeded becomes a line, with a selector that does not depend on "
        "this sandbox, and every `ui read` becomes an expectation of what it read. Copying and "
        "launching the app are left to `sbx run`.",
    .examples = SBX_LIST("sbx export-test greet.sbx", "sbx export-test"),
    .params = SBX_PARAMS(&file, &force, &sbx_param_sandbox),
    .check = check_export,
    .run = export_test,
    .render = render_export,
};
