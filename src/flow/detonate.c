#include "flow/detonate.h"

#include "base/clock.h"
#include "base/text.h"
#include "base/winpath.h"
#include "flow/capture.h"
#include "flow/flow.h"
#include "flow/snapshot.h"
#include "flow/specimen.h"
#include "sandbox/audit.h"
#include "sandbox/remote/mirror.h"
#include "wire/activity.h"

enum {
    MOST_WINDOWS = 200,
    MOST_WINDOW_PICTURES = 10,
};

struct detonation {
    struct sbx_flow flow;
    struct sbx_specimen specimen;
    char *path; /* in the guest */
    int64_t pid;
    int64_t guest_clock; /* what to add to sbx_now() for the guest's wall clock */
    int64_t launched;
    int64_t periodic_pictures; /* that were due so far */
    int window_pictures;
    struct sbx_snapshot before;

    /* The latest of each */
    json_t *followed; /* {ended, running, windows} */
    json_t *record;
    json_t *state;
    json_t *problems;
    json_t *diff;

    json_t *windows;
    json_t *strays; /* {pid: image} of its processes outside its job, such as a service */
    json_t *gaps;   /* besides the record's */
};

static void detonation_free(struct detonation *self)
{
    sbx_flow_free(&self->flow);
    sbx_specimen_free(&self->specimen);
    sbx_snapshot_free(&self->before);
    free(self->path);
    json_t *owned[] = {self->followed, self->record,  self->state,  self->problems,
                       self->diff,     self->windows, self->strays, self->gaps};
    for (size_t i = 0; i < SBX_COUNT(owned); i++)
        json_decref(owned[i]);
}

/* Replaces *answer only if there is a new one. */
static int ask(struct detonation *self, const char *method, json_t *params, json_t **answer,
               struct sbx_error *err)
{
    json_t *fresh = NULL;
    if (sbx_session_ask(self->flow.session, method, params, &fresh, err) < 0)
        return -1;
    json_decref(*answer);
    *answer = fresh;
    return 0;
}

/* Settings that open the network for the user's own apps do not open it for this. */
json_t *sbx_detonation_options(const struct sbx_context *context, const json_t *options)
{
    json_t *chosen = json_deep_copy(options);
    enum sbx_network configured = SBX_NETWORK_ON;
    sbx_config_network(context->config, &configured);
    if (!json_object_get(options, "network") && configured > SBX_NETWORK_FIREWALL &&
        !sbx_equal(sbx_json_string(options, "windows_sandbox_networking"), "enable"))
        sbx_json_set_bool(chosen, "offline", true);
    sbx_json_set_bool(chosen, "traced", true);
    return chosen;
}

static int boot(struct detonation *self, struct sbx_error *err)
{
    json_t *keys =
        json_pack("{s:s, s:I, s:{s:b, s:n, s:s, s:s}, s:[], s:[], s:[], s:[], s:[], s:[], s:[]}",
                  "sha256", self->specimen.sha256.text, "size", (json_int_t)self->specimen.size,
                  "process", "running", false, "exit_code", "stdout", "", "stderr", "", "findings",
                  "processes", "lookups", "connections", "changes", "windows", "timeline");
    if (sbx_flow_boot(&self->flow, "detonate", self->specimen.payload.name, keys, err) < 0)
        return -1;
    json_object_set_new(self->flow.result, "caveats",
                        sbx_detonation_caveats(self->flow.session->backend));
    return 0;
}

/* In this order, so that nothing of sbx's own doing is among the changes. */
static int prepare(struct detonation *self, json_t **command, struct sbx_error *err)
{
    struct sbx_session *session = self->flow.session;
    SBX_AUTO_JSON json_t *facts = NULL;
    sbx_step(&self->flow.timeline, "start recording");
    if (ask(self, "record", json_pack("{s:b}", "audit", !session->backend->add_activity), &facts,
            err) < 0)
        return -1;
    self->guest_clock =
        SBX_MIN(SBX_MAX(sbx_json_int(facts, "now", 0), 0), INT64_MAX / 4) - sbx_now();
    const char *folder = sbx_json_text(facts, "downloads");
    if (!(self->path = sbx_winpath_join(folder, self->specimen.payload.name)))
        return sbx_fail_memory(err);
    if (sbx_specimen_command(&self->specimen, session, self->path,
                             sbx_json_string(self->flow.options, "args"), command, err) < 0)
        return -1;
    sbx_json_set_text(*command, "cwd", folder);
    sbx_step(&self->flow.timeline, "copy %s to Downloads", self->specimen.payload.name);
    if (sbx_push(session, &self->specimen.payload, self->path, NULL, err) < 0)
        return -1;
    sbx_step(&self->flow.timeline, "take a snapshot");
    return sbx_take_snapshot(session, NULL, &self->before, err);
}

