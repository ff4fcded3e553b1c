/* The part of Wine's boot that is left to its first program. On Windows, neither does anything. */
#pragma once

#include "base/error.h"

/* Wine starts it on first use. Left to the first app, its process would count as the app's. Returns
 * once a program can be started, with the desktop still being drawn. */
int start_desktop(struct sbx_error *err);

/* Returns when that is done, and this process is connected to it. */
void join_desktop(void);
