/* The supervisor of a spare: waiting for it, and handing it to its first user. */
#include "base/clock.h"
#include "base/text.h"
#include "sandbox/state.h"
#include "sandbox/supervision.h"

void sbx_supervisor_release_spare(struct sbx_supervisor *self)
{
    if (self->is_held)
        sbx_wake_all(&self->changed);
    self->is_held = false;
}

int sbx_supervisor_ready(struct sbx_supervisor *self, struct sbx_call *call, json_t **result,
                         struct sbx_error *err)
{
    (void)call, (void)result;
    SBX_LOCKED(&self->mutex);
    sbx_supervisor_release_spare(self);
    while (self->phase == SBX_BOOTING) /* the boot has deadlines of its own */
        sbx_wait(&self->changed, &self->mutex, SBX_NEVER);
    return self->phase == SBX_RUNNING && !*self->reason
               ? 0
               : sbx_fail(err, SBX_INTERNAL, "it has ended");
}

int sbx_supervisor_withdraw(struct sbx_supervisor *self, struct sbx_call *call, json_t **result,
                            struct sbx_error *err)
{
    (void)call, (void)result;
    SBX_LOCKED(&self->mutex);
    if (!self->on_offer)
        return sbx_fail(err, SBX_CONFLICT, "this sandbox is not a free spare");
    self->on_offer = false;
    return 0;
}

/* With the mutex held, so that the end cannot come between the record and the state. */
static int become_ordinary(struct sbx_supervisor *self, const json_t *plan, const void *client,
                           struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *record = json_deep_copy(self->record);
    json_object_del(record, "spare");
    json_object_del(record, "pool");
    sbx_json_set_text(record, "name", sbx_json_string(plan, "name"));
    sbx_json_set_text(record, "created_at", sbx_timestamp_text(sbx_wall_clock()).text);
    if (!self->on_offer || *self->reason)
        return sbx_fail(err, SBX_CONFLICT, "this sandbox is not a free spare");
    if (sbx_state_rename(self->home, record, err) < 0)
        return -1;
    json_decref(self->record);
    self->record = SBX_TAKE(record);
    self->on_offer = false;
    self->is_spare = false;
    self->is_kept = false;
    self->owner = client;
    json_array_clear(self->spec.notes);
    json_array_extend(self->spec.notes, json_object_get(plan, "notes"));
    sbx_supervisor_set_deadlines(self, plan);
    return sbx_audit_add(&self->audit, "claimed", json_deep_copy(self->record), err);
}

int sbx_supervisor_claim(struct sbx_supervisor *self, const void *client, struct sbx_call *call,
                         json_t **result, struct sbx_error *err)
{
    const json_t *plan = sbx_call_params(call);
    if (sbx_supervisor_ready(self, call, result, err) < 0)
        return -1;
    struct sbx_patience patience = {sbx_call_cancellation(call),
                                    sbx_deadline_in(SBX_HEALTH_TIMEOUT_MS)};
    if (!json_equal(self->spec.traffic, json_object_get(plan, "traffic")))
        return sbx_fail(err, SBX_CONFLICT, "this spare did not get its network");
    if (sbx_peer_ask(self->guest, "hello", NULL, patience, NULL, err) < 0)
        return -1;
    sbx_lock(&self->mutex);
    int status = become_ordinary(self, plan, client, err);
    sbx_unlock(&self->mutex);
    return status < 0 ? -1 : sbx_supervisor_status(self, call, result, err);
}
