/* A client's connection to one sandbox. Several threads may make calls on it at once. */
#pragma once

#include "backend/backend.h"
#include "policy/servers.h"
#include "sandbox/context.h"
#include "wire/call.h"

struct sbx_session {
    char *id;
    char *folder;  /* the run's */
    char *out;     /* where its evidence goes */
    char *scratch; /* removed with the sandbox */
    const struct sbx_backend *backend;
    json_t *status;           /* as of the start; NULL unless this client started it */
    int64_t timeout;          /* of a command, by the sandbox's policy; -1 if that sets none */
    int64_t approval_timeout; /* how long its gate may hold one; 0 if it has none */
    struct sbx_cancel *cancel;
    struct sbx_peer *peer;
    struct sbx_remote *server;       /* NULL if the supervisor is on this machine */
    bool owned;                      /* it ends when this is closed */
    json_t *spare_plan;              /* these two wait for sbx_replace_spare() */
    struct sbx_session *replacement; /* in the pool already, but not yet booting */
    struct sbx_call *farewell;       /* from sbx_session_halt() */
    bool is_fork; /* just made, and so not the one that a request without `sandbox` means */
};

#define SBX_AUTO_SESSION SBX_AUTO(sbx_session_close)

/* The request that boots a sandbox with these options of `sbx start`, filled in from the settings
 * and checked against what the backend can enforce. Starts nothing. */
int sbx_plan_sandbox(const struct sbx_context *context, const json_t *options, json_t **out,
                     struct sbx_error *err);

/* Likewise for `sbx job` and `sbx create`, with their backend, their default of no network, and a
 * policy. A desktop backend refuses the parts of that which it cannot follow. Through a server,
 * `backend` is NULL. */
int sbx_plan_for_commands(const struct sbx_context *context, const struct sbx_backend *backend,
                          const json_t *options, json_t *policy, json_t **out,
                          struct sbx_error *err);
/* Likewise for a desktop that was asked for no policy. It takes only the network from `policy`. */
int sbx_plan_bare_desktop(const struct sbx_context *context, const struct sbx_backend *backend,
                          const json_t *options, const json_t *policy, json_t **out,
                          struct sbx_error *err);

/* For a sandbox that outlasts one command: says what its patterns cannot deny. */
void sbx_admit_later_files(json_t *plan);
/* Refuses what a desktop cannot follow, having none of the host's files but those carried into it.
 */
int sbx_check_desktop_policy(const struct sbx_backend *backend, const json_t *options,
                             const json_t *policy, struct sbx_error *err);
/* Accepts NULL. */
int sbx_check_sandbox_name(const char *name, struct sbx_error *err);

/* Boots a sandbox that this session owns. */
int sbx_session_boot(const struct sbx_context *context, const json_t *plan,
                     struct sbx_session **out, struct sbx_error *err);
/* Likewise on this machine, for a request that has its id and needs no admission. */
int sbx_session_boot_as_is(const struct sbx_context *context, const json_t *request,
                           struct sbx_session **out, struct sbx_error *err);
/* As sbx_session_boot(), but takes a spare if one matches. sbx_replace_spare() must follow. */
int sbx_session_take(const struct sbx_context *context, const json_t *plan,
                     struct sbx_session **out, struct sbx_error *err);
/* Both at once. */
int sbx_session_start(const struct sbx_context *context, const json_t *plan,
                      struct sbx_session **out, struct sbx_error *err);
/* `id` is a live sandbox's. */
int sbx_session_open(const struct sbx_context *context, const char *id, struct sbx_session **out,
                     struct sbx_error *err);
/* Opens the one that sbx_select_sandbox() would name. */
int sbx_session_open_selected(const struct sbx_context *context, const char *selector,
                              struct sbx_session **out, struct sbx_error *err);
/* As sbx_state_select(), on this machine or on the server that is set. */
int sbx_select_sandbox(const struct sbx_context *context, const char *selector, char **id,
                       struct sbx_error *err);
/* One that has neither its backend nor its connection yet. */
int sbx_session_new(const struct sbx_context *context, const char *id, const json_t *record,
                    struct sbx_session **out, struct sbx_error *err);
/* Stops the sandbox if it is owned. Clears the variable. */
void sbx_session_close(struct sbx_session **variable);

/* Gives up ownership, so that the sandbox outlives this client. Refreshes `status`. */
int sbx_session_keep(struct sbx_session *session, struct sbx_error *err);
/* Leaves the sandbox running after this request, and refreshes `status`. Where the context has
 * `on_keep`, the connection moves to a new session for it to take, which still owns the sandbox
 * unless keep_on_exit is set. This session can then only be read and closed. */
int sbx_session_hand_over(const struct sbx_context *context, struct sbx_session *session,
                          struct sbx_error *err);
/* Returns when nothing is left of the sandbox but its evidence. It cannot be cancelled. */
int sbx_session_stop(struct sbx_session *session, const char *reason, struct sbx_error *err);
/* Likewise, but its supervisor may still be exiting until the session is closed. */
int sbx_session_halt(struct sbx_session *session, const char *reason, struct sbx_error *err);

/* Both take `params`, which may be NULL. A call is given a grace period beyond its `timeout_ms`,
 * which the guest keeps to; -1 there is no limit. `result` may be NULL. */
int sbx_session_ask(struct sbx_session *session, const char *method, json_t *params,
                    json_t **result, struct sbx_error *err);
int sbx_session_call(struct sbx_session *session, const char *method, json_t *params,
                     struct sbx_call **out, struct sbx_error *err);
/* For a copy: it may take long, but not go silent. */
int sbx_session_transfer(struct sbx_session *session, const char *method, json_t *params,
                         struct sbx_call **out, struct sbx_error *err);

/* Adds an entry to the audit log. Takes `details`. It cannot be cancelled. */
int sbx_session_note(struct sbx_session *session, const char *event, json_t *details,
                     struct sbx_error *err);
