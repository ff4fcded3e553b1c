#include "net/sockets.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/posix/fd.h"
#include "base/thread.h"

enum {
    CHUNK = 64 << 10,
    BULK = 1 << 20, /* from here on a stream is worth a pipe, of which a user gets only so many */
    PROBE_SECONDS = 10,
};

int sbx_listen_on_loopback(const struct sbx_inside *inside, int *port, struct sbx_error *err)
{
    return sbx_listen_at(inside, &sbx_loopbacks[0], port, err);
}

bool sbx_send_all(struct sbx_socket socket, const void *data, size_t size)
{
    return sbx_send_within(socket, data, size, SBX_NEVER);
}

/* Both move what has come, and return how much: 0 at the end, or -1. */
static ptrdiff_t copy_some(struct sbx_socket from, struct sbx_socket to)
{
    char chunk[CHUNK];
    ptrdiff_t count = sbx_receive(from, chunk, sizeof chunk, SBX_NEVER);
    return count > 0 && !sbx_send_all(to, chunk, (size_t)count) ? 0 : count;
}

static ptrdiff_t splice_some(struct sbx_socket from, const int *pipe, struct sbx_socket to)
{
    ssize_t count = 0;
    while ((count = splice(from.fd, NULL, pipe[1], NULL, BULK, SPLICE_F_NONBLOCK)) < 0 &&
           sbx_may_retry(from, POLLIN, SBX_NEVER))
        continue;
    for (ssize_t left = count; left > 0;) {
        ssize_t moved = splice(pipe[0], NULL, to.fd, NULL, (size_t)left, SPLICE_F_NONBLOCK);
        if (moved < 0 && !sbx_may_retry(to, POLLOUT, SBX_NEVER))
            return 0;
        left -= SBX_MAX(moved, 0);
    }
    return count;
}

int64_t sbx_pump(struct sbx_socket from, struct sbx_socket to)
{
    int pipe[2] = {-1, -1};
    int64_t total = 0;
    ptrdiff_t count = 0;
    while ((count = pipe[0] < 0 ? copy_some(from, to) : splice_some(from, pipe, to)) > 0)
        if ((total += count) > BULK && pipe[0] < 0 && pipe2(pipe, O_CLOEXEC) == 0)
            fcntl(pipe[0], F_SETPIPE_SZ, BULK / 4);
    sbx_close_fd(&pipe[0]);
    sbx_close_fd(&pipe[1]);
    /* If `from` has broken, the pump the other way has nobody to wait for either. */
    shutdown(to.fd, count < 0 ? SHUT_RDWR : SHUT_WR);
    return total;
}

/* The kernel answers for a closed socket for a minute. After that, a probe brings a reset. */
void sbx_end_together(struct sbx_socket near, struct sbx_socket far)
{
    if (poll(&(struct pollfd){near.fd, POLLRDHUP}, 1, 0) <= 0)
        return;
    setsockopt(near.fd, IPPROTO_TCP, TCP_KEEPIDLE, &(int){PROBE_SECONDS}, sizeof(int));
    setsockopt(near.fd, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
    struct pollfd watched[] = {{near.fd, POLLHUP}, {near.stop, POLLIN}};
    while (poll(watched, SBX_COUNT(watched), -1) < 0 && errno == EINTR)
        continue;
    shutdown(far.fd, SHUT_RDWR);
}

struct direction {
    struct sbx_socket from;
    struct sbx_socket to;
    int64_t *count;
};

static void pump_direction(void *pointer)
{
    struct direction *direction = pointer;
    *direction->count += sbx_pump(direction->from, direction->to);
    sbx_end_together(direction->from, direction->to);
}

void sbx_join_sockets(struct sbx_socket near, struct sbx_socket far, int64_t *sent,
                      int64_t *received)
{
    struct direction outward = {near, far, sent};
    struct sbx_thread *thread = NULL;
    if (sbx_thread_start(pump_direction, &outward, &thread, NULL) == 0)
        *received += sbx_pump(far, near);
    sbx_thread_join(thread);
}
