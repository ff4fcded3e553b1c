#include "ops/selftest.h"

#include <string.h>

#include "base/clock.h"
#include "base/path.h"
#include "base/system.h"
#include "base/text.h"
#include "ops/script.h"
#include "ops/selftest_checks.h"
#include "report/selftest.h"

enum {
    OUTPUT_LIMIT = 4096,
    LARGEST_FILE = 16 << 20,
};

struct selftest {
    struct sbx_context context; /* a step's; its `session` is ours */
    const struct sbx_backend *backend;
    json_t *result;
    bool host_is_ok; /* by `doctor`'s own checks */
    char *samples;
    char *project; /* to remove afterwards, or NULL */
    json_t *variables;
    struct sbx_buf last_file;
    const char *absence;  /* why no check applies, or NULL */
    const char *obstacle; /* why no more checks can run, or NULL */
};

static void end_sandbox(struct selftest *test)
{
    if (test->context.session)
        sbx_session_stop(test->context.session, "the self-test is done with it", NULL);
    sbx_session_close(&test->context.session);
}

static void selftest_free(struct selftest *test)
{
    end_sandbox(test);
    if (test->project)
        sbx_remove_tree(test->project, NULL);
    free(test->project);
    free(test->samples);
    json_decref(test->variables);
    sbx_buf_free(&test->last_file);
}

/* Returns `options`. */
static json_t *on_this_backend(const struct selftest *test, json_t *options)
{
    json_object_update_missing_new(
        options, json_pack("{s:s, s:s}", "backend", test->backend->name, "network", "off"));
    return options;
}

static int begin_sandbox(struct selftest *test, struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *options = on_this_backend(test, json_object());
    SBX_AUTO_JSON json_t *plan = NULL;
    if (sbx_plan_sandbox(&test->context, options, &plan, err) < 0 ||
        sbx_session_start(&test->context, plan, &test->context.session, err) < 0) {
        test->obstacle = "no sandbox could be started";
        return -1;
    }
    json_object_set(test->result, "system",
                    json_object_get(test->context.session->status, "system"));
    return 0;
}

static const char *why_network_does_not_apply(const struct selftest *test, const char *command)
{
    const char *flag = strstr(command, "--network ");
    enum sbx_network most = SBX_NETWORK_ON;
    if (!flag)
        return NULL;
    const char *value = strchr(flag, ' ') + 1;
    SBX_AUTO_FREE char *name = sbx_format("%.*s", (int)strcspn(value, " "), value);
    enum sbx_network network = sbx_network_from_name(name);
    if (!(test->backend->networks & 1U << network))
        return "the backend has no such mode";
    return sbx_config_network(test->context.config, &most) && network > most
               ? "your settings allow less network than this"
               : NULL;
}

/* NULL if it does. */
static const char *why_it_does_not_apply(const struct selftest *test,
                                         const struct sbx_selftest_check *check)
{
    const struct sbx_backend *backend = test->backend;
    const char *cache = sbx_config_text(test->context.config, SBX_SET_CACHE);
    bool is_imitation = sbx_system_imitates_windows(sbx_json_string(test->result, "system"));
    if (check->needs & SBX_NEEDS_WINDOWS && is_imitation)
        return "this guest is not Windows, and has no .NET Framework and no UI Automation";
    if (check->needs & SBX_NEEDS_POWERSHELL && is_imitation &&
        !(backend->has_powershell && backend->has_powershell(cache)))
        return "this guest has no PowerShell until `sbx runtime add powershell`";
    if (check->needs & SBX_NEEDS_OBSERVER && is_imitation && backend->is_real_windows)
        return "this guest is not Windows, and keeps no event log";
    return why_network_does_not_apply(test, check->steps->command);
}

static char *with_variables(const struct selftest *test, const char *command)
{
    struct sbx_buf line = {0};
    while (*command) {
        size_t length = *command == '$' ? strcspn(command, " ") : 1;
        const json_t *value = json_object_getn(test->variables, command + 1, length - 1);
        if (json_is_string(value))
            sbx_buf_printf(&line, "\"%s\"", json_string_value(value));
        else if (value)
            sbx_buf_add_json(&line, value, JSON_ENCODE_ANY);
        else
            sbx_buf_add_char(&line, *command);
        command += length;
    }
    return sbx_buf_take(&line);
}

static int64_t middle(const json_t *bounds, const char *start, const char *extent)
{
    return (int32_t)sbx_json_int(bounds, start, 0) + sbx_json_int(bounds, extent, 0) / 2;
}

static void note_variables(struct selftest *test, const struct sbx_op *op, const json_t *result)
{
    const json_t *bounds = json_object_get(result, "bounds");
    if (sbx_equal(op->name, "launch"))
        sbx_json_set_int(test->variables, "pid", sbx_json_int(result, "pid", 0));
    sbx_json_set_int(test->variables, "x", middle(bounds, "x", "width"));
    sbx_json_set_int(test->variables, "y", middle(bounds, "y", "height"));
}

