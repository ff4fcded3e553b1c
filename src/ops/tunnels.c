/* tunnel create, tunnel list and tunnel delete */
#include "ops/tunnels.h"

#include "base/system.h"
#include "base/text.h"
#include "ops/remote.h"
#include "ops/table.h"
#include "policy/traffic.h"
#include "report/terminal.h"
#include "sandbox/gateway.h"

static const struct sbx_param port = {"container_port",
                                      "PORT",
                                      "The port in the sandbox",
                                      {SBX_INTEGER, .least = 1, .most = UINT16_MAX},
                                      SBX_REQUIRED | SBX_POSITIONAL,
                                      SBX_FOR_AGENTS,
                                      .other_name = "port"};
static const struct sbx_param subdomain = {
    "subdomain", "NAME", "The first part of its host name (default: one that is hard to guess)",
    .audience = SBX_FOR_AGENTS};
static const struct sbx_param which = {"tunnel",
                                       "TUNNEL",
                                       "Its id or subdomain",
                                       .traits = SBX_REQUIRED | SBX_POSITIONAL,
                                       .audience = SBX_FOR_AGENTS,
                                       .other_name = "tunnel_id"};

static int check_create(const json_t *args, struct sbx_error *err)
{
    SBX_AUTO_FREE char *name = sbx_copy(sbx_json_string(args, "subdomain"));
    if (name)
        sbx_to_lower(name);
    if (!name || sbx_is_subdomain(name))
        return 0;
    sbx_fail(err, SBX_INVALID_REQUEST, "\"%.80s\" cannot be a subdomain", name);
    return sbx_hint(err, "use up to 63 letters, digits and dashes, with no dash first or last");
}

static const struct sbx_op exposure_shape = {.examples = SBX_LIST("--exposures 5173:web"),
                                             .params = SBX_PARAMS(&port, &subdomain),
                                             .audience = SBX_FOR_AGENTS,
                                             .check = check_create};
const struct sbx_param sbx_param_exposures = {"exposures",
                                              "PORT[:SUBDOMAIN]",
                                              "Give a port a tunnel from the start",
                                              .traits = SBX_REPEATED,
                                              .audience = SBX_FOR_AGENTS,
                                              .other_name = "expose",
                                              .shape = &exposure_shape};

int sbx_check_exposures(const json_t *args, struct sbx_error *err)
{
    return json_array_size(json_object_get(args, sbx_param_exposures.name))
               ? sbx_check_may_have_tunnels(sbx_json_string(args, "sensitivity"), err)
               : 0;
}

static int open_on_loopback(const struct sbx_request *request, json_t *params, json_t **tunnel,
                            struct sbx_error *err)
{
    if (request->context->audience != SBX_FOR_LOCAL &&
        !sbx_port_is_open_to_agents(request->context->config, 0)) {
        sbx_fail(err, SBX_DENIED,
                 "with no server a tunnel takes a port of this host, which the user's settings do "
                 "not allow");
        return sbx_hint(err,
                        "only the user can change that, with `agent_ports: [0]` in config.yaml");
    }
    json_object_set_new(params, "hostname",
                        sbx_json_format("%s.localhost", sbx_json_text(params, "subdomain")));
    return sbx_session_ask(request->session, "tunnel_open", json_incref(params), tunnel, err);
}

static int open_at_gateway(const struct sbx_request *request, json_t *params, json_t **tunnel,
                           struct sbx_error *err)
{
    const struct sbx_gateway *gateway = request->context->gateway;
    struct sbx_session *session = request->session;
    const char *name = sbx_json_text(params, "subdomain");
    SBX_AUTO_BUF struct sbx_buf url = {0};
    sbx_buf_printf(&url, "%s://%s.%s", gateway->scheme, name, gateway->domain);
    if (gateway->port >= 0)
        sbx_buf_printf(&url, ":%d", gateway->port);
    sbx_json_set_text(params, "public_url", sbx_buf_text(&url));
    json_object_set_new(params, "hostname", sbx_json_format("%s.%s", name, gateway->domain));
    if (sbx_gateway_claim(gateway, name, session->scratch, err) < 0)
        return -1;
    if (sbx_session_ask(session, "tunnel_open", json_incref(params), tunnel, err) == 0)
        return 0;
    sbx_gateway_release(gateway, name, session->scratch);
    return -1;
}

static int create(const struct sbx_request *request, json_t **result, struct sbx_error *err)
{
    const char *given = sbx_json_string(request->args, "subdomain");
    SBX_AUTO_FREE char *name =
        given ? sbx_copy(given) : sbx_format("s%016llx", (unsigned long long)sbx_random());
    if (!name)
        return sbx_fail_memory(err);
    sbx_to_lower(name);
    SBX_AUTO_JSON json_t *params = json_pack(
        "{s:O, s:s}", "port", json_object_get(request->args, port.name), "subdomain", name);
    json_t *tunnel = NULL;
    if ((request->context->gateway ? open_at_gateway : open_on_loopback)(request, params, &tunnel,
                                                                         err) < 0)
        return -1;
    return sbx_json_give(json_pack("{s:O, s:o}", "public_url",
                                   json_object_get(tunnel, "public_url"), "tunnel", tunnel),
                         result, err);
}

