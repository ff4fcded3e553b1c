#include "base/hosted.h"

#include <stdatomic.h>

static const char *_Atomic hosted_executable;

void sbx_become_hosted(const char *executable)
{
    hosted_executable = executable;
}

const char *sbx_hosted_executable(void)
{
    return hosted_executable;
}
