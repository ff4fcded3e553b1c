/* What the server's files share. */
#pragma once

#include "mcp/http.h"
#include "ops/op.h"
#include "sandbox/gateway.h"
#include "server/metrics.h"
#include "server/store.h"

/* Each has a home of its own under the server's, so that no id, name or checkpoint of one can mean
 * anything to another. It lasts as long as the server. */
struct sbx_tenant {
    struct sbx_admission admission; /* first, so that its functions can find the rest */
    struct sbx_api *api;
    struct sbx_tenant *next;
    char *name;
    struct sbx_config config;
    struct sbx_context context; /* to copy for each piece of work; keep its `admission` */

    /* Under the server's mutex */
    int64_t allowance; /* thousandths of a request that it may make at once */
    int64_t allowance_at;
    int requests;
    int operations;
};

struct sbx_api {
    const struct sbx_config *config; /* the operator's */
    const json_t *options;           /* the checked flags of `sbx serve` */
    int64_t started_at;              /* on the wall clock */
    int port;
    char *homes; /* what each tenant's starts with: sandbox/remote/server_paths.h */
    struct sbx_store *store;
    struct sbx_route *routes; /* ends with a NULL method */
    json_t *paths;            /* holds those of the routes that come from the operation table */
    json_t *no_roots;
    struct sbx_metrics metrics;
    struct sbx_gateway gateway;
    atomic_int visits; /* to tunnels, under way */
    struct sbx_mcp_endpoint mcp;
    struct sbx_mutex admitting; /* from the count for a quota to the new record */

    struct sbx_mutex mutex;
    struct sbx_condition changed; /* an operation has moved on, or the server is stopping */
    struct sbx_tenant *tenants;
    struct sbx_operation *operations; /* those that have not ended */
    int operation_count;
    bool is_stopping;
};
