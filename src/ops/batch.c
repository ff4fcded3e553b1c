/* batch */
#include "report/batch.h"
#include "base/clock.h"
#include "base/path.h"
#include "base/text.h"
#include "ops/batch_file.h"
#include "ops/flows.h"
#include "report/report.h"
#include "report/terminal.h"
#include "sandbox/state.h"

enum {
    MOST_JOBS = 256
};

static const struct sbx_param file_param = {
    "file", "FILE", "One command a line", .traits = SBX_POSITIONAL | SBX_REQUIRED | SBX_HOST_INPUT};
static const struct sbx_param jobs_param = {"jobs",
                                            "N",
                                            "How many to run at once",
                                            {SBX_INTEGER, .least = 1, .most = MOST_JOBS},
                                            .fallback = "4",
                                            .other_name = "j"};
static const struct sbx_param out_param = {
    "out", "FOLDER", "Where to put the reports; otherwise a new folder in batches/ of sbx's home"};

struct batch {
    const struct sbx_context *caller;
    const struct sbx_batch_file *file;

    struct sbx_mutex mutex;
    struct sbx_batch_report *report;
    size_t started;
    size_t finished;
    size_t went_badly;
};

/* One that has no verdict of its own. */
static json_t *unjudged(const struct sbx_batch_line *line, const struct sbx_error *err)
{
    return json_pack(
        "{s:s, s:s, s:s, s:o, s:o, s:o}", "flow", line->op->name, "verdict", "inconclusive",
        "cause", sbx_code_name(err->code), "reason", sbx_json_from_text(err->message), "hint",
        sbx_json_from_text(*err->hint ? err->hint : NULL), "error", sbx_error_to_json(err));
}

/* Gives a job's result the keys of a flow's. */
static void judge_job(json_t *result)
{
    int status = sbx_op_job.exit_status(result);
    const char *stub = sbx_json_string(result, "stub");
    bool timed_out = sbx_json_bool(result, "timed_out");
    sbx_json_set_text(result, "flow", sbx_op_job.name);
    sbx_json_set_text(result, "verdict", stub ? "inconclusive" : status ? "fail" : "pass");
    sbx_json_set_text(result, "cause", stub ? "stub" : timed_out ? "timeout" : "exit_code");
    json_object_set_new(result, "reason",
                        stub        ? sbx_json_format("the command ran %s, which is a stub", stub)
                        : timed_out ? json_string("the command timed out")
                                    : sbx_json_format("the command's exit status was %d", status));
    sbx_json_set_bool(result, "clean_machine", !sbx_json_string(result, "from"));
    json_object_set_new(result, "process",
                        sbx_pick_args(result, (const char *[]){"stdout", "stderr", "stdout_file",
                                                               "stderr_file", NULL}));
}

static json_t *perform(const struct batch *self, const struct sbx_batch_line *line)
{
    const struct sbx_context *context = &self->file->context;
    struct sbx_time_text started_at = sbx_timestamp_text(sbx_wall_clock());
    int64_t began = sbx_now();
    struct sbx_error err;
    json_t *result = NULL;
    if (sbx_cancel_check(context->cancel, &err) < 0 ||
        sbx_op_perform(line->op, context, line->given, &result, &err) < 0)
        result = unjudged(line, &err);
    else if (line->op == &sbx_op_job)
        judge_job(result);
    json_object_update_missing_new(result, json_pack("{s:s, s:s, s:I}", "app", line->text,
                                                     "started_at", started_at.text, "duration_ms",
                                                     (json_int_t)(sbx_now() - began)));
    sbx_json_set_int(result, "line", line->number);
    sbx_json_set_text(result, "command", line->text);
    return result;
}

/* The mutex is held. */
static void show_progress(const struct batch *self)
{
    sbx_progress(self->caller, "%zu of %zu done, %zu running, %zu did not pass", self->finished,
                 self->file->count, self->started - self->finished, self->went_badly);
}

static const struct sbx_batch_line *take_line(struct batch *self)
{
    SBX_LOCKED(&self->mutex);
    if (self->started == self->file->count)
        return NULL;
    self->started++;
    show_progress(self);
    return &self->file->lines[self->started - 1];
}

static void record(struct batch *self, const struct sbx_batch_line *line, const json_t *result)
{
    const struct sbx_context *caller = self->caller;
    sbx_batch_report_add(self->report, (size_t)(line - self->file->lines), result);
    SBX_LOCKED(&self->mutex);
    self->finished++;
    self->went_badly += !sbx_went_well(result);
    SBX_AUTO_BUF struct sbx_buf text = {0};
    sbx_line(&text, "[%zu/%zu] %-12s line %d: %s", self->finished, self->file->count,
             sbx_json_text(result, "verdict"), line->number, line->text);
    if (caller->on_milestone && sbx_cancel_check(caller->cancel, NULL) == 0)
        caller->on_milestone(caller->user, &text);
    show_progress(self);
}

