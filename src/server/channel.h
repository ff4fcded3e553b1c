/* A WebSocket that carries a client's calls to a supervisor (wire/call.h). The server takes each
 * call apart and makes it anew, so nothing reaches the supervisor that it has not read.
 *
 * It answers two methods itself, each with {status, backend}: `attach` joins the route's sandbox or
 * the only running one, and `make` boots one (sandbox/remote/order.h) that ends with the
 * connection unless it is kept. */
#pragma once

#include "server/route.h"

extern const struct sbx_route sbx_route_channel, sbx_route_new_channel, sbx_route_backends,
    sbx_route_audit;

/* The parameters with which a remote caller's call may go on. `by` is who that is, for the log. */
int sbx_channel_filter(const char *method, const json_t *params, const char *by, json_t **out,
                       struct sbx_error *err);

/* The session owns the sandbox. Progress goes to the caller as events. */
int sbx_channel_make(const struct sbx_tenant *tenant, struct sbx_call *call,
                     struct sbx_session **out, struct sbx_error *err);
