#include "http/tcp.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/timerfd.h>

#include "base/clock.h"
#include "base/posix/fd.h"
#include "http/posix/sockets.h"

enum {
    /* A host that vanishes is given up after about a minute. */
    IDLE_SECONDS = 30,
    PROBE_SECONDS = 10,
    UNANSWERED_MS = 60000,
};

struct connection {
    struct sbx_tcp tcp;
    struct sbx_socket socket;
    atomic_bool interrupted; /* shutdown() alone still hands out what has come */
};

struct sbx_tcp_listener {
    int fd;
    atomic_bool interrupted;
};

struct sbx_socket sbx_socket_of(const struct sbx_tcp *tcp)
{
    return ((const struct connection *)tcp)->socket;
}

static int fail_to(const char *action, struct sbx_error *err)
{
    return errno == ETIMEDOUT ? sbx_fail(err, SBX_TIMEOUT, "cannot %s: timed out", action)
                              : sbx_fail_os(err, "%s", action);
}

static ptrdiff_t tcp_read(struct sbx_stream *stream, void *data, size_t size, struct sbx_error *err)
{
    struct connection *self = (struct connection *)stream;
    if (self->interrupted)
        return 0;
    errno = ETIMEDOUT; /* also for a peer that never stops sending */
    ptrdiff_t count = sbx_time_left(self->tcp.read_deadline)
                          ? sbx_receive(self->socket, data, size, self->tcp.read_deadline)
                          : -1;
    return count < 0 ? fail_to("read", err) : count;
}

static int tcp_write(struct sbx_stream *stream, const void *data, size_t size,
                     struct sbx_error *err)
{
    struct connection *self = (struct connection *)stream;
    return sbx_send_within(self->socket, data, size, self->tcp.write_patience)
               ? 0
               : fail_to("write", err);
}

static void tcp_interrupt(struct sbx_stream *stream)
{
    struct connection *self = (struct connection *)stream;
    self->interrupted = true;
    shutdown(self->socket.fd, SHUT_RDWR);
}

static void tcp_close(struct sbx_stream *stream)
{
    sbx_close_fd(&((struct connection *)stream)->socket.fd);
    free(stream);
}

static void tcp_finish(struct sbx_tcp *tcp)
{
    shutdown(((struct connection *)tcp)->socket.fd, SHUT_WR);
}

static bool tcp_has_hung_up(struct sbx_tcp *tcp)
{
    return poll(&(struct pollfd){((struct connection *)tcp)->socket.fd, POLLRDHUP}, 1, 0) > 0;
}

/* Takes the descriptor, also on failure. */
static int wrap(int fd, struct sbx_tcp **out, struct sbx_error *err)
{
    struct connection *self = malloc(sizeof *self);
    if (!self) {
        sbx_close_fd(&fd);
        return sbx_fail_memory(err);
    }
    *self = (struct connection){
        .tcp = {{tcp_read, tcp_write, tcp_interrupt, tcp_close},
                SBX_NEVER,
                SBX_NEVER,
                tcp_finish,
                tcp_has_hung_up},
        .socket = {fd, -1},
    };
    snprintf(self->tcp.peer, sizeof self->tcp.peer, "%.47s", sbx_peer_of(fd).host);
    *out = &self->tcp;
    return 0;
}

/* A listener hands these down. */
static void watch_for_vanishing(int fd)
{
    setsockopt(fd, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
    setsockopt(fd, IPPROTO_TCP, TCP_KEEPIDLE, &(int){IDLE_SECONDS}, sizeof(int));
    setsockopt(fd, IPPROTO_TCP, TCP_KEEPINTVL, &(int){PROBE_SECONDS}, sizeof(int));
    setsockopt(fd, IPPROTO_TCP, TCP_USER_TIMEOUT, &(int){UNANSWERED_MS}, sizeof(int));
}

static int resolve(const char *host, int stop, struct sbx_addresses *out, struct sbx_error *err)
{
    struct sbx_endpoint endpoint;
    if (!sbx_parse_endpoint(host, &endpoint) || endpoint.port)
        return sbx_fail(err, SBX_INVALID_REQUEST, "'%s' is not a host's name or address", host);
    return sbx_resolve(&endpoint, stop, out, err);
}

static void ring_in(int timer, int64_t duration)
{
    struct itimerspec when = {.it_value = {duration / 1000, duration % 1000 * 1000000 + 1}};
    timerfd_settime(timer, 0, &when, NULL);
}

static void ring_now(void *timer)
{
    ring_in(*(int *)timer, 0);
}

int sbx_tcp_connect(const char *host, int port, int64_t deadline, struct sbx_cancel *cancel,
                    struct sbx_tcp **out, struct sbx_error *err)
{
    SBX_AUTO_FD int stop = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
    if (stop < 0)
        return sbx_fail_os(err, "make a timer");
    ring_in(stop, SBX_MIN(sbx_time_left(deadline), INT32_MAX));
    struct sbx_cancel_watch watch = {ring_now, &stop};
    sbx_cancel_watch(cancel, &watch);
    struct sbx_addresses addresses;
    int fd = sbx_cancel_check(cancel, err) < 0 || resolve(host, stop, &addresses, err) < 0
                 ? -1
                 : sbx_dial(NULL, &addresses, port, stop, NULL, err);
    sbx_cancel_unwatch(cancel, &watch);
    if (fd >= 0) {
        watch_for_vanishing(fd);
        return wrap(fd, out, err);
    }
    if (sbx_cancel_check(cancel, err) == 0 && !sbx_time_left(deadline))
        sbx_fail(err, SBX_TIMEOUT, "cannot connect: timed out");
    return -1;
}

int sbx_tcp_listen(const char *host, int *port, struct sbx_tcp_listener **out,
                   struct sbx_error *err)
{
    struct sbx_addresses addresses;
    if (resolve(host, -1, &addresses, err) < 0)
        return -1;
    SBX_AUTO_FD int fd = sbx_listen_at(NULL, &addresses.items[0], port, err);
    if (fd < 0)
        return -1;
    struct sbx_tcp_listener *listener = calloc(1, sizeof *listener);
    if (!listener)
        return sbx_fail_memory(err);
    watch_for_vanishing(fd);
    sbx_allow_more_descriptors();
    listener->fd = sbx_take_fd(&fd);
    *out = listener;
    return 0;
}

int sbx_tcp_accept(struct sbx_tcp_listener *listener, struct sbx_tcp **out, struct sbx_error *err)
{
    while (!listener->interrupted) {
        int fd = accept4(listener->fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
        if (fd >= 0)
            return wrap(fd, out, err);
        if (errno != ECONNABORTED && !listener->interrupted &&
            !sbx_may_retry((struct sbx_socket){listener->fd, -1}, POLLIN, SBX_NEVER))
            return sbx_fail_os(err, "accept a client");
    }
    return sbx_fail(err, SBX_CANCELLED, "interrupted");
}

void sbx_tcp_listener_interrupt(struct sbx_tcp_listener *listener)
{
    listener->interrupted = true;
    shutdown(listener->fd, SHUT_RDWR);
}

void sbx_tcp_listener_close(struct sbx_tcp_listener *listener)
{
    if (listener)
        sbx_close_fd(&listener->fd);
    free(listener);
}
