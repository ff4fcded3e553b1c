#include "server/operation.h"

#include "base/clock.h"
#include "base/system.h"
#include "base/text.h"
#include "server/across.h"
#include "server/log.h"
#include "server/records.h"

enum {
    MOST_OPERATIONS = 256
};

struct sbx_operation {
    struct sbx_admission admission; /* first, so that its functions can find the rest */
    struct sbx_operation_id id;
    struct sbx_tenant *tenant;
    const struct sbx_op *op;
    const char *kind;
    json_t *given;
    int64_t began;
    bool is_admin;
    bool spans_tenants;
    char caller[40];
    struct sbx_cancel own_cancel;
    struct sbx_cancel *cancel; /* that, or the one of whoever does the work */

    /* Under the server's mutex */
    struct sbx_operation *next;
    bool is_pending;
    char boots[40]; /* the first sandbox that it was admitted to start */
    char progress[200];
};

struct sbx_context sbx_context_for(const struct sbx_tenant *tenant, bool is_admin,
                                   const struct sbx_op *op)
{
    struct sbx_context context = tenant->context;
    if (is_admin)
        context.audience |= op->audience & SBX_FOR_ADMIN;
    return context;
}

/* The mutex is held. */
static struct sbx_operation **find(struct sbx_api *api, const char *id)
{
    struct sbx_operation **link = &api->operations;
    while (*link && !sbx_equal((*link)->id.text, id))
        link = &(*link)->next;
    return link;
}

static int admit(const struct sbx_admission *admission, json_t *plan, struct sbx_error *err)
{
    struct sbx_operation *self = (struct sbx_operation *)admission;
    const struct sbx_admission *tenants = &self->tenant->admission;
    struct sbx_api *api = self->tenant->api;
    const char *sandbox = sbx_json_text(plan, "sandbox");
    if (tenants->admit(tenants, plan, err) < 0)
        return -1;
    if (sbx_store_run(api->store,
                      "UPDATE operations SET sandbox = ? WHERE id = ? AND sandbox IS NULL",
                      json_pack("[s, s]", sandbox, self->id.text), NULL, err) < 0) {
        tenants->settle(tenants, plan, err);
        return -1;
    }
    SBX_LOCKED(&api->mutex);
    if (!*self->boots)
        snprintf(self->boots, sizeof self->boots, "%s", sandbox);
    sbx_wake_all(&api->changed);
    return 0;
}

static void settle(const struct sbx_admission *admission, const json_t *plan,
                   const struct sbx_error *failure)
{
    const struct sbx_admission *tenants = &((struct sbx_operation *)admission)->tenant->admission;
    tenants->settle(tenants, plan, failure);
}

static int foresee(const struct sbx_admission *admission, const json_t *plan, int64_t count,
                   struct sbx_error *err)
{
    const struct sbx_admission *tenants = &((struct sbx_operation *)admission)->tenant->admission;
    return tenants->foresee(tenants, plan, count, err);
}

static void note_progress(void *user, const char *text)
{
    struct sbx_operation *self = user;
    SBX_LOCKED(&self->tenant->api->mutex);
    snprintf(self->progress, sizeof self->progress, "%s", text);
}

/* The mutex is held. */
static bool is_being_made(const struct sbx_api *api, const char *sandbox)
{
    const struct sbx_operation *other = api->operations;
    while (other && !sbx_equal(other->boots, sandbox))
        other = other->next;
    return other;
}

/* So a caller can use a sandbox as soon as it has an id. */
static int await_turn(struct sbx_operation *self, struct sbx_error *err)
{
    struct sbx_api *api = self->tenant->api;
    SBX_LOCKED(&api->mutex);
    while (!self->cancel->requested && is_being_made(api, sbx_json_string(self->given, "sandbox")))
        sbx_wait(&api->changed, &api->mutex, SBX_NEVER);
    self->is_pending = false;
    return sbx_cancel_check(self->cancel, err);
}

const char *sbx_operation_conclude(struct sbx_api *api, const char *id, bool has_failed,
                                   const json_t *result, const struct sbx_error *failure)
{
    const char *state = has_failed ? "failed" : "succeeded";
    json_t *entry = NULL;
    struct sbx_error err;
    /* What was refused before it had a sandbox may be tried again under the same key. */
    if (sbx_store_get(
            api->store,
            "UPDATE operations SET state = ?1, ended_at = ?2, result = ?3, error = ?4, "
            "idempotency_key = iif(?5 AND sandbox IS NULL, NULL, idempotency_key) "
            "WHERE id = ?6 RETURNING id AS operation, tenant, token, kind, sandbox, state",
            json_pack("[s, s, O?, o?, b, s]", state, sbx_timestamp_text(sbx_wall_clock()).text,
                      result, failure ? sbx_error_to_json(failure) : NULL,
                      failure && failure->code == SBX_NO_CAPACITY, id),
            &entry, &err) < 0) {
        sbx_log_error("record_lost", &err);
        return "failed";
    }
    sbx_json_set_text(entry, "code", failure ? sbx_code_name(failure->code) : NULL);
    sbx_log_info("operation", entry);
    if (failure && failure->code == SBX_INTERNAL)
        sbx_log_error("operation_failed", failure);
    return state;
}

