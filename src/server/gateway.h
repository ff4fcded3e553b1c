/* Visitors of tunnels. They need no token, and nothing of the API is served under their names. */
#pragma once

#include "server/route.h"

/* Reads --tunnel-domain and --tunnel-scheme into api->gateway, but for the server's own port. */
int sbx_gateway_configure(struct sbx_api *api, struct sbx_error *err);
/* A name under localhost leads to the server itself, unless the operator has said otherwise. */
void sbx_gateway_note_port(struct sbx_api *api, int port);

/* Of a Host field; NULL unless that is a name which a tunnel could have. */
char *sbx_tunnel_subdomain(const struct sbx_api *api, const char *host);
int sbx_pass_to_tunnel(struct sbx_api_call *call, const char *subdomain, struct sbx_error *err);
/* SBX_NOT_FOUND unless the tunnel is there. */
int sbx_check_tunnel(const struct sbx_api *api, const char *subdomain, struct sbx_error *err);
