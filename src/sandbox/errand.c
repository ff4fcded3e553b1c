/* A sandbox that is there for its owner's one command, and whose plan says so with `errand`. It
 * spares that command two waits for the client: the boot's reply leaves before the guest has
 * answered, and the end begins before the client asks for it. */
#include "base/clock.h"
#include "sandbox/supervision.h"

static int await_boot(struct sbx_supervisor *self, struct sbx_error *err)
{
    SBX_LOCKED(&self->mutex);
    while (self->phase == SBX_BOOTING) /* the boot has deadlines of its own */
        sbx_wait(&self->changed, &self->mutex, SBX_NEVER);
    if (self->phase != SBX_BOOT_FAILED)
        return 0;
    *err = self->boot_error;
    /* To the client, these two would be the command's own failures. */
    if (err->code == SBX_NOT_FOUND || err->code == SBX_DENIED)
        err->code = SBX_INTERNAL;
    return -1;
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
    if (await_boot(self, err) < 0 || sbx_supervisor_relay(self, call, result, err) < 0)
        return -1;
    if (!needs_no_explanation(self, *result))
        return 0;
    sbx_lock(&self->mutex);
    self->awaits_stop = !*self->reason;
    sbx_unlock(&self->mutex);
    sbx_supervisor_end(self, SBX_COMMAND_ENDED);
    return 0;
}
