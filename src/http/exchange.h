/* Between the server's connections and the requests on them. */
#pragma once

#include "http/server.h"

/* Reads the next request, whose first bytes have come, and has the service answer or refuse it.
 * `on_head` is called when the wait for its head is over. Returns whether another may follow. */
bool sbx_http_serve_request(struct sbx_http_connection *connection,
                            const struct sbx_http_service *service, struct sbx_cancel *stopping,
                            void (*on_head)(void *), void *argument);
