#pragma once

#include "base/error.h"

/* Lets every process use the processors in the mask, after a boot on one of them. */
int release_processors(uint64_t mask, struct sbx_error *err);
