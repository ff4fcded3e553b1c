/* What the server's files share.
 *
 * On stdio, one thread reads, and answers at once all but tools/call; over HTTP each request comes
 * on a thread of its own. Each call has a thread that waits and reports progress, and an operation,
 * whose own thread does the work and may outlive the call. */
#pragma once

#include "mcp/message.h"
#include "mcp/sandboxes.h"
#include "mcp/tools.h"

#define SBX_MCP_META(name) "io.modelcontextprotocol/" name

struct sbx_mcp {
    /* Constant */
    struct sbx_config config;
    struct sbx_mcp_catalog catalog;
    struct sbx_context remote;           /* over HTTP: the caller's rights */
    const struct sbx_mcp_ledger *ledger; /* and where its operations are stored */
    struct sbx_stream *input;            /* these two on stdio */
    struct sbx_stream *output;

    struct sbx_mcp_sandboxes sandboxes;
    struct sbx_mutex writing;

    struct sbx_mutex mutex;
    struct sbx_condition changed;
    bool input_ended;
    bool closing;
    size_t threads;           /* of calls and operations */
    size_t threads_elsewhere; /* over HTTP: of its caller's other sessions */
    struct sbx_mcp_call *calls;
    struct sbx_mcp_operation *operations; /* newest first */
    struct sbx_mcp_inquiry *inquiries;    /* for approvals */
    bool offers_forms;                    /* a client that opened with `initialize` */
    struct {
        bool offered;   /* by a client that opened with `initialize` */
        int64_t asked;  /* the id of our latest request; one is open while `answer` is NULL */
        json_t *answer; /* the latest */
        bool current;
    } roots;
};

/* A request's own way back. It is used only until sbx_mcp_receive() returns, and by that thread. */
struct sbx_mcp_outlet {
    void (*send)(struct sbx_mcp_outlet *outlet, const json_t *message);
    /* Now and then during a call. False cancels it. */
    bool (*is_awaited)(struct sbx_mcp_outlet *outlet);
    const char *revision; /* that the transport has named, or NULL */
    bool is_malformed;    /* set before a response that refuses the request's envelope */
};

struct sbx_mcp_request {
    struct sbx_mcp *server;
    json_t *id;
    json_t *params;
    struct sbx_mcp_outlet *outlet; /* NULL on stdio */
    bool stateless;                /* of revision 2026-07-28 or later */
    bool offers_roots;
    bool offers_forms; /* and is stateless */
};

/* Gives the response, or NULL if it will come later. */
typedef json_t *sbx_mcp_method(const struct sbx_mcp_request *request);

/* connection.c */
struct sbx_mcp *sbx_mcp_new(const struct sbx_context *context, struct sbx_mcp_catalog catalog);
/* Cancels its operations. False if a thread is stuck, and so may still touch it. */
bool sbx_mcp_wind_down(struct sbx_mcp *self);
void sbx_mcp_free(struct sbx_mcp *self);
/* Sends what concerns one request, and takes it. The mutex must not be held. */
void sbx_mcp_tell(const struct sbx_mcp_request *request, json_t *message);

/* server.c: takes the message. The mutex must not be held. */
void sbx_mcp_send(struct sbx_mcp *self, json_t *message);

/* protocol.c; responding takes the response */
void sbx_mcp_receive(struct sbx_mcp *self, json_t *message, struct sbx_mcp_outlet *outlet);
/* Whether that is a revision which opens with `initialize`. */
bool sbx_mcp_has_handshake(const char *revision);
void sbx_mcp_respond(const struct sbx_mcp_request *request, json_t *response);

/* call.c */
sbx_mcp_method sbx_mcp_call_tool;
void sbx_mcp_cancel_call(struct sbx_mcp *self, const json_t *id);

/* guide.c */
sbx_mcp_method sbx_mcp_list_resources, sbx_mcp_read_resource, sbx_mcp_list_prompts,
    sbx_mcp_get_prompt;
json_t *sbx_mcp_instructions(const struct sbx_mcp_catalog *catalog);
