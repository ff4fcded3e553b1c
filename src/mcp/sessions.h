/* The connections of an HTTP endpoint, which last from one request to the next. */
#pragma once

#include "mcp/connection.h"
#include "mcp/http.h"

struct sbx_mcp_session {
    /* Constant */
    struct sbx_mcp_endpoint *endpoint;
    struct sbx_mcp *server;
    char *caller;
    char id[33]; /* empty for the one that a caller's requests without a session share */

    /* Under the endpoint's mutex */
    struct sbx_mcp_session *next;
    size_t holders; /* requests, and the endpoint while it lists it */
    int64_t last_used;
};

#define SBX_AUTO_MCP_SESSION SBX_AUTO(sbx_mcp_session_release)

/* `id` is a session's, "" for the shared one, or NULL for a new one. */
int sbx_mcp_session_hold(struct sbx_mcp_endpoint *endpoint, const struct sbx_context *context,
                         const char *caller, const char *id, struct sbx_mcp_session **out,
                         struct sbx_error *err);
void sbx_mcp_session_release(struct sbx_mcp_session **variable);
/* For a holder: cancels its work, and nobody can hold it anew. */
void sbx_mcp_session_end(struct sbx_mcp_session *session);
