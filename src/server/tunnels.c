/* The routes that publish, list and withdraw tunnels. */
#include "ops/tunnels.h"
#include "base/text.h"
#include "ops/table.h"
#include "server/gateway.h"
#include "server/operations.h"
#include "server/routes.h"

enum {
    OPENING_MS = 30000
};

/* Opening one takes a moment, so the answer has the tunnel as well as the operation. */
static int create(struct sbx_api_call *call, json_t **answer, struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *accepted = NULL;
    json_object_update_missing_new(call->query, json_pack("{s:i}", "wait", OPENING_MS));
    if (sbx_answer_with_outcome(call, &sbx_op_tunnel_create, call->body, &accepted, err) < 0)
        return -1;
    const json_t *operation = json_object_get(accepted, "operation");
    json_object_set(accepted, "tunnel",
                    json_object_get(json_object_get(operation, "result"), "tunnel"));
    return sbx_json_give(SBX_TAKE(accepted), answer, err);
}

const struct sbx_route sbx_route_tunnel_create = {"POST",
                                                  SBX_SANDBOX_PATH "/tunnels",
                                                  "Publish a port",
                                                  .op = &sbx_op_tunnel_create,
                                                  .returns = "TunnelAnswer",
                                                  .handle = create};

static int list(struct sbx_api_call *call, json_t **answer, struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *args = json_pack("{s:s}", "sandbox", call->sandbox);
    return sbx_op_perform(&sbx_op_tunnel_list, &call->tenant->context, args, answer, err);
}

const struct sbx_route sbx_route_tunnel_list = {"GET", SBX_SANDBOX_PATH "/tunnels",
                                                "List a sandbox's tunnels",
                                                .returns = "TunnelsAnswer", .handle = list};

static int withdraw(struct sbx_api_call *call, json_t **answer, struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *args =
        json_pack("{s:O}", "tunnel", json_object_get(call->path, "tunnel"));
    return sbx_answer_with_outcome(call, &sbx_op_tunnel_delete, args, answer, err);
}

const struct sbx_route sbx_route_tunnel_delete = {"DELETE", SBX_SANDBOX_PATH "/tunnels/{tunnel}",
                                                  "Withdraw a port, and end its connections",
                                                  .op = &sbx_op_tunnel_delete, .handle = withdraw};

static const struct sbx_param domain = {"domain", "HOST", "A host name, without a port"};

/* For a proxy that is about to get a certificate, and has no token. */
static int authorize(struct sbx_api_call *call, json_t **answer, struct sbx_error *err)
{
    (void)answer;
    SBX_AUTO_FREE char *host = sbx_copy(sbx_json_text(call->query, "domain"));
    if (!host)
        return sbx_fail_memory(err);
    sbx_to_lower(host);
    SBX_AUTO_FREE char *subdomain = sbx_gateway_subdomain(&call->api->gateway, host);
    if (sbx_check_tunnel(call->api, subdomain, err) < 0)
        return -1;
    return sbx_exchange_respond(call->http, 204, NULL, "", 0, err);
}

const struct sbx_route sbx_route_tunnel_authorize = {
    "GET",
    "/v1/tunnels/authorize",
    "204 for a live tunnel's exact host name, and otherwise 404",
    SBX_OPEN_TO_ANYONE,
    .query = SBX_PARAMS(&domain),
    .handle = authorize};
