#include "net/server.h"

#include <poll.h>
#include <sys/eventfd.h>

#include "base/clock.h"
#include "base/posix/fd.h"
#include "base/thread.h"

enum {
    MOST_CONNECTIONS = 512,
    ACCEPT_RETRY_MS = 100
};

struct sbx_server {
    int listener;
    int stop;
    void (*serve)(void *context, struct sbx_socket client);
    void *context;
    struct sbx_thread *acceptor;

    struct sbx_mutex mutex;
    struct sbx_condition changed;
    int connections;
};

struct connection {
    struct sbx_server *server;
    int fd;
};

static void count(struct sbx_server *server, int change)
{
    SBX_LOCKED(&server->mutex);
    server->connections += change;
    sbx_wake_all(&server->changed);
}

static void await_fewer_than(struct sbx_server *server, int limit)
{
    SBX_LOCKED(&server->mutex);
    while (server->connections >= limit)
        sbx_wait(&server->changed, &server->mutex, SBX_NEVER);
}

static void serve_one(void *pointer)
{
    SBX_AUTO_FREE struct connection *connection = pointer;
    struct sbx_server *server = connection->server;
    server->serve(server->context, (struct sbx_socket){connection->fd, server->stop});
    sbx_close_fd(&connection->fd);
    count(server, -1);
}

static bool accept_one(struct sbx_server *server)
{
    SBX_AUTO_FD int fd = accept4(server->listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    struct connection *connection = fd < 0 ? NULL : malloc(sizeof *connection);
    if (!connection)
        return false;
    *connection = (struct connection){server, fd};
    count(server, 1);
    if (sbx_thread_start(serve_one, connection, NULL, NULL) == 0)
        return sbx_take_fd(&fd) >= 0;
    count(server, -1);
    free(connection);
    return false;
}

static void accept_all(void *pointer)
{
    struct sbx_server *server = pointer;
    struct pollfd watched[] = {{server->stop, POLLIN}, {server->listener, POLLIN}};
    while (poll(watched, SBX_COUNT(watched), -1) < 0 || !watched[0].revents) {
        if (!accept_one(server)) /* out of descriptors or threads, until a client leaves */
            sbx_wait_readable(server->stop, sbx_deadline_in(ACCEPT_RETRY_MS));
        await_fewer_than(server, MOST_CONNECTIONS);
    }
}

int sbx_server_start(int listener, void (*serve)(void *context, struct sbx_socket client),
                     void *context, struct sbx_server **out, struct sbx_error *err)
{
    SBX_AUTO_FD int owned = listener;
    SBX_AUTO_FD int stop = eventfd(0, EFD_CLOEXEC);
    SBX_AUTO_FREE struct sbx_server *server = malloc(sizeof *server);
    if (!server || stop < 0)
        return sbx_fail_os(err, "start a server");
    *server = (struct sbx_server){listener, stop, serve, context};
    sbx_allow_more_descriptors(); /* or a sandbox could leave none for its supervisor's clients */
    if (sbx_thread_start(accept_all, server, &server->acceptor, err) < 0)
        return -1;
    sbx_take_fd(&owned);
    sbx_take_fd(&stop);
    *out = SBX_TAKE(server);
    return 0;
}

void sbx_server_stop(struct sbx_server *server)
{
    if (!server)
        return;
    eventfd_write(server->stop, 1);
    sbx_thread_join(server->acceptor);
    await_fewer_than(server, 1);
    sbx_close_fd(&server->listener);
    sbx_close_fd(&server->stop);
    free(server);
}
