/* A supervisor's tunnels. A server's gateway sends each connection here as a call; with no server,
 * the tunnel listens on the host's loopback itself. Neither involves the guest's network. */
#include "base/clock.h"
#include "base/system.h"
#include "base/text.h"
#include "http/join.h"
#include "http/tcp.h"
#include "sandbox/gateway.h"
#include "sandbox/supervision.h"

enum {
    MOST_TUNNELS = 32,
    MOST_CONNECTIONS = 256, /* of a sandbox */
    LOOK_MS = 25,
    ACCEPT_RETRY_MS = 100,
};

struct sbx_tunnel {
    /* Constant once listed */
    struct sbx_supervisor *supervisor;
    json_t *facts;
    int port;
    struct sbx_tcp_listener *listener;
    struct sbx_thread *acceptor;

    struct sbx_cancel closed;

    /* Under the supervisor's mutex */
    struct sbx_tunnel *next;
    int holders; /* its connections, and whoever has made or listed it */
};

static void release(struct sbx_tunnel **variable)
{
    struct sbx_tunnel *tunnel = SBX_TAKE(*variable);
    if (!tunnel)
        return;
    SBX_LOCKED(&tunnel->supervisor->mutex);
    if (--tunnel->holders)
        return;
    json_decref(tunnel->facts);
    free(tunnel);
}

/* By id or subdomain; the link is to NULL if there is none. The mutex is held. */
static struct sbx_tunnel **find(struct sbx_supervisor *self, const char *name)
{
    struct sbx_tunnel **link = &self->tunnels;
    while (*link && !sbx_equal(name, sbx_json_string((*link)->facts, "id")) &&
           !sbx_equal(name, sbx_json_string((*link)->facts, "subdomain")))
        link = &(*link)->next;
    return link;
}

/* NULL unless it is running. It is not destroyed until it is given back. */
static struct sbx_machine *borrow_machine(struct sbx_supervisor *self)
{
    SBX_LOCKED(&self->mutex);
    sbx_supervisor_await_sealing(self);
    struct sbx_machine *machine =
        self->phase == SBX_RUNNING && !*self->reason ? self->machine : NULL;
    self->machine_users += machine != NULL;
    return machine;
}

static void give_machine_back(struct sbx_supervisor *self)
{
    SBX_LOCKED(&self->mutex);
    self->machine_users--;
    if (*self->reason || self->phase == SBX_SEALING)
        sbx_wake_all(&self->changed);
}

static int fail_ending(struct sbx_error *err)
{
    return sbx_fail(err, SBX_NOT_FOUND, "the sandbox is not running");
}

static int dial(const struct sbx_tunnel *tunnel, struct sbx_stream **out, struct sbx_error *err)
{
    struct sbx_supervisor *self = tunnel->supervisor;
    struct sbx_machine *machine = borrow_machine(self);
    if (!machine)
        return fail_ending(err);
    int status = self->backend->dial(machine, tunnel->port, out, err);
    give_machine_back(self);
    if (status < 0 && err->code == SBX_NOT_FOUND)
        return sbx_fail(err, SBX_FAILED, "nothing listens on port %d of the sandbox", tunnel->port);
    return status;
}

/* A new connection counts as use, so that a sandbox whose pages are being read is not idle. */
static int admit(struct sbx_tunnel *tunnel, struct sbx_error *err)
{
    struct sbx_supervisor *self = tunnel->supervisor;
    if (self->tunnel_connections == MOST_CONNECTIONS)
        return sbx_fail(err, SBX_NO_CAPACITY, "the sandbox's tunnels have %d connections already",
                        MOST_CONNECTIONS);
    self->tunnel_connections++;
    self->idle_since = sbx_now();
    tunnel->holders++;
    return 0;
}

static void dismiss(struct sbx_tunnel **tunnel)
{
    if (!*tunnel)
        return;
    sbx_lock(&(*tunnel)->supervisor->mutex);
    (*tunnel)->supervisor->tunnel_connections--;
    sbx_unlock(&(*tunnel)->supervisor->mutex);
    release(tunnel);
}

