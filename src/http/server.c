#include "http/server.h"

#include <string.h>

#include "base/clock.h"
#include "http/exchange.h"

enum {
    ACCEPT_RETRY_MS = 100,
    LINGER_MS = 1000,
};

struct client {
    struct sbx_http_server *server;
    struct sbx_http_connection *connection;
    int64_t waiting_since; /* for a request; SBX_NEVER while one is being handled */
    struct client *next;
};

struct sbx_http_server {
    struct sbx_http_service service;
    struct sbx_tcp_listener *listener;
    struct sbx_thread *acceptor;
    struct sbx_cancel stopping;

    struct sbx_mutex mutex;
    struct sbx_condition changed;
    struct client *clients;
    size_t count;
};

static void set_waiting_since(struct client *client, int64_t moment)
{
    SBX_LOCKED(&client->server->mutex);
    client->waiting_since = moment;
}

static void on_head(void *client)
{
    set_waiting_since(client, SBX_NEVER);
}

static void dismiss(struct client *client)
{
    struct sbx_http_server *server = client->server;
    SBX_LOCKED(&server->mutex);
    struct client **link = &server->clients;
    while (*link != client)
        link = &(*link)->next;
    *link = client->next;
    client->connection->stream.close(&client->connection->stream);
    free(client);
    server->count--;
    sbx_wake_all(&server->changed);
}

/* Closing with input unread would reset the connection, and the client could lose our answer. */
static void linger(struct sbx_http_connection *connection)
{
    int64_t deadline = connection->tcp->read_deadline = sbx_deadline_in(LINGER_MS);
    connection->tcp->finish(connection->tcp);
    while (sbx_time_left(deadline) && sbx_http_await_input(connection, NULL) > 0)
        connection->start = connection->end;
}

static void serve_client(void *pointer)
{
    struct client *client = pointer;
    struct sbx_http_server *server = client->server;
    struct sbx_http_connection *connection = client->connection;
    connection->tcp->write_patience = SBX_HTTP_WRITE_MS;
    connection->tcp->read_deadline = sbx_deadline_in(SBX_HTTP_HEAD_MS);
    while (sbx_http_await_input(connection, NULL) > 0) {
        bool goes_on = sbx_http_serve_request(connection, &server->service, &server->stopping,
                                              on_head, client);
        set_waiting_since(client, sbx_now());
        if (!goes_on) {
            linger(connection);
            break;
        }
        connection->tcp->read_deadline = sbx_deadline_in(SBX_HTTP_IDLE_MS);
    }
    dismiss(client);
}

/* So that clients who say nothing cannot keep out those who would. With the mutex held. */
static bool evict_longest_waiting(struct sbx_http_server *server)
{
    struct client *longest = server->clients;
    for (struct client *client = server->clients; client; client = client->next)
        if (client->waiting_since <= longest->waiting_since)
            longest = client;
    if (!longest || longest->waiting_since == SBX_NEVER)
        return false;
    longest->waiting_since = SBX_NEVER;
    longest->connection->stream.interrupt(&longest->connection->stream);
    return true;
}

static struct client *admit(struct sbx_http_server *server, struct sbx_http_connection *connection)
{
    SBX_LOCKED(&server->mutex);
    bool has_room = server->count < SBX_HTTP_MOST_CONNECTIONS || evict_longest_waiting(server);
    struct client *client = has_room ? malloc(sizeof *client) : NULL;
    if (client) {
        *client = (struct client){server, connection, sbx_now(), server->clients};
        server->clients = client;
        server->count++;
    }
    return client;
}

static int accept_one(struct sbx_http_server *server)
{
    static const char busy[] = "HTTP/1.1 503 Service Unavailable\r\nRetry-After: 1\r\n"
                               "Content-Length: 0\r\nConnection: close\r\n\r\n";
    struct sbx_tcp *tcp = NULL;
    struct sbx_http_connection *connection = NULL;
    if (sbx_tcp_accept(server->listener, &tcp, NULL) < 0 ||
        sbx_http_connection_open(tcp, &connection, NULL) < 0)
        return -1;
    struct client *client = admit(server, connection);
    if (!client) {
        tcp->stream.write(&tcp->stream, busy, strlen(busy), NULL);
        connection->stream.close(&connection->stream);
    } else if (sbx_thread_start(serve_client, client, NULL, NULL) < 0) {
        dismiss(client);
        return -1;
    }
    return 0;
}

static void accept_all(void *pointer)
{
    struct sbx_http_server *server = pointer;
    while (!server->stopping.requested) {
        if (accept_one(server) == 0 || server->stopping.requested)
            continue;
        SBX_LOCKED(&server->mutex); /* out of descriptors or threads, until a client leaves */
        evict_longest_waiting(server);
        sbx_wait(&server->changed, &server->mutex, sbx_deadline_in(ACCEPT_RETRY_MS));
    }
}

int sbx_http_server_start(const char *host, int *port, const struct sbx_http_service *service,
                          struct sbx_http_server **out, struct sbx_error *err)
{
    SBX_AUTO_FREE struct sbx_http_server *server = calloc(1, sizeof *server);
    if (!server)
        return sbx_fail_memory(err);
    server->service = *service;
    if (sbx_tcp_listen(host, port, &server->listener, err) < 0)
        return -1;
    if (sbx_thread_start(accept_all, server, &server->acceptor, err) < 0) {
        sbx_tcp_listener_close(server->listener);
        return -1;
    }
    *out = SBX_TAKE(server);
    return 0;
}

static void dismiss_all(struct sbx_http_server *server)
{
    SBX_LOCKED(&server->mutex);
    for (struct client *client = server->clients; client; client = client->next)
        client->connection->stream.interrupt(&client->connection->stream);
    while (server->count)
        sbx_wait(&server->changed, &server->mutex, SBX_NEVER);
}

void sbx_http_server_stop(struct sbx_http_server *server)
{
    if (!server)
        return;
    sbx_cancel_request(&server->stopping);
    sbx_tcp_listener_interrupt(server->listener);
    sbx_thread_join(server->acceptor);
    sbx_tcp_listener_close(server->listener);
    dismiss_all(server);
    free(server);
}
