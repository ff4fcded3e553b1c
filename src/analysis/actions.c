#include "analysis/actions.h"

#include "base/clock.h"
#include "base/text.h"
#include "policy/risk.h"
#include "policy/shell.h"
#include "wire/activity.h"

enum {
    MOST_DESTINATIONS = 50, /* of one command */
    MOST_RUNNING = 256,
};

struct reading {
    const json_t *record;
    json_t *actions;
    json_t *running; /* those of them that have not ended */
};

char *sbx_attempt_in(const json_t *entry, const char **outcome)
{
    const char *event = sbx_json_string(entry, "event");
    const char *said = sbx_json_string(entry, "outcome");
    if (sbx_equal(event, "blocked")) {
        *outcome = "refused";
        return sbx_destination_text(entry);
    }
    /* A connection through the proxy has a second entry at its end, with its counts. */
    if (!sbx_equal(event, "connected") &&
        (!sbx_equal(event, "network") || sbx_equal(said, "allowed")))
        return NULL;
    *outcome = sbx_equal(said, "connected") ? "allowed"
               : sbx_equal(said, "refused") ? "refused"
                                            : "failed";
    return sbx_format("%s:%d", sbx_json_text(entry, "host"), (int)sbx_json_int(entry, "port", 0));
}

static void copy_keys(json_t *to, const json_t *from, const char *const *keys)
{
    for (; *keys; keys++)
        json_object_set(to, *keys, json_object_get(from, *keys));
}

static void assess_later(const json_t *record, const json_t *request, json_t *action)
{
    const json_t *policy = json_object_get(record, "policy");
    struct sbx_scene scene = {
        .is_windows = !policy,
        .workspace = sbx_json_string(policy, "workspace"),
        .writes_workspace = sbx_equal(sbx_json_string(policy, "workspace_mode"), "direct"),
        .writable = json_object_get(policy, "rw"),
    };
    SBX_AUTO_ASSESSMENT struct sbx_assessment assessment = sbx_assess(&scene, request);
    const char *folder = sbx_json_string(request, "cwd");
    json_object_update_new(
        action, json_pack("{s:s?, s:s, s:O, s:O, s:[s]}", "cwd", folder ? folder : scene.workspace,
                          "risk", sbx_risk_names[assessment.risk], "reasons", assessment.reasons,
                          "programs", assessment.programs, "flags", "assessed_later"));
}

static void begin(struct reading *self, const json_t *entry)
{
    const json_t *request = json_object_get(entry, "request");
    SBX_AUTO_BUF struct sbx_buf command = {0};
    sbx_buf_add_command(&command, request);
    json_t *action = json_pack(
        "{s:I, s:s, s:n, s:s?, s:o, s:n, s:[], s:b, s:s, s:n, s:n, s:n, s:s, s:s, s:b, s:n, s:[],"
        " s:[], s:n, s:[], s:[]}",
        "number", (json_int_t)json_array_size(self->actions) + 1, "time",
        sbx_json_text(entry, "time"), "by", "agent_id",
        sbx_json_string(json_object_get(self->record, "policy"), "agent_id"), "command",
        sbx_json_from_text(sbx_buf_text(&command)), "cwd", "env", "background",
        sbx_json_bool(request, "background") ||
            sbx_equal(sbx_json_string(entry, "event"), "launch"),
        "status", "running", "exit_code", "signal", "duration_ms", "stdout", "", "stderr", "",
        "truncated", false, "risk", "reasons", "programs", "approval", "flags", "network");
    const char *name = NULL;
    const json_t *value = NULL;
    json_object_foreach(json_object_get(request, "env"), name, value)
        sbx_json_append(action, "env", json_string(name));
    copy_keys(
        action, entry,
        (const char *[]){"number", "by", "cwd", "risk", "reasons", "programs", "flags", NULL});
    if (!sbx_json_string(entry, "risk"))
        assess_later(self->record, request, action);
    if (json_array_size(self->running) == MOST_RUNNING)
        json_array_remove(self->running, 0);
    json_array_append(self->running, action);
    json_array_append_new(self->actions, action);
}

/* The place among the running of the one whose `key` is as in `entry`. An old log has no numbers,
 * and there the oldest that has had no answer is meant. */
static size_t find_running(const struct reading *self, const json_t *entry, const char *key)
{
    const json_t *wanted = json_object_get(entry, key);
    for (size_t i = 0; i < json_array_size(self->running); i++) {
        const json_t *action = json_array_get(self->running, i);
        if (wanted ? json_equal(json_object_get(action, key), wanted)
                   : !json_object_get(action, "pid"))
            return i;
    }
    return SIZE_MAX;
}

static void set_duration(json_t *action, const json_t *end)
{
    int64_t from = 0;
    int64_t to = 0;
    if (sbx_parse_timestamp(sbx_json_text(action, "time"), &from) &&
        sbx_parse_timestamp(sbx_json_text(end, "time"), &to))
        sbx_json_set_int(action, "duration_ms", SBX_MAX(to - from, 0));
}

