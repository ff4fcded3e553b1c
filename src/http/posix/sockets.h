/* TCP for threads that must end on request. Sockets are non-blocking, and every wait also watches
 * `stop`, a descriptor that becomes readable when it is time to give up. */
#pragma once

#include <sys/socket.h>

#include "base/error.h"
#include "http/posix/address.h"

enum {
    SBX_MOST_ADDRESSES = 16
};

struct sbx_addresses {
    size_t count;
    struct sbx_address items[SBX_MOST_ADDRESSES];
};

/* Makes sockets in a sandbox's network. In its place, NULL means our own network. */
struct sbx_inside {
    int (*open_socket)(void *context, int family); /* -1 with errno */
    void *context;
};

struct sbx_socket {
    int fd;
    int stop;
};

/* With *port 0, sets it to a free one. Returns the descriptor. */
int sbx_listen_at(const struct sbx_inside *inside, const struct sbx_address *address, int *port,
                  struct sbx_error *err);
/* Lifts this process's limit from the usual 1,024. */
void sbx_allow_more_descriptors(void);
/* A connection's other end. */
struct sbx_endpoint sbx_peer_of(int fd);

int sbx_resolve(const struct sbx_endpoint *endpoint, int stop, struct sbx_addresses *out,
                struct sbx_error *err);
/* To the first that answers, which is put in `chosen` unless that is NULL. Returns the descriptor.
 */
int sbx_dial(const struct sbx_inside *inside, const struct sbx_addresses *addresses, int port,
             int stop, struct sbx_address *chosen, struct sbx_error *err);

/* Bytes read, 0 at the end, or -1. */
ptrdiff_t sbx_receive(struct sbx_socket socket, void *data, size_t size, int64_t deadline);
/* Gives up when it has got nowhere for as long as `patience`. */
bool sbx_send_within(struct sbx_socket socket, const void *data, size_t size, int64_t patience);
/* After a call has failed: whether it is worth making again, once the socket is ready. */
bool sbx_may_retry(struct sbx_socket socket, short events, int64_t deadline);

struct sbx_tcp;
/* Of a connection that http/tcp.h has made. */
struct sbx_socket sbx_socket_of(const struct sbx_tcp *tcp);
