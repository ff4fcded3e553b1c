/* Windows brings threads of its own for Ctrl-C, and cannot fork, so no process is solo. */
#include "base/solo.h"

#include "base/system.h"

void sbx_solo_begin(struct sbx_cancel *cancel)
{
    sbx_cancel_on_interrupt(cancel);
}

void sbx_solo_leave(void)
{
}

void sbx_solo_end(void)
{
}

bool sbx_is_solo(void)
{
    return false;
}

bool sbx_solo_wait(struct sbx_stream *connection, int64_t deadline)
{
    (void)connection, (void)deadline;
    return false;
}

int sbx_solo_fork(const char *argument, bool share_stderr, int (*run)(const void *context),
                  const void *context, struct sbx_stream **out, struct sbx_error *err)
{
    (void)argument, (void)share_stderr, (void)run, (void)context, (void)out;
    return sbx_fail(err, SBX_UNSUPPORTED, "Windows cannot copy a process");
}
