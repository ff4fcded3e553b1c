/* A checkpoint is a sandbox's files under a name: SBX_HOME/checkpoints/NAME.json, which is an
 * origin (backend/backend.h) with `checkpoint`, `sandbox`, `system` and `created_at`. */
#pragma once

#include "sandbox/session.h"

/* Refuses a name that is malformed or taken. */
int sbx_checkpoint_check_name(const char *home, const char *name, struct sbx_error *err);
/* Returns when it is on the disk. Gives its description, as in a list. */
int sbx_checkpoint_save(const struct sbx_context *context, const struct sbx_session *session,
                        const char *name, const json_t *origin, json_t **out,
                        struct sbx_error *err);
int sbx_checkpoint_read(const char *home, const char *name, json_t **out, struct sbx_error *err);
/* Sandboxes that started from it keep their files. */
int sbx_checkpoint_remove(const char *home, const char *name, struct sbx_error *err);

/* [{name, backend, system, image, sandbox, created_at, workspace, usable, problem}], by name. */
int sbx_checkpoint_list(const struct sbx_context *context, json_t **out, struct sbx_error *err);

/* Sets `backend` and `workspace` in the options as their checkpoint has them, if they have `from`
 * and lack those. */
int sbx_checkpoint_fill_in(const struct sbx_context *context, json_t *options,
                           struct sbx_error *err);
/* Has a boot request start from the options' checkpoint, if they name one. Refuses if that could
 * not give the machine that it kept. */
int sbx_plan_from_checkpoint(const struct sbx_context *context, const json_t *options, json_t *plan,
                             struct sbx_error *err);
