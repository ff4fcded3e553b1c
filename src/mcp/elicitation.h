/* Asking the client's user to approve a command. The answer is the client's to give, never a
 * tool's.
 *
 * A client that opened with `initialize` is sent a request. A stateless one gets the question as
 * its call's result, and repeats the call with the answer while the operation waits. */
#pragma once

#include "mcp/operation.h"

/* Whether these capabilities of a client include forms. */
bool sbx_mcp_offers_forms(const json_t *capabilities);

/* For the operation that `request` starts; zeroed if its client cannot be asked. */
struct sbx_approver sbx_mcp_approver(const struct sbx_mcp_request *request,
                                     struct sbx_mcp_operation *operation);
/* For what others run in the sandboxes that the connection owns; zeroed likewise. */
struct sbx_approver sbx_mcp_owner(struct sbx_mcp *server);

/* Takes note of a response, if it is to such a request. */
void sbx_mcp_take_answer(struct sbx_mcp *server, const json_t *response);

/* The mutex is held for these. */

/* Whether the operation waits for an answer that this request's client could give. */
bool sbx_mcp_has_question(const struct sbx_mcp_request *request,
                          const struct sbx_mcp_operation *operation);
/* The result that puts it. */
json_t *sbx_mcp_question(const struct sbx_mcp_operation *operation);
/* The operation that a repeated request goes on with, which is given the answer; or NULL. */
struct sbx_mcp_operation *sbx_mcp_resume(const struct sbx_mcp_request *request);
