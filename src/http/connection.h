/* A connection from which messages are read. As a stream it gives the bytes that follow the last
 * message, so that another protocol can take over. */
#pragma once

#include "http/message.h"
#include "http/tcp.h"

struct sbx_http_connection {
    struct sbx_stream stream;
    struct sbx_tcp *tcp;
    size_t start; /* of the input that has come and was not yet taken */
    size_t end;
    char input[16 << 10];
};

/* Takes `tcp`, also on failure. Closing the stream closes both. */
int sbx_http_connection_open(struct sbx_tcp *tcp, struct sbx_http_connection **out,
                             struct sbx_error *err);
/* Waits until there is input. Returns how much, 0 at the end, or -1. */
ptrdiff_t sbx_http_await_input(struct sbx_http_connection *connection, struct sbx_error *err);
/* Reads on until the message has its head; after that, until it has some body or is complete. */
int sbx_http_read_more(struct sbx_http_connection *connection, struct sbx_http *message,
                       struct sbx_error *err);
