#include "net/proxy.h"

#include <string.h>

#include "base/clock.h"
#include "base/posix/fd.h"
#include "base/text.h"
#include "base/thread.h"
#include "net/http.h"

enum {
    HEAD_TIMEOUT_MS = 60000,
    LINGER_MS = 2000,
    BUFFER_SIZE = 32 << 10
};

/* A socket, and what has been read from it but not used yet. */
struct side {
    struct sbx_socket socket;
    size_t start;
    size_t end;
    char buffer[BUFFER_SIZE];
};

struct exchange {
    const struct sbx_proxy *proxy;
    struct side client;
    struct side server;
    struct sbx_http request;
    struct sbx_endpoint target;
    bool tunnels;
    const struct sbx_upstream *upstream;
    json_t *attempt; /* NULL for what stays in the sandbox */
    int64_t sent;
    int64_t received;
};

static void exchange_free(struct exchange *self)
{
    sbx_close_fd(&self->server.socket.fd);
    sbx_http_free(&self->request);
    json_decref(self->attempt);
}

static bool refill(struct side *side, int64_t deadline)
{
    ptrdiff_t count = sbx_receive(side->socket, side->buffer, sizeof side->buffer, deadline);
    side->start = 0;
    side->end = (size_t)SBX_MAX(count, 0);
    return count > 0;
}

static int feed(struct side *side, struct sbx_http *message, struct sbx_error *err)
{
    ptrdiff_t taken =
        sbx_http_feed(message, side->buffer + side->start, side->end - side->start, err);
    side->start += (size_t)SBX_MAX(taken, 0);
    return taken < 0 ? -1 : 0;
}

static int read_head(struct side *side, struct sbx_http *message, int64_t deadline,
                     struct sbx_error *err)
{
    while (!message->has_head) {
        if (side->start == side->end && !refill(side, deadline))
            return sbx_fail(err, SBX_INTERNAL, "no whole HTTP message came");
        if (feed(side, message, err) < 0)
            return -1;
    }
    return 0;
}

static bool send_counted(const struct side *to, const char *data, size_t size, int64_t *count)
{
    *count += (int64_t)size;
    return sbx_send_all(to->socket, data, size);
}

static bool pass_unused(const struct side *from, const struct side *to, int64_t *count)
{
    return send_counted(to, from->buffer + from->start, from->end - from->start, count);
}

static void record(struct exchange *self, const char *outcome)
{
    if (!self->attempt)
        return;
    sbx_json_set_text(self->attempt, "outcome", outcome);
    sbx_json_set_int(self->attempt, "bytes_sent", self->sent);
    sbx_json_set_int(self->attempt, "bytes_received", self->received);
    self->proxy->record(self->proxy->context, self->attempt);
}

/* Of a failed CONNECT, programs show the status line at most, so that has the words too. */
static void send_error(const struct exchange *self, const struct sbx_error *err)
{
    int status = err->code == SBX_DENIED            ? HTTP_STATUS_FORBIDDEN
                 : err->code == SBX_INVALID_REQUEST ? HTTP_STATUS_BAD_REQUEST
                                                    : HTTP_STATUS_BAD_GATEWAY;
    SBX_AUTO_BUF struct sbx_buf words = {0};
    SBX_AUTO_BUF struct sbx_buf answer = {0};
    sbx_buf_printf(&words, "sbx: %s%s%s", err->message, *err->hint ? "; " : "", err->hint);
    sbx_buf_printf(&answer,
                   "HTTP/1.1 %d %s\r\nContent-Type: text/plain\r\nContent-Length: %zu\r\n"
                   "Connection: close\r\n\r\n%s\n",
                   status, sbx_buf_text(&words), words.size + 1, sbx_buf_text(&words));
    sbx_send_all(self->client.socket, answer.data, answer.size);
    shutdown(self->client.socket.fd, SHUT_WR);
}

/* Closing on unread bytes would reset the connection, and the answer could be lost. */
static void drain(struct side *side, int64_t deadline)
{
    while (sbx_now() < deadline && refill(side, deadline))
        continue;
}

/* `at` is the target, or the address of it that was ruled on. */
static int refuse(const struct exchange *self, enum sbx_ruling ruling,
                  const struct sbx_endpoint *at, struct sbx_error *err)
{
    struct sbx_endpoint_text target = sbx_endpoint_text(&self->target);
    const char *scope =
        sbx_scope_name(at->is_address ? sbx_address_scope(&at->address) : SBX_LOOPBACK);
    if (ruling == SBX_IS_BLOCKED) {
        sbx_fail(err, SBX_DENIED, "%s is on the blocklist", target.text);
        return sbx_hint(err, "only leaving it out of --block and the block setting allows it");
    }
    if (ruling == SBX_IS_UNLISTED)
        sbx_fail(err, SBX_DENIED, "%s is not on the allowlist", target.text);
    else if (at == &self->target)
        sbx_fail(err, SBX_DENIED, "%s is a %s address", target.text, scope);
    else
        sbx_fail(err, SBX_DENIED, "%s has the %s address %s", target.text, scope, at->host);
    return sbx_hint(err, "%s--allow %s allows it", self->proxy->flags, sbx_endpoint_text(at).text);
}

