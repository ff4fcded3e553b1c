#include <winsock2.h>
#include <ws2tcpip.h>

#include "http/tcp.h"

#include "base/clock.h"
#include "base/text.h"
#include "base/win32/win32.h"

enum {
    LARGEST_TRANSFER = 256 << 10,
    NEXT_ADDRESS_MS = 250,
    MOST_ADDRESSES = 16,
    IDLE_SECONDS = 30, /* until a silent host is probed */
    KEEP_IDLE = 3,     /* TCP_KEEPIDLE, which older headers lack */
};

struct connection {
    struct sbx_tcp tcp;
    SOCKET socket;
    HANDLE interrupted;
    HANDLE has_read;
    HANDLE has_written;
};

struct sbx_tcp_listener {
    SOCKET socket;
    HANDLE interrupted;
    HANDLE has_client;
};

static HANDLE new_event(void)
{
    return CreateEventW(NULL, TRUE, FALSE, NULL);
}

static void close_socket(SOCKET *socket)
{
    DWORD saved = GetLastError();
    if (*socket != INVALID_SOCKET)
        closesocket(*socket);
    *socket = INVALID_SOCKET;
    SetLastError(saved);
}

static void set_option(SOCKET socket, int level, int name, DWORD value)
{
    setsockopt(socket, level, name, (const char *)&value, sizeof value);
}

/* A listener hands its options down. */
static SOCKET open_socket(int family)
{
    SOCKET socket = WSASocketW(family, SOCK_STREAM, IPPROTO_TCP, NULL, 0,
                               WSA_FLAG_OVERLAPPED | WSA_FLAG_NO_HANDLE_INHERIT);
    if (socket != INVALID_SOCKET) {
        set_option(socket, IPPROTO_TCP, TCP_NODELAY, 1);
        set_option(socket, SOL_SOCKET, SO_KEEPALIVE, 1);
        set_option(socket, IPPROTO_TCP, KEEP_IDLE, IDLE_SECONDS);
    }
    return socket;
}

static bool is_interrupted(HANDLE interrupted)
{
    return WaitForSingleObject(interrupted, 0) == WAIT_OBJECT_0;
}

/* One read or write. Returns how many bytes it moved: after an interrupt, none. */
static ptrdiff_t transfer(struct connection *self, bool reads, void *data, size_t size,
                          int64_t deadline, struct sbx_error *err)
{
    const char *action = reads ? "read" : "write";
    if (is_interrupted(self->interrupted))
        return 0;
    if (reads && !sbx_time_left(deadline)) /* also for a peer that never stops sending */
        return sbx_fail(err, SBX_TIMEOUT, "cannot read: timed out");
    WSABUF buffer = {(ULONG)SBX_MIN(size, (size_t)LARGEST_TRANSFER), data};
    OVERLAPPED pending = {.hEvent = reads ? self->has_read : self->has_written};
    DWORD flags = 0;
    DWORD count = 0;
    ResetEvent(pending.hEvent);
    if ((reads ? WSARecv(self->socket, &buffer, 1, &count, &flags, &pending, NULL)
               : WSASend(self->socket, &buffer, 1, &count, 0, &pending, NULL)) == 0)
        return (ptrdiff_t)count;
    if (WSAGetLastError() != WSA_IO_PENDING)
        return sbx_fail_os(err, "%s", action);
    HANDLE events[] = {pending.hEvent, self->interrupted};
    DWORD outcome = WAIT_TIMEOUT;
    do /* the timer may be a tick early */
        outcome = WaitForMultipleObjects(2, events, FALSE, sbx_timeout_until(deadline));
    while (outcome == WAIT_TIMEOUT && sbx_time_left(deadline));
    if (outcome != WAIT_OBJECT_0)
        CancelIoEx((HANDLE)self->socket, &pending);
    if (WSAGetOverlappedResult(self->socket, &pending, &count, TRUE, &flags))
        return (ptrdiff_t)count;
    if (outcome == WAIT_TIMEOUT)
        return sbx_fail(err, SBX_TIMEOUT, "cannot %s: timed out", action);
    return outcome == WAIT_OBJECT_0 + 1 ? 0 : sbx_fail_os(err, "%s", action);
}

static ptrdiff_t tcp_read(struct sbx_stream *stream, void *data, size_t size, struct sbx_error *err)
{
    struct connection *self = (struct connection *)stream;
    return transfer(self, true, data, size, self->tcp.read_deadline, err);
}

static int tcp_write(struct sbx_stream *stream, const void *data, size_t size,
                     struct sbx_error *err)
{
    struct connection *self = (struct connection *)stream;
    for (size_t done = 0; done < size;) {
        ptrdiff_t count = transfer(self, false, (char *)data + done, size - done,
                                   sbx_deadline_in(self->tcp.write_patience), err);
        if (count <= 0)
            return count < 0 ? -1 : sbx_fail(err, SBX_CANCELLED, "interrupted");
        done += (size_t)count;
    }
    return 0;
}

