/* An HTTP/1.1 server with a thread for each connection. What is malformed, ambiguous, too large or
 * too slow is refused here; a handler sees only a request with one meaning. */
#pragma once

#include "http/connection.h"

enum {
    SBX_HTTP_LARGEST_HEAD = 32 << 10,
    SBX_HTTP_MOST_CONNECTIONS = 1024, /* beyond it, the longest wait for a request is cut short */
    SBX_HTTP_HEAD_MS = 5000,          /* from a request's first byte to its head's end */
    SBX_HTTP_BODY_MS = 10000,         /* for a body, and a second more for each 64 KiB that came */
    SBX_HTTP_IDLE_MS = 60000,         /* between requests; before the first, SBX_HTTP_HEAD_MS */
    SBX_HTTP_WRITE_MS = 30000,        /* for a client that has stopped reading */
};

/* One request and its response. It lasts until the handler returns. */
struct sbx_exchange {
    const char *method; /* these four are "" in a request that was refused before they were known */
    const char *target; /* as it came: a path that starts with a slash, and any query */
    const char *path;   /* not decoded */
    const char *query;  /* after the question mark, or "" */
    const char *peer;   /* the client's address */
    struct sbx_http request;     /* sbx_http_field(&exchange->request, "Host") */
    int status;                  /* what was answered; 0 until then */
    int refusal;                 /* after a read of the body has failed: 400, 408 or 413 */
    struct sbx_cancel *stopping; /* requested when the server stops */

    /* The server's own. */
    struct sbx_http_connection *connection;
    struct sbx_buf fields;
    int64_t body_deadline;
    bool is_streaming;
    bool is_last;
};

struct sbx_http_service {
    /* Must answer. With the body unread, the connection is closed after the answer. */
    void (*handle)(void *context, struct sbx_exchange *exchange);
    /* Optional: words the server's own refusals, by answering with that status. */
    void (*refuse)(void *context, struct sbx_exchange *exchange, int status,
                   const struct sbx_error *why);
    void *context;
};

struct sbx_http_server;

/* With *port 0, sets it to a free one. */
int sbx_http_server_start(const char *host, int *port, const struct sbx_http_service *service,
                          struct sbx_http_server **out, struct sbx_error *err);
/* Interrupts every connection, and returns when every handler has. Accepts NULL. */
void sbx_http_server_stop(struct sbx_http_server *server);

/* Adds the whole body to `out`. One that is announced as larger than `most` is refused unread. */
int sbx_exchange_read_body(struct sbx_exchange *exchange, size_t most, struct sbx_buf *out,
                           struct sbx_error *err);
/* Adds the next part of the body. Returns its size, 0 at the end, or -1. */
ptrdiff_t sbx_exchange_read_some(struct sbx_exchange *exchange, struct sbx_buf *out,
                                 struct sbx_error *err);
/* For a handler that waits: whether the client has gone. */
bool sbx_exchange_is_abandoned(struct sbx_exchange *exchange);

/* A field for the response. One that holds a control character is left out. */
void sbx_exchange_add_field(struct sbx_exchange *exchange, const char *name, const char *value);
/* The whole response. `type` may be NULL. The answer to HEAD goes without its body. */
int sbx_exchange_respond(struct sbx_exchange *exchange, int status, const char *type,
                         const void *body, size_t size, struct sbx_error *err);
/* A response in parts, each sent at once. It ends when the handler returns. One thread at a time.
 */
int sbx_exchange_begin(struct sbx_exchange *exchange, int status, const char *type,
                       struct sbx_error *err);
int sbx_exchange_send(struct sbx_exchange *exchange, const void *data, size_t size,
                      struct sbx_error *err);
/* The connection itself, from the first byte not yet read and with no deadline on reads, for a
 * handler that writes its own answer. It stays the server's, which closes it afterwards. */
struct sbx_http_connection *sbx_exchange_take_over(struct sbx_exchange *exchange, int status);
