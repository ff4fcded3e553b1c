/* The TCP sockets of the network that a process is in. */
#pragma once

#include <sys/types.h>

#include "base/json.h"

/* A line of /proc/PID/net/tcp */
struct sbx_tcp_row {
    const char *address; /* in hexadecimal, a word at a time in the machine's byte order */
    long port;
    long peer_port;
    long state;
    const char *inode;
};

/* `name` is tcp or tcp6. `visit` returns false when it has seen enough. Listeners come first. */
void sbx_read_tcp_table(pid_t process, const char *name,
                        bool (*visit)(void *, const struct sbx_tcp_row *), void *context);

/* An array of those on which its loopback would answer. */
json_t *sbx_listening_ports(pid_t process);
