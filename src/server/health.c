/* The routes that say how the server is, and who is asking. */
#include "base/clock.h"
#include "server/routes.h"

static int health(struct sbx_api_call *call, json_t **answer, struct sbx_error *err)
{
    struct sbx_error problem;
    bool is_well = sbx_store_check(call->api->store, &problem) == 0;
    int64_t now = sbx_wall_clock();
    call->status = is_well ? 200 : 503;
    return sbx_json_give(json_pack("{s:s, s:s, s:s, s:I, s:s}", "status", is_well ? "ok" : "failed",
                                   "version", SBX_VERSION, "time", sbx_timestamp_text(now).text,
                                   "time_ms", (json_int_t)now, "store",
                                   is_well ? "ok" : problem.message),
                         answer, err);
}

const struct sbx_route sbx_route_health = {
    "GET",
    "/healthz",
    "The server's version, its clock and the state of its store",
    SBX_OPEN_TO_ANYONE,
    .returns = "Health",
    .handle = health};

static int readiness(struct sbx_api_call *call, json_t **answer, struct sbx_error *err)
{
    if (sbx_store_check(call->api->store, err) < 0) {
        call->status = 503;
        return -1;
    }
    SBX_LOCKED(&call->api->mutex);
    return call->api->is_stopping
               ? sbx_fail(err, SBX_NO_CAPACITY, "the server is stopping")
               : sbx_json_give(json_pack("{s:s}", "status", "ready"), answer, err);
}

const struct sbx_route sbx_route_readiness = {"GET", "/readyz", "Whether the server takes work",
                                              SBX_OPEN_TO_ANYONE, .handle = readiness};

static int whoami(struct sbx_api_call *call, json_t **answer, struct sbx_error *err)
{
    return sbx_json_give(json_pack("{s:s, s:b, s:s}", "tenant", call->tenant->name, "admin",
                                   call->is_admin, "token_id", call->token),
                         answer, err);
}

const struct sbx_route sbx_route_whoami = {"GET", "/v1/whoami", "The token's tenant and role",
                                           .handle = whoami};
