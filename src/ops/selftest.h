/* `sbx doctor --selftest`: the samples, through every feature of a backend. */
#pragma once

#include "ops/op.h"

struct sbx_selftest_subject {
    const struct sbx_backend *backend; /* NULL if there is none */
    bool is_usable;
    const char *absence; /* why this system can never have it, or NULL */
};

/* To `doctor`'s result it adds `selftest` ([{name, status, detail, duration_ms}], where a status is
 * pass, failed, not_applicable or not_run), `system` and `report`, and updates `ok`. The second
 * subject is passed over unless there are checks for its kind. */
int sbx_selftest(const struct sbx_context *context, const struct sbx_selftest_subject subjects[2],
                 json_t *result, struct sbx_error *err);
