/* The calls that a supervisor answers itself. */
#include "base/clock.h"
#include "base/text.h"
#include "sandbox/state.h"
#include "sandbox/supervision.h"

static json_t *guest_health(struct sbx_supervisor *self, struct sbx_call *call)
{
    int64_t began = sbx_now();
    struct sbx_patience patience = {sbx_call_cancellation(call), began + SBX_HEALTH_TIMEOUT_MS};
    bool healthy = !sbx_json_bool(sbx_call_params(call), "ping") ||
                   sbx_peer_ask(self->guest, "hello", NULL, patience, NULL, NULL) == 0;
    return json_pack("{s:b, s:s, s:b}", "healthy", healthy, "version",
                     sbx_json_text(self->guest_facts, "version"), "powershell",
                     sbx_json_bool(self->guest_facts, "powershell"));
}

static json_t *time_of(int64_t deadline)
{
    if (deadline == SBX_NEVER)
        return json_null();
    return json_string(sbx_timestamp_text(sbx_wall_clock() + sbx_time_left(deadline)).text);
}

static void add_machine(struct sbx_supervisor *self, json_t *status)
{
    const json_t *screen = json_object_get(self->guest_facts, "screen");
    json_object_update_new(
        status,
        json_pack("{s:s, s:s, s:o, s:o, s:s?, s:{s:o, s:b, s:{s:I, s:I}}}", "system", self->system,
                  "network", sbx_network_name(self->spec.network), "unenforced",
                  json_deep_copy(self->spec.unenforced), "notes", json_deep_copy(self->spec.notes),
                  "address", *self->address ? self->address : NULL, "resources", "memory_mb",
                  self->spec.memory_mb ? json_integer(self->spec.memory_mb) : json_null(), "gpu",
                  self->spec.gpu, "screen", "width", (json_int_t)sbx_json_int(screen, "width", 0),
                  "height", (json_int_t)sbx_json_int(screen, "height", 0)));
    const char *workspace = sbx_json_string(self->spec.policy, "workspace");
    if (workspace && !self->backend->takes_policy)
        json_object_set_new(status, "workspace",
                            json_pack("{s:s, s:s}", "path", workspace, "mode", "copy"));
    json_object_update_new(status, json_deep_copy(self->machine_facts));
    json_object_set_new(status, "tunnels", sbx_roster_tunnels(&self->roster));
    sbx_supervisor_add_tunnels(self, json_object_get(status, "tunnels"));
    json_t *resources = json_object_get(status, "resources");
    static const char *const limits[] = {"cpu_millis", "disk_mib", "pids"};
    for (size_t i = 0; self->spec.policy && i < SBX_COUNT(limits); i++) {
        int64_t limit = sbx_json_int(self->spec.policy, limits[i], 0);
        json_object_set_new(resources, limits[i], limit ? json_integer(limit) : json_null());
    }
    if (!screen)
        json_object_set_new(resources, "screen", json_null());
}

/* NULL before it has a record. The mutex is held. */
static json_t *describe(const struct sbx_supervisor *self, const char *state)
{
    json_t *status = json_deep_copy(self->record);
    if (!status)
        return NULL;
    sbx_json_set_bool(status, "kept", self->is_kept);
    json_object_set_new(status, "expires_at", time_of(self->expires));
    json_object_set_new(status, "idle_timeout_ms",
                        self->idle_limit && self->is_kept ? json_integer(self->idle_limit)
                                                          : json_null());
    SBX_AUTO_FREE char *folder = sbx_run_folder(self->home, self->id);
    json_object_del(status, "schema");
    json_object_update_new(status, json_pack("{s:s, s:s, s:s, s:[], s:[], s:s?}", "state", state,
                                             "folder", folder, "isolation",
                                             self->backend->isolation, "tunnels", "unenforced",
                                             "workdir", sbx_json_string(self->request, "workdir")));
    sbx_json_set_text(status, "network", sbx_json_string(self->request, "network"));
    return status;
}

int sbx_supervisor_forecast(struct sbx_supervisor *self, json_t **result, struct sbx_error *err)
{
    sbx_lock(&self->mutex);
    json_t *status = describe(self, "starting");
    sbx_unlock(&self->mutex);
    add_machine(self, status);
    sbx_supervisor_add_blocked(self, status);
    return sbx_json_give(status, result, err);
}

