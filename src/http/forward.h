/* A reverse proxy's work for one request. */
#pragma once

#include "http/server.h"

/* Sends the request to `upstream`, which serves only this one, and passes its response back. Both
 * messages are parsed and framed anew, because the client may be a proxy that will use its
 * connection for someone else next. A WebSocket is joined until either side ends.
 *
 * `scheme` is what the visitor used. On failure, nothing has been answered. */
int sbx_exchange_forward(struct sbx_exchange *exchange, struct sbx_http_connection *upstream,
                         const char *scheme, struct sbx_error *err);
