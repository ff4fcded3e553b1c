/* A jail's network, as seen and used from outside it. None of this needs root. */
#pragma once

#include <sys/types.h>

#include "base/json.h"
#include "base/stream.h"

/* A descriptor that is opened in the jail's network, and stays there; or -1 with errno. `init` is a
 * pidfd, and `open_it` may only make system calls. */
int sbx_jail_open(int init, int (*open_it)(const void *context), const void *context);
/* Likewise a non-blocking socket. */
int sbx_jail_socket(int init, int family, int type, int protocol);

/* Connects to a port of its loopback. SBX_NOT_FOUND if nothing listens there. */
int sbx_jail_dial(pid_t init, int port, struct sbx_stream **out, struct sbx_error *err);

/* The name of the program that has connected from one port of the loopback to another, or NULL. */
json_t *sbx_jail_find_client(pid_t init, int from, int to);
