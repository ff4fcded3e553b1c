#include "backend/kubernetes/egress.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/eventfd.h>

#include "backend/posix/attempts.h"
#include "backend/posix/proxying.h"
#include "base/clock.h"
#include "base/posix/fd.h"

enum {
    MOST_CLIENTS = 128, /* more wait in the pod */
    CALL_TIMEOUT_MS = 30000,
    RETRY_MS = 100
};

struct sbx_egress {
    struct sbx_pod_connection *connection;
    struct sbx_attempts attempts;
    struct sbx_proxy proxy;
    struct sbx_thread *acceptor;
    struct sbx_cancel stopping;
    int stop; /* readable from then on */

    struct sbx_mutex mutex;
    struct sbx_condition changed;
    int clients;
};

struct client {
    struct sbx_egress *egress;
    int socket;
};

/* A loopback that is not allowed as the host's is the pod's own, which needs no proxy. */
static int open_no_socket(void *context, int family)
{
    (void)context, (void)family;
    errno = ECONNREFUSED;
    return -1;
}

static json_t *identify(void *context, int client_port)
{
    (void)client_port;
    const struct sbx_witness *witness = &((struct sbx_egress *)context)->attempts.witness;
    return json_pack("{s:o, s:n}", "commands", witness->commands(witness->context), "process");
}

static void record(void *context, const json_t *request)
{
    sbx_attempts_add_request(&((struct sbx_egress *)context)->attempts, request);
}

static void count_clients(struct sbx_egress *self, int change)
{
    SBX_LOCKED(&self->mutex);
    self->clients += change;
    sbx_wake_all(&self->changed);
}

static void await_fewer_clients_than(struct sbx_egress *self, int count)
{
    SBX_LOCKED(&self->mutex);
    while (self->clients >= count)
        sbx_wait(&self->changed, &self->mutex, SBX_NEVER);
}

static void serve(void *pointer)
{
    SBX_AUTO_FREE struct client *client = pointer;
    struct sbx_egress *self = client->egress;
    fcntl(client->socket, F_SETFL, O_NONBLOCK);
    sbx_proxy_serve(&self->proxy, (struct sbx_socket){client->socket, self->stop});
    sbx_close_fd(&client->socket);
    count_clients(self, -1);
}

static bool accept_client(struct sbx_egress *self)
{
    SBX_AUTO_FD int socket =
        sbx_pod_open_socket(self->connection, "accept", NULL, &self->stopping, NULL);
    SBX_AUTO_FREE struct client *client = socket < 0 ? NULL : malloc(sizeof *client);
    if (!client)
        return false;
    *client = (struct client){self, socket};
    count_clients(self, 1);
    if (sbx_thread_start(serve, client, NULL, NULL) < 0) {
        count_clients(self, -1);
        return false;
    }
    client = NULL;
    socket = -1;
    return true;
}

static void accept_clients(void *pointer)
{
    struct sbx_egress *self = pointer;
    for (int64_t pause = 0; !sbx_wait_readable(self->stop, sbx_deadline_in(pause));) {
        await_fewer_clients_than(self, MOST_CLIENTS);
        pause = accept_client(self) ? 0 : RETRY_MS;
    }
}

int sbx_egress_start(struct sbx_pod_connection *connection, const struct sbx_boot *boot,
                     struct sbx_machine *machine, struct sbx_egress **out, struct sbx_error *err)
{
    struct sbx_egress *self = malloc(sizeof *self);
    if (!self)
        return sbx_fail_memory(err);
    *self = (struct sbx_egress){connection,
                                {boot->audit, boot->log, boot->witness, true},
                                .proxy = {.inside = {open_no_socket},
                                          .identify = identify,
                                          .record = record,
                                          .context = self},
                                .stop = eventfd(0, EFD_CLOEXEC)};
    *out = self;
    if (self->stop < 0)
        return sbx_fail_os(err, "start the sandbox's proxy");
    SBX_AUTO_JSON json_t *listener = NULL;
    struct sbx_patience patience = {boot->cancel, sbx_deadline_in(CALL_TIMEOUT_MS)};
    if (sbx_proxying_begin(boot->spec, &self->proxy, err) < 0 ||
        sbx_peer_ask(sbx_pod_peer(connection), "listen", NULL, patience, &listener, err) < 0)
        return -1;
    sbx_attempts_add_gap(&self->attempts, "what ignores the proxy is refused, but cannot be seen");
    json_object_set_new(
        machine->greeting, "proxy",
        sbx_proxying_describe(&self->proxy, (int)sbx_json_int(listener, "port", 0)));
    return sbx_thread_start(accept_clients, self, &self->acceptor, err);
}

void sbx_egress_add_activity(struct sbx_egress *self, json_t *record)
{
    if (self)
        sbx_attempts_copy(&self->attempts, record);
}

void sbx_egress_stop(struct sbx_egress *self)
{
    if (!self)
        return;
    eventfd_write(self->stop, 1);
    sbx_cancel_request(&self->stopping);
    sbx_thread_join(self->acceptor);
    await_fewer_clients_than(self, 1);
}

void sbx_egress_free(struct sbx_egress *self)
{
    if (!self)
        return;
    sbx_proxying_end(&self->proxy);
    sbx_activity_free(&self->attempts.activity);
    sbx_close_fd(&self->stop);
    free(self);
}
