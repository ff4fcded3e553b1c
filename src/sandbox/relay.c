/* Passes a client's call to the guest, and what the guest may answer with back. */
#include "base/clock.h"
#include "base/task.h"
#include "base/text.h"
#include "sandbox/action.h"
#include "sandbox/masking.h"
#include "sandbox/supervision.h"

enum {
    UPLOADS = 1,   /* the client sends a stream */
    DOWNLOADS = 2, /* the guest does */
    AUDITED = 4,
    SEES_HOST = 64, /* what the host has changed must be there for it */
    PRINTS = 128,   /* its streams are a program's output, in which secrets are masked */
    STARTS = 256,   /* a command */
    CARRIES_IN = 4096,
    LAST_WORDS_WAIT_MS = 1000,
    MOST_LISTED = 5000,
};

static const struct rule {
    const char *method;
    unsigned traits;
} rules[] = {
    {"push", UPLOADS | AUDITED | SEES_HOST},
    {"pull", DOWNLOADS | AUDITED | SEES_HOST},
    {"carry_in", UPLOADS | AUDITED | CARRIES_IN},
    {"carry_back", DOWNLOADS},
    {"exec", UPLOADS | DOWNLOADS | AUDITED | SEES_HOST | PRINTS | STARTS},
    {"signal", AUDITED},
    {"resize", 0},
    {"launch", AUDITED | STARTS},
    {"pipe", UPLOADS | DOWNLOADS},

    {"process", 0},
    {"output", DOWNLOADS | PRINTS},
    {"watch", 0},
    {"errors", 0},
    {"snapshot", DOWNLOADS},
    {"list_processes", 0},
    {"await_process", 0},
    {"end_process", AUDITED},
    {"record", AUDITED},
    {"follow", 0},
    {"activity", 0},
    {"windows", 0},
    {"settle", 0},
    {"screenshot", DOWNLOADS},
    {"ui_tree", 0},
    {"ui_action", AUDITED},
    {"click", AUDITED},
    {"type", AUDITED},
};

struct relay {
    struct sbx_call *client;
    struct sbx_call *guest;
    const json_t *secrets;     /* to mask in what comes back, or NULL */
    struct sbx_action *action; /* if it starts a command */
};

static void upload(void *pointer)
{
    struct relay *relay = pointer;
    sbx_call_forward_all(relay->guest, relay->client);
}

/* Verdicts match these lists against each other. An honest guest keeps them far shorter. */
static int take_reply(json_t *reply, json_t **result, struct sbx_error *err)
{
    static const char *const lists[] = {"processes", "windows", "errors", "crashes", "exceptions"};
    for (size_t i = 0; i < SBX_COUNT(lists); i++)
        if (json_array_size(json_object_get(reply, lists[i])) > MOST_LISTED)
            return sbx_fail(err, SBX_INTERNAL, "the guest listed more than the limit of %d %s",
                            MOST_LISTED, lists[i]);
    return sbx_json_give(json_incref(reply), result, err);
}

static int download(struct relay *relay, const struct rule *rule, json_t **result,
                    struct sbx_error *err)
{
    SBX_AUTO_MASKING struct sbx_masking masking = {relay->secrets, relay->client};
    for (;;) {
        struct sbx_message message;
        if (sbx_call_next(relay->guest, &message, err) < 0)
            return -1;
        if (relay->secrets && sbx_masking_pass(&masking, &message, err) < 0)
            return -1;
        if (message.kind == SBX_MESSAGE_REPLY)
            return take_reply(message.json, result, err);
        if (!(rule->traits & DOWNLOADS) || message.kind == SBX_MESSAGE_EVENT)
            return sbx_fail(err, SBX_INTERNAL, "the guest sent what \"%s\" does not allow",
                            rule->method);
        if (relay->action && message.kind == SBX_MESSAGE_DATA)
            sbx_action_add_output(relay->action, &message);
        if (!relay->secrets && sbx_call_forward(relay->client, &message, err) < 0)
            return -1;
    }
}

