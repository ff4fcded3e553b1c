/* The part of Wine's boot that is left to its first program. On Windows, neither does anything. */
#pragma once

#include "base/error.h"

/* Wine starts it on first use. Left to the first app, its process would count as the app's. If
 * sbx-wine-init has it under way, this returns once a program can start, before it is finished. */
int start_desktop(bool is_under_way, struct sbx_error *err);

/* Returns when that is done, and this process is connected to it. */
void join_desktop(void);
