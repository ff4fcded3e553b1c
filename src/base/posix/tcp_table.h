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

/* Returns false when it has seen enough. */
typedef bool sbx_tcp_visitor(void *context, const struct sbx_tcp_row *row);

/* `name` is tcp or tcp6. Listeners come first. */
void sbx_read_tcp_table(pid_t process, const char *name, sbx_tcp_visitor *visit, void *context);
/* Likewise, of one that is open. */
void sbx_read_tcp_rows(FILE *table, sbx_tcp_visitor *visit, void *context);

/* An array of those on which its loopback would answer. */
json_t *sbx_listening_ports(pid_t process);