static int launch(struct detonation *self, struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *command = NULL;
    if (prepare(self, &command, err) < 0)
        return -1;
    sbx_step(&self->flow.timeline, "start it, and watch for up to %s",
             sbx_duration_text(sbx_json_int(self->flow.options, "duration", 0)).text);
    self->launched = sbx_now();
    if (ask(self, "launch", SBX_TAKE(command), &self->state, err) < 0) {
        if (err->code == SBX_DENIED || err->code == SBX_NOT_FOUND) /* the guest cannot run it */
            err->code = SBX_UNSUPPORTED;
        return -1;
    }
    self->pid = sbx_json_int(self->state, "pid", 0);
    return 0;
}

static bool has_seen(const struct detonation *self, const json_t *window)
{
    size_t index = 0;
    const json_t *known = NULL;
    json_array_foreach(self->windows, index, known)
        if (sbx_json_int(known, "pid", 0) == sbx_json_int(window, "pid", 0) &&
            sbx_equal(sbx_json_text(known, "title"), sbx_json_text(window, "title")))
            return true;
    return false;
}

/* True if any is new. */
static bool note_windows(struct detonation *self)
{
    size_t before = json_array_size(self->windows);
    size_t index = 0;
    const json_t *window = NULL;
    json_array_foreach(json_object_get(self->followed, "windows"), index, window) {
        if (json_array_size(self->windows) >= MOST_WINDOWS || has_seen(self, window))
            continue;
        json_array_append_new(
            self->windows,
            sbx_event_new("window", sbx_now() + self->guest_clock, sbx_json_int(window, "pid", 0),
                          json_pack("{s:s}", "title", sbx_json_text(window, "title"))));
    }
    return json_array_size(self->windows) > before;
}

/* A picture that fails, as on a locked screen, is no reason to stop watching. */
static void take_picture(struct detonation *self, const char *subject)
{
    struct sbx_error err;
    sbx_step(&self->flow.timeline, "look at %s, %s after its start", subject,
             sbx_duration_text(sbx_now() - self->launched).text);
    if (sbx_step_screenshot(&self->flow.timeline, &err) < 0)
        sbx_step_failed(&self->flow.timeline, err.message);
}

/* Until all that is known of it has ended, or the deadline. */
static int watch(struct detonation *self, int64_t deadline, struct sbx_error *err)
{
    int64_t every = sbx_json_int(self->flow.options, "every", 0);
    bool full = sbx_json_bool(self->flow.options, "full");
    for (;;) {
        int64_t next_picture =
            every ? self->launched + (self->periodic_pictures + 1) * every : SBX_NEVER;
        json_t *params = json_pack(
            "{s:I, s:O, s:O*, s:b, s:I}", "pid", (json_int_t)self->pid, "also", self->strays,
            "windows", json_object_get(self->followed, "windows"), "full", full, "timeout_ms",
            (json_int_t)sbx_time_left(SBX_MIN(deadline, next_picture)));
        if (ask(self, "follow", params, &self->followed, err) < 0)
            return -1;
        bool shows_more = note_windows(self);
        if (sbx_now() >= deadline || (!full && sbx_json_bool(self->followed, "ended")))
            return 0;
        if (sbx_now() >= next_picture) {
            self->periodic_pictures = (sbx_now() - self->launched) / every;
            take_picture(self, "the screen");
        } else if (shows_more && self->window_pictures++ < MOST_WINDOW_PICTURES) {
            take_picture(self, "a new window");
        }
    }
}

static int compare_snapshots(struct detonation *self, struct sbx_error *err)
{
    SBX_AUTO_SNAPSHOT struct sbx_snapshot after = {0};
    json_decref(SBX_TAKE(self->diff));
    return sbx_take_snapshot(self->flow.session, NULL, &after, err) < 0
               ? -1
               : sbx_diff(self->flow.session, &self->before, &after, NULL, &self->diff, err);
}

static int gather(struct detonation *self, struct sbx_error *err)
{
    json_t *process = json_object_get(self->flow.result, "process");
    take_picture(self, "what it did");
    /* The state before the record, so that every process of the one is in the other. */
    if (ask(self, "process", json_pack("{s:I}", "pid", (json_int_t)self->pid), &self->state, err) <
            0 ||
        ask(self, "activity", NULL, &self->record, err) < 0 ||
        ask(self, "errors", NULL, &self->problems, err) < 0 ||
        sbx_describe_output(self->flow.context, self->flow.session, self->pid, process, err) < 0)
        return -1;
    sbx_json_set_int(process, "pid", self->pid);
    sbx_json_set_bool(process, "running", sbx_json_bool(self->state, "running"));
    if (json_is_integer(json_object_get(self->state, "exit_code")))
        sbx_json_set_int(process, "exit_code", sbx_json_int(self->state, "exit_code", 0));
    return compare_snapshots(self, err);
}