static const char *status_at_end(const json_t *entry)
{
    return sbx_json_bool(entry, "refused")     ? "refused"
           : json_object_get(entry, "error")   ? "failed"
           : sbx_json_bool(entry, "timed_out") ? "timeout"
           : json_object_get(entry, "signal")  ? "signal"
                                               : "exited";
}

static void end(struct reading *self, const json_t *entry)
{
    size_t place = find_running(self, entry, "number");
    json_t *action = json_array_get(self->running, place);
    const json_t *error = json_object_get(entry, "error");
    if (sbx_json_bool(action, "background") && !error && !json_object_get(entry, "exit_code")) {
        sbx_json_set_int(action, "pid", sbx_json_int(entry, "pid", 0));
        return;
    }
    set_duration(action, entry);
    copy_keys(action, entry,
              (const char *[]){"exit_code", "signal", "duration_ms", "stdout", "stderr",
                               "truncated", NULL});
    sbx_json_set_text(action, "status", status_at_end(entry));
    json_object_set(action, "error", json_object_get(error, "message"));
    if (sbx_json_bool(entry, "refused"))
        sbx_json_set_int(action, "exit_code", 126);
    json_array_remove(self->running, place);
}

static void end_in_background(struct reading *self, const json_t *entry)
{
    const json_t *details = json_object_get(entry, "details");
    size_t place = json_object_get(details, "pid") ? find_running(self, details, "pid") : SIZE_MAX;
    json_t *action = json_array_get(self->running, place);
    bool has_code = json_is_integer(json_object_get(details, "exit_code"));
    set_duration(action, entry);
    sbx_json_set_text(action, "status", has_code ? "exited" : "ended");
    if (has_code)
        sbx_json_set_int(action, "exit_code", sbx_json_int(details, "exit_code", 0));
    json_array_remove(self->running, place);
}

/* A checkpoint or a fork ends every process, and the next machine uses their ids anew. */
static void end_all_in_background(struct reading *self, const json_t *entry)
{
    for (size_t i = json_array_size(self->running); i-- > 0;) {
        json_t *action = json_array_get(self->running, i);
        if (!json_object_get(action, "pid"))
            continue;
        set_duration(action, entry);
        sbx_json_set_text(action, "status", "ended");
        json_array_remove(self->running, i);
    }
}

static void note_approval(struct reading *self, const json_t *entry)
{
    json_t *action = json_array_get(self->running, find_running(self, entry, "number"));
    json_t *approval = json_object_get(entry, "approval");
    bool waits = sbx_equal(sbx_json_string(approval, "outcome"), "waiting");
    json_object_set(action, "approval", approval);
    sbx_json_set_text(action, "status", waits ? "waiting" : "running");
}

static void count_attempt(json_t *attempts, const char *destination, const char *outcome)
{
    size_t index = 0;
    json_t *known = NULL;
    json_array_foreach(attempts, index, known) {
        if (sbx_equal(sbx_json_string(known, "destination"), destination) &&
            sbx_equal(sbx_json_string(known, "outcome"), outcome)) {
            sbx_json_set_int(known, "count", sbx_json_int(known, "count", 0) + 1);
            return;
        }
    }
    if (index < MOST_DESTINATIONS)
        json_array_append_new(attempts, json_pack("{s:s, s:s, s:i}", "destination", destination,
                                                  "outcome", outcome, "count", 1));
}

/* The proxy cannot tell processes apart, so an attempt is that of every command running. */
static void note_attempt(struct reading *self, const json_t *entry)
{
    const char *outcome = NULL;
    SBX_AUTO_FREE char *destination = sbx_attempt_in(entry, &outcome);
    for (size_t i = 0; destination && i < json_array_size(self->running); i++) {
        const json_t *action = json_array_get(self->running, i);
        if (sbx_equal(sbx_json_string(action, "status"), "running"))
            count_attempt(json_object_get(action, "network"), destination, outcome);
    }
}

static bool starts_command(const char *method)
{
    return sbx_equal(method, "exec") || sbx_equal(method, "launch");
}

json_t *sbx_actions_of(const json_t *record, const json_t *entries, bool is_live)
{
    SBX_AUTO_JSON json_t *running = json_array();
    struct reading self = {record, json_array(), running};
    size_t index = 0;
    json_t *item = NULL;
    json_array_foreach(entries, index, item) {
        const char *event = sbx_json_string(item, "event");
        if (starts_command(event))
            begin(&self, item);
        else if (sbx_equal(event, "done") && starts_command(sbx_json_string(item, "method")))
            end(&self, item);
        else if (sbx_equal(event, "guest_process_exited"))
            end_in_background(&self, item);
        else if (sbx_equal(event, "sealing"))
            end_all_in_background(&self, item);
        else if (sbx_equal(event, "approval"))
            note_approval(&self, item);
        else
            note_attempt(&self, item);
    }
    json_array_foreach(running, index, item)
        if (!is_live)
            sbx_json_set_text(item, "status",
                              json_object_get(item, "pid") ? "ended" : "interrupted");
    return self.actions;
}