static int perform(struct selftest *test, const char *line, json_t **result, struct sbx_error *err)
{
    const struct sbx_op *op = NULL;
    SBX_AUTO_JSON json_t *given = NULL;
    if (!line)
        return sbx_fail_memory(err);
    if (sbx_script_parse_line(line, &op, &given, err) < 0)
        return -1;
    if (!op->on_sandbox) {
        end_sandbox(test); /* a backend may run only one at a time */
        on_this_backend(test, given);
    } else if (!test->context.session && begin_sandbox(test, err) < 0) {
        return -1;
    }
    if (sbx_op_perform(op, &test->context, given, result, err) < 0)
        return -1;
    note_variables(test, op, *result);
    return 0;
}

static int prove(struct selftest *test, enum sbx_file_proof proof, const char *path,
                 struct sbx_error *err)
{
    SBX_AUTO_FREE char *sample = sbx_path_join(test->samples, "hello.exe");
    SBX_AUTO_BUF struct sbx_buf other = test->last_file;
    test->last_file = (struct sbx_buf){0};
    if (sbx_read_file(path, LARGEST_FILE, &test->last_file, err) < 0)
        return -1;
    if (proof == SBX_PROVE_CHANGED)
        return sbx_buf_equal(&other, &test->last_file)
                   ? sbx_fail(err, SBX_FAILED, "the picture is the same, though the window changed")
                   : 0;
    sbx_buf_truncate(&other, 0);
    if (sbx_read_file(sample, LARGEST_FILE, &other, err) < 0)
        return -1;
    return sbx_buf_equal(&other, &test->last_file)
               ? 0
               : sbx_fail(err, SBX_FAILED, "the file did not come back as it went in");
}

/* What a reader needs in order to see why a control was not found. */
static void add_controls(struct selftest *test, json_t *row)
{
    SBX_AUTO_JSON json_t *tree = NULL;
    struct sbx_error ignored;
    if (perform(test, "ui tree --timeout 2", &tree, &ignored) == 0)
        json_object_set(row, "controls", json_object_get(tree, "controls"));
}

/* A failure leaves its evidence in `row`. */
static int take_step(struct selftest *test, const struct sbx_check_step *step, json_t *row,
                     struct sbx_error *err)
{
    SBX_AUTO_FREE char *line = with_variables(test, step->command);
    SBX_AUTO_JSON json_t *result = NULL;
    int status = perform(test, line, &result, err);
    if (status < 0)
        result = json_pack("{s:o}", "error", sbx_error_to_json(err));
    if (step->expected && status == 0)
        status = sbx_check_result(result, step->expected, err);
    if (status < 0 && sbx_json_string(result, "reason"))
        sbx_fail_within(err, "%s", sbx_json_text(result, "reason"));
    if (status == 0 && step->proof)
        status = prove(test, step->proof, sbx_json_text(result, "path"), err);
    if (status == 0)
        return 0;

    sbx_json_set_text(row, "command", line);
    sbx_json_set_text(row, "expected", step->expected);
    json_object_del(result, "steps"); /* long, and in the flow's own report */
    json_object_set(row, "result", result);
    if (test->context.session && sbx_starts_with(line, "ui "))
        add_controls(test, row);
    return -1;
}

static void set_status(json_t *row, const char *status, const char *detail)
{
    sbx_json_set_text(row, "status", status);
    sbx_json_set_text(row, "detail", detail);
}

static void run_check(struct selftest *test, const struct sbx_selftest_check *check, json_t *row)
{
    if (test->absence) {
        set_status(row, "not_applicable", test->absence);
        return;
    }
    const char *excuse = test->obstacle ? test->obstacle : why_it_does_not_apply(test, check);
    if (excuse) {
        set_status(row, test->obstacle ? "not_run" : "not_applicable", excuse);
        return;
    }
    struct sbx_error err;
    int64_t began = sbx_now();
    const struct sbx_check_step *step = check->steps;
    while (step->command && take_step(test, step, row, &err) == 0)
        step++;
    if (step->command && err.code == SBX_CANCELLED)
        return;
    set_status(row, step->command ? "failed" : "pass", step->command ? err.message : "");
    sbx_json_set_int(row, "duration_ms", sbx_now() - began);
}

static bool went_well(const json_t *rows)
{
    static const char *const good[] = {"pass", "not_applicable", NULL};
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (!sbx_matches_one_of(sbx_json_string(json_array_get(rows, i), "status"), good))
            return false;
    return true;
}

