/* The supervisor's share in a checkpoint or a fork. A folder that takes writes cannot be shared, so
 * the machine is ended, its files become layers, and it starts again on top of them. To its clients
 * it stays the same sandbox. */
#include "base/clock.h"
#include "base/debug.h"
#include "base/path.h"
#include "base/text.h"
#include "policy/isolation.h"
#include "sandbox/state.h"
#include "sandbox/supervision.h"
#include "workspace/layer_store.h"

enum {
    DRAIN_TIMEOUT_MS = 60000,
    CARGO_TIMEOUT_MS = 10 * 60 * 1000,
};

int sbx_supervisor_hold_origin(struct sbx_supervisor *self, struct sbx_error *err)
{
    if (!self->spec.origin)
        return 0;
    SBX_AUTO_FREE char *folder = sbx_live_folder(self->home, self->id);
    SBX_AUTO_FREE char *file = sbx_path_join(folder, SBX_HOLDING_FILE);
    return sbx_holding_write(self->home, file, self->spec.origin, err);
}

void sbx_supervisor_await_sealing(struct sbx_supervisor *self)
{
    while (self->phase == SBX_SEALING) /* each of its steps has a deadline */
        sbx_wait(&self->changed, &self->mutex, SBX_NEVER);
}

void sbx_supervisor_release_layers(struct sbx_supervisor *self)
{
    struct sbx_error err;
    if (self->spec.origin && sbx_layers_collect(self->home, NULL, &err) < 0)
        sbx_debug(SBX_DEBUG_INFO, "%s", err.message);
}

/* The mutex is held. */
static int await_none(struct sbx_supervisor *self, const int *count, struct sbx_error *err)
{
    int64_t deadline = sbx_deadline_in(DRAIN_TIMEOUT_MS);
    while (*count)
        if (!sbx_wait(&self->changed, &self->mutex, deadline))
            return sbx_fail(err, SBX_TIMEOUT, "timed out waiting for the sandbox's calls to end");
    return 0;
}

int sbx_supervisor_check_cargo(const struct sbx_supervisor *self, struct sbx_error *err)
{
    const json_t *policy = self->spec.policy;
    if (!self->has_cargo || sbx_json_string(policy, "workspace") ||
        json_array_size(json_object_get(policy, "inject")))
        return 0;
    sbx_fail(err, SBX_UNSUPPORTED,
             "a sandbox whose workspace or injected files were sent to a server has no "
             "checkpoints, forks or children");
    return sbx_hint(err, "start it without them, and copy files in with `sbx push`");
}

static int check_nothing_is_injected(const struct sbx_supervisor *self, struct sbx_error *err)
{
    if (!self->has_cargo || !json_array_size(json_object_get(self->spec.policy, "inject")))
        return 0;
    sbx_fail(err, SBX_UNSUPPORTED,
             "on the %s backend, a checkpoint or a fork would keep the injected files",
             self->backend->name);
    return sbx_hint(err, "start it without --inject, and copy files in with `sbx push`");
}

static int tell_guest(struct sbx_supervisor *self, const char *method, const json_t *params,
                      struct sbx_error *err)
{
    struct sbx_patience patience = {&self->ending, sbx_deadline_in(CARGO_TIMEOUT_MS)};
    return sbx_peer_ask(self->guest, method, params, patience, NULL, err) < 0
               ? sbx_fail_within(err, "the sandbox's workspace")
               : 0;
}

int sbx_supervisor_resume_cargo(struct sbx_supervisor *self, struct sbx_error *err)
{
    const char *cargo = sbx_json_string(self->spec.origin, "cargo");
    if (!cargo)
        return 0;
    self->has_cargo = sbx_equal(cargo, "kept");
    SBX_AUTO_JSON json_t *params = json_pack("{s:b}", "keeps", (bool)self->has_cargo);
    return tell_guest(self, "carry_resume", params, err);
}

static int begin(struct sbx_supervisor *self, struct sbx_error *err)
{
    SBX_LOCKED(&self->mutex);
    sbx_supervisor_await_sealing(self);
    if (self->phase != SBX_RUNNING || *self->reason || !self->is_kept || self->is_spare) {
        sbx_fail(err, SBX_CONFLICT, "the sandbox is starting, stopping or in the middle of a run");
        return sbx_hint(err, "use one from `sbx start` or `sbx create`, or a run with --keep");
    }
    if (sbx_backend_check_seals(self->backend, err) < 0 ||
        sbx_supervisor_check_cargo(self, err) < 0 || check_nothing_is_injected(self, err) < 0)
        return -1;
    self->phase = SBX_SEALING;
    return 0;
}

static void finish(struct sbx_supervisor *self)
{
    SBX_LOCKED(&self->mutex);
    self->phase = SBX_RUNNING;
    self->idle_since = sbx_now();
    sbx_wake_all(&self->changed);
}

