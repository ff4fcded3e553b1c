/* Connections between sbx's own processes on one machine: a Unix socket or a named pipe that only
 * this user can open. A listener is named by a folder, which may be as long as paths get. */
#pragma once

#include "base/stream.h"

struct sbx_listener;

int sbx_listen(const char *folder, struct sbx_listener **out, struct sbx_error *err);
/* Waits for the next client. Fails after sbx_listener_interrupt(). */
int sbx_accept(struct sbx_listener *listener, struct sbx_stream **out, struct sbx_error *err);
void sbx_listener_interrupt(struct sbx_listener *listener);
void sbx_listener_close(struct sbx_listener *listener);

int sbx_connect(const char *folder, struct sbx_stream **out, struct sbx_error *err);

/* Starts this executable again with one argument, detached from our terminal and lifetime, and
 * returns a connection to it. It inherits nothing else but, if asked, our stderr. */
int sbx_spawn_self(const char *argument, bool share_stderr, struct sbx_stream **out,
                   struct sbx_error *err);
/* In that process: the other end. */
int sbx_connection_to_spawner(struct sbx_stream **out, struct sbx_error *err);
/* In that process: lets go of the shared stderr, whose reader may be waiting for it to close. */
void sbx_release_stderr(void);