int sbx_supervisor_status(struct sbx_supervisor *self, struct sbx_call *call, json_t **result,
                          struct sbx_error *err)
{
    sbx_lock(&self->mutex);
    sbx_supervisor_await_sealing(self);
    bool running = self->phase == SBX_RUNNING && !*self->reason;
    bool starting = self->phase == SBX_BOOTING || self->phase == SBX_HALF_BOOTED;
    const char *state = running ? "running" : starting ? "starting" : "stopping";
    SBX_AUTO_JSON json_t *status = describe(self, state);
    self->status_readers += running && status;
    sbx_unlock(&self->mutex);
    if (!status)
        return sbx_fail(err, SBX_CONFLICT, "this sandbox has not booted");

    if (running) {
        add_machine(self, status);
        sbx_supervisor_add_blocked(self, status);
        json_t *health = guest_health(self, call);
        if (!sbx_json_bool(health, "healthy"))
            sbx_json_set_text(status, "state", "unresponsive");
        json_object_set_new(status, "guest", health);
        SBX_LOCKED(&self->mutex);
        if (--self->status_readers == 0 && self->phase == SBX_SEALING)
            sbx_wake_all(&self->changed);
    }
    return sbx_json_give(SBX_TAKE(status), result, err);
}

/* The sandbox lives on until a deadline or a stop, or if tethered until its owner leaves. */
static int keep(struct sbx_supervisor *self, struct sbx_call *call, json_t **result,
                struct sbx_error *err)
{
    sbx_release_stderr();
    sbx_lock(&self->mutex);
    self->is_kept = true;
    if (!sbx_json_bool(sbx_call_params(call), "tethered")) {
        self->owner = NULL;
        sbx_supervisor_allow_revival(self);
    }
    self->idle_since = sbx_now();
    sbx_wake_all(&self->changed);
    sbx_unlock(&self->mutex);
    return sbx_supervisor_status(self, call, result, err);
}

/* Answers with an event, and then by exiting: the connection's end proves that it has. */
static int stop(struct sbx_supervisor *self, struct sbx_call *call, json_t **result,
                struct sbx_error *err)
{
    (void)result;
    sbx_lock(&self->mutex);
    self->stop_requests++;
    self->may_exit = true;
    sbx_unlock(&self->mutex);
    const char *reason = sbx_json_text(sbx_call_params(call), "reason");
    sbx_supervisor_end(self, "%s", *reason ? reason : "it was stopped");

    sbx_lock(&self->mutex);
    while (self->phase != SBX_STOPPED)
        sbx_wait(&self->changed, &self->mutex, SBX_NEVER);
    sbx_unlock(&self->mutex);
    SBX_AUTO_JSON json_t *event = json_pack("{s:b}", "stopped", true);
    int status = sbx_call_event(call, event, err);

    SBX_LOCKED(&self->mutex);
    self->stop_requests--;
    sbx_wake_all(&self->changed);
    if (status < 0)
        return -1;
    for (;;)
        sbx_wait(&self->changed, &self->mutex, SBX_NEVER);
}

static int await_ports(struct sbx_supervisor *self, struct sbx_call *call, json_t **result,
                       struct sbx_error *err)
{
    (void)result, (void)err;
    int64_t deadline = sbx_deadline_in(sbx_json_int(sbx_call_params(call), "timeout_ms", 0));
    sbx_roster_await_ports(&self->roster, deadline);
    sbx_supervisor_await_tunnels(self, deadline);
    return 0;
}

static int await_events(struct sbx_supervisor *self, struct sbx_call *call, json_t **result,
                        struct sbx_error *err)
{
    (void)result, (void)err;
    const json_t *params = sbx_call_params(call);
    sbx_audit_await(&self->audit, sbx_json_int(params, "after", 0),
                    sbx_deadline_in(sbx_json_int(params, "timeout_ms", 0)));
    return 0;
}

