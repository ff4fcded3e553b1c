/* Setting the proxy up as a sandbox's way out. */
#pragma once

#include "backend/backend.h"
#include "net/proxy.h"

/* Checks the spec's lists, and notes in its traffic where the proxy leads. */
int sbx_proxying_probe(struct sbx_spec *spec, struct sbx_error *err);

/* Gives the proxy its rules, and frees them. */
int sbx_proxying_begin(const struct sbx_spec *spec, struct sbx_proxy *proxy, struct sbx_error *err);
void sbx_proxying_end(struct sbx_proxy *proxy);

/* For a guest that finds it at this port of its loopback: {server, bypass, env}. */
json_t *sbx_proxying_describe(const struct sbx_proxy *proxy, int port);