static void operation_free(struct sbx_operation *self)
{
    json_decref(self->given);
    free(self);
}

static void retire(struct sbx_operation *self)
{
    struct sbx_api *api = self->tenant->api;
    SBX_LOCKED(&api->mutex);
    *find(api, self->id.text) = self->next;
    api->operation_count--;
    self->tenant->operations--;
    operation_free(self);
    sbx_wake_all(&api->changed);
}

void sbx_operation_close(struct sbx_operation *operation, bool has_failed, const json_t *result,
                         const struct sbx_error *failure)
{
    struct sbx_api *api = operation->tenant->api;
    SBX_AUTO_JSON json_t *record = NULL;
    if (sbx_equal(sbx_json_string(result, "state"), "stopped")) /* this refreshes the record */
        sbx_record_find(operation->tenant, sbx_json_text(result, "sandbox"), false, &record,
                        &(struct sbx_error){0});
    const char *state =
        sbx_operation_conclude(api, operation->id.text, has_failed, result, failure);
    sbx_count_operation(&api->metrics, operation->kind, state, sbx_now() - operation->began);
    retire(operation);
}

static void run(void *pointer)
{
    struct sbx_operation *self = pointer;
    struct sbx_api *api = self->tenant->api;
    struct sbx_context context = sbx_context_for(self->tenant, self->is_admin, self->op);
    context.cancel = self->cancel;
    context.admission = &self->admission;
    context.caller = self->caller;
    context.user = self;
    context.on_progress = note_progress;
    SBX_AUTO_JSON json_t *result = NULL;
    struct sbx_error err;
    bool failed = await_turn(self, &err) < 0 ||
                  (self->spans_tenants
                       ? sbx_perform_across(api, self->op, &context, self->given, &result, &err)
                       : sbx_op_perform(self->op, &context, self->given, &result, &err)) < 0;
    sbx_operation_close(self, failed || (self->op->exit_status && self->op->exit_status(result)),
                        result, failed ? &err : NULL);
}

static const char *owner_of(const struct sbx_order *order)
{
    return order->spans_tenants ? SBX_ALL_TENANTS : order->tenant->name;
}

int sbx_operation_recall(const struct sbx_order *order, struct sbx_operation_id *id,
                         struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *row = NULL;
    if (order->key &&
        sbx_store_get(order->tenant->api->store,
                      "SELECT id, fingerprint FROM operations "
                      "WHERE tenant = ? AND idempotency_key = ?",
                      json_pack("[s, s]", owner_of(order), order->key), &row, err) < 0)
        return -1;
    if (row && !sbx_equal(sbx_json_string(row, "fingerprint"), order->fingerprint)) {
        sbx_fail(err, SBX_CONFLICT, "that Idempotency-Key was used for another request");
        return sbx_hint(err, "give each request a key of its own");
    }
    snprintf(id->text, sizeof id->text, "%s", sbx_json_text(row, "id"));
    return 0;
}

/* The mutex is held. */
static int check_room(const struct sbx_tenant *tenant, struct sbx_error *err)
{
    if (tenant->api->is_stopping)
        return sbx_fail(err, SBX_NO_CAPACITY, "the server is stopping");
    if (tenant->operations < MOST_OPERATIONS)
        return 0;
    sbx_fail(err, SBX_NO_CAPACITY, "a tenant may have %d operations running", MOST_OPERATIONS);
    return sbx_hint(err, "wait for one, or cancel one with DELETE /v1/operations/{id}");
}

/* The arguments are not stored, as they may hold secrets. */
static int store_order(const struct sbx_order *order, const struct sbx_operation *self,
                       struct sbx_error *err)
{
    return sbx_store_run(
        order->tenant->api->store,
        "INSERT INTO operations (id, tenant, token, kind, sandbox, idempotency_key, fingerprint, "
        "created_at, state) VALUES (?, ?, ?, ?, ?, ?, ?, ?, 'running')",
        json_pack("[s, s, s, s, s?, s?, s?, s]", self->id.text, owner_of(order), order->token,
                  self->kind, sbx_json_string(order->given, "sandbox"), order->key,
                  order->fingerprint, sbx_timestamp_text(sbx_wall_clock()).text),
        NULL, err);
}

static struct sbx_operation *operation_new(const struct sbx_order *order)
{
    struct sbx_operation *self = malloc(sizeof *self);
    json_t *given = self ? json_deep_copy(order->given) : NULL;
    if (!given) {
        free(self);
        return NULL;
    }
    *self = (struct sbx_operation){.admission = {admit, settle, foresee},
                                   .tenant = order->tenant,
                                   .op = order->op,
                                   .kind = order->kind ? order->kind : order->op->name,
                                   .given = given,
                                   .began = sbx_now(),
                                   .is_admin = order->is_admin,
                                   .spans_tenants = order->spans_tenants};
    snprintf(self->id.text, sizeof self->id.text, "op-%016llx", (unsigned long long)sbx_random());
    snprintf(self->caller, sizeof self->caller, "%s %s", order->is_admin ? "admin" : "remote",
             order->token);
    return self;
}

