/* The part of Wine's boot that is left to its first program. */
#pragma once

#include "base/error.h"

/* Wine starts it on first use. Left to the first app, its process would count as the app's. */
void start_desktop(void);

/* Lets every process use the processors in the mask, after a boot on one of them. */
int release_processors(uint64_t mask, struct sbx_error *err);