static void work(void *pointer)
{
    struct batch *self = pointer;
    for (const struct sbx_batch_line *line; (line = take_line(self));) {
        SBX_AUTO_JSON json_t *result = perform(self, line);
        record(self, line, result);
    }
}

/* Returns how many worked, which is fewer than `jobs` if threads ran out. */
static size_t run_lines(struct batch *self, size_t jobs)
{
    struct sbx_thread *threads[MOST_JOBS];
    size_t count = 0;
    while (count + 1 < jobs && sbx_thread_start(work, self, &threads[count], NULL) == 0)
        count++;
    work(self);
    for (size_t i = 0; i < count; i++)
        sbx_thread_join(threads[i]);
    return count + 1;
}

static char *choose_folder(const struct sbx_request *request)
{
    const char *given = sbx_json_string(request->args, "out");
    SBX_AUTO_FREE char *id = sbx_new_sandbox_id();
    SBX_AUTO_FREE char *all =
        sbx_path_join(sbx_config_text(request->context->config, SBX_SET_HOME), "batches");
    return given ? sbx_path_absolute(given) : sbx_path_join(all, id);
}

static int run_batch(const struct sbx_request *request, json_t **result, struct sbx_error *err)
{
    static const char *const for_every_line[] = {"backend", "network", "offline", "allow", "block",
                                                 "memory",  "no_gpu",  "queue",   NULL};
    const json_t *args = request->args;
    const char *path = sbx_json_text(args, "file");
    const char *junit = sbx_json_string(args, "junit");
    SBX_AUTO_JSON json_t *shared = sbx_pick_args(args, for_every_line);
    for (size_t i = 0; i < SBX_COUNT(sbx_params_windows_sandbox); i++) {
        const char *name = sbx_params_windows_sandbox[i].name;
        json_object_set(shared, name, json_object_get(args, name));
    }
    SBX_AUTO_FREE char *folder = choose_folder(request);
    SBX_AUTO_BATCH_FILE struct sbx_batch_file file = {0};
    SBX_AUTO_BATCH_REPORT struct sbx_batch_report report = {0};
    if (sbx_prepare_junit(junit, err) < 0 || sbx_batch_report_clear(folder, err) < 0 ||
        sbx_batch_file_load(request->context, path, shared, &file, err) < 0 ||
        sbx_batch_report_begin(&report, folder, file.count, err) < 0)
        return -1;

    int64_t began = sbx_now();
    SBX_AUTO_JSON json_t *whole =
        json_pack("{s:i, s:s, s:n, s:n, s:o, s:s, s:[]}", "schema", SBX_SCHEMA, "flow", "batch",
                  "verdict", "reason", "file", sbx_json_from_text(path), "started_at",
                  sbx_timestamp_text(sbx_wall_clock()).text, "notes");
    size_t jobs = SBX_MIN((size_t)sbx_json_int(args, "jobs", 1), file.count);
    if (file.one_at_a_time && jobs > 1) {
        jobs = 1;
        sbx_json_append(
            whole, "notes",
            sbx_json_format("The %s backend runs one sandbox at a time.", file.one_at_a_time));
    }
    struct batch self = {request->context, &file, .report = &report};
    sbx_json_set_int(whole, "jobs", (int64_t)run_lines(&self, jobs));
    sbx_json_set_int(whole, "duration_ms", sbx_now() - began);
    if (sbx_batch_report_finish(&report, whole, junit, err) < 0)
        return -1;
    if (sbx_cancel_check(request->context->cancel, err) < 0)
        return sbx_hint(err, "the results so far are in %s", sbx_json_text(whole, "report_html"));
    sbx_open_report_if_asked(args, whole);
    return sbx_json_give(SBX_TAKE(whole), result, err);
}

const struct sbx_op sbx_op_batch = {
    .name = "batch",
    .group = SBX_GROUP_TESTING,
    .summary = "Run a file of tests side by side, with one report",
    .details = "Each line is a run, install-test, detonate or job, and gets a sandbox of its own. "
               "Paths are relative to the file. Every line is checked before any runs. The options "
               "that describe the machine hold for every line. It exits 1 if any failed, or else 3 "
               "if any was inconclusive.",
    .examples = SBX_LIST("sbx batch nightly.txt --jobs 4 --junit results.xml",
                         "sbx batch nightly.txt --jobs 50 --backend kubernetes --out results"),
    .params = SBX_PARAMS(&file_param, &jobs_param, &out_param, &sbx_param_junit, &sbx_param_open,
                         &sbx_param_backend, &sbx_param_network, &sbx_param_offline,
                         &sbx_param_allow, &sbx_param_block, &sbx_param_memory, &sbx_param_no_gpu,
                         &sbx_param_queue, SBX_WINDOWS_SANDBOX_PARAMS),
    .run = run_batch,
    .render = sbx_render_batch_summary,
    .exit_status = sbx_status_of_verdict,
};