static int save_report(const struct selftest *test, struct sbx_error *err)
{
    json_t *result = test->result;
    SBX_AUTO_BUF struct sbx_buf report = {0};
    sbx_json_set_bool(result, "ok",
                      test->host_is_ok && went_well(json_object_get(result, "selftest")));
    sbx_render_selftest_report(result, &report);
    return sbx_replace_file(sbx_json_string(result, "report"), &report, err);
}

/* NULL if there are none for such a backend. */
static const struct sbx_selftest_check *checks_for(const struct sbx_backend *backend)
{
    if (!backend->takes_policy)
        return sbx_selftest_checks;
    return backend->is_posix ? NULL : sbx_selftest_command_checks;
}

/* A job does not say what it ran on, but `doctor` has. */
static void note_system(json_t *result)
{
    size_t index = 0;
    const json_t *check = NULL;
    json_array_foreach(json_object_get(result, "checks"), index, check)
        if (sbx_matches_any_case(sbx_json_text(check, "name"), "*system"))
            json_object_update_missing_new(
                result, json_pack("{s:O}", "system", json_object_get(check, "detail")));
}

/* Not in SBX_HOME, which can hold no workspace. */
static int make_project(struct selftest *test, struct sbx_error *err)
{
    SBX_AUTO_FREE char *temporary = sbx_environment("TEMP");
    SBX_AUTO_FREE char *name = sbx_format("sbx-selftest-%08x", (unsigned)sbx_random());
    if (!temporary)
        return sbx_fail(err, SBX_INVALID_REQUEST, "the self-test needs the variable TEMP");
    note_system(test->result);
    test->project = sbx_path_join(temporary, name);
    return sbx_selftest_make_project(test->project, test->variables, err);
}

/* The report is saved as it grows: a self-test that has to be killed is worth a bug too. */
static int run_checks(struct selftest *test, const struct sbx_context *context,
                      const struct sbx_selftest_check *check, size_t *row, struct sbx_error *err)
{
    if (check == sbx_selftest_command_checks && !test->obstacle && make_project(test, err) < 0)
        return -1;
    for (; check && check->name; check++) {
        if (save_report(test, err) < 0 || sbx_cancel_check(context->cancel, err) < 0)
            return -1;
        sbx_progress(context, "self-test: %s", check->name);
        run_check(test, check, json_array_get(json_object_get(test->result, "selftest"), (*row)++));
    }
    return 0;
}

int sbx_selftest(const struct sbx_context *context, const struct sbx_selftest_subject subjects[2],
                 json_t *result, struct sbx_error *err)
{
    const struct sbx_selftest_check *const checks[] = {
        subjects[0].backend ? checks_for(subjects[0].backend) : sbx_selftest_checks,
        subjects[1].backend ? checks_for(subjects[1].backend) : NULL};
    if (!checks[0]) {
        sbx_fail(err, SBX_INVALID_REQUEST,
                 "the self-test needs a Windows desktop, and the %s backend has none",
                 subjects[0].backend->name);
        return sbx_hint(err, "leave --backend out");
    }
    SBX_AUTO_FREE char *guest = sbx_known_folder(SBX_FOLDER_GUEST);
    SBX_AUTO_FREE char *installed = sbx_path_parent(guest);
    SBX_AUTO(selftest_free)
    struct selftest test = {
        .context = {context->config, SBX_FOR_LOCAL, context->cancel, .output_limit = OUTPUT_LIMIT},
        .result = result,
        .host_is_ok = sbx_json_bool(result, "ok"),
        .samples = sbx_path_join(installed, "samples"),
        .variables = json_pack("{s:i}", "pid", 0),
    };
    test.context.base_folder = test.samples;
    const char *home = sbx_config_text(context->config, SBX_SET_HOME);
    SBX_AUTO_FREE char *report = sbx_path_join(home, "selftest.md");
    sbx_json_set_text(result, "report", report);
    sbx_json_set_text(result, "started_at", sbx_timestamp_text(sbx_wall_clock()).text);
    for (size_t i = 0; i < SBX_COUNT(checks); i++)
        for (const struct sbx_selftest_check *check = checks[i]; check && check->name; check++)
            sbx_json_append(result, "selftest",
                            json_pack("{s:s, s:s, s:s, s:i}", "name", check->name, "status",
                                      "not_run", "detail", "the self-test was interrupted",
                                      "duration_ms", 0));
    if (sbx_make_folders(home, err) < 0)
        return -1;

    size_t row = 0;
    for (size_t i = 0; i < SBX_COUNT(checks); i++) {
        test.backend = subjects[i].backend;
        test.absence = subjects[i].absence;
        test.obstacle = test.backend && subjects[i].is_usable ? NULL : "the host is not ready";
        if (run_checks(&test, context, checks[i], &row, err) < 0)
            return -1;
    }
    return save_report(&test, err);
}
