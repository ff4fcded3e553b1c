/* A sandbox that is there for its owner's one command, as its plan says with `errand`. The boot's
 * reply leaves before the guest has answered, and the end begins before the client asks for it. No
 * thread follows the guest: the command's call notices if it goes. */
#include "sandbox/supervision.h"

int sbx_supervisor_offer_errand(struct sbx_supervisor *self, struct sbx_call *call, json_t **result,
                                struct sbx_error *err)
{
    (void)call;
    int status = sbx_supervisor_forecast(self, result, err);
    SBX_LOCKED(&self->mutex);
    self->phase = SBX_HALF_BOOTED;
    if (*self->reason)
        sbx_wake_all(&self->changed);
    return status;
}

static int finish_boot(struct sbx_supervisor *self, struct sbx_call *call, struct sbx_error *err)
{
    sbx_lock(&self->mutex);
    bool is_due = self->phase == SBX_HALF_BOOTED && !*self->reason;
    if (is_due)
        self->phase = SBX_BOOTING;
    sbx_unlock(&self->mutex);
    if (!is_due || sbx_supervisor_finish_boot(self, call, err) == 0)
        return 0;
    /* To the client, these two would be the command's own failures. */
    if (err->code == SBX_NOT_FOUND || err->code == SBX_DENIED)
        err->code = SBX_INTERNAL;
    return -1;
}

void sbx_supervisor_prepare_end(struct sbx_supervisor *self)
{
    SBX_LOCKED(&self->mutex);
    if (self->is_errand && self->machine && self->backend->prepare_end)
        self->backend->prepare_end(self->machine);
}

/* Otherwise the client asks for the sandbox's status first. */
static bool needs_no_explanation(const struct sbx_supervisor *self, const json_t *result)
{
    return sbx_json_int(result, "exit_code", -1) == 0 && !sbx_json_bool(result, "out_of_memory") &&
           !sbx_spec_records_refusals(&self->spec);
}

int sbx_supervisor_run_errand(struct sbx_supervisor *self, struct sbx_call *call, json_t **result,
                              struct sbx_error *err)
{
    if (finish_boot(self, call, err) < 0 || sbx_supervisor_relay(self, call, result, err) < 0)
        return -1;
    if (!needs_no_explanation(self, *result))
        return 0;
    sbx_lock(&self->mutex);
    self->ends_early = true;
    sbx_unlock(&self->mutex);
    sbx_supervisor_end(self, SBX_COMMAND_ENDED);
    return 0;
}