/* The mutex is held. Without `cancel`, it gets a thread that does the work. */
static struct sbx_operation *accept_order(const struct sbx_order *order, struct sbx_cancel *cancel,
                                          struct sbx_error *err)
{
    struct sbx_api *api = order->tenant->api;
    struct sbx_operation *self = operation_new(order);
    if (!self) {
        sbx_fail_memory(err);
        return NULL;
    }
    self->cancel = cancel ? cancel : &self->own_cancel;
    self->is_pending = !cancel;
    if (check_room(order->tenant, err) < 0 || store_order(order, self, err) < 0 ||
        (!cancel && sbx_thread_start(run, self, NULL, err) < 0)) {
        operation_free(self);
        return NULL;
    }
    self->next = api->operations;
    api->operations = self;
    api->operation_count++;
    order->tenant->operations++;
    return self;
}

int sbx_operation_start(const struct sbx_order *order, struct sbx_operation_id *id,
                        struct sbx_error *err)
{
    SBX_LOCKED(&order->tenant->api->mutex);
    if (sbx_operation_recall(order, id, err) < 0)
        return -1;
    if (*id->text)
        return 0;
    const struct sbx_operation *self = accept_order(order, NULL, err);
    if (!self)
        return -1;
    *id = self->id;
    return 0;
}

int sbx_operation_open(const struct sbx_order *order, struct sbx_context *context,
                       struct sbx_operation **out, const char **id, struct sbx_error *err)
{
    SBX_LOCKED(&order->tenant->api->mutex);
    struct sbx_operation *self = accept_order(order, context->cancel, err);
    if (!self)
        return -1;
    context->admission = &self->admission;
    *id = self->id.text;
    *out = self;
    return 0;
}

bool sbx_operation_await(struct sbx_api *api, const char *id, bool or_is_admitted, int64_t deadline)
{
    SBX_LOCKED(&api->mutex);
    for (;;) {
        const struct sbx_operation *self = *find(api, id);
        if (!self || (or_is_admitted && *self->boots) || api->is_stopping)
            return true;
        if (!sbx_wait(&api->changed, &api->mutex, deadline))
            return false;
    }
}

/* NULL once it has ended. */
static json_t *describe_work(struct sbx_api *api, const char *id)
{
    SBX_LOCKED(&api->mutex);
    const struct sbx_operation *self = *find(api, id);
    return self ? json_pack("{s:s, s:o}", "state", self->is_pending ? "pending" : "running",
                            "progress", sbx_json_from_text(*self->progress ? self->progress : NULL))
                : NULL;
}

int sbx_operation_describe(struct sbx_api *api, const char *tenant, const char *id, json_t **out,
                           struct sbx_error *err)
{
    /* In this order, because an operation is stored as ended before it is retired. */
    SBX_AUTO_JSON json_t *work = describe_work(api, id);
    json_t *row = NULL;
    if (sbx_store_get(
            api->store,
            "SELECT id, tenant, kind, sandbox, state, result, error, created_at, ended_at "
            "FROM operations WHERE id = ? AND tenant = coalesce(?, tenant)",
            json_pack("[s, s?]", id, tenant), &row, err) < 0)
        return -1;
    if (!row)
        return sbx_fail(err, SBX_NOT_FOUND, "there is no operation %.80s", id);
    if (!sbx_json_string(row, "ended_at") && json_object_update(row, work) < 0) {
        struct sbx_error lost = {SBX_INTERNAL, "it has ended, but the server could not store how",
                                 "the sandbox's own log shows what happened"};
        sbx_json_set_text(row, "state", "failed");
        json_object_set_new(row, "error", sbx_error_to_json(&lost));
    }
    return sbx_json_give(row, out, err);
}

void sbx_operation_cancel(struct sbx_api *api, const char *id)
{
    SBX_LOCKED(&api->mutex);
    struct sbx_operation *self = *find(api, id);
    if (self)
        sbx_cancel_request(self->cancel);
    sbx_wake_all(&api->changed);
}

void sbx_operations_interrupt(struct sbx_api *api)
{
    SBX_LOCKED(&api->mutex);
    api->is_stopping = true;
    for (struct sbx_operation *self = api->operations; self; self = self->next)
        sbx_cancel_request(self->cancel);
    sbx_wake_all(&api->changed);
}

bool sbx_operations_drain(struct sbx_api *api, int64_t deadline)
{
    SBX_LOCKED(&api->mutex);
    while (api->operations && sbx_wait(&api->changed, &api->mutex, deadline))
        continue;
    return !api->operations;
}
