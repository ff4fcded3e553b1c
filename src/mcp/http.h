/* MCP over Streamable HTTP, for remote callers.
 *
 * A client that opens with `initialize` gets a session. Requests without one, which are all those
 * of the stateless revisions, share a connection with the others of the same caller. */
#pragma once

#include "http/server.h"
#include "sandbox/context.h"

/* For any thread. */
struct sbx_mcp_endpoint {
    const struct sbx_mcp_ledger *ledger;
    const char *homes; /* sandbox/remote/server_paths.h; the rest starts zeroed */
    struct sbx_mutex mutex;
    struct sbx_mcp_session *sessions; /* the most recently used first */
};

/* Answers a POST or a DELETE. `caller` names the credentials, also in logs: nobody else can use its
 * sessions. What `context` points to must outlive the endpoint. */
void sbx_mcp_answer_http(struct sbx_mcp_endpoint *endpoint, const struct sbx_context *context,
                         const char *caller, struct sbx_exchange *exchange);
/* Cancels what is at work, so that requests end soon. */
void sbx_mcp_endpoint_interrupt(struct sbx_mcp_endpoint *endpoint);
/* No request may be under way. */
void sbx_mcp_endpoint_close(struct sbx_mcp_endpoint *endpoint);
