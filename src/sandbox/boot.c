/* The supervisor's first call: register the sandbox and start its machine. */
#include "base/clock.h"
#include "base/debug.h"
#include "base/system.h"
#include "base/text.h"
#include "policy/policy.h"
#include "sandbox/state.h"
#include "sandbox/supervision.h"

struct sbx_spec sbx_spec_from_request(const json_t *request)
{
    return (struct sbx_spec){
        .network = sbx_network_from_name(sbx_json_string(request, "network")),
        .traffic = json_object_get(request, "traffic"),
        .memory_mb = sbx_json_int(request, "memory_mb", 0),
        .gpu = sbx_json_bool(request, "gpu"),
        .traced = sbx_json_bool(request, "traced"),
        .gpu_chosen = sbx_json_bool(request, "gpu_chosen"),
        .minimized = sbx_json_bool(request, "minimized"),
        .queue = sbx_json_bool(request, "queue"),
        .idle_ms = sbx_json_int(request, "idle_ms", 0),
        .wsb = sbx_json_string(request, "wsb"),
        .windows_sandbox = json_object_get(request, "windows_sandbox"),
        .notes = json_object_get(request, "notes"),
        .unenforced = json_object_get(request, "unenforced"),
        .policy = json_object_get(request, "policy"),
        .tools_dir = sbx_json_string(request, "tools_dir"),
        .ttl_ms = sbx_json_int(request, "ttl_ms", -1),
        .revives = sbx_json_bool(request, "revives"),
        .cluster = json_object_get(request, "cluster"),
        .origin = json_object_get(request, "origin"),
    };
}

static void send_progress(void *call, const char *text)
{
    SBX_AUTO_JSON json_t *event = json_pack("{s:s}", "progress", text);
    if (call)
        sbx_call_event(call, event, NULL);
}

static void add_to_audit(void *audit, const char *event, json_t *details)
{
    sbx_audit_add(audit, event, details, NULL);
}

static int register_sandbox(struct sbx_supervisor *self, struct sbx_error *err)
{
    const json_t *request = self->request;
    self->home = sbx_json_text(request, "home");
    self->id = sbx_json_text(request, "sandbox");
    self->spec = sbx_spec_from_request(request);
    self->roster.secrets = self->audit.secrets = json_object_get(self->spec.policy, "secrets");
    if (sbx_backend_of(request, &self->backend, err) < 0)
        return -1;
    struct sbx_time_text now = sbx_timestamp_text(sbx_wall_clock());
    json_t *record =
        json_pack("{s:i, s:s, s:s?, s:s, s:s, s:I}", "schema", SBX_SCHEMA, "sandbox", self->id,
                  "name", sbx_json_string(request, "name"), "backend", self->backend->name,
                  "created_at", now.text, "supervisor_pid", (json_int_t)sbx_own_pid());
    json_object_set(record, "desktop", json_object_get(request, "desktop"));
    json_object_set(record, "spare", json_object_get(request, "spare"));
    if (self->spec.queue && !self->backend->many_at_once)
        sbx_json_set_bool(record, "queued", true);
    json_object_update(record, json_object_get(request, "declared"));
    json_object_set(record, "pool", json_object_get(request, "pool"));
    json_object_set(record, "parent", json_object_get(request, "parent"));
    json_object_set(record, "from", json_object_get(request, "from"));
    if (self->spec.revives) {
        SBX_AUTO_JSON json_t *before = sbx_state_read_record(self->home, self->id);
        json_object_set(record, "created_at", json_object_get(before, "created_at"));
    }
    if (self->spec.policy)
        json_object_set_new(record, "policy", sbx_policy_describe(self->spec.policy));
    sbx_lock(&self->mutex);
    self->record = record;
    self->on_offer = self->is_spare = sbx_json_bool(request, "spare");
    self->is_held = sbx_json_bool(request, "held");
    sbx_unlock(&self->mutex);

    SBX_AUTO_FREE char *run = sbx_run_folder(self->home, self->id);
    if (sbx_state_register(self->home, record, &self->lock, err) < 0 ||
        sbx_audit_open(&self->audit, run, err) < 0 ||
        (self->spec.revives && sbx_supervisor_resume(self, err) < 0) ||
        sbx_audit_add(&self->audit, self->spec.revives ? "reviving" : "starting",
                      json_incref(record), err) < 0 ||
        sbx_supervisor_hold_origin(self, err) < 0 || sbx_supervisor_join_parent(self, err) < 0)
        return -1;
    return sbx_supervisor_accept_clients(self, err);
}

static int leave_queue(struct sbx_supervisor *self, struct sbx_error *err)
{
    SBX_LOCKED(&self->mutex);
    return json_object_del(self->record, "queued") == 0
               ? sbx_state_rename(self->home, self->record, err)
               : 0;
}

/* As far as greeting the guest. */
static int begin_start(struct sbx_supervisor *self, struct sbx_call *call, struct sbx_error *err)
{
    SBX_AUTO_FREE char *folder = sbx_live_folder(self->home, self->id);
    SBX_AUTO_FREE char *run = sbx_run_folder(self->home, self->id);
    struct sbx_boot boot = {&self->spec,
                            folder,
                            sbx_json_text(self->request, "cache"),
                            &self->ending,
                            send_progress,
                            call,
                            .home = self->home,
                            .run = run,
                            .audit = add_to_audit,
                            .log = &self->audit,
                            .witness = sbx_roster_witness(&self->roster)};
    struct sbx_machine *machine = SBX_TAKE(self->head_start);
    struct sbx_stream *channel = NULL;
    int status = self->backend->start(&boot, &machine, &channel, err);
    sbx_lock(&self->mutex);
    self->machine = machine;
    sbx_unlock(&self->mutex);
    if (status < 0)
        return -1;
    snprintf(self->system, sizeof self->system, "%s", machine->system);
    snprintf(self->address, sizeof self->address, "%s", machine->address ? machine->address : "");
    self->machine_facts = json_deep_copy(machine->facts);
    sbx_debug(SBX_DEBUG_INFO, "the machine has started");
    return sbx_supervisor_greet(self, channel, err);
}

