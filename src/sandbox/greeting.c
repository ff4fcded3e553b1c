/* Greeting a new guest, and following it until it goes. */
#include "base/clock.h"
#include "base/text.h"
#include "sandbox/supervision.h"

enum {
    GREETING_TIMEOUT_MS = 180000,
    GUEST_AUDIT_BUDGET = 32 << 20
};

/* "the guest died; its last words were: …" and the like. */
static void add_last_words(struct sbx_supervisor *self, struct sbx_buf *out)
{
    SBX_LOCKED(&self->mutex);
    if (!self->machine || !self->backend->add_last_words)
        return;
    sbx_buf_add_text(out, "; its last output was: ");
    self->backend->add_last_words(self->machine, out);
}

/* The guest's words go under a key of their own, so they cannot pass for ours. */
static size_t audit_guest_event(struct sbx_supervisor *self, json_t *event)
{
    static const char *const known[] = {"process_exited", "problem", NULL};
    const char *name = sbx_json_string(event, "event");
    SBX_AUTO_FREE char *ours =
        sbx_matches_one_of(name, known) ? sbx_format("guest_%s", name) : sbx_copy("guest");
    if (sbx_equal(name, "process_exited"))
        sbx_roster_note_exit(&self->roster, sbx_json_int(event, "pid", 0));
    json_object_del(event, "event");
    sbx_audit_add(&self->audit, ours, json_pack("{s:O}", "details", event), NULL);
    return json_dumpb(event, NULL, 0, JSON_COMPACT) + 100;
}

static void check_machine(struct sbx_supervisor *self, struct sbx_error *err)
{
    SBX_LOCKED(&self->mutex);
    if (self->machine && self->backend->check_machine)
        self->backend->check_machine(self->machine, err);
}

void sbx_supervisor_lose_guest(struct sbx_supervisor *self, struct sbx_error why)
{
    sbx_lock(&self->mutex);
    bool was_dismissed = self->is_guest_dismissed;
    sbx_unlock(&self->mutex);
    if (was_dismissed)
        return;
    SBX_AUTO_BUF struct sbx_buf words = {0};
    check_machine(self, &why);
    add_last_words(self, &words);
    sbx_supervisor_end(self, "%s%s", why.message, sbx_buf_text(&words));
}

/* This call lasts as long as the guest does. */
static void follow(void *pointer)
{
    struct sbx_supervisor *self = pointer;
    struct sbx_error err = {.message = "the guest stopped reporting"};
    SBX_AUTO_CALL struct sbx_call *call = NULL;
    struct sbx_message message;
    size_t spent = 0;
    if (sbx_call_start(self->guest, "events", NULL, (struct sbx_patience){.deadline = SBX_NEVER},
                       &call, &err) == 0) {
        while (sbx_call_next(call, &message, &err) == 0 && message.kind == SBX_MESSAGE_EVENT)
            if (spent < GUEST_AUDIT_BUDGET &&
                (spent += audit_guest_event(self, message.json)) >= GUEST_AUDIT_BUDGET)
                sbx_audit_add(&self->audit, "guest_events_cut", NULL, NULL);
    }
    sbx_supervisor_lose_guest(self, err);
}

int sbx_supervisor_follow_guest(struct sbx_supervisor *self, struct sbx_error *err)
{
    return sbx_thread_start(follow, self, &self->follower, err);
}

static int fail_greeting(struct sbx_supervisor *self, struct sbx_error *err)
{
    if (err->code == SBX_INVALID_REQUEST || err->code == SBX_UNSUPPORTED ||
        err->code == SBX_CANCELLED)
        return -1;
    SBX_AUTO_BUF struct sbx_buf words = {0};
    add_last_words(self, &words);
    sbx_fail(err, SBX_INTERNAL, "the sandbox did not boot: %s%s", err->message,
             sbx_buf_text(&words));
    const char *remedy =
        self->backend->remedy_for ? self->backend->remedy_for(sbx_buf_text(&words)) : NULL;
    return sbx_hint(err, "%s",
                    remedy ? remedy : "run `sbx doctor`, or try again with SBX_DEBUG=verbose");
}

int sbx_supervisor_greet(struct sbx_supervisor *self, struct sbx_stream *channel,
                         struct sbx_error *err)
{
    struct sbx_patience patience = {&self->ending, sbx_deadline_in(GREETING_TIMEOUT_MS)};
    SBX_AUTO_JSON json_t *params =
        json_pack("{s:s?}", "workdir", sbx_json_string(self->request, "workdir"));
    json_object_update(params, self->machine->greeting);
    if (self->is_spare) /* it has the time to look for itself, which finishes its desktop */
        json_object_del(params, "screen");
    if (self->spec.policy && !self->backend->takes_policy) { /* or its greeting has them */
        json_t *variables = json_deep_copy(json_object_get(self->spec.policy, "env"));
        json_object_update(variables, json_object_get(self->spec.policy, "secrets"));
        json_object_set_new(params, "env", variables);
    }
    if (sbx_peer_connect(channel, "the guest", &self->guest, err) < 0 ||
        sbx_call_start(self->guest, "hello", params, patience, &self->greeting, err) < 0)
        return fail_greeting(self, err);
    return 0;
}

int sbx_supervisor_await_answer(struct sbx_supervisor *self, struct sbx_error *err)
{
    SBX_AUTO_CALL struct sbx_call *call = SBX_TAKE(self->greeting);
    return sbx_call_finish(call, &self->guest_facts, err) < 0 ? fail_greeting(self, err) : 0;
}