static int note(struct sbx_supervisor *self, struct sbx_call *call, json_t **result,
                struct sbx_error *err)
{
    (void)result;
    static const char *const own[] = {"exec", "launch", "approval", "done", NULL};
    json_t *params = sbx_call_params(call);
    if (sbx_matches_one_of(sbx_json_text(params, "event"), own))
        return sbx_fail(err, SBX_DENIED, "only the supervisor writes the action log");
    return sbx_audit_add(&self->audit, sbx_json_text(params, "event"), json_incref(params), err);
}

/* The guest's account is the fuller one. */
static bool is_among(const json_t *problems, const json_t *problem)
{
    const char *kind = sbx_json_string(problem, "kind");
    const char *key = sbx_equal(kind, "crash")           ? "pid"
                      : sbx_equal(kind, "unimplemented") ? "name"
                                                         : NULL;
    size_t index = 0;
    const json_t *known = NULL;
    json_array_foreach(problems, index, known)
        if (key && sbx_equal(sbx_json_string(known, "kind"), kind) &&
            json_equal(json_object_get(known, key), json_object_get(problem, key)))
            return true;
    return false;
}

/* The backend knows that an exception was dropped, and the guest what it was. */
static void add_exception(json_t *problem, const json_t *exceptions)
{
    size_t index = 0;
    json_t *exception = NULL;
    json_array_foreach(exceptions, index, exception) {
        if (sbx_json_bool(problem, "dropped") &&
            json_equal(json_object_get(exception, "pid"), json_object_get(problem, "pid"))) {
            json_object_update(problem, exception);
            sbx_json_set_text(problem, "kind", "crash");
            return;
        }
    }
}

/* What the guest saw, and what the backend saw from outside it. */
static int errors(struct sbx_supervisor *self, struct sbx_call *call, json_t **result,
                  struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *answer = NULL;
    if (sbx_supervisor_relay(self, call, &answer, err) < 0)
        return -1;
    SBX_AUTO_JSON json_t *outside = json_array();
    sbx_lock(&self->mutex);
    int status = self->machine && self->backend->add_problems
                     ? self->backend->add_problems(self->machine, outside, err)
                     : 0;
    sbx_unlock(&self->mutex);
    if (status < 0)
        return -1;

    size_t index = 0;
    json_t *problem = NULL;
    json_array_foreach(outside, index, problem) {
        add_exception(problem, json_object_get(answer, "exceptions"));
        if (!is_among(json_object_get(answer, "errors"), problem))
            sbx_json_append(answer, "errors", json_incref(problem));
    }
    json_object_del(answer, "exceptions");
    return sbx_json_give(SBX_TAKE(answer), result, err);
}

static const struct {
    const char *name;
    sbx_supervisor_method *run;
} methods[] = {
    {"boot", sbx_supervisor_boot},
    {"status", sbx_supervisor_status},
    {"keep", keep},
    {"stop", stop},
    {"note", note},
    {"decide", sbx_supervisor_decide},
    {"await_ports", await_ports},
    {"await_events", await_events},
    {"tunnel_open", sbx_supervisor_open_tunnel},
    {"tunnel_close", sbx_supervisor_close_tunnel},
    {"tunnel_dial", sbx_supervisor_dial_tunnel},
    {"errors", errors},
    {"activity", sbx_supervisor_activity},
    {"ready", sbx_supervisor_ready},
    {"withdraw", sbx_supervisor_withdraw},
    {"seal", sbx_supervisor_seal},
    {"bequeath", sbx_supervisor_bequeath},
    {"adopt", sbx_supervisor_adopt},
};

int sbx_supervisor_dispatch(void *context, struct sbx_call *call, json_t **result,
                            struct sbx_error *err)
{
    const struct sbx_client *client = context;
    if (sbx_equal(sbx_call_method(call), "claim"))
        return sbx_supervisor_claim(client->supervisor, client, call, result, err);
    if (client->is_spawner && client->supervisor->is_errand &&
        sbx_equal(sbx_call_method(call), "exec"))
        return sbx_supervisor_run_errand(client->supervisor, call, result, err);
    for (size_t i = 0; i < SBX_COUNT(methods); i++)
        if (sbx_equal(methods[i].name, sbx_call_method(call)))
            return methods[i].run(client->supervisor, call, result, err);
    return sbx_supervisor_relay(client->supervisor, call, result, err);
}