static void tcp_finish(struct sbx_tcp *tcp)
{
    shutdown(((struct connection *)tcp)->socket, SD_SEND);
}

static void tcp_interrupt(struct sbx_stream *stream)
{
    struct connection *self = (struct connection *)stream;
    SetEvent(self->interrupted);
    tcp_finish(&self->tcp);
}

static void tcp_close(struct sbx_stream *stream)
{
    struct connection *self = (struct connection *)stream;
    close_socket(&self->socket);
    sbx_close_handle(&self->interrupted);
    sbx_close_handle(&self->has_read);
    sbx_close_handle(&self->has_written);
    free(self);
}

static bool tcp_has_hung_up(struct sbx_tcp *tcp)
{
    struct connection *self = (struct connection *)tcp;
    WSAPOLLFD watched = {self->socket, POLLRDNORM};
    char next = 0;
    return is_interrupted(self->interrupted) ||
           (WSAPoll(&watched, 1, 0) > 0 && recv(self->socket, &next, 1, MSG_PEEK) <= 0);
}

/* Takes the socket, also on failure. */
static int wrap(SOCKET socket, struct sbx_tcp **out, struct sbx_error *err)
{
    struct connection *self = malloc(sizeof *self);
    if (!self) {
        close_socket(&socket);
        return sbx_fail_memory(err);
    }
    *self = (struct connection){
        {{tcp_read, tcp_write, tcp_interrupt, tcp_close},
         SBX_NEVER,
         SBX_NEVER,
         tcp_finish,
         tcp_has_hung_up},
        socket,
        new_event(),
        new_event(),
        new_event(),
    };
    if (!self->interrupted || !self->has_read || !self->has_written ||
        WSAEventSelect(socket, NULL, 0) != 0 || ioctlsocket(socket, FIONBIO, &(u_long){0}) != 0) {
        sbx_fail_os(err, "prepare a connection");
        tcp_close(&self->tcp.stream);
        return -1;
    }
    struct sockaddr_storage peer;
    int size = sizeof peer;
    if (getpeername(socket, (struct sockaddr *)&peer, &size) == 0)
        getnameinfo((struct sockaddr *)&peer, size, self->tcp.peer, sizeof self->tcp.peer, NULL, 0,
                    NI_NUMERICHOST);
    *out = &self->tcp;
    return 0;
}

static void free_addresses(struct addrinfo **addresses)
{
    if (*addresses)
        freeaddrinfo(*addresses);
}

/* The resolver keeps its own time limit. */
static int resolve(const char *host, int port, struct addrinfo **out, struct sbx_error *err)
{
    char service[16];
    snprintf(service, sizeof service, "%d", port);
    int failure = WSAStartup(MAKEWORD(2, 2), &(WSADATA){0});
    if (!failure)
        failure = getaddrinfo(host, service, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, out);
    SetLastError((DWORD)failure);
    return failure || !*out ? sbx_fail_os(err, "look up %s", host) : 0;
}

/* Attempts overlap: Windows takes two seconds to give up an address where nobody listens. */
struct race {
    SOCKET attempts[MOST_ADDRESSES];
    size_t begun;
    size_t pending;
    HANDLE changed; /* by any attempt, or by cancellation */
    DWORD failure;
};

static void race_free(struct race *race)
{
    for (size_t i = 0; i < race->begun; i++)
        close_socket(&race->attempts[i]);
    sbx_close_handle(&race->changed);
}

static void begin_connecting(struct race *race, const struct addrinfo *address)
{
    SOCKET *socket = &race->attempts[race->begun++];
    *socket = open_socket(address->ai_family);
    if (*socket != INVALID_SOCKET && WSAEventSelect(*socket, race->changed, FD_CONNECT) == 0 &&
        (connect(*socket, address->ai_addr, (int)address->ai_addrlen) == 0 ||
         WSAGetLastError() == WSAEWOULDBLOCK)) {
        race->pending++;
        return;
    }
    race->failure = GetLastError();
    close_socket(socket);
}

static SOCKET take_winner(struct race *race)
{
    ResetEvent(race->changed);
    for (size_t i = 0; i < race->begun; i++) {
        SOCKET socket = race->attempts[i];
        WSANETWORKEVENTS events = {0};
        if (socket == INVALID_SOCKET || WSAEnumNetworkEvents(socket, NULL, &events) != 0 ||
            !(events.lNetworkEvents & FD_CONNECT))
            continue;
        race->attempts[i] = INVALID_SOCKET;
        race->failure = (DWORD)events.iErrorCode[FD_CONNECT_BIT];
        if (!race->failure)
            return socket;
        close_socket(&socket);
        race->pending--;
    }
    return INVALID_SOCKET;
}

