#include "backend/posix/proxying.h"

int sbx_proxying_begin(const struct sbx_spec *spec, struct sbx_proxy *proxy, struct sbx_error *err)
{
    proxy->rules.allows_unlisted = spec->network != SBX_NETWORK_ALLOWLIST;
    proxy->flags = spec->network == SBX_NETWORK_ON ? "--network blocklist " : "";
    return sbx_host_rules_read(&proxy->rules, json_object_get(spec->traffic, "allow"),
                               json_object_get(spec->traffic, "block"), err) < 0
               ? -1
               : sbx_upstreams_from_environment(&proxy->upstreams, err);
}

void sbx_proxying_end(struct sbx_proxy *proxy)
{
    sbx_host_rules_free(&proxy->rules);
    sbx_upstreams_free(&proxy->upstreams);
}

int sbx_proxying_probe(struct sbx_spec *spec, struct sbx_error *err)
{
    SBX_AUTO(sbx_proxying_end) struct sbx_proxy trial = {0};
    if (sbx_proxying_begin(spec, &trial, err) < 0)
        return -1;
    json_object_set_new(spec->traffic, "upstream", sbx_upstreams_describe(&trial.upstreams));
    return 0;
}

static bool allows_hosts_loopback(const struct sbx_host_rules *rules)
{
    for (size_t i = 0; i < rules->allowed.count; i++)
        if (sbx_names_loopback(&rules->allowed.patterns[i].endpoint))
            return true;
    return false;
}

json_t *sbx_proxying_describe(const struct sbx_proxy *proxy, int port)
{
    static const char *const names[] = {"http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"};
    bool takes_loopback = allows_hosts_loopback(&proxy->rules);
    const char *exceptions = takes_loopback ? NULL : "localhost,127.0.0.1,::1";
    json_t *variables = json_pack("{s:s*, s:s*, s:s}", "no_proxy", exceptions, "NO_PROXY",
                                  exceptions, "NODE_USE_ENV_PROXY", "1");
    for (size_t i = 0; i < SBX_COUNT(names); i++)
        json_object_set_new(variables, names[i], sbx_json_format("http://127.0.0.1:%d", port));
    return json_pack("{s:o, s:s, s:o}", "server", sbx_json_format("127.0.0.1:%d", port), "bypass",
                     takes_loopback ? "<-loopback>" : "localhost;127.0.0.1", "env", variables);
}
