#include "base/huddle.h"

#include <sched.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/posix/process.h"
#include "base/text.h"

static _Atomic enum {
    NEVER_HUDDLED,
    HUDDLING,
    DISPERSED
} state;
static cpu_set_t usual;

void sbx_huddle(void)
{
    int processor = sched_getcpu();
    if (processor < 0 || !sbx_proc_has_our_numbers() ||
        sched_getaffinity(0, sizeof usual, &usual) < 0)
        return;
    cpu_set_t here;
    CPU_ZERO(&here);
    CPU_SET((unsigned)processor, &here);
    if (sched_setaffinity(0, sizeof here, &here) == 0)
        state = HUDDLING;
}

void sbx_leave_huddle(bool even_if_it_lasts)
{
    if (state == DISPERSED || (state == HUDDLING && even_if_it_lasts))
        sched_setaffinity(0, sizeof usual, &usual);
}

/* A thread that is too new for the listing leaves by itself, as it starts. */
void sbx_disperse(void)
{
    if (state != HUDDLING)
        return;
    state = DISPERSED;
    SBX_AUTO_NAMES struct sbx_names threads = {0};
    sbx_list_folder("/proc/self/task", &threads, NULL);
    for (size_t i = 0; i < threads.count; i++) {
        int64_t id = 0;
        if (sbx_parse_integer(threads.items[i], &id))
            sched_setaffinity((pid_t)id, sizeof usual, &usual);
    }
}
