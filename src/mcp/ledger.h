/* Where a server stores the operations of its MCP clients, so that each has a true state whatever
 * becomes of its session, or of the server. `caller` is a context as the endpoint was given it. */
#pragma once

#include "mcp/tools.h"

struct sbx_mcp_entry;

struct sbx_mcp_ledger {
    /* Before the work begins, whose context it amends. The id lasts as long as the entry. */
    int (*open)(struct sbx_context *caller, const struct sbx_op *op, const char *kind,
                const json_t *given, struct sbx_mcp_entry **entry, const char **id,
                struct sbx_error *err);
    /* Stores how it ended, and frees the entry. `result` and `failure` may each be NULL. */
    void (*close)(struct sbx_mcp_entry *entry, bool has_failed, const json_t *result,
                  const struct sbx_error *failure);
    /* Any operation of the caller's tenant, once it has ended or the deadline has passed:
     * {id, kind, state, progress, result, error, ended_at}. */
    int (*look_up)(const struct sbx_context *caller, const char *id, bool cancels, int64_t deadline,
                   json_t **out, struct sbx_error *err);
};

struct sbx_mcp;
struct sbx_mcp_operation;

/* These two do nothing without a ledger. `answer` is the tool's, or NULL if it never began. */
int sbx_mcp_enter(struct sbx_mcp_operation *operation, struct sbx_error *err);
void sbx_mcp_settle(struct sbx_mcp_operation *operation, const json_t *answer);

/* What sandbox_wait says of an operation that `look_up` gave. */
json_t *sbx_mcp_stored_answer(const struct sbx_mcp *server, const json_t *stored);
