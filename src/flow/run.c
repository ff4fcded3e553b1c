#include "flow/run.h"

#include "base/text.h"
#include "base/winpath.h"
#include "flow/app.h"
#include "flow/capture.h"
#include "flow/evidence.h"
#include "flow/flow.h"
#include "flow/provision.h"
#include "flow/setup.h"
#include "flow/watch.h"
#include "report/report.h"
#include "sandbox/pool.h"

struct run {
    struct sbx_flow flow;
    const struct sbx_test *test;
    struct sbx_app app;
    struct sbx_observation seen;
    struct sbx_watch watch;
    struct sbx_trial trial;
};

static void run_free(struct run *run)
{
    sbx_flow_free(&run->flow);
    sbx_watch_free(&run->watch);
    sbx_app_free(&run->app);
}

static int check_input(struct run *run, struct sbx_error *err)
{
    if (sbx_app_inspect(sbx_json_text(run->flow.options, "path"),
                        sbx_json_string(run->flow.options, "exe"), &run->app, err) < 0 ||
        sbx_app_check_processor(&run->app, err) < 0)
        return -1;
    size_t index = 0;
    const json_t *installer = NULL;
    json_array_foreach(json_object_get(run->flow.options, "provision"), index, installer) {
        SBX_AUTO_SETUP struct sbx_setup setup = {0};
        if (sbx_setup_inspect(json_string_value(installer), &setup, err) < 0)
            return -1;
    }
    return 0;
}

static int boot(struct run *run, struct sbx_error *err)
{
    json_t *keys = json_pack("{s:s?, s:[], s:{s:b, s:n, s:s, s:s}, s:[], s:[], s:[], s:[]}", "test",
                             run->test ? run->test->name : NULL, "provisioned", "process",
                             "running", false, "exit_code", "stdout", "", "stderr", "", "processes",
                             "windows", "crashes", "missing");
    /* The next spare's boot would take the processors from an app that is starting. */
    run->flow.holds_next_spare = !json_array_size(json_object_get(run->flow.options, "provision"));
    if (sbx_flow_boot(&run->flow, "run", run->seen.name, keys, err) < 0)
        return -1;
    run->seen.backend = run->flow.session->backend;
    return 0;
}

static int provision(struct run *run, struct sbx_error *err)
{
    size_t index = 0;
    const json_t *installer = NULL;
    json_array_foreach(json_object_get(run->flow.options, "provision"), index, installer) {
        if (sbx_provision(&run->flow.timeline, json_string_value(installer), run->seen.timeout,
                          sbx_flow_debugs(&run->flow), err) < 0)
            return -1;
        run->seen.provisioned = true;
    }
    SBX_AUTO_JSON json_t *not_the_apps = NULL;
    return run->seen.provisioned ? sbx_flow_new_problems(&run->flow, &not_the_apps, err) : 0;
}

static int launch(struct run *run, struct sbx_error *err)
{
    if (run->app.payload.name) {
        sbx_step(&run->flow.timeline, "copy %s", run->app.payload.name);
        if (sbx_push(run->flow.session, &run->app.payload, NULL, NULL, err) < 0)
            return -1;
    }
    sbx_step(&run->flow.timeline, "launch %s", run->seen.name);
    SBX_AUTO_JSON json_t *state = NULL;
    json_t *command =
        json_pack("{s:s, s:s*, s:b}", "program", run->app.guest_path, "args",
                  sbx_json_string(run->flow.options, "args"), "debug", sbx_flow_debugs(&run->flow));
    if (sbx_session_ask(run->flow.session, "launch", command, &state, err) < 0)
        return -1;
    run->watch.pid = sbx_json_int(state, "pid", 0);
    sbx_session_note(run->flow.session, "app",
                     json_pack("{s:s, s:s*, s:s*}", "path",
                               sbx_json_text(run->flow.options, "path"), "exe",
                               sbx_json_string(run->flow.options, "exe"), "args",
                               sbx_json_string(run->flow.options, "args")),
                     NULL);
    const json_t *chosen = json_object_get(run->flow.options, "console");
    run->seen.console = chosen ? json_is_true(chosen) : sbx_json_bool(state, "console");
    return 0;
}

static int run_test(struct run *run, struct sbx_error *err)
{
    SBX_AUTO_FREE char *folder = sbx_winpath_parent(run->app.guest_path);
    struct sbx_trial *trial = &run->trial;
    *trial = (struct sbx_trial){&run->flow.timeline, run->watch.pid, folder, run->seen.timeout,
                                sbx_flow_debugs(&run->flow)};
    if (sbx_trial_run(run->test, trial, err) < 0)
        return -1;
    run->seen.test_failure = *trial->failure ? trial->failure : NULL;
    run->seen.test_advice = *trial->advice ? trial->advice : NULL;
    run->seen.test_stub = *trial->stub ? trial->stub : NULL;
    return sbx_check_responsive(&run->watch, err);
}

