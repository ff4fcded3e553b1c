/* A machine elsewhere outlives a supervisor that was killed, for as long as its lease lasts. A kept
 * sandbox's live folder has revival.json, {schema, request, expires_at}, with which another
 * supervisor can take over; what else it must know is in the audit log. */
#pragma once

#include "sandbox/context.h"

/* 1 if the sandbox has a new supervisor, and 0 if it needs none or can have none. A failure ends
 * it. This must come before anything lists the home's sandboxes, which clears the abandoned. */
int sbx_revive(const struct sbx_context *context, const char *id, struct sbx_error *err);
