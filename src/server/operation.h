/* Work that a caller has asked for. It is in the store before it begins, and runs on a thread of
 * its own, whether or not anybody waits for it. */
#pragma once

#include "server/api.h"

struct sbx_order {
    struct sbx_tenant *tenant;
    const char *token;
    bool is_admin;
    const struct sbx_op *op;
    const json_t *given;     /* its arguments, whose `sandbox` is an id */
    const char *key;         /* for idempotency, or NULL */
    const char *fingerprint; /* of the request that came with the key */
    bool spans_tenants;      /* across.h */
    const char *kind;        /* if not the command's name; a literal */
};

/* Returned by value. */
struct sbx_operation_id {
    char text[20];
};

/* The context in which a token may perform the operation. */
struct sbx_context sbx_context_for(const struct sbx_tenant *tenant, bool is_admin,
                                   const struct sbx_op *op);

/* The operation that had the order's key; `id` stays empty if none did. */
int sbx_operation_recall(const struct sbx_order *order, struct sbx_operation_id *id,
                         struct sbx_error *err);
/* Likewise, or else a new one. */
int sbx_operation_start(const struct sbx_order *order, struct sbx_operation_id *id,
                        struct sbx_error *err);

/* For work that the caller does itself, in `context`, which this amends. The id lasts until it is
 * closed, which stores how it ended. */
int sbx_operation_open(const struct sbx_order *order, struct sbx_context *context,
                       struct sbx_operation **out, const char **id, struct sbx_error *err);
void sbx_operation_close(struct sbx_operation *operation, bool has_failed, const json_t *result,
                         const struct sbx_error *failure);

/* Returns true when it has ended, or with `or_is_admitted` has a sandbox, or the server stops. */
bool sbx_operation_await(struct sbx_api *api, const char *id, bool or_is_admitted,
                         int64_t deadline);
/* {id, tenant, kind, sandbox, state, progress, result, error, created_at, ended_at}. A NULL tenant
 * is any. */
int sbx_operation_describe(struct sbx_api *api, const char *tenant, const char *id, json_t **out,
                           struct sbx_error *err);
void sbx_operation_cancel(struct sbx_api *api, const char *id);

/* Stores how it ended. `result` and `failure` may each be NULL. Gives its state. */
const char *sbx_operation_conclude(struct sbx_api *api, const char *id, bool has_failed,
                                   const json_t *result, const struct sbx_error *failure);

/* Cancels them all, and lets no other start. */
void sbx_operations_interrupt(struct sbx_api *api);
/* False if one is still at work at the deadline. */
bool sbx_operations_drain(struct sbx_api *api, int64_t deadline);
