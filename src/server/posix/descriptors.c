#include "server/descriptors.h"

#include <sys/resource.h>

#include "base/core.h"

enum {
    WANTED = 16384
};

void sbx_allow_many_descriptors(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) < 0 || limit.rlim_cur >= WANTED)
        return;
    limit.rlim_cur = SBX_MIN(limit.rlim_max, WANTED);
    setrlimit(RLIMIT_NOFILE, &limit);
}