/* Keeps those that may be connected to. Another proxy would choose for itself: then all must. */
static int keep_allowed(const struct exchange *self, struct sbx_addresses *addresses,
                        struct sbx_error *err)
{
    struct sbx_addresses allowed = {0};
    for (size_t i = 0; i < addresses->count; i++) {
        struct sbx_endpoint at = sbx_endpoint_at(&addresses->items[i], self->target.port);
        enum sbx_ruling ruling = sbx_judge_address(&self->proxy->rules, &at.address, at.port);
        if (ruling == SBX_MAY_CONNECT)
            allowed.items[allowed.count++] = at.address;
        else if (allowed.count == i) /* the first is the one to name */
            refuse(self, ruling, &at, err);
    }
    bool is_enough = self->upstream ? allowed.count == addresses->count : allowed.count > 0;
    *addresses = allowed;
    return is_enough ? 0 : -1;
}

static int dial(struct exchange *self, const struct sbx_inside *inside,
                const struct sbx_addresses *addresses, int port, struct sbx_error *err)
{
    struct sbx_address chosen;
    struct sbx_socket *server = &self->server.socket;
    if ((server->fd = sbx_dial(inside, addresses, port, server->stop, &chosen, err)) < 0)
        return -1;
    if (self->attempt)
        sbx_json_set_text(self->attempt, self->upstream ? "upstream" : "address",
                          sbx_endpoint_at(&chosen, 0).host);
    return 0;
}

static bool send_request_head(struct exchange *self)
{
    SBX_AUTO_BUF struct sbx_buf head = {0};
    sbx_http_write_request(&self->request, &self->target,
                           self->upstream ? self->upstream->credentials : NULL, &head);
    self->sent += self->tunnels ? 0 : (int64_t)head.size;
    return !head.failed && sbx_send_all(self->server.socket, head.data, head.size);
}

static int reach_upstream(struct exchange *self, struct sbx_error *err)
{
    const struct sbx_endpoint *endpoint = &self->upstream->endpoint;
    struct sbx_addresses addresses;
    if (sbx_resolve(endpoint, self->server.socket.stop, &addresses, err) < 0 ||
        dial(self, NULL, &addresses, endpoint->port, err) < 0)
        return -1;
    if (!self->tunnels)
        return 0;
    SBX_AUTO_HTTP struct sbx_http answer;
    sbx_http_init(&answer, HTTP_RESPONSE);
    if (!send_request_head(self))
        return sbx_fail_os(err, "send the request");
    if (read_head(&self->server, &answer, sbx_deadline_in(HEAD_TIMEOUT_MS), err) < 0)
        return -1;
    return answer.parser.status_code / 100 == 2
               ? 0
               : sbx_fail(err, SBX_INTERNAL, "it answered %d", answer.parser.status_code);
}

/* For a failure that is neither the client's fault nor our refusal. */
static int fail_beyond(const char *what, struct sbx_error *err)
{
    err->code = SBX_INTERNAL;
    return sbx_fail_within(err, "%s", what);
}

static int reach(struct exchange *self, struct sbx_error *err)
{
    const struct sbx_endpoint *target = &self->target;
    enum sbx_ruling ruling = sbx_judge_host(&self->proxy->rules, target);
    if (ruling != SBX_MAY_CONNECT)
        return refuse(self, ruling, target, err);
    self->upstream = sbx_upstream_for(&self->proxy->upstreams, target, self->tunnels);
    /* Behind a proxy, the host may have no way to look up what is outside. */
    struct sbx_addresses addresses = {0};
    if (sbx_resolve(target, self->server.socket.stop, &addresses, err) < 0 && !self->upstream)
        return fail_beyond(sbx_endpoint_text(target).text, err);
    if (keep_allowed(self, &addresses, err) < 0)
        return -1;
    if (self->upstream)
        return reach_upstream(self, err) < 0 ? fail_beyond("the host's own proxy", err) : 0;
    return dial(self, NULL, &addresses, target->port, err) < 0
               ? fail_beyond(sbx_endpoint_text(target).text, err)
               : 0;
}

/* Once a port of the host's loopback is allowed, programs send us all that is for a loopback. The
 * other ports are still the sandbox's own. */
