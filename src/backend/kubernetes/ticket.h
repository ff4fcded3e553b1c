/* What it takes to find a sandbox's pod again, and be let in: {schema, context, namespace, pod,
 * owner, key}. It lies in the sandbox's live folder from before the pod is made. */
#pragma once

#include "backend/backend.h"

/* The context is fixed now, since the user may switch to another while the sandbox lives. */
int sbx_ticket_issue(const struct sbx_boot *boot, json_t **out, struct sbx_error *err);
/* NULL if the folder has none. */
json_t *sbx_ticket_read(const char *folder);
