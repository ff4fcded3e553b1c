#pragma once

#include "sandbox/session.h"

/* A flow through a server writes its report on the client. This gives the server a copy, for its
 * live view. The user has the original, so a failure is only logged. */
void sbx_share_report(const struct sbx_session *session, const json_t *result);