static void interrupt(void *stream)
{
    ((struct sbx_stream *)stream)->interrupt(stream);
}

/* Until a side ends, the tunnel closes, or `gone`, which may be NULL, is requested. */
static void carry(struct sbx_tunnel *tunnel, struct sbx_stream *visitor, struct sbx_stream *guest,
                  struct sbx_cancel *gone)
{
    struct sbx_cancel_watch on_close = {interrupt, guest};
    struct sbx_cancel_watch on_gone = {interrupt, guest};
    sbx_cancel_watch(&tunnel->closed, &on_close);
    sbx_cancel_watch(gone, &on_gone);
    if (sbx_cancel_check(&tunnel->closed, NULL) == 0 && sbx_cancel_check(gone, NULL) == 0)
        sbx_join_streams(visitor, guest);
    sbx_cancel_unwatch(gone, &on_gone);
    sbx_cancel_unwatch(&tunnel->closed, &on_close);
}

struct visit {
    struct sbx_tunnel *tunnel;
    struct sbx_tcp *visitor;
};

static void serve_visit(void *pointer)
{
    SBX_AUTO_FREE struct visit *visit = pointer;
    SBX_AUTO(dismiss) struct sbx_tunnel *tunnel = visit->tunnel;
    SBX_AUTO_TCP struct sbx_tcp *visitor = visit->visitor;
    SBX_AUTO_STREAM struct sbx_stream *guest = NULL;
    if (dial(tunnel, &guest, &(struct sbx_error){0}) == 0)
        carry(tunnel, &visitor->stream, guest, NULL);
}

/* Takes the visitor. */
static void start_visit(struct sbx_tunnel *tunnel, struct sbx_tcp *visitor)
{
    struct visit *visit = malloc(sizeof *visit);
    sbx_lock(&tunnel->supervisor->mutex);
    bool is_admitted = visit && admit(tunnel, NULL) == 0;
    sbx_unlock(&tunnel->supervisor->mutex);
    if (is_admitted) {
        *visit = (struct visit){tunnel, visitor};
        if (sbx_thread_start(serve_visit, visit, NULL, NULL) == 0)
            return;
        dismiss(&tunnel);
    }
    sbx_tcp_close(&visitor);
    free(visit);
}

static void accept_visitors(void *pointer)
{
    struct sbx_tunnel *tunnel = pointer;
    while (!tunnel->closed.requested) {
        struct sbx_tcp *visitor = NULL;
        if (sbx_tcp_accept(tunnel->listener, &visitor, NULL) == 0)
            start_visit(tunnel, visitor);
        else if (!tunnel->closed.requested)
            sbx_sleep(ACCEPT_RETRY_MS); /* out of descriptors, until a visitor leaves */
    }
}

static int listen_on_host(struct sbx_tunnel *tunnel, struct sbx_error *err)
{
    int port = 0;
    if (sbx_tcp_listen("127.0.0.1", &port, &tunnel->listener, err) < 0)
        return -1;
    json_object_update_new(
        tunnel->facts,
        json_pack("{s:i, s:o, s:o}", "host_port", port, "url",
                  sbx_json_format("http://127.0.0.1:%d", port), "public_url",
                  sbx_json_format("http://%s:%d", sbx_json_text(tunnel->facts, "hostname"), port)));
    return sbx_thread_start(accept_visitors, tunnel, &tunnel->acceptor, err);
}

/* For one that is not listed. */
static void shut(struct sbx_tunnel **variable)
{
    struct sbx_tunnel *tunnel = *variable;
    if (!tunnel)
        return;
    sbx_cancel_request(&tunnel->closed);
    if (tunnel->listener)
        sbx_tcp_listener_interrupt(tunnel->listener);
    sbx_thread_join(tunnel->acceptor);
    sbx_tcp_listener_close(tunnel->listener);
    release(variable);
}

