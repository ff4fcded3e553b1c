/* Carrying bytes between a sandbox's sockets and ours. */
#pragma once

#include "http/posix/sockets.h"

/* On 127.0.0.1. With *port 0, sets it to a free one. Returns the descriptor. */
int sbx_listen_on_loopback(const struct sbx_inside *inside, int *port, struct sbx_error *err);
bool sbx_send_all(struct sbx_socket socket, const void *data, size_t size);

/* Passes bytes on until `from` ends, and then passes that on too. Returns how many. */
int64_t sbx_pump(struct sbx_socket from, struct sbx_socket to);
/* A server may never answer, and a client that has left looks like one that has only finished
 * sending. If `near` has, waits until it has ended both ways or is found dead, and ends `far`. */
void sbx_end_together(struct sbx_socket near, struct sbx_socket far);
/* Both ways at once, adding to the counts. */
void sbx_join_sockets(struct sbx_socket near, struct sbx_socket far, int64_t *sent,
                      int64_t *received);
