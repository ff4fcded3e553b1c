/* The supervisor's life: its clients, its deadlines and its end. */
#include "base/clock.h"
#include "base/debug.h"
#include "base/huddle.h"
#include "base/system.h"
#include "base/task.h"
#include "sandbox/state.h"
#include "sandbox/supervision.h"

enum {
    HUDDLE_MS = 30,
    FAREWELL_MS = 2000,
    ACCEPT_RETRY_MS = 100
};

void sbx_supervisor_set_deadlines(struct sbx_supervisor *self, const json_t *plan)
{
    int64_t expires_at = sbx_json_int(plan, "expires_at", -1); /* of one that is revived */
    self->expires = sbx_deadline_in(expires_at < 0 ? sbx_json_int(plan, "ttl_ms", -1)
                                                   : SBX_MAX(expires_at - sbx_wall_clock(), 0));
    self->idle_limit = sbx_json_int(plan, "idle_ms", 0);
    self->idle_since = sbx_now();
    sbx_wake_all(&self->changed);
}

void sbx_supervisor_end(struct sbx_supervisor *self, const char *reason, ...)
{
    sbx_lock(&self->mutex);
    if (!*self->reason) {
        va_list args;
        va_start(args, reason);
        vsnprintf(self->reason, sizeof self->reason, reason, args);
        va_end(args);
    }
    sbx_wake_all(&self->changed);
    sbx_unlock(&self->mutex);
    sbx_cancel_request(&self->ending);
}

static void serve(void *pointer)
{
    struct sbx_client *client = pointer;
    struct sbx_supervisor *self = client->supervisor;
    sbx_peer_serve(client->stream, sbx_supervisor_dispatch, client, NULL);
    sbx_stream_close(&client->stream);

    sbx_lock(&self->mutex);
    bool orphaned = self->owner == client;
    self->may_exit |= orphaned;
    sbx_supervisor_release_spare(self);
    sbx_unlock(&self->mutex);
    if (orphaned)
        sbx_supervisor_end(self, "its client went away");
}

/* Hands the accepting on rather than the client, who then waits for one thread less to wake. */
static void accept_clients(void *pointer)
{
    struct sbx_supervisor *self = pointer;
    while (!self->ending.requested) {
        struct sbx_client client = {self};
        if (sbx_accept(self->listener, &client.stream, NULL) < 0) {
            sbx_sleep(ACCEPT_RETRY_MS); /* out of descriptors, until a client leaves */
        } else if (sbx_task_start(accept_clients, self, NULL, NULL) < 0) {
            sbx_stream_close(&client.stream);
        } else {
            serve(&client);
            return;
        }
    }
}

int sbx_supervisor_accept_clients(struct sbx_supervisor *self, struct sbx_error *err)
{
    SBX_AUTO_FREE char *folder = sbx_live_folder(self->home, self->id);
    if (sbx_listen(folder, &self->listener, err) < 0)
        return -1;
    return sbx_task_start(accept_clients, self, NULL, err);
}

/* Returns the reason if a deadline ended the wait, or NULL if someone asked for the end. */
static const char *await_end(struct sbx_supervisor *self)
{
    SBX_LOCKED(&self->mutex);
    while (!*self->reason) {
        /* While it is busy this is only when to look again, so no call need wake us. */
        bool may_idle = self->idle_limit && (self->is_kept || self->is_spare);
        bool is_busy = self->calls_in_guest || self->children || self->phase == SBX_SEALING;
        int64_t since = is_busy ? sbx_now() : self->idle_since;
        int64_t idle_end = may_idle ? since + self->idle_limit : SBX_NEVER;
        if (sbx_now() >= self->expires)
            return "its time to live ran out";
        if (sbx_now() >= idle_end && !is_busy)
            return "it was idle for too long";
        sbx_wait(&self->changed, &self->mutex, SBX_MIN(self->expires, idle_end));
    }
    return NULL;
}