static int pass_on(struct sbx_supervisor *self, struct sbx_call *call, const struct rule *rule,
                   struct sbx_action *action, json_t **result, struct sbx_error *err)
{
    /* The client sets the deadline, and cancels when it passes. */
    struct sbx_patience patience = {sbx_call_cancellation(call), SBX_NEVER};
    /* Output that only passes through to the user must arrive as it is. */
    bool masks = rule->traits & PRINTS && json_object_size(self->audit.secrets) &&
                 !sbx_json_bool(sbx_call_params(call), "passes_through");
    struct relay relay = {call, .secrets = masks ? self->audit.secrets : NULL, action};
    struct sbx_task *uploader = NULL;
    if (sbx_call_start(self->guest, rule->method, sbx_call_params(call), patience, &relay.guest,
                       err) < 0)
        return -1;
    bool uploads = rule->traits & UPLOADS && !sbx_json_bool(sbx_call_params(call), "no_input");
    int status = uploads ? sbx_task_start(upload, &relay, &uploader, err) : 0;
    if (action)
        sbx_supervisor_prepare_end(self);
    if (status == 0)
        status = download(&relay, rule, result, err);
    if (status < 0 && action) /* while the call can still carry it */
        sbx_action_tell_verdict(action);
    if (uploader) {
        sbx_call_abandon(relay.client);
        sbx_call_abandon(relay.guest);
        sbx_task_join(uploader);
    }
    sbx_call_close(&relay.guest);
    return status;
}

static int run_command(struct sbx_supervisor *self, struct sbx_call *call, const struct rule *rule,
                       struct sbx_action *action, json_t **result, struct sbx_error *err)
{
    struct sbx_roster_entry *entry = sbx_roster_enter(&self->roster, call);
    if (!entry)
        return sbx_fail_memory(err);
    int status = pass_on(self, call, rule, action, result, err);
    sbx_supervisor_catch_up(self);
    sbx_roster_leave(&self->roster, entry, *result);
    return status;
}

/* Variables may hold secrets, so only their names are kept. */
static json_t *request_for_audit(const json_t *params)
{
    static const char *const for_gate[] = {"by", "can_ask", "hears_gate", "awaits_gate"};
    json_t *copy = json_deep_copy(params);
    for (size_t i = 0; i < SBX_COUNT(for_gate); i++)
        json_object_del(copy, for_gate[i]);
    json_t *environment = json_object_get(copy, "env");
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(environment, name, value)
        json_string_set(value, "(not logged)");
    return json_pack("{s:o}", "request", copy);
}

static json_t *outcome_for_audit(const char *method, const json_t *result,
                                 const struct sbx_error *err)
{
    static const char *const numbers[] = {"pid", "exit_code", "signal", "files", "bytes"};
    json_t *outcome = json_pack("{s:s}", "method", method);
    for (size_t i = 0; i < SBX_COUNT(numbers); i++)
        if (json_is_integer(json_object_get(result, numbers[i])))
            sbx_json_set_int(outcome, numbers[i], sbx_json_int(result, numbers[i], 0));
    if (sbx_json_bool(result, "timed_out"))
        sbx_json_set_bool(outcome, "timed_out", true);
    if (!result)
        json_object_set_new(outcome, "error", sbx_error_to_json(err));
    return outcome;
}

static int fail_ended(const struct sbx_supervisor *self, struct sbx_error *err)
{
    sbx_fail(err, SBX_INTERNAL, "the sandbox has ended: %s", self->reason);
    return sbx_hint(err, "its evidence is kept; `sbx runs` lists it");
}

static int fail_sealed(struct sbx_error *err)
{
    sbx_fail(err, SBX_CONFLICT, "a checkpoint or a fork ended the sandbox's processes");
    return sbx_hint(err, "the sandbox goes on with its files; try again");
}

static int enter(struct sbx_supervisor *self, struct sbx_error *err)
{
    SBX_LOCKED(&self->mutex);
    sbx_supervisor_await_sealing(self);
    if (*self->reason)
        return fail_ended(self, err);
    if (self->is_spare)
        return sbx_fail(err, SBX_CONFLICT, "a spare must be claimed before it is used");
    if (self->phase != SBX_RUNNING) {
        sbx_fail(err, SBX_CONFLICT, "the sandbox is still starting");
        return sbx_hint(err, "try again when `sbx status` says that it is running");
    }
    self->calls_in_guest++;
    return 0;
}