static int run_race(struct race *race, const struct addrinfo *next, int64_t deadline,
                    struct sbx_cancel *cancel, struct sbx_tcp **out, struct sbx_error *err)
{
    while (next || race->pending) {
        if (sbx_cancel_check(cancel, err) < 0)
            return -1;
        if (!sbx_time_left(deadline))
            return sbx_fail(err, SBX_TIMEOUT, "cannot connect: timed out");
        if (next) {
            begin_connecting(race, next);
            next = race->begun < MOST_ADDRESSES ? next->ai_next : NULL;
        }
        if (race->pending)
            WaitForSingleObject(race->changed,
                                next ? NEXT_ADDRESS_MS : sbx_timeout_until(deadline));
        SOCKET winner = take_winner(race);
        if (winner != INVALID_SOCKET)
            return wrap(winner, out, err);
    }
    SetLastError(race->failure);
    return sbx_fail_os(err, "connect");
}

static void wake(void *event)
{
    SetEvent(event);
}

int sbx_tcp_connect(const char *host, int port, int64_t deadline, struct sbx_cancel *cancel,
                    struct sbx_tcp **out, struct sbx_error *err)
{
    SBX_AUTO(free_addresses) struct addrinfo *addresses = NULL;
    SBX_AUTO(race_free) struct race race = {.changed = new_event()};
    if (!race.changed)
        return sbx_fail_os(err, "make an event");
    if (resolve(host, port, &addresses, err) < 0)
        return -1;
    struct sbx_cancel_watch watch = {wake, race.changed};
    sbx_cancel_watch(cancel, &watch);
    int status = run_race(&race, addresses, deadline, cancel, out, err);
    sbx_cancel_unwatch(cancel, &watch);
    return status;
}

static bool listen_at(struct sbx_tcp_listener *listener, const struct addrinfo *address, int *port)
{
    struct sockaddr_in6 bound = {0}; /* both families have the port in the same place */
    if (listener->socket == INVALID_SOCKET || !listener->interrupted || !listener->has_client)
        return false;
    /* Or another user's program could bind the same port, and collect tokens. */
    set_option(listener->socket, SOL_SOCKET, SO_EXCLUSIVEADDRUSE, 1);
    if (bind(listener->socket, address->ai_addr, (int)address->ai_addrlen) != 0 ||
        listen(listener->socket, SOMAXCONN) != 0 ||
        WSAEventSelect(listener->socket, listener->has_client, FD_ACCEPT) != 0 ||
        getsockname(listener->socket, (struct sockaddr *)&bound, &(int){sizeof bound}) != 0)
        return false;
    *port = ntohs(bound.sin6_port);
    return true;
}

int sbx_tcp_listen(const char *host, int *port, struct sbx_tcp_listener **out,
                   struct sbx_error *err)
{
    SBX_AUTO(free_addresses) struct addrinfo *addresses = NULL;
    if (resolve(sbx_equal(host, "localhost") ? "127.0.0.1" : host, *port, &addresses, err) < 0)
        return -1;
    struct sbx_tcp_listener *listener = malloc(sizeof *listener);
    if (!listener)
        return sbx_fail_memory(err);
    *listener =
        (struct sbx_tcp_listener){open_socket(addresses->ai_family), new_event(), new_event()};
    if (listen_at(listener, addresses, port)) {
        *out = listener;
        return 0;
    }
    if (WSAGetLastError() == WSAEADDRINUSE)
        sbx_fail(err, SBX_CONFLICT, "%s:%d is in use", host, *port);
    else
        sbx_fail_os(err, "listen on %s:%d", host, *port);
    sbx_tcp_listener_close(listener);
    return -1;
}

int sbx_tcp_accept(struct sbx_tcp_listener *listener, struct sbx_tcp **out, struct sbx_error *err)
{
    while (!is_interrupted(listener->interrupted)) {
        ResetEvent(listener->has_client);
        SOCKET socket = accept(listener->socket, NULL, NULL);
        if (socket != INVALID_SOCKET) {
            SetHandleInformation((HANDLE)socket, HANDLE_FLAG_INHERIT, 0);
            return wrap(socket, out, err);
        }
        if (WSAGetLastError() == WSAEWOULDBLOCK)
            WaitForMultipleObjects(2, (HANDLE[]){listener->has_client, listener->interrupted},
                                   FALSE, INFINITE);
        else if (WSAGetLastError() != WSAECONNRESET)
            return sbx_fail_os(err, "accept a client");
    }
    return sbx_fail(err, SBX_CANCELLED, "interrupted");
}

void sbx_tcp_listener_interrupt(struct sbx_tcp_listener *listener)
{
    SetEvent(listener->interrupted);
}

void sbx_tcp_listener_close(struct sbx_tcp_listener *listener)
{
    if (!listener)
        return;
    close_socket(&listener->socket);
    sbx_close_handle(&listener->interrupted);
    sbx_close_handle(&listener->has_client);
    free(listener);
}
