#include "server/gateway.h"

#include <string.h>

#include "base/clock.h"
#include "base/path.h"
#include "base/text.h"
#include "http/forward.h"
#include "http/url.h"

enum {
    MOST_VISITS = SBX_HTTP_MOST_CONNECTIONS / 2, /* the rest are kept for the API */
    DIAL_MS = 30000,
    LOOK_MS = 2000, /* during a silence, whether the visitor is still there */
    STALL_MS = 60000,
    PIECE = 32 << 10, /* one frame, so that a write which times out has sent nothing */
};

int sbx_gateway_configure(struct sbx_api *api, struct sbx_error *err)
{
    const char *given = sbx_json_text(api->options, "tunnel_domain");
    struct sbx_authority at;
    if (!sbx_parse_authority(given, &at) || strchr(at.host, ':') || *at.host == '.' ||
        !at.host[strspn(at.host, "0123456789.")] || at.port == 0) {
        sbx_fail(err, SBX_INVALID_REQUEST, "--tunnel-domain: \"%.80s\" is not a domain", given);
        return sbx_hint(err, "for example tunnels.example.org, or localhost:8443");
    }
    SBX_AUTO_FREE char *server = sbx_server_folder(sbx_config_text(api->config, SBX_SET_HOME));
    api->gateway = (struct sbx_gateway){sbx_path_join(server, "tunnels"), sbx_copy(at.host),
                                        sbx_json_text(api->options, "tunnel_scheme"), at.port,
                                        json_object_get(api->options, "host")};
    return api->gateway.folder && api->gateway.domain ? 0 : sbx_fail_memory(err);
}

void sbx_gateway_note_port(struct sbx_api *api, int port)
{
    struct sbx_gateway *gateway = &api->gateway;
    if (port && gateway->port < 0 && sbx_is_loopback_host(gateway->domain) &&
        sbx_equal(gateway->scheme, "http"))
        gateway->port = port;
}

char *sbx_tunnel_subdomain(const struct sbx_api *api, const char *host)
{
    struct sbx_authority at;
    return host && sbx_parse_authority(host, &at) ? sbx_gateway_subdomain(&api->gateway, at.host)
                                                  : NULL;
}

static void close_peer(struct sbx_peer **peer)
{
    sbx_peer_close(*peer);
}

static int fail_absent(struct sbx_error *err)
{
    sbx_fail(err, SBX_NOT_FOUND, "there is no tunnel by that name");
    return sbx_hint(err, "it may have been deleted, or have ended with its sandbox");
}

int sbx_check_tunnel(const struct sbx_api *api, const char *subdomain, struct sbx_error *err)
{
    SBX_AUTO(close_peer) struct sbx_peer *peer = NULL;
    SBX_AUTO_JSON json_t *params =
        json_pack("{s:s?, s:b}", "subdomain", subdomain, "only_check", true);
    struct sbx_patience patience = {.deadline = sbx_deadline_in(DIAL_MS)};
    return !subdomain || sbx_gateway_connect(&api->gateway, subdomain, &peer, err) < 0 ||
                   sbx_peer_ask(peer, "tunnel_dial", params, patience, NULL, err) < 0
               ? fail_absent(err)
               : 0;
}

/* The guest's end of a visit: a call to its supervisor, in the shape of a TCP connection. */
struct far_end {
    struct sbx_tcp tcp;
    struct sbx_call_stream call;
    struct sbx_exchange *visitor;
};

static bool keeps_waiting(const struct far_end *self, const struct sbx_error *why, int64_t deadline)
{
    return why->code == SBX_TIMEOUT && sbx_now() < deadline &&
           !sbx_exchange_is_abandoned(self->visitor);
}

static ptrdiff_t far_read(struct sbx_stream *stream, void *data, size_t size, struct sbx_error *err)
{
    struct far_end *self = (struct far_end *)stream;
    struct sbx_stream *call = &self->call.stream;
    struct sbx_error why;
    ptrdiff_t count = 0;
    while ((count = call->read(call, data, size, &why)) < 0)
        if (!keeps_waiting(self, &why, self->tcp.read_deadline))
            return sbx_fail(err, why.code, "%s",
                            why.code == SBX_TIMEOUT ? "it took too long" : why.message);
    return count;
}

static int far_write(struct sbx_stream *stream, const void *data, size_t size,
                     struct sbx_error *err)
{
    struct far_end *self = (struct far_end *)stream;
    struct sbx_error why;
    for (size_t done = 0; done < size; done += PIECE) {
        int64_t deadline = sbx_deadline_in(STALL_MS);
        while (sbx_call_write(self->call.call, 0, (const char *)data + done,
                              SBX_MIN(size - done, PIECE), &why) < 0)
            if (!keeps_waiting(self, &why, deadline))
                return sbx_fail(err, why.code, "%s", why.message);
    }
    return 0;
}

static void far_interrupt(struct sbx_stream *stream)
{
    sbx_call_abandon(((struct far_end *)stream)->call.call);
}

static void far_close(struct sbx_stream *stream)
{
    sbx_call_close(&((struct far_end *)stream)->call.call);
}

static int dial(struct sbx_peer *peer, const char *subdomain, struct far_end *far,
                struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *params = json_pack("{s:s}", "subdomain", subdomain);
    SBX_AUTO_CALL struct sbx_call *call = NULL;
    struct sbx_patience patience = {far->visitor->stopping, SBX_NEVER, LOOK_MS};
    int64_t deadline = sbx_deadline_in(DIAL_MS);
    if (sbx_call_start(peer, "tunnel_dial", params, patience, &call, err) < 0)
        return -1;
    for (struct sbx_message connected; sbx_call_next(call, &connected, err) < 0;)
        if (!keeps_waiting(far, err, deadline))
            return err->code == SBX_NOT_FOUND ? fail_absent(err) : -1;
    far->call = sbx_call_as_stream(SBX_TAKE(call));
    return 0;
}

static int visit(struct sbx_api_call *call, const char *subdomain, struct sbx_error *err)
{
    const struct sbx_gateway *gateway = &call->api->gateway;
    SBX_AUTO(close_peer) struct sbx_peer *peer = NULL;
    struct far_end far = {{{far_read, far_write, far_interrupt, far_close}, SBX_NEVER},
                          .visitor = call->http};
    struct sbx_http_connection *upstream = NULL;
    if (sbx_gateway_connect(gateway, subdomain, &peer, err) < 0)
        return fail_absent(err);
    if (dial(peer, subdomain, &far, err) < 0 ||
        sbx_http_connection_open(&far.tcp, &upstream, err) < 0)
        return -1;
    int status = sbx_exchange_forward(call->http, upstream, gateway->scheme, err);
    upstream->stream.close(&upstream->stream);
    if (status == 0 || call->http->refusal)
        return status;
    return sbx_fail(err, err->code == SBX_TIMEOUT ? SBX_TIMEOUT : SBX_FAILED,
                    "the server in the sandbox gave no proper answer: %s", err->message);
}

int sbx_pass_to_tunnel(struct sbx_api_call *call, const char *subdomain, struct sbx_error *err)
{
    int status =
        ++call->api->visits > MOST_VISITS
            ? sbx_fail(err, SBX_NO_CAPACITY, "the tunnels have %d connections already", MOST_VISITS)
            : visit(call, subdomain, err);
    call->api->visits--;
    if (status < 0 && err->code == SBX_FAILED)
        call->status = 502;
    return status;
}
