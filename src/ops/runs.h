/* Runs as `sbx runs` lists them. */
#pragma once

#include "base/json.h"

/* NULL for a spare. */
json_t *sbx_describe_run(const char *home, const char *id);
/* The newest `most`, oldest first. */
int sbx_describe_runs(const char *home, size_t most, json_t **runs, struct sbx_error *err);
