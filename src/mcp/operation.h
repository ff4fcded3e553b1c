/* The work of one tools/call. A client hears of it only if the call returns before it ends. */
#pragma once

#include "mcp/connection.h"

struct sbx_mcp_operation {
    /* Constant once prepared */
    struct sbx_mcp *server;
    struct sbx_mcp_tool tool;
    char id[24];
    int64_t began;
    struct sbx_context context;
    json_t *roots;
    char *default_sandbox;
    json_t *given; /* the tool's operation's arguments; with steps, an array of them */
    int longest_side;
    bool waits;

    struct sbx_cancel cancel;
    struct sbx_mcp_entry *entry; /* in the ledger, until it has ended */

    /* Under the server's mutex */
    struct sbx_mcp_operation *next;
    char progress[200];
    unsigned progress_count;
    size_t watchers;
    bool announced; /* the client has its id */
    json_t *answer; /* the tool's result, once it has ended */
};

#define SBX_AUTO_OPERATION SBX_AUTO(sbx_mcp_operation_free)
void sbx_mcp_operation_free(struct sbx_mcp_operation **operation);

/* Whether the arguments name a path on the host, so that the allowed roots must be known. */
bool sbx_mcp_reads_host(struct sbx_mcp_tool tool, const json_t *arguments);
/* Checks the arguments, and starts nothing. `roots` may be NULL for none. */
int sbx_mcp_prepare(struct sbx_mcp *server, struct sbx_mcp_tool tool, const json_t *arguments,
                    json_t *roots, struct sbx_mcp_operation **out, struct sbx_error *err);
/* Does the work and gives the tool's result, which may be an error. */
json_t *sbx_mcp_perform(struct sbx_mcp_operation *operation);
