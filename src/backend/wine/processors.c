#include "backend/wine/processors.h"

#include <sched.h>
#include <unistd.h>

#include "base/core.h"

enum {
    MOST_IN_MASK = 63 /* it travels as a JSON integer */
};

uint64_t sbx_wine_processors(void)
{
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) < 0 || CPU_COUNT(&allowed) < 2)
        return 0;
    /* Wine refuses a number that is not below the count of those that are online. */
    long known = SBX_MIN(sysconf(_SC_NPROCESSORS_ONLN), MOST_IN_MASK);
    uint64_t mask = 0;
    for (long number = 0; number < known; number++)
        mask |= (uint64_t)(CPU_ISSET((size_t)number, &allowed) != 0) << number;
    return __builtin_popcountll(mask) == CPU_COUNT(&allowed) ? mask : 0;
}
