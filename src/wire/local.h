#pragma once

#include "wire/call.h"

/* sbx_peer_connect() for a connection of base/ipc.h. A process that is solo (base/solo.h) stays so
 * for a few milliseconds more, by reading its own replies. */
int sbx_peer_connect_locally(struct sbx_stream *stream, const char *name, struct sbx_peer **out,
                             struct sbx_error *err);
