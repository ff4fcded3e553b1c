/* The routes, each declared beside its code. */
#pragma once

#include "server/route.h"

#define SBX_SANDBOX_PATH "/v1/sandboxes/{id}"

extern const struct sbx_route sbx_route_tunnel_create, sbx_route_tunnel_list,
    sbx_route_tunnel_delete, sbx_route_tunnel_authorize;
extern const struct sbx_route sbx_route_mcp, sbx_route_mcp_end;
extern const struct sbx_route sbx_route_root, sbx_route_view_folder, sbx_route_view,
    sbx_route_view_file, sbx_route_view_action, sbx_route_report;
extern const struct sbx_route sbx_route_health, sbx_route_readiness, sbx_route_whoami,
    sbx_route_metrics, sbx_route_openapi;
extern const struct sbx_route sbx_route_create, sbx_route_list, sbx_route_inspect, sbx_route_delete,
    sbx_route_file;
extern const struct sbx_route sbx_route_operation, sbx_route_cancel;

/* Sets api->routes: these, and one for each operation that is open to a server's callers. */
int sbx_routes_make(struct sbx_api *api, struct sbx_error *err);

/* Whether the path, not yet decoded, fits the route's. If so, its {names} are set in `names`. */
bool sbx_path_fits(const char *pattern, const char *path, json_t *names);
