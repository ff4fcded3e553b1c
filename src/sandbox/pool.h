/* Spares: sandboxes booted ahead of need and never used. Claiming one makes it an ordinary sandbox,
 * so none is ever used twice. A spare ends when it has been idle, like any other.
 *
 * A long-lived client keeps a spare of its own, which ends with it. The pool's spares belong to
 * nobody, and whoever claims one puts its replacement in. */
#pragma once

#include "sandbox/session.h"

/* Starts zeroed. Several threads may use it. */
struct sbx_spare {
    struct sbx_mutex mutex;
    struct sbx_session *session;
    json_t *settings;
};

void sbx_spare_release(struct sbx_spare *spare);

/* An owned session on a spare that was booted with the plan's settings, or NULL. */
struct sbx_session *sbx_claim_spare(const struct sbx_context *context, const json_t *plan);
/* Starts booting what sbx_session_take() left due: the pool's replacement, and the context's own
 * next spare if it keeps one. Accepts NULL, and a second call. */
void sbx_replace_spare(const struct sbx_context *context, struct sbx_session *session);

/* Leaves `size` spares in the pool, all with the plan's settings and ready, and gives their ids.
 * With a size of 0 the plan may be NULL. */
int sbx_pool_resize(const struct sbx_context *context, const json_t *plan, size_t size,
                    json_t **out, struct sbx_error *err);