static int take_machine(struct sbx_supervisor *self, const struct sbx_boot *boot,
                        struct sbx_machine **machine, struct sbx_error *err)
{
    if (self->backend->check_seal(boot, self->machine, err) < 0 ||
        (self->has_cargo && tell_guest(self, "carry_leave", NULL, err) < 0))
        return -1;
    SBX_LOCKED(&self->mutex);
    if (await_none(self, &self->machine_users, err) < 0)
        return -1;
    if (self->hearings) {
        sbx_fail(err, SBX_CONFLICT, "a command in the sandbox is waiting for approval");
        return sbx_hint(err, "`sbx approvals` lists it; settle it first");
    }
    if (sbx_audit_add(&self->audit, "sealing", NULL, err) < 0)
        return -1;
    *machine = SBX_TAKE(self->machine);
    self->is_guest_dismissed = true;
    return 0;
}

static int forget_guest(struct sbx_supervisor *self, struct sbx_error *err)
{
    sbx_peer_interrupt(self->guest);
    sbx_thread_join(SBX_TAKE(self->follower));
    SBX_LOCKED(&self->mutex);
    if (await_none(self, &self->calls_in_guest, err) < 0 ||
        await_none(self, &self->status_readers, err) < 0)
        return -1;
    sbx_peer_close(SBX_TAKE(self->guest));
    json_decref(SBX_TAKE(self->guest_facts));
    json_decref(SBX_TAKE(self->machine_facts));
    self->is_guest_dismissed = false;
    sbx_roster_note_all_exited(&self->roster);
    return 0;
}

/* A port that the system chose keeps its number. */
static void pin_ports(struct sbx_supervisor *self)
{
    SBX_AUTO_JSON json_t *tunnels = sbx_roster_tunnels(&self->roster);
    json_t *published = json_object_get(self->spec.traffic, "publish");
    for (size_t i = 0; i < json_array_size(published); i++)
        json_object_set(json_array_get(published, i), "host_port",
                        json_object_get(json_array_get(tunnels, i), "host_port"));
}

static void drop_repeats(json_t *sentences)
{
    for (size_t later = json_array_size(sentences); later-- > 0;)
        for (size_t i = 0; i < later; i++)
            if (json_equal(json_array_get(sentences, i), json_array_get(sentences, later))) {
                json_array_remove(sentences, later);
                break;
            }
}

static int restart(struct sbx_supervisor *self, struct sbx_error *err)
{
    self->spec.resumes = true;
    pin_ports(self);
    if (forget_guest(self, err) < 0 || sbx_supervisor_start_machine(self, NULL, err) < 0) {
        sbx_fail_within(err, "the sandbox could not go on after its files were sealed");
        sbx_supervisor_end(self, "%s", err->message);
        return -1;
    }
    drop_repeats(self->spec.notes);
    drop_repeats(self->spec.unenforced);
    return 0;
}

/* Gives the sandbox a new origin, also if it fails with only some of the files sealed. */
static int seal_files(struct sbx_supervisor *self, const struct sbx_boot *boot,
                      struct sbx_machine *machine, json_t *origin, struct sbx_error *err)
{
    sbx_json_set_text(origin, "backend", self->backend->name);
    sbx_json_set_text(origin, "system", self->system);
    json_object_set_new(origin, "declared", json_object());
    sbx_inherit_declarations(json_object_get(origin, "declared"), self->record);
    json_object_del(origin, "cargo");
    if (self->has_cargo)
        json_object_update_new(origin,
                               json_pack("{s:s, s:{s:s}}", "cargo", "kept", "workspace", "source",
                                         sbx_json_text(self->spec.policy, "workspace")));
    int status = self->backend->seal(boot, machine, origin, err);
    json_decref(self->sealed);
    self->spec.origin = self->sealed = json_incref(origin);
    return sbx_supervisor_hold_origin(self, status < 0 ? NULL : err) < 0 ? -1 : status;
}

static int seal_and_restart(struct sbx_supervisor *self, struct sbx_call *call,
                            struct sbx_error *err)
{
    SBX_AUTO_FREE char *folder = sbx_live_folder(self->home, self->id);
    SBX_AUTO_FREE char *run = sbx_run_folder(self->home, self->id);
    SBX_AUTO_JSON json_t *origin =
        self->spec.origin ? json_deep_copy(self->spec.origin) : sbx_holding_new();
    SBX_AUTO_FILE_LOCK struct sbx_file_lock *lock = NULL;
    struct sbx_boot boot = {&self->spec, folder, sbx_json_text(self->request, "cache"),
                            .home = self->home, .run = run};
    struct sbx_machine *machine = NULL;
    if (!folder || !run || !origin)
        return sbx_fail_memory(err);
    if (sbx_layers_lock(self->home, &lock, err) < 0 || take_machine(self, &boot, &machine, err) < 0)
        return -1;
    int status = seal_files(self, &boot, machine, origin, err);
    sbx_file_unlock(&lock);
    if (status == 0) /* children can boot while this one does */
        sbx_call_event(call, origin, NULL);
    if (restart(self, err) < 0)
        return -1;
    return status < 0 ? sbx_fail_within(err, "cannot seal the sandbox's files") : 0;
}

int sbx_supervisor_seal(struct sbx_supervisor *self, struct sbx_call *call, json_t **result,
                        struct sbx_error *err)
{
    (void)result;
    if (begin(self, err) < 0)
        return -1;
    int status = seal_and_restart(self, call, err);
    finish(self);
    return status;
}
