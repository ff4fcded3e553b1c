/* File descriptors, for code that is POSIX-only anyway. */
#pragma once

#include "base/stream.h"

#define SBX_AUTO_FD SBX_AUTO(sbx_close_fd)

/* Closes it if it is open, keeping errno, and sets it to -1. */
void sbx_close_fd(int *fd);
int sbx_take_fd(int *fd);
/* As openat() with O_CLOEXEC, but ELOOP if any part of the path is a link. */
int sbx_open_plainly(int folder, const char *path, int flags);

/* A pair of Unix sockets of that type, both closed on exec. Returns the other end. */
int sbx_socket_pair(int type, int *ours, struct sbx_error *err);
/* Writes out the whole file system that holds this folder, so that it survives a power cut. */
int sbx_flush_to_disk(const char *folder, struct sbx_error *err);

/* Takes the descriptor, also on failure. */
int sbx_stream_from_fd(int fd, struct sbx_stream **out, struct sbx_error *err);
/* Likewise for a file opened with O_APPEND: a write that falls short is taken back. */
int sbx_stream_from_log_fd(int fd, struct sbx_stream **out, struct sbx_error *err);

/* Of a stream from those two. It stays the stream's. */
int sbx_fd_of_stream(const struct sbx_stream *stream);

/* False once the deadline has passed with nothing to read and the other end still open. */
bool sbx_wait_readable(int fd, int64_t deadline);

/* One message on a Unix socket, with a descriptor or -1. Receiving is false at the socket's end.
 * Both make only system calls. */
bool sbx_send_with_fd(int socket, const void *data, size_t size, int fd);
bool sbx_receive_with_fd(int socket, void *data, size_t size, int *fd);

/* In a child before exec: makes fds[i] descriptor i (-1 is /dev/null), closes all others, and
 * resets signals. At most 8. Async-signal-safe. */
int sbx_prepare_child(const int *fds, int count);

/* Starts a program, searched on PATH, with those descriptors, in a session of its own. With `pid`
 * the caller must reap it; with NULL it is detached. */
int sbx_spawn(const char *const *argv, const int *fds, int count, int *pid, struct sbx_error *err);
/* Likewise, but it is killed when the calling thread ends, however that happens. */
int sbx_spawn_tethered(const char *const *argv, const int *fds, int count, int *pid,
                       struct sbx_error *err);
/* NULL if it is not on PATH or in the system's folders. */
char *sbx_find_program(const char *name);
