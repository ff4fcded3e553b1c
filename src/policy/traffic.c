#include "policy/traffic.h"

#include <string.h>

#include "base/text.h"

enum {
    MOST_PORTS = 32
};

static int add_list(const struct sbx_traffic_request *request, enum sbx_setting_id id,
                    json_t *traffic, struct sbx_error *err)
{
    const char *key = sbx_settings[id].key;
    json_t *flags = json_object_get(request->options, key);
    if (request->network != SBX_NETWORK_ALLOWLIST && request->network != SBX_NETWORK_BLOCKLIST)
        return flags ? sbx_fail(err, SBX_INVALID_REQUEST,
                                "--%s goes with --network allowlist or --network blocklist", key)
                     : 0;
    json_t *list = json_array();
    json_array_extend(list, request->config->values[id]);
    json_array_extend(list, flags);
    return json_object_set_new(traffic, key, list) < 0 ? sbx_fail_memory(err) : 0;
}

static bool parse_port(const char *text, int64_t least, int64_t *out)
{
    return text && sbx_parse_integer(text, out) && *out >= least && *out <= UINT16_MAX;
}

bool sbx_port_is_open_to_agents(const struct sbx_config *config, int64_t host_port)
{
    const json_t *ports = config->values[SBX_SET_AGENT_PORTS];
    int64_t listed = 0;
    for (size_t i = 0; i < json_array_size(ports); i++)
        if (parse_port(json_string_value(json_array_get(ports, i)), 0, &listed) &&
            listed == host_port)
            return true;
    return false;
}

static bool is_taken(const json_t *published, int64_t host_port)
{
    for (size_t i = 0; i < json_array_size(published); i++)
        if (sbx_json_int(json_array_get(published, i), "host_port", 0) == host_port)
            return true;
    return false;
}

static int add_port(const struct sbx_traffic_request *request, const char *text, json_t *traffic,
                    struct sbx_error *err)
{
    const char *colon = strchr(text, ':');
    SBX_AUTO_FREE char *inner = sbx_format("%.*s", (int)strcspn(text, ":"), text);
    int64_t port = 0;
    int64_t host_port = 0;
    if (!parse_port(inner, 1, &port) || !parse_port(colon ? colon + 1 : inner, 0, &host_port)) {
        sbx_fail(err, SBX_INVALID_REQUEST, "publish: \"%.40s\" is not PORT or PORT:HOST_PORT",
                 text);
        return sbx_hint(err, "for example 5173, 80:8080, or 5173:0 for any free port");
    }
    if (!request->may_loosen && !sbx_port_is_open_to_agents(request->config, host_port)) {
        sbx_fail(err, SBX_DENIED, "the user's settings do not allow publishing on port %d",
                 (int)host_port);
        return sbx_hint(err, "only the user can change that, with `agent_ports` in config.yaml");
    }
    if (host_port && is_taken(json_object_get(traffic, "publish"), host_port)) {
        sbx_fail(err, SBX_INVALID_REQUEST, "publish: the host's port %d is given twice",
                 (int)host_port);
        return sbx_hint(err, "the host's port comes second, as in PORT:HOST_PORT");
    }
    sbx_json_append(traffic, "publish",
                    json_pack("{s:i, s:i}", "port", (int)port, "host_port", (int)host_port));
    return 0;
}

int sbx_traffic_resolve(const struct sbx_traffic_request *request, json_t *traffic,
                        struct sbx_error *err)
{
    const json_t *ports = json_object_get(request->options, "publish");
    if (json_array_size(ports) > MOST_PORTS)
        return sbx_fail(err, SBX_INVALID_REQUEST, "a sandbox can publish at most %d ports",
                        MOST_PORTS);
    for (size_t i = 0; i < json_array_size(ports); i++)
        if (add_port(request, json_string_value(json_array_get(ports, i)), traffic, err) < 0)
            return -1;
    return add_list(request, SBX_SET_ALLOW, traffic, err) < 0
               ? -1
               : add_list(request, SBX_SET_BLOCK, traffic, err);
}
