/* JSON-RPC messages, one to a line. */
#pragma once

#include "base/json.h"

enum {
    SBX_RPC_LONGEST_LINE = 4 << 20,
    SBX_RPC_DEEPEST_NESTING = 64,
};

enum sbx_rpc_code {
    SBX_RPC_PARSE_ERROR = -32700,
    SBX_RPC_INVALID_REQUEST = -32600,
    SBX_RPC_METHOD_NOT_FOUND = -32601,
    SBX_RPC_INVALID_PARAMS = -32602,
    SBX_RPC_INTERNAL_ERROR = -32603,
    SBX_RPC_HEADER_MISMATCH = -32020,
    SBX_RPC_UNSUPPORTED_VERSION = -32022,
    SBX_RPC_RESOURCE_NOT_FOUND = -32002, /* until 2025-11-25 */
};

/* A line on its way in, held in bounded memory however long it gets. Starts zeroed. */
struct sbx_rpc_line {
    struct sbx_buf text;
    size_t size;
    /* The top level alone, without long strings. It gives the id of a request that is refused, so
     * that the client does not wait for an answer for ever. */
    struct sbx_buf outline;
    size_t depth;
    size_t deepest;
    size_t string_start; /* in the outline */
    size_t string_size;
    bool in_string;
    bool escaped;
};

/* Makes it ready for the next line. */
void sbx_rpc_line_clear(struct sbx_rpc_line *line);
void sbx_rpc_line_add(struct sbx_rpc_line *line, const char *bytes, size_t size);

/* A request, a notification or a response; NULL for a blank line. What is none of these also gives
 * NULL, and sets `refusal` to the response that says why. */
json_t *sbx_rpc_line_parse(const struct sbx_rpc_line *line, json_t **refusal);

/* The member, unless it is no string or has a NUL, which would hide the rest of it. */
const char *sbx_rpc_name(const json_t *object, const char *key);

/* Responses, as yet without an id. Takes `result`. */
json_t *sbx_rpc_result(json_t *result);
SBX_PRINTF(2, 3) json_t *sbx_rpc_error(enum sbx_rpc_code code, const char *format, ...);
/* Takes `params`. */
json_t *sbx_rpc_notification(const char *method, json_t *params);
