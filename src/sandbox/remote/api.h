/* Calls to a server's HTTP API. What comes back is a stranger's: bounded here, and to be checked
 * by whoever would make a path or a decision of it. */
#pragma once

#include "policy/servers.h"
#include "sandbox/context.h"
#include "wire/call.h"

struct sbx_remote_request {
    const char *method;
    const char *target; /* NULL fails as out of memory */
    const json_t *body;
    struct sbx_cancel *cancel;
    bool takes_any_json; /* also with a status that means failure */
};

/* "/v1/sandboxes/" SELECTOR `rest`, with the selector encoded; NULL is the only running one. */
char *sbx_remote_sandbox_path(const char *selector, const char *rest);

/* A refusal fails with the server's own error. */
int sbx_remote_fetch(const struct sbx_remote *server, struct sbx_remote_request request,
                     struct sbx_buf *body, struct sbx_error *err);
/* Likewise, for an answer that is a JSON object. */
int sbx_remote_ask(const struct sbx_remote *server, struct sbx_remote_request request,
                   json_t **answer, struct sbx_error *err);
int sbx_remote_open_channel(const struct sbx_remote *server, const char *target,
                            struct sbx_cancel *cancel, struct sbx_peer **out,
                            struct sbx_error *err);

/* Starts the command on the server, and gives its operation, which may have ended. A `sandbox`
 * among the arguments must be there if the command takes one, but may be null. */
int sbx_remote_submit(const struct sbx_context *context, const char *command, const json_t *args,
                      bool waits, json_t **operation, struct sbx_error *err);
/* Gives the operation when it has ended. */
int sbx_remote_await(const struct sbx_context *context, const char *id, int64_t deadline,
                     json_t **operation, struct sbx_error *err);
/* Both, and gives the command's result or fails with its error. An interruption cancels it. */
int sbx_remote_perform(const struct sbx_context *context, const char *command, const json_t *args,
                       json_t **result, struct sbx_error *err);

/* For what makes sense only on the machine that has the sandboxes. */
int sbx_check_is_local(const struct sbx_context *context, const char *what, struct sbx_error *err);