/* The mutex is held. */
static int check_may_open(struct sbx_supervisor *self, const char *subdomain, struct sbx_error *err)
{
    if (self->phase != SBX_RUNNING || *self->reason || self->is_spare)
        return fail_ending(err);
    if (sbx_check_may_have_tunnels(sbx_json_string(self->record, "sensitivity"), err) < 0)
        return -1;
    if (!self->backend->dial)
        return sbx_fail(err, SBX_UNSUPPORTED, "the %s backend has no tunnels", self->backend->name);
    if (*find(self, subdomain))
        return sbx_fail(err, SBX_CONFLICT, "the subdomain \"%s\" is taken", subdomain);
    size_t count = 0;
    for (const struct sbx_tunnel *each = self->tunnels; each; each = each->next)
        count++;
    return count < MOST_TUNNELS ? 0
                                : sbx_fail(err, SBX_NO_CAPACITY,
                                           "a sandbox can have at most %d tunnels", MOST_TUNNELS);
}

/* Gives whether all are. */
static bool mark_ready(struct sbx_supervisor *self, const json_t *tunnels)
{
    struct sbx_machine *machine = json_array_size(tunnels) ? borrow_machine(self) : NULL;
    SBX_AUTO_JSON json_t *ports = machine ? self->backend->listening_ports(machine) : NULL;
    if (machine)
        give_machine_back(self);
    bool all = true;
    size_t index = 0;
    json_t *tunnel = NULL;
    json_array_foreach(tunnels, index, tunnel) {
        bool is_ready = false;
        for (size_t i = 0; i < json_array_size(ports); i++)
            is_ready |= json_equal(json_array_get(ports, i), json_object_get(tunnel, "port"));
        sbx_json_set_bool(tunnel, "ready", is_ready);
        all &= is_ready;
    }
    return all;
}

static json_t *copy_facts(struct sbx_supervisor *self)
{
    json_t *tunnels = json_array();
    SBX_LOCKED(&self->mutex);
    for (const struct sbx_tunnel *each = self->tunnels; each; each = each->next)
        json_array_append_new(tunnels, json_deep_copy(each->facts));
    return tunnels;
}

void sbx_supervisor_add_tunnels(struct sbx_supervisor *self, json_t *tunnels)
{
    SBX_AUTO_JSON json_t *own = copy_facts(self);
    mark_ready(self, own);
    json_array_extend(tunnels, own);
}

void sbx_supervisor_await_tunnels(struct sbx_supervisor *self, int64_t deadline)
{
    SBX_AUTO_JSON json_t *tunnels = copy_facts(self);
    while (!mark_ready(self, tunnels) && sbx_roster_has_commands(&self->roster) &&
           !self->ending.requested && sbx_now() < deadline)
        sbx_sleep(LOOK_MS); /* there is no event for a socket that begins to listen */
}

static int enlist(struct sbx_supervisor *self, struct sbx_tunnel **tunnel, json_t *described,
                  struct sbx_error *err)
{
    SBX_LOCKED(&self->mutex);
    sbx_supervisor_await_sealing(self);
    const char *subdomain = sbx_json_text((*tunnel)->facts, "subdomain");
    if (check_may_open(self, subdomain, err) < 0 ||
        (!json_object_get((*tunnel)->facts, "public_url") && listen_on_host(*tunnel, err) < 0) ||
        sbx_audit_add(&self->audit, "tunnel_opened", json_deep_copy((*tunnel)->facts), err) < 0)
        return -1;
    json_array_append_new(described, json_deep_copy((*tunnel)->facts));
    struct sbx_tunnel **end = find(self, NULL);
    *end = SBX_TAKE(*tunnel);
    return 0;
}

