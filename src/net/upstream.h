/* The proxy that the host itself must use, from http_proxy, https_proxy, all_proxy and no_proxy. */
#pragma once

#include "base/json.h"
#include "http/posix/address.h"

struct sbx_upstream {
    struct sbx_endpoint endpoint;
    char *credentials; /* in base64, or empty; NULL if there is no such proxy */
};

/* Starts zeroed. */
struct sbx_upstreams {
    struct sbx_upstream plain;
    struct sbx_upstream tunnels;
    char *exceptions;
};

/* Fails for a kind of proxy that we cannot speak to, rather than go around it. */
int sbx_upstreams_from_environment(struct sbx_upstreams *upstreams, struct sbx_error *err);
void sbx_upstreams_free(struct sbx_upstreams *upstreams);
/* NULL if the way is direct. */
const struct sbx_upstream *sbx_upstream_for(const struct sbx_upstreams *upstreams,
                                            const struct sbx_endpoint *target, bool tunnels);
/* For telling whether two sandboxes have the same; without the credentials. */
json_t *sbx_upstreams_describe(const struct sbx_upstreams *upstreams);

/* [http://][USER:PASSWORD@]HOST[:PORT][/] */
bool sbx_parse_upstream(const char *url, struct sbx_upstream *out);
/* `exceptions` is no_proxy: hosts, domains, ranges such as 10.0.0.0/8, or `*`. */
bool sbx_is_exception(const char *exceptions, const struct sbx_endpoint *target);
