/* Removing old runs: when `sbx gc` asks, and now and then by itself, in a process of its own.
 *
 * pruning.json holds {schema, since}. The file's date is that of the last pruning, and `since` is
 * the first run that may go unasked: older ones were made by an sbx that never removed any. */
#pragma once

#include "policy/config.h"

#define SBX_PRUNER_ARGUMENT "__prune"

/* keep_runs_days in milliseconds, or SBX_NEVER. */
int64_t sbx_age_of_old_runs(const struct sbx_config *config);

/* Removes every run that ended at least `age` ago, and adds its id to `removed`. */
int sbx_remove_old_runs(const char *home, int64_t age, json_t *removed, struct sbx_error *err);

/* After the boot of sandbox `id`. Unless pruning is due, this only looks at one file's date. */
void sbx_prune_when_due(const struct sbx_config *config, const char *id);
/* The whole life of the process that it starts. Returns its exit status. */
int sbx_pruner_main(void);

/* Whether this is the run of a server's sandbox that this client has not seen end. */
bool sbx_run_may_live_on(const char *run);