/* Until a sandbox is kept, it is its flow's alone, and as fresh as the flow wants it. */
static int bring_up_to_date(struct sbx_supervisor *self,
                            int (*step)(struct sbx_machine *, struct sbx_error *),
                            struct sbx_error *err)
{
    sbx_lock(&self->mutex);
    struct sbx_machine *machine = self->is_kept && step ? self->machine : NULL;
    self->machine_users += machine != NULL;
    sbx_unlock(&self->mutex);
    if (!machine)
        return 0;
    int status = step(machine, err);
    SBX_LOCKED(&self->mutex);
    self->machine_users--;
    if (*self->reason || self->phase == SBX_SEALING)
        sbx_wake_all(&self->changed);
    return status;
}

static void leave(struct sbx_supervisor *self, int status, struct sbx_error *err)
{
    if (status < 0 && self->is_errand && sbx_peer_is_closed(self->guest))
        sbx_supervisor_lose_guest(self, *err);
    SBX_LOCKED(&self->mutex);
    /* If the guest has died, the thread that follows it is about to learn why. */
    int64_t deadline = sbx_deadline_in(LAST_WORDS_WAIT_MS);
    bool lost = status < 0 && sbx_peer_is_closed(self->guest) && !self->is_guest_dismissed;
    while (lost && !*self->reason && sbx_wait(&self->changed, &self->mutex, deadline))
        continue;
    if (status < 0 && *self->reason)
        fail_ended(self, err);
    else if (status < 0 && self->is_guest_dismissed)
        fail_sealed(err);
    self->calls_in_guest--;
    self->idle_since = sbx_now();
    if (*self->reason || self->phase == SBX_SEALING)
        sbx_wake_all(&self->changed);
}

static int reach_guest(struct sbx_supervisor *self, struct sbx_call *call, const struct rule *rule,
                       struct sbx_action *action, json_t **result, struct sbx_error *err)
{
    int status =
        rule->traits & SEES_HOST ? bring_up_to_date(self, self->backend->before_command, err) : 0;
    if (status == 0)
        status = (action ? run_command : pass_on)(self, call, rule, action, result, err);
    if (rule->traits & SEES_HOST) /* what fails here is tried again before the next command */
        bring_up_to_date(self, self->backend->after_command, &(struct sbx_error){0});
    return status;
}

/* What cannot be recorded is not done. */
static int carry_out(struct sbx_supervisor *self, struct sbx_call *call, const struct rule *rule,
                     json_t **result, struct sbx_error *err)
{
    if (!(rule->traits & AUDITED))
        return reach_guest(self, call, rule, NULL, result, err);
    SBX_AUTO_ACTION struct sbx_action action = {self, call};
    bool starts = rule->traits & STARTS;
    json_t *entry = request_for_audit(sbx_call_params(call));
    int status = starts ? sbx_action_begin(&action, entry, err)
                        : sbx_audit_add(&self->audit, rule->method, entry, err);
    if (status == 0)
        status = reach_guest(self, call, rule, starts ? &action : NULL, result, err);
    entry = outcome_for_audit(rule->method, *result, err);
    if (starts)
        sbx_action_end(&action, *result, entry);
    sbx_audit_add(&self->audit, "done", entry, NULL);
    return status;
}

int sbx_supervisor_relay(struct sbx_supervisor *self, struct sbx_call *call, json_t **result,
                         struct sbx_error *err)
{
    const struct rule *rule = rules;
    while (rule < rules + SBX_COUNT(rules) && !sbx_equal(rule->method, sbx_call_method(call)))
        rule++;
    if (rule == rules + SBX_COUNT(rules)) {
        sbx_fail(err, SBX_UNSUPPORTED, "this sandbox cannot do \"%s\"", sbx_call_method(call));
        return sbx_hint(err, "an older sbx started it; start a new one");
    }
    if (enter(self, err) < 0)
        return -1;
    if (rule->traits & CARRIES_IN)
        self->has_cargo = true;
    int status = carry_out(self, call, rule, result, err);
    leave(self, status, err);
    if (status < 0)
        sbx_mask_error(self->audit.secrets, err);
    return status;
}