static void destroy(struct sbx_supervisor *self)
{
    sbx_lock(&self->mutex);
    while (self->phase == SBX_BOOTING || self->phase == SBX_SEALING || self->machine_users)
        sbx_wait(&self->changed, &self->mutex, SBX_NEVER); /* a boot has been cancelled */
    struct sbx_machine *machine = SBX_TAKE(self->machine);
    sbx_unlock(&self->mutex);
    if (!self->lock)
        return;

    SBX_AUTO_FREE char *folder = sbx_live_folder(self->home, self->id);
    if (self->guest)
        sbx_peer_interrupt(self->guest);
    self->halted = self->backend->halt ? machine : NULL;
    (self->halted ? self->backend->halt : self->backend->destroy)(folder, machine);
    sbx_supervisor_await_children(self);
    sbx_audit_end(&self->audit, self->reason);
    struct sbx_error err;
    if (sbx_state_unregister(self->home, self->id, &self->lock, &err) < 0)
        sbx_debug(SBX_DEBUG_INFO, "%s", err.message);
    sbx_supervisor_release_layers(self);
    SBX_AUTO_FREE char *evidence = sbx_run_folder(self->home, self->id);
    if (self->is_spare) /* nothing happened in it */
        sbx_remove_tree(evidence, NULL);
    sbx_debug(SBX_DEBUG_INFO, "stopped: %s", self->reason);
}

static void say_farewell(struct sbx_supervisor *self)
{
    SBX_LOCKED(&self->mutex);
    self->phase = SBX_STOPPED;
    sbx_wake_all(&self->changed);
    while (self->ends_early && !self->may_exit) /* its owner may be passing on output still */
        sbx_wait(&self->changed, &self->mutex, SBX_NEVER);
    int64_t deadline = sbx_deadline_in(FAREWELL_MS);
    while ((self->stop_requests || self->calls_in_guest) &&
           sbx_wait(&self->changed, &self->mutex, deadline))
        continue;
}

static void end_on_signal(void *self)
{
    sbx_supervisor_end(self, "its supervisor was told to terminate");
}

static void take_head_start(struct sbx_supervisor *self, const json_t *request)
{
    const struct sbx_backend *backend = NULL;
    struct sbx_spec spec = sbx_spec_from_request(request);
    if (sbx_backend_of(request, &backend, NULL) == 0 && backend->head_start)
        backend->head_start(&spec, &self->head_start);
    if (self->head_start)
        sbx_huddle();
}

/* A short job is over first. */
static void disperse_soon(struct sbx_supervisor *self)
{
    int64_t deadline = sbx_deadline_in(HUDDLE_MS);
    sbx_lock(&self->mutex);
    while (!*self->reason && sbx_wait(&self->changed, &self->mutex, deadline))
        continue;
    bool is_ending = *self->reason;
    sbx_unlock(&self->mutex);
    if (!is_ending)
        sbx_disperse();
}

int sbx_supervisor_main(const void *request)
{
    /* Static, because other threads use them until the process exits. */
    static struct sbx_supervisor self = {.expires = SBX_NEVER};
    static struct sbx_cancel signalled;
    static struct sbx_cancel_watch watch = {end_on_signal, &self};
    if (request)
        take_head_start(&self, request);
    sbx_cancel_watch(&signalled, &watch);
    sbx_cancel_on_interrupt(&signalled);

    static struct sbx_client spawner = {&self, .is_spawner = true};
    self.owner = &spawner;
    if (sbx_connection_to_spawner(&spawner.stream, NULL) < 0 ||
        sbx_task_start(serve, &spawner, NULL, NULL) < 0)
        return 2;
    if (request)
        disperse_soon(&self);
    const char *deadline_passed = await_end(&self);
    sbx_supervisor_end(&self, "%s", deadline_passed ? deadline_passed : "");
    destroy(&self);
    say_farewell(&self);
    if (self.halted)
        self.backend->release(self.halted);
    return 0;
}
