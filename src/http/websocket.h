/* WebSocket (RFC 6455) as a stream: each write is one binary message, and reads give the bytes of
 * all messages in order. A reader answers pings, and sends one after a silence, so that a proxy
 * keeps the connection and a host that has vanished is noticed. */
#pragma once

#include "http/client.h"
#include "http/server.h"

/* Whether the request asks for a WebSocket. */
bool sbx_wants_websocket(const struct sbx_exchange *exchange);
/* Answers 101, with any fields that were added (such as Sec-WebSocket-Protocol). If the handshake
 * is wrong it fails without answering. Close the stream before the handler returns. */
int sbx_websocket_accept(struct sbx_exchange *exchange, struct sbx_stream **out,
                         struct sbx_error *err);

/* `request` has no method, fields or body. If the server answers with anything but 101, this
 * succeeds, leaves *out alone, and the response says why. */
int sbx_websocket_connect(const struct sbx_http_request *request, struct sbx_http *response,
                          struct sbx_stream **out, struct sbx_error *err);

/* Over a connection whose handshake is done. A client's stream takes the connection, also on
 * failure; a server's only borrows it. */
int sbx_websocket_open(struct sbx_http_connection *connection, bool is_client,
                       struct sbx_stream **out, struct sbx_error *err);
