/* Supervisors as parents and children. A child keeps a call open to its parent for as long as it
 * lives, and ends when that call does: so it ends also if its parent is killed. */
#include "base/clock.h"
#include "sandbox/state.h"
#include "sandbox/supervision.h"

enum {
    CHILDREN_TIMEOUT_MS = 2 * 60 * 1000
};

static int check_is_running(const struct sbx_supervisor *self, struct sbx_error *err)
{
    if ((self->phase == SBX_RUNNING || self->phase == SBX_SEALING) && !*self->reason &&
        !self->is_spare)
        return 0;
    sbx_fail(err, SBX_CONFLICT, "the parent sandbox is starting or stopping");
    return sbx_hint(err, "`sbx list` shows those that are running");
}

int sbx_supervisor_bequeath(struct sbx_supervisor *self, struct sbx_call *call, json_t **result,
                            struct sbx_error *err)
{
    (void)call;
    SBX_LOCKED(&self->mutex);
    sbx_supervisor_await_sealing(self);
    return check_is_running(self, err) < 0 || sbx_supervisor_check_cargo(self, err) < 0
               ? -1
               : sbx_json_give(json_deep_copy(self->request), result, err);
}

static void wake(void *pointer)
{
    struct sbx_supervisor *self = pointer;
    SBX_LOCKED(&self->mutex);
    sbx_wake_all(&self->changed);
}

static void tell(struct sbx_call *call, const char *news)
{
    SBX_AUTO_JSON json_t *event = json_pack("{s:b}", news, true);
    sbx_call_event(call, event, NULL);
}

static void await_departure(struct sbx_supervisor *self, struct sbx_call *call, bool or_own_end)
{
    SBX_LOCKED(&self->mutex);
    while (!sbx_call_cancellation(call)->requested && !(or_own_end && *self->reason))
        sbx_wait(&self->changed, &self->mutex, SBX_NEVER);
}

int sbx_supervisor_adopt(struct sbx_supervisor *self, struct sbx_call *call, json_t **result,
                         struct sbx_error *err)
{
    (void)result;
    sbx_lock(&self->mutex);
    int status = check_is_running(self, err);
    self->children += status == 0;
    sbx_unlock(&self->mutex);
    if (status < 0)
        return -1;
    sbx_audit_add(&self->audit, "child_started",
                  json_pack("{s:s}", "child", sbx_json_text(sbx_call_params(call), "sandbox")),
                  NULL);

    struct sbx_cancel_watch watch = {wake, self};
    sbx_cancel_watch(sbx_call_cancellation(call), &watch);
    tell(call, "adopted");
    await_departure(self, call, true);
    tell(call, "ending");
    await_departure(self, call, false);
    sbx_cancel_unwatch(sbx_call_cancellation(call), &watch);

    SBX_LOCKED(&self->mutex);
    self->children--;
    self->idle_since = sbx_now();
    sbx_wake_all(&self->changed);
    return 0;
}

void sbx_supervisor_await_children(struct sbx_supervisor *self)
{
    int64_t deadline = sbx_deadline_in(CHILDREN_TIMEOUT_MS);
    SBX_LOCKED(&self->mutex);
    while (self->children && sbx_wait(&self->changed, &self->mutex, deadline))
        continue;
}

/* The call stays open until this process exits, which tells the parent that nothing is left. */
static void follow_parent(void *pointer)
{
    struct sbx_supervisor *self = pointer;
    struct sbx_message message;
    sbx_call_next(self->call_to_parent, &message, NULL);
    sbx_supervisor_end(self, "its parent ended");
}

int sbx_supervisor_join_parent(struct sbx_supervisor *self, struct sbx_error *err)
{
    const char *parent = sbx_json_string(self->request, "parent");
    if (!parent)
        return 0;
    SBX_AUTO_FREE char *folder = sbx_live_folder(self->home, parent);
    SBX_AUTO_JSON json_t *params = json_pack("{s:s}", "sandbox", self->id);
    struct sbx_stream *stream = NULL;
    struct sbx_message message;
    if (sbx_connect(folder, &stream, err) < 0 ||
        sbx_peer_connect(stream, "the parent sandbox", &self->parent, err) < 0 ||
        sbx_call_start(self->parent, "adopt", params,
                       (struct sbx_patience){&self->ending, SBX_NEVER}, &self->call_to_parent,
                       err) < 0 ||
        sbx_call_next(self->call_to_parent, &message, err) < 0)
        return sbx_fail_within(err, "cannot become a child of %s", parent);
    return sbx_thread_start(follow_parent, self, NULL, err);
}
