/* A route is declared once. Who may call it, its checks and its OpenAPI entry come from that. */
#pragma once

#include "http/server.h"
#include "server/api.h"

enum sbx_access {
    SBX_NEEDS_TOKEN,
    SBX_NEEDS_ADMIN,
    SBX_OPEN_TO_ANYONE,
};

/* One request that has passed the router's checks. */
struct sbx_api_call {
    struct sbx_api *api;
    struct sbx_exchange *http;
    const struct sbx_route *route;
    char request_id[17];
    json_t *path;  /* the route's {names}, decoded */
    json_t *query; /* the route's parameters that were given, checked */
    json_t *body;  /* an object; NULL if the route reads its own, or is open to anyone */

    /* Unset on a route that is open to anyone. */
    const char *token; /* its id */
    bool is_admin;
    bool sees_all;             /* an admin who has named no tenant */
    struct sbx_tenant *tenant; /* the token's; for an admin, the sandbox's or the one in ?tenant= */

    /* Under /v1/sandboxes/{id}: the tenant's sandbox, which may have ended. NULL if {id} is `-`,
     * which only routes from the operation table take. */
    const char *sandbox;
    json_t *record;

    int status; /* of the answer; 200, or the error's, unless the handler sets another */
};

struct sbx_route {
    const char *method;
    const char *path; /* {name} is one segment, and {name*} all the rest */
    const char *summary;
    enum sbx_access access;
    const struct sbx_op *op; /* if it answers with an operation; a POST's body is its arguments */
    const struct sbx_param *const *query; /* ends with NULL; optional */
    const char *takes; /* the schemas of its body and its answer, in openapi.json; optional */
    const char *returns;
    bool reads_own_body;
    /* Sets *answer, fails, or answers by itself on call->http. */
    int (*handle)(struct sbx_api_call *call, json_t **answer, struct sbx_error *err);
};

/* An answer that is not JSON. */
int sbx_respond(struct sbx_api_call *call, const char *type, const void *data, size_t size,
                struct sbx_error *err);

/* Sets call->tenant, if the token may act for that one. */
int sbx_act_for(struct sbx_api_call *call, const char *tenant, struct sbx_error *err);