static int analyse(struct detonation *self, struct sbx_error *err)
{
    json_t *result = self->flow.result;
    SBX_AUTO_JSON json_t *gaps = json_copy(self->gaps);
    json_array_extend(gaps, json_object_get(self->record, "gaps"));
    struct sbx_detonation seen = {
        .backend = self->flow.session->backend,
        .path = self->path,
        .failure_sign = sbx_specimen_failure_sign(&self->specimen),
        .pid = self->pid,
        .began = self->launched + self->guest_clock,
        .duration = sbx_json_int(self->flow.options, "duration", 0),
        .events = json_object_get(self->record, "events"),
        .gaps = gaps,
        .state = self->state,
        .running = json_object_get(self->followed, "running"),
        .windows = self->windows,
        .changes = json_object_get(self->diff, "changes"),
        .filtered = json_object_get(self->diff, "filtered"),
        .problems = json_object_get(self->problems, "errors"),
        .error_output = json_object_get(json_object_get(result, "process"), "stderr"),
    };
    json_object_update(result, self->diff);
    if (sbx_describe_behaviour(&seen, result, err) < 0)
        return -1;
    sbx_list_findings(&seen, result);
    sbx_judge_detonation(&seen, result);
    return 0;
}

/* Its job does not hold what the system started for it. True if there is more of that. */
static bool note_strays(struct detonation *self)
{
    size_t before = json_object_size(self->strays);
    size_t index = 0;
    json_t *process = NULL;
    json_array_foreach(json_object_get(self->flow.result, "processes"), index, process) {
        SBX_AUTO_FREE char *pid = sbx_format("%lld", (long long)sbx_json_int(process, "pid", 0));
        if (sbx_may_be_stray(process))
            json_object_set(self->strays, pid, json_object_get(process, "image"));
    }
    return json_object_size(self->strays) > before;
}

static int observe(struct detonation *self, struct sbx_error *err)
{
    int64_t deadline = self->launched + sbx_json_int(self->flow.options, "duration", 0);
    for (bool is_last = false; !is_last;) {
        if (watch(self, deadline, err) < 0)
            return -1;
        is_last = sbx_now() >= deadline;
        if (gather(self, err) < 0 || analyse(self, err) < 0)
            return -1;
        if (!note_strays(self))
            return 0;
    }
    /* The time is up, so this only asks which of the strays are running. */
    return watch(self, deadline, err) < 0 ? -1 : analyse(self, err);
}

static void recall_events(struct detonation *self, const char *logged_as)
{
    SBX_AUTO_JSON json_t *entries = NULL;
    size_t index = 0;
    json_t *entry = NULL;
    sbx_mirror_refresh(self->flow.context->config, self->flow.session->id, &(struct sbx_error){0});
    sbx_audit_read(self->flow.session->folder, logged_as, &entries, NULL);
    json_array_foreach(entries, index, entry) {
        json_object_del(entry, "schema");
        json_object_del(entry, "time");
        json_object_del(entry, "event");
        sbx_json_append(self->record, "events", json_incref(entry));
    }
}

/* A file may well end the sandbox, or swamp it. What was recorded until then still stands. */
static int salvage(struct detonation *self, struct sbx_error *err)
{
    sbx_step_failed(&self->flow.timeline, err->message);
    json_array_append_new(self->gaps, sbx_json_format("watching ended early: %s", err->message));
    if (ask(self, "activity", NULL, &self->record, &(struct sbx_error){0}) < 0 &&
        self->flow.session->backend->add_activity) {
        json_decref(self->record);
        self->record = json_object();
        recall_events(self, "traced");
        recall_events(self, "blocked");
    }
    return analyse(self, err) < 0 || err->code == SBX_CANCELLED ? -1 : 0;
}

int sbx_detonate(const struct sbx_context *context, const json_t *options, json_t **result,
                 struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *chosen = sbx_detonation_options(context, options);
    SBX_AUTO(detonation_free)
    struct detonation self = {sbx_flow_new(context, chosen), .windows = json_array(),
                              .strays = json_object(), .gaps = json_array()};
    if (sbx_specimen_inspect(sbx_json_text(options, "path"), &self.specimen, err) < 0 ||
        boot(&self, err) < 0)
        return -1;
    int status = launch(&self, err);
    if (status == 0 && observe(&self, err) < 0)
        status = salvage(&self, err);
    return sbx_flow_finish(&self.flow, status, result, err);
}