/* Takes {port, subdomain, hostname}, and with a gateway `public_url`. */
int sbx_supervisor_open_tunnel(struct sbx_supervisor *self, struct sbx_call *call, json_t **result,
                               struct sbx_error *err)
{
    const json_t *params = sbx_call_params(call);
    int port = (int)sbx_json_int(params, "port", 0);
    const char *url = sbx_json_string(params, "public_url");
    SBX_AUTO(shut) struct sbx_tunnel *tunnel = malloc(sizeof *tunnel);
    if (!tunnel)
        return sbx_fail_memory(err);
    json_t *facts =
        json_pack("{s:o, s:i, s:i, s:s, s:s, s:s*, s:s*}", "id",
                  sbx_json_format("tun_%08x", (unsigned)sbx_random()), "container_port", port,
                  "port", port, "subdomain", sbx_json_text(params, "subdomain"), "hostname",
                  sbx_json_text(params, "hostname"), "public_url", url, "url", url);
    *tunnel = (struct sbx_tunnel){self, facts, port, .holders = 1};
    SBX_AUTO_JSON json_t *described = json_array();
    if (enlist(self, &tunnel, described, err) < 0)
        return -1;
    mark_ready(self, described);
    return sbx_json_give(json_incref(json_array_get(described, 0)), result, err);
}

int sbx_supervisor_restore_tunnel(struct sbx_supervisor *self, json_t *facts, struct sbx_error *err)
{
    struct sbx_tunnel *tunnel = malloc(sizeof *tunnel);
    if (!tunnel)
        return sbx_fail_memory(err);
    *tunnel = (struct sbx_tunnel){self, json_incref(facts), (int)sbx_json_int(facts, "port", 0),
                                  .holders = 1};
    SBX_LOCKED(&self->mutex);
    *find(self, NULL) = tunnel;
    return 0;
}

static int fail_unknown(const char *name, struct sbx_error *err)
{
    sbx_fail(err, SBX_NOT_FOUND, "the sandbox has no tunnel \"%.80s\"", name);
    return sbx_hint(err, "`sbx tunnel list` shows those that it has");
}

int sbx_supervisor_close_tunnel(struct sbx_supervisor *self, struct sbx_call *call, json_t **result,
                                struct sbx_error *err)
{
    const char *name = sbx_json_text(sbx_call_params(call), "tunnel");
    sbx_lock(&self->mutex);
    struct sbx_tunnel **link = find(self, name);
    SBX_AUTO(shut) struct sbx_tunnel *tunnel = *link;
    if (tunnel)
        *link = tunnel->next;
    sbx_unlock(&self->mutex);
    if (!tunnel)
        return fail_unknown(name, err);
    sbx_audit_add(&self->audit, "tunnel_closed", json_deep_copy(tunnel->facts), NULL);
    return sbx_json_give(json_deep_copy(tunnel->facts), result, err);
}

static void abandon(struct sbx_stream *stream)
{
    sbx_call_abandon(((struct sbx_call_stream *)stream)->call);
}

/* Sends an event once it is connected; then stream 0 has the bytes. With `only_check` it says
 * whether the tunnel exists. */
int sbx_supervisor_dial_tunnel(struct sbx_supervisor *self, struct sbx_call *call, json_t **result,
                               struct sbx_error *err)
{
    (void)result;
    const char *name = sbx_json_text(sbx_call_params(call), "subdomain");
    bool only_checks = sbx_json_bool(sbx_call_params(call), "only_check");
    sbx_lock(&self->mutex);
    struct sbx_tunnel *found = *self->reason ? NULL : *find(self, name);
    int status = !found ? fail_unknown(name, err) : only_checks ? 0 : admit(found, err);
    sbx_unlock(&self->mutex);
    if (status < 0 || only_checks)
        return status;

    SBX_AUTO(dismiss) struct sbx_tunnel *tunnel = found;
    SBX_AUTO_STREAM struct sbx_stream *guest = NULL;
    SBX_AUTO_JSON json_t *event = json_pack("{s:b}", "connected", true);
    if (dial(tunnel, &guest, err) < 0 || sbx_call_event(call, event, err) < 0)
        return -1;
    struct sbx_call_stream visitor = sbx_call_as_stream(call);
    visitor.stream.interrupt = abandon;
    carry(tunnel, &visitor.stream, guest, sbx_call_cancellation(call));
    return 0;
}
