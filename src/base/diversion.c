#include "base/diversion.h"

static struct {
    struct sbx_mutex mutex;
    bool (*handle)(void *context, int number);
    void *context;
} diversion;

void sbx_divert_signals(bool (*handle)(void *context, int number), void *context)
{
    SBX_LOCKED(&diversion.mutex);
    diversion.handle = handle;
    diversion.context = context;
}

bool sbx_signal_is_diverted(int number)
{
    SBX_LOCKED(&diversion.mutex);
    return diversion.handle && diversion.handle(diversion.context, number);
}