static bool reach_sandbox_itself(struct exchange *self)
{
    struct sbx_addresses addresses;
    return sbx_names_loopback(&self->target) &&
           sbx_judge_host(&self->proxy->rules, &self->target) != SBX_MAY_CONNECT &&
           sbx_resolve(&self->target, self->server.socket.stop, &addresses, NULL) == 0 &&
           dial(self, &self->proxy->inside, &addresses, self->target.port, NULL) == 0;
}

static int open_way(struct exchange *self, struct sbx_error *err)
{
    const struct sbx_proxy *proxy = self->proxy;
    if (read_head(&self->client, &self->request, sbx_deadline_in(HEAD_TIMEOUT_MS), err) < 0 ||
        sbx_http_destination(&self->request, &self->target, err) < 0)
        return -1;
    self->tunnels = self->request.parser.method == HTTP_CONNECT;
    if (reach_sandbox_itself(self))
        return 0;
    self->attempt = json_pack("{s:s, s:i}", "host", self->target.host, "port", self->target.port);
    if (json_object_update_new(
            self->attempt,
            proxy->identify(proxy->context, sbx_peer_of(self->client.socket.fd).port)) < 0)
        return sbx_fail_memory(err);
    return reach(self, err);
}

static void record_failure(struct exchange *self, const struct sbx_error *err)
{
    sbx_json_set_text(self->attempt, "reason", err->message);
    if (err->code == SBX_DENIED)
        sbx_json_set_text(self->attempt, "hint", err->hint);
    record(self, err->code == SBX_DENIED ? "refused" : "failed");
}

static void tunnel(struct exchange *self)
{
    static const char opened[] = "HTTP/1.1 200 Connection established\r\n\r\n";
    if (sbx_send_all(self->client.socket, opened, strlen(opened)) &&
        pass_unused(&self->client, &self->server, &self->sent) &&
        pass_unused(&self->server, &self->client, &self->received))
        sbx_join_sockets(self->client.socket, self->server.socket, &self->sent, &self->received);
    record(self, "allowed");
}

/* What follows the one request is dropped: another proxy would obey it unchecked. */
static void send_request(void *pointer)
{
    struct exchange *self = pointer;
    struct sbx_http *request = &self->request;
    bool is_sound = true;
    for (bool wanted = send_request_head(self); wanted && is_sound && !request->is_complete;) {
        is_sound = feed(&self->client, request, NULL) == 0;
        wanted = send_counted(&self->server, request->body.data, request->body.size, &self->sent);
        sbx_buf_truncate(&request->body, 0);
        is_sound = is_sound && (request->is_complete || refill(&self->client, SBX_NEVER));
    }
    if (is_sound)
        drain(&self->client, SBX_NEVER);
    shutdown(self->server.socket.fd, SHUT_WR);
    sbx_end_together(self->client.socket, self->server.socket);
}

/* Any number of interim answers, such as 100 Continue, and then the real one. */
static int pass_response_heads(struct exchange *self, struct sbx_error *err)
{
    for (bool is_interim = true; is_interim;) {
        SBX_AUTO_HTTP struct sbx_http response;
        SBX_AUTO_BUF struct sbx_buf head = {0};
        sbx_http_init(&response, HTTP_RESPONSE);
        if (read_head(&self->server, &response, SBX_NEVER, err) < 0)
            return fail_beyond(sbx_endpoint_text(&self->target).text, err);
        sbx_http_write_response(&response, &head);
        is_interim = send_counted(&self->client, head.data, head.size, &self->received) &&
                     response.parser.status_code < HTTP_STATUS_OK;
    }
    return 0;
}

static void forward(struct exchange *self, struct sbx_error *err)
{
    struct sbx_thread *sender = NULL;
    int status = sbx_thread_start(send_request, self, &sender, err) < 0
                     ? -1
                     : pass_response_heads(self, err);
    if (status < 0)
        send_error(self, err);
    else if (pass_unused(&self->server, &self->client, &self->received))
        self->received += sbx_pump(self->server.socket, self->client.socket);
    shutdown(self->server.socket.fd, SHUT_RDWR);
    sbx_thread_join(sender);
    if (status < 0)
        record_failure(self, err);
    else
        record(self, "allowed");
}

void sbx_proxy_serve(void *proxy, struct sbx_socket client)
{
    SBX_AUTO(exchange_free) struct exchange self = {proxy, {client}, {{-1, client.stop}}};
    struct sbx_error err = {0};
    sbx_http_init(&self.request, HTTP_REQUEST);
    if (open_way(&self, &err) < 0) {
        record_failure(&self, &err); /* first, so that it is known by the time the program ends */
        send_error(&self, &err);
        drain(&self.client, sbx_deadline_in(LINGER_MS));
        return;
    }
    record(&self, "connected");
    if (self.tunnels)
        tunnel(&self);
    else
        forward(&self, &err);
}