static int await_start(struct run *run, struct sbx_error *err)
{
    if (!run->seen.console && sbx_await_window(&run->watch, err) < 0)
        return -1;
    if (run->seen.console || run->test || run->seen.wait) /* or the run is all but over */
        sbx_replace_spare(run->flow.context, run->flow.session);
    return 0;
}

static int observe(struct run *run, struct sbx_error *err)
{
    struct sbx_watch *watch = &run->watch;
    run->seen.test = run->test ? run->test->name : NULL;
    if (await_start(run, err) < 0)
        return -1;
    if (!run->test)
        return run->seen.console ? sbx_await_exit(watch, err) : sbx_await_survival(watch, err);

    bool is_to_exit = sbx_json_bool(run->flow.options, "console");
    if (run->seen.console && (is_to_exit ? sbx_await_exit : sbx_await_either)(watch, err) < 0)
        return -1;
    if (!sbx_watch_saw_trouble(watch) && (run->seen.console || run->seen.showed_window))
        return run_test(run, err);
    run->seen.test = NULL;
    sbx_json_append(run->flow.result, "notes", sbx_json_format("%s did not run.", run->test->name));
    return 0;
}

static int collect(struct run *run, struct sbx_error *err)
{
    size_t index = 0;
    const json_t *path = NULL;
    json_array_foreach(json_object_get(run->flow.options, "collect"), index, path) {
        SBX_AUTO_JSON json_t *copy = NULL;
        sbx_step(&run->flow.timeline, "collect %s", json_string_value(path));
        if (sbx_pull(run->flow.session, json_string_value(path), NULL, &copy, err) == 0) {
            sbx_json_append(run->flow.result, "files", json_string(sbx_json_text(copy, "path")));
        } else if (err->code == SBX_CANCELLED) {
            return -1;
        } else {
            sbx_step_failed(&run->flow.timeline, err->message);
            sbx_json_append(run->flow.result, "notes",
                            sbx_json_format("Not collected: %s.", err->message));
        }
    }
    return 0;
}

/* The process that a person would call the app: the root, unless it handed over. */
static const json_t *followed_process(const json_t *state)
{
    if (sbx_json_int(state, "exit_code", -1) != 0 || sbx_deciding_process(state) != state)
        return sbx_deciding_process(state);
    int64_t pid = sbx_json_int(json_array_get(json_object_get(state, "windows"), 0), "pid", 0);
    size_t index = 0;
    const json_t *process = NULL;
    json_array_foreach(json_object_get(state, "processes"), index, process)
        if (sbx_json_int(process, "pid", 0) == pid)
            return process;
    return state;
}

static int conclude(struct run *run, struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *problems = NULL;
    json_t *process = json_object_get(run->flow.result, "process");
    sbx_step(&run->flow.timeline, "look at the result");
    /* The picture first: whatever goes wrong until it is taken still counts. */
    if (sbx_step_screenshot(&run->flow.timeline, err) < 0 ||
        sbx_refresh_state(&run->watch, err) < 0 ||
        sbx_flow_new_problems(&run->flow, &problems, err) < 0 ||
        sbx_describe_output(run->flow.context, run->flow.session, run->watch.pid, process, err) < 0)
        return -1;
    run->seen.problems = problems;
    sbx_judge(&run->seen, run->flow.result);

    const json_t *followed = followed_process(run->watch.state);
    sbx_json_set_int(process, "pid", sbx_json_int(followed, "pid", 0));
    sbx_json_set_bool(process, "running", sbx_json_bool(followed, "running"));
    if (json_is_integer(json_object_get(followed, "exit_code")))
        sbx_json_set_int(process, "exit_code", sbx_json_int(followed, "exit_code", 0));
    json_array_extend(json_object_get(run->flow.result, "windows"),
                      json_object_get(run->watch.state, "windows"));
    json_array_extend(json_object_get(run->flow.result, "processes"),
                      json_object_get(run->watch.state, "processes"));
    if (!sbx_went_well(run->flow.result) && !run->seen.hung &&
        json_array_size(json_object_get(run->flow.result, "windows")))
        sbx_flow_add_control_tree(&run->flow);
    return collect(run, err);
}

int sbx_run_app(const struct sbx_context *context, const json_t *options,
                const struct sbx_test *test, json_t **result, struct sbx_error *err)
{
    SBX_AUTO(run_free)
    struct run run = {sbx_flow_new(context, options), test};
    run.watch = (struct sbx_watch){&run.flow.timeline, &run.seen};
    if (check_input(&run, err) < 0)
        return -1;
    run.seen = (struct sbx_observation){
        .name = sbx_winpath_name(run.app.guest_path),
        .deps = run.app.deps,
        .timeout = sbx_json_int(options, "timeout", 0),
        .wait = sbx_json_int(options, "wait", 0),
    };
    if (boot(&run, err) < 0)
        return -1;

    bool judged = provision(&run, err) == 0 && launch(&run, err) == 0 && observe(&run, err) == 0 &&
                  conclude(&run, err) == 0;
    return sbx_flow_finish(&run.flow, judged ? 0 : -1, result, err);
}