/* Once the guest has answered. */
static int finish_start(struct sbx_supervisor *self, struct sbx_error *err)
{
    if (leave_queue(self, err) < 0 || sbx_supervisor_resume_cargo(self, err) < 0 ||
        sbx_supervisor_record_firewall(self, err) < 0)
        return -1;
    sbx_debug(SBX_DEBUG_INFO, "the guest has answered");
    return sbx_audit_add(&self->audit, "started",
                         json_pack("{s:s, s:s, s:O?, s:O, s:O}", "system", self->system, "network",
                                   sbx_network_name(self->spec.network), "traffic",
                                   self->spec.traffic, "unenforced", self->spec.unenforced, "notes",
                                   self->spec.notes),
                         err);
}

/* A machine's own programs seldom say that this was why. */
static int fail_start(const struct sbx_supervisor *self, struct sbx_error *err)
{
    return err->code == SBX_INTERNAL && sbx_disk_is_nearly_full(self->home)
               ? sbx_hint(err,
                          "the disk is nearly full: free some space; `sbx gc` removes old runs")
               : -1;
}

int sbx_supervisor_start_machine(struct sbx_supervisor *self, struct sbx_call *call,
                                 struct sbx_error *err)
{
    if (begin_start(self, call, err) < 0 || sbx_supervisor_await_answer(self, err) < 0 ||
        sbx_supervisor_follow_guest(self, err) < 0 || finish_start(self, err) < 0)
        return fail_start(self, err);
    return 0;
}

static void abort_boot(void *self)
{
    sbx_cancel_request(&((struct sbx_supervisor *)self)->ending);
}

static int end_boot(struct sbx_supervisor *self, int status, struct sbx_error *err)
{
    if (status < 0)
        sbx_audit_add(&self->audit, "start_failed",
                      json_pack("{s:o}", "error", sbx_error_to_json(err)), NULL);
    if (status < 0 && self->spec.revives)
        sbx_supervisor_end(self, "its supervisor died, and then: %s", err->message);
    SBX_LOCKED(&self->mutex);
    self->phase = status < 0 ? SBX_BOOT_FAILED : SBX_RUNNING;
    sbx_supervisor_set_deadlines(self, status < 0 ? NULL : self->request);
    return status;
}

static void boot_unattended(void *pointer)
{
    struct sbx_supervisor *self = pointer;
    struct sbx_error err;
    sbx_lock(&self->mutex);
    while (self->is_held && !*self->reason)
        sbx_wait(&self->changed, &self->mutex, SBX_NEVER);
    sbx_unlock(&self->mutex);
    if (end_boot(self, sbx_supervisor_start_machine(self, NULL, &err), &err) < 0)
        sbx_supervisor_end(self, "%s", err.message);
}

static int boot_for(struct sbx_supervisor *self, struct sbx_call *call, struct sbx_error *err)
{
    struct sbx_cancel_watch watch = {abort_boot, self};
    sbx_cancel_watch(sbx_call_cancellation(call), &watch);
    int status = sbx_cancel_check(sbx_call_cancellation(call), err);
    if (status == 0 && !self->is_errand)
        status = sbx_supervisor_start_machine(self, call, err);
    else if (status == 0 && begin_start(self, call, err) < 0)
        status = fail_start(self, err);
    sbx_cancel_unwatch(sbx_call_cancellation(call), &watch);
    return status == 0 && self->is_errand ? 0 : end_boot(self, status, err);
}

int sbx_supervisor_finish_boot(struct sbx_supervisor *self, struct sbx_call *call,
                               struct sbx_error *err)
{
    struct sbx_cancel_watch watch = {abort_boot, self};
    sbx_cancel_watch(sbx_call_cancellation(call), &watch);
    bool has_started = sbx_cancel_check(sbx_call_cancellation(call), err) == 0 &&
                       sbx_supervisor_await_answer(self, err) == 0 && finish_start(self, err) == 0;
    sbx_cancel_unwatch(sbx_call_cancellation(call), &watch);
    return end_boot(self, has_started ? 0 : fail_start(self, err), err);
}

int sbx_supervisor_boot(struct sbx_supervisor *self, struct sbx_call *call, json_t **result,
                        struct sbx_error *err)
{
    sbx_lock(&self->mutex);
    bool first = self->phase == SBX_UNBOOTED && !*self->reason;
    if (first)
        self->phase = SBX_BOOTING;
    sbx_unlock(&self->mutex);
    if (!first)
        return sbx_fail(err, SBX_CONFLICT, "this sandbox cannot boot again");

    self->request = json_incref(sbx_call_params(call));
    self->is_errand = json_object_del(self->request, "errand") == 0; /* its children are none */
    sbx_debug_configure((enum sbx_debug_level)sbx_json_int(self->request, "debug", 0),
                        sbx_json_bool(self->request, "debug_json"), "supervisor");
    bool spare = sbx_json_bool(self->request, "spare");
    if (register_sandbox(self, err) < 0 ||
        (spare && sbx_thread_start(boot_unattended, self, NULL, err) < 0))
        return end_boot(self, -1, err);
    if (!spare && boot_for(self, call, err) < 0)
        return -1;
    return (self->is_errand ? sbx_supervisor_offer_errand : sbx_supervisor_status)(self, call,
                                                                                   result, err);
}
