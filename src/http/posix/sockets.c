#include "http/posix/sockets.h"

#include <errno.h>

#include <limits.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/posix/fd.h"
#include "base/thread.h"

enum {
    LOOKUP_TIMEOUT_MS = 30000,
    CONNECT_TIMEOUT_MS = 30000,
    NEXT_ADDRESS_MS = 250,
};

union socket_address {
    struct sockaddr any;
    struct sockaddr_in ipv4;
    struct sockaddr_in6 ipv6;
};

/* The last of `watched` is the descriptor that says stop. */
static bool await_any(struct pollfd *watched, size_t count, int64_t deadline)
{
    int ready = 0;
    do
        ready = poll(watched, count, (int)SBX_MIN(sbx_time_left(deadline), INT_MAX));
    while (ready < 0 ? errno == EINTR : ready == 0 && sbx_time_left(deadline));
    errno = watched[count - 1].revents ? ECANCELED : ETIMEDOUT;
    return ready > 0 && !watched[count - 1].revents;
}

static bool await(struct sbx_socket socket, short events, int64_t deadline)
{
    return await_any((struct pollfd[]){{socket.fd, events}, {socket.stop, POLLIN}}, 2, deadline);
}

bool sbx_may_retry(struct sbx_socket socket, short events, int64_t deadline)
{
    return errno == EINTR || (errno == EAGAIN && await(socket, events, deadline));
}

static int open_socket(const struct sbx_inside *inside, int family)
{
    int fd = inside ? inside->open_socket(inside->context, family)
                    : socket(family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd >= 0) /* a listener hands this down */
        setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    return fd;
}

static union socket_address to_native(const struct sbx_address *address, int port)
{
    union socket_address native = {.ipv6 = {AF_INET6, htons((uint16_t)port), 0, address->in6}};
    if (IN6_IS_ADDR_V4MAPPED(&address->in6))
        native.ipv4 = (struct sockaddr_in){
            AF_INET, htons((uint16_t)port), {address->in6.s6_addr32[SBX_MAPPED_BITS / 32]}};
    return native;
}

static struct sbx_address from_native(const union socket_address *native)
{
    return native->any.sa_family == AF_INET ? sbx_address_from_ipv4(native->ipv4.sin_addr)
                                            : (struct sbx_address){native->ipv6.sin6_addr};
}

int sbx_listen_at(const struct sbx_inside *inside, const struct sbx_address *address, int *port,
                  struct sbx_error *err)
{
    struct sbx_endpoint asked = sbx_endpoint_at(address, *port);
    union socket_address native = to_native(address, *port);
    SBX_AUTO_FD int fd = open_socket(inside, native.any.sa_family);
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) < 0 ||
        bind(fd, &native.any, sizeof native) < 0 || listen(fd, SOMAXCONN) < 0 ||
        getsockname(fd, &native.any, &(socklen_t){sizeof native}) < 0)
        return errno == EADDRINUSE
                   ? sbx_fail(err, SBX_CONFLICT, "%s is in use", sbx_endpoint_text(&asked).text)
                   : sbx_fail_os(err, "listen on %s", sbx_endpoint_text(&asked).text);
    *port = ntohs(native.ipv4.sin_port);
    return sbx_take_fd(&fd);
}

void sbx_allow_more_descriptors(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

struct sbx_endpoint sbx_peer_of(int fd)
{
    union socket_address native = {0};
    getpeername(fd, &native.any, &(socklen_t){sizeof native});
    struct sbx_address address = from_native(&native);
    return sbx_endpoint_at(&address, ntohs(native.ipv4.sin_port));
}

struct question {
    struct sbx_endpoint endpoint;
    int asker;
};

struct answer {
    int failure;
    struct sbx_addresses addresses;
};

/* A lookup cannot be interrupted, so it has a thread that nobody need wait for. */
static void look_up(void *pointer)
{
    SBX_AUTO_FREE struct question *question = pointer;
    struct addrinfo *found = NULL;
    struct answer answer = {getaddrinfo(question->endpoint.host, NULL,
                                        &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found)};
    struct sbx_addresses *all = &answer.addresses;
    for (struct addrinfo *one = found; one && all->count < SBX_MOST_ADDRESSES; one = one->ai_next) {
        union socket_address native = {0};
        memcpy(&native, one->ai_addr, SBX_MIN(one->ai_addrlen, sizeof native));
        all->items[all->count++] = from_native(&native);
    }
    if (found)
        freeaddrinfo(found);
    send(question->asker, &answer, sizeof answer, MSG_NOSIGNAL);
    close(question->asker);
}

static int resolve_name(const struct sbx_endpoint *endpoint, int stop, struct sbx_addresses *out,
                        struct sbx_error *err)
{
    int ends[2];
    SBX_AUTO_FREE struct question *question = malloc(sizeof *question);
    if (!question ||
        socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends) < 0)
        return sbx_fail_os(err, "look up %s", endpoint->host);
    SBX_AUTO_FD int ours = ends[0];
    *question = (struct question){*endpoint, ends[1]};
    if (sbx_thread_start(look_up, question, NULL, err) < 0) {
        close(ends[1]);
        return -1;
    }
    question = NULL;
    struct answer answer;
    if (sbx_receive((struct sbx_socket){ours, stop}, &answer, sizeof answer,
                    sbx_deadline_in(LOOKUP_TIMEOUT_MS)) != sizeof answer)
        return sbx_fail_os(err, "look up %s", endpoint->host);
    if (answer.failure)
        return sbx_fail(err, SBX_NOT_FOUND, "cannot look up %s: %s", endpoint->host,
                        gai_strerror(answer.failure));
    *out = answer.addresses;
    return 0;
}

