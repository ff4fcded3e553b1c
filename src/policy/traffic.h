/* The hosts that a sandbox's lists name and the ports that it publishes, from flags and settings.
 */
#pragma once

#include "policy/config.h"

struct sbx_traffic_request {
    const struct sbx_config *config;
    const json_t *options; /* allow, block and publish */
    enum sbx_network network;
    bool may_loosen;
};

/* Adds to `traffic` those that apply: allow[], block[], publish[]{port, host_port}. The backend
 * checks the hosts' spelling. */
int sbx_traffic_resolve(const struct sbx_traffic_request *request, json_t *traffic,
                        struct sbx_error *err);

/* Whether the user lets an MCP client listen on that port of the host; 0 is any free one. */
bool sbx_port_is_open_to_agents(const struct sbx_config *config, int64_t host_port);