static void render_create(const json_t *result, struct sbx_buf *out)
{
    const json_t *tunnel = json_object_get(result, "tunnel");
    sbx_line(out, "%s leads to port %d%s (tunnel %s).", sbx_json_text(tunnel, "public_url"),
             (int)sbx_json_int(tunnel, "port", 0),
             sbx_json_bool(tunnel, "ready") ? "" : ", where nothing listens yet",
             sbx_json_text(tunnel, "id"));
}

const struct sbx_op sbx_op_tunnel_create = {
    .name = "tunnel create",
    .group = SBX_GROUP_INSIDE,
    .summary = "Give a sandbox's HTTP or WebSocket port a URL",
    .details =
        "Through a server it is SUBDOMAIN under the server's domain, for anyone who can reach "
        "that. With no server it is SUBDOMAIN.localhost, on a free port of this machine's "
        "loopback. It works with the network off, and ends with the sandbox.",
    .examples = SBX_LIST("sbx tunnel create 5173", "sbx tunnel create 8000 --subdomain demo"),
    .params = SBX_PARAMS(&port, &subdomain, &sbx_param_sandbox, &sbx_param_no_wait),
    .audience = SBX_FOR_AGENTS,
    .on_sandbox = true,
    .check = check_create,
    .on_server = true,
    .run = create,
    .render = render_create,
    .tools = SBX_TOOLS({"tunnel_create", SBX_TOOLSET_CODE, SBX_OPEN_WORLD | SBX_MAY_TAKE_LONG,
                        "Visitors need no token."}),
    .fields = SBX_FIELDS({"public_url", "string"}, {"tunnel", "object"}),
};

int sbx_expose(const struct sbx_context *context, struct sbx_session *session, const json_t *args,
               struct sbx_error *err)
{
    size_t index = 0;
    json_t *exposure = NULL;
    json_array_foreach(json_object_get(args, sbx_param_exposures.name), index, exposure) {
        SBX_AUTO_JSON json_t *given = json_copy(exposure);
        SBX_AUTO_JSON json_t *made = NULL;
        sbx_json_set_text(given, "sandbox", session->id);
        if (sbx_op_perform(&sbx_op_tunnel_create, context, given, &made, err) < 0)
            return -1;
        sbx_json_append(session->status, "tunnels", json_incref(json_object_get(made, "tunnel")));
    }
    return 0;
}

static int list(const struct sbx_request *request, json_t **result, struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *status = NULL;
    if (sbx_session_ask(request->session, "status", NULL, &status, err) < 0)
        return -1;
    return sbx_json_give(json_pack("{s:O}", "tunnels", json_object_get(status, "tunnels")), result,
                         err);
}

static void render_list(const json_t *result, struct sbx_buf *out)
{
    const json_t *tunnels = json_object_get(result, "tunnels");
    if (json_array_size(tunnels) == 0)
        sbx_line(out, "It has no tunnel.");
    else
        sbx_line(out, "%-13s %-6s %-10s %s", "TUNNEL", "PORT", "LISTENING", "URL");
    size_t index = 0;
    const json_t *one = NULL;
    json_array_foreach(tunnels, index, one) {
        const char *id = sbx_json_string(one, "id");
        sbx_line(out, "%-13s %-6d %-10s %s", id ? id : "--publish",
                 (int)sbx_json_int(one, "port", 0), sbx_json_bool(one, "ready") ? "yes" : "no",
                 sbx_json_text(one, id ? "public_url" : "url"));
    }
}

const struct sbx_op sbx_op_tunnel_list = {
    .name = "tunnel list",
    .group = SBX_GROUP_INSIDE,
    .summary = "List a sandbox's tunnels and published ports",
    .examples = SBX_LIST("sbx tunnel list"),
    .params = SBX_PARAMS(&sbx_param_sandbox),
    .audience = SBX_FOR_AGENTS,
    .on_sandbox = true,
    .on_server = true,
    .run = list,
    .render = render_list,
};

static int withdraw(const struct sbx_request *request, json_t **result, struct sbx_error *err)
{
    json_t *tunnel = NULL;
    if (sbx_session_ask(request->session, "tunnel_close",
                        sbx_pick_args(request->args, (const char *[]){"tunnel", NULL}), &tunnel,
                        err) < 0)
        return -1;
    if (request->context->gateway)
        sbx_gateway_release(request->context->gateway, sbx_json_text(tunnel, "subdomain"),
                            request->session->scratch);
    return sbx_json_give(json_pack("{s:o}", "tunnel", tunnel), result, err);
}

static void render_delete(const json_t *result, struct sbx_buf *out)
{
    sbx_line(out, "%s is closed.", sbx_json_text(json_object_get(result, "tunnel"), "public_url"));
}

const struct sbx_op sbx_op_tunnel_delete = {
    .name = "tunnel delete",
    .group = SBX_GROUP_INSIDE,
    .summary = "Close a tunnel and its connections",
    .examples = SBX_LIST("sbx tunnel delete demo"),
    .params = SBX_PARAMS(&which, &sbx_param_sandbox, &sbx_param_no_wait),
    .audience = SBX_FOR_AGENTS,
    .on_sandbox = true,
    .on_server = true,
    .run = withdraw,
    .render = render_delete,
    .tools = SBX_TOOLS({"tunnel_delete", SBX_TOOLSET_CODE, SBX_DESTRUCTIVE | SBX_MAY_TAKE_LONG}),
    .fields = SBX_FIELDS({"tunnel", "object"}),
};
