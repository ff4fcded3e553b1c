/* `sbx doctor`'s check of a backend for commands. */
#pragma once

#include "ops/op.h"

/* A new name in `path` or in its nearest parent that exists, so that a trial leaves no folder. */
char *sbx_trial_folder_near(const char *path);

/* Runs and times a real job, in a folder beside sbx's own that it removes, and adds the check. */
void sbx_check_trial_job(const struct sbx_context *context, const struct sbx_backend *backend,
                         json_t *checks);