int sbx_resolve(const struct sbx_endpoint *endpoint, int stop, struct sbx_addresses *out,
                struct sbx_error *err)
{
    if (endpoint->is_address)
        *out = (struct sbx_addresses){1, {endpoint->address}};
    else if (sbx_is_localhost(endpoint))
        *out = (struct sbx_addresses){2, {sbx_loopbacks[0], sbx_loopbacks[1]}};
    else
        return resolve_name(endpoint, stop, out, err);
    return 0;
}

static int begin_connecting(const struct sbx_inside *inside, const struct sbx_address *address,
                            int port)
{
    union socket_address native = to_native(address, port);
    SBX_AUTO_FD int fd = open_socket(inside, native.any.sa_family);
    return fd >= 0 && (connect(fd, &native.any, sizeof native) == 0 || errno == EINPROGRESS)
               ? sbx_take_fd(&fd)
               : -1;
}

/* Attempts overlap, so that an address which never answers does not hold up the next. */
struct race {
    struct pollfd attempts[SBX_MOST_ADDRESSES + 1];
    size_t begun;
    size_t pending;
    int failure;
};

static void race_free(struct race *race)
{
    for (size_t i = 0; i < race->begun; i++)
        sbx_close_fd(&race->attempts[i].fd);
}

/* The index of one that has connected, or -1. */
static int find_winner(struct race *race)
{
    for (size_t i = 0; i < race->begun; i++) {
        struct pollfd *attempt = &race->attempts[i];
        if (!attempt->revents)
            continue;
        getsockopt(attempt->fd, SOL_SOCKET, SO_ERROR, &race->failure, &(socklen_t){sizeof(int)});
        if (!race->failure)
            return (int)i;
        sbx_close_fd(&attempt->fd);
        race->pending--;
    }
    return -1;
}

int sbx_dial(const struct sbx_inside *inside, const struct sbx_addresses *addresses, int port,
             int stop, struct sbx_address *chosen, struct sbx_error *err)
{
    SBX_AUTO(race_free) struct race race = {0};
    int64_t deadline = sbx_deadline_in(CONNECT_TIMEOUT_MS);
    while (race.begun < addresses->count || race.pending) {
        if (race.begun < addresses->count) {
            int fd = begin_connecting(inside, &addresses->items[race.begun], port);
            race.attempts[race.begun++] = (struct pollfd){fd, POLLOUT};
            if (fd < 0) {
                race.failure = race.failure ? race.failure : errno;
                continue;
            }
            race.pending++;
        }
        bool has_more = race.begun < addresses->count;
        race.attempts[race.begun] = (struct pollfd){stop, POLLIN};
        if (!await_any(race.attempts, race.begun + 1,
                       has_more ? sbx_deadline_in(NEXT_ADDRESS_MS) : deadline) &&
            (!has_more || errno == ECANCELED))
            return sbx_fail_os(err, "connect");
        int winner = find_winner(&race);
        if (winner >= 0 && chosen)
            *chosen = addresses->items[winner];
        if (winner >= 0)
            return sbx_take_fd(&race.attempts[winner].fd);
    }
    errno = race.failure;
    return sbx_fail_os(err, "connect");
}

ptrdiff_t sbx_receive(struct sbx_socket socket, void *data, size_t size, int64_t deadline)
{
    ssize_t count = 0;
    while ((count = recv(socket.fd, data, size, 0)) < 0 && sbx_may_retry(socket, POLLIN, deadline))
        continue;
    return count;
}

bool sbx_send_within(struct sbx_socket socket, const void *data, size_t size, int64_t patience)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = send(socket.fd, (const char *)data + done, size - done, MSG_NOSIGNAL);
        if (count < 0 && !sbx_may_retry(socket, POLLOUT, sbx_deadline_in(patience)))
            return false;
        done += (size_t)SBX_MAX(count, 0);
    }
    return true;
}
