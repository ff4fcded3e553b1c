/* Holds a high-risk command while people are asked about it. The first answer counts. */
#include "base/clock.h"
#include "base/sha256.h"
#include "base/text.h"
#include "policy/mask.h"
#include "policy/policy.h"
#include "policy/shell.h"
#include "sandbox/action.h"
#include "sandbox/approvals.h"

enum {
    MOST_EARS = 16,
    LONGEST_SHOWN = 4000,
    MOST_VARIABLES_SHOWN = 50,
    LONGEST_VARIABLE_SHOWN = 80,
};

enum outcome {
    OPEN,
    APPROVED,
    DENIED,
    UNHEARD,
    TIMED_OUT,
    WITHDRAWN
};

static const char *const outcome_names[] = {"waiting", "approved",  "denied",
                                            "unheard", "timed_out", "withdrawn"};

struct sbx_hearing {
    struct sbx_supervisor *supervisor;
    json_t *approval; /* as people are shown it */
    struct sbx_cancel over;

    /* Under the supervisor's mutex */
    struct sbx_hearing *next;
    size_t listeners; /* who may yet answer */
    bool caller_may_answer;
    enum outcome outcome;
    char by[128];
};

struct question {
    struct sbx_hearing *hearing;
    struct sbx_peer *peer;
    struct sbx_thread *thread;
};

/* The mutex is held. `reply` is {answer, by}. */
static void count_answer(struct sbx_hearing *hearing, const json_t *reply)
{
    int64_t answer = sbx_json_int(reply, "answer", SBX_NO_ANSWER);
    if (hearing->outcome == OPEN && (answer == SBX_APPROVE || answer == SBX_DENY)) {
        hearing->outcome = answer == SBX_APPROVE ? APPROVED : DENIED;
        snprintf(hearing->by, sizeof hearing->by, "%s", sbx_json_text(reply, "by"));
    }
    sbx_wake_all(&hearing->supervisor->changed);
}

int sbx_supervisor_decide(struct sbx_supervisor *self, struct sbx_call *call, json_t **result,
                          struct sbx_error *err)
{
    (void)result;
    const json_t *params = sbx_call_params(call);
    const char *id = sbx_json_text(params, "id");
    SBX_LOCKED(&self->mutex);
    struct sbx_hearing *hearing = self->hearings;
    while (hearing && !sbx_equal(sbx_json_string(hearing->approval, "id"), id))
        hearing = hearing->next;
    if (!hearing)
        return sbx_fail(err, SBX_NOT_FOUND, "no command is waiting for approval %.80s", id);
    if (hearing->outcome != OPEN)
        return sbx_fail(err, SBX_CONFLICT, "approval %s has just been settled: %s", id,
                        outcome_names[hearing->outcome]);
    hearing->caller_may_answer = false;
    count_answer(hearing, params);
    return 0;
}

static void ask_listener(void *pointer)
{
    const struct question *question = pointer;
    struct sbx_hearing *hearing = question->hearing;
    SBX_AUTO_JSON json_t *reply = NULL;
    sbx_peer_ask(question->peer, "approval", hearing->approval,
                 (struct sbx_patience){&hearing->over, SBX_NEVER}, &reply, NULL);
    SBX_LOCKED(&hearing->supervisor->mutex);
    hearing->listeners--;
    count_answer(hearing, reply);
}

static void withdraw(void *pointer)
{
    struct sbx_hearing *hearing = pointer;
    SBX_LOCKED(&hearing->supervisor->mutex);
    sbx_wake_all(&hearing->supervisor->changed);
}

static void await_outcome(struct sbx_hearing *hearing, struct sbx_call *call, int64_t deadline)
{
    struct sbx_supervisor *self = hearing->supervisor;
    struct sbx_cancel_watch watch = {withdraw, hearing};
    sbx_cancel_watch(sbx_call_cancellation(call), &watch);
    sbx_lock(&self->mutex);
    while (hearing->outcome == OPEN) {
        if (*self->reason || self->is_guest_dismissed || sbx_call_cancellation(call)->requested)
            hearing->outcome = WITHDRAWN;
        else if (!hearing->listeners && !hearing->caller_may_answer)
            hearing->outcome = UNHEARD;
        else if (sbx_now() >= deadline)
            hearing->outcome = TIMED_OUT;
        else
            sbx_wait(&self->changed, &self->mutex, deadline);
    }
    sbx_unlock(&self->mutex);
    sbx_cancel_unwatch(sbx_call_cancellation(call), &watch);
}

static void hear(struct sbx_hearing *hearing, struct sbx_call *call, int64_t deadline)
{
    struct sbx_supervisor *self = hearing->supervisor;
    const json_t *params = sbx_call_params(call);
    bool hears_gate = sbx_json_bool(params, "hears_gate");
    bool asks_caller = hears_gate && json_is_integer(json_object_get(params, "can_ask"));
    struct sbx_ear ears[MOST_EARS];
    struct question questions[MOST_EARS];
    size_t count = sbx_approvals_find_ears(self->home, self->id,
                                           asks_caller ? sbx_json_int(params, "can_ask", 0) : 0,
                                           ears, MOST_EARS);
    for (size_t i = 0; i < count; i++)
        asks_caller &= !ears[i].owns_ancestor;

    sbx_lock(&self->mutex);
    hearing->caller_may_answer = asks_caller;
    for (size_t i = 0; i < count; i++) {
        questions[i] = (struct question){hearing, ears[i].peer};
        hearing->listeners +=
            sbx_thread_start(ask_listener, &questions[i], &questions[i].thread, NULL) == 0;
    }
    SBX_AUTO_JSON json_t *event =
        json_pack("{s:o, s:b}", "approval", json_deep_copy(hearing->approval), "ask", asks_caller);
    sbx_unlock(&self->mutex);
    if (!asks_caller && sbx_json_bool(params, "hears_news"))
        json_object_set_new(event, "news",
                            sbx_json_format("This is a high risk, and waits for approval %s.",
                                            sbx_json_text(hearing->approval, "id")));
    if (hears_gate && (asks_caller || count))
        sbx_call_event(call, event, NULL);

    await_outcome(hearing, call, deadline);
    sbx_cancel_request(&hearing->over);
    for (size_t i = 0; i < count; i++) {
        sbx_thread_join(questions[i].thread);
        sbx_peer_close(questions[i].peer);
    }
}

static void set_listed(struct sbx_hearing *hearing, bool is_listed)
{
    SBX_LOCKED(&hearing->supervisor->mutex);
    struct sbx_hearing **link = &hearing->supervisor->hearings;
    while (*link && *link != hearing)
        link = &(*link)->next;
    *link = is_listed ? hearing : hearing->next;
}

/* A sandbox that lasts is part of it. A job is run again in a new one, under the same policy. */
static void add_fingerprint(const struct sbx_action *action, json_t *approval)
{
    static const char *const keys[] = {"line", "argv", "program", "args", "best_shell", "env"};
    struct sbx_supervisor *self = action->supervisor;
    sbx_lock(&self->mutex);
    bool only_there = self->is_kept;
    sbx_unlock(&self->mutex);
    json_t *policy = sbx_policy_describe(self->spec.policy);
    json_object_del(policy, "gate");
    SBX_AUTO_JSON json_t *facts = json_pack(
        "{s:s?, s:s, s:i, s:o, s:O?, s:o}", "sandbox", only_there ? self->id : NULL, "backend",
        self->backend->name, "network", self->spec.network, "policy", policy, "variables",
        json_object_get(self->spec.policy, "env"), "cwd", sbx_action_folder(action));
    for (size_t i = 0; i < SBX_COUNT(keys); i++)
        json_object_set(facts, keys[i], json_object_get(sbx_call_params(action->call), keys[i]));
    SBX_AUTO_BUF struct sbx_buf text = {0};
    sbx_buf_add_json(&text, facts, JSON_COMPACT | JSON_SORT_KEYS);
    if (facts && !text.failed)
        sbx_json_set_text(approval, "fingerprint", sbx_sha256(text.data, text.size).text);
    sbx_json_set_bool(approval, "only_there", only_there);
}

static void shorten(json_t *approval, const char *key)
{
    const json_t *whole = json_object_get(approval, key);
    size_t size = json_string_length(whole);
    size_t shown = sbx_utf8_whole(json_string_value(whole), SBX_MIN(size, LONGEST_SHOWN));
    if (shown < size)
        json_object_set_new(approval, key,
                            sbx_json_format("%.*s… and %zu more bytes, which `sbx log` shows",
                                            (int)shown, json_string_value(whole), size - shown));
}

static json_t *describe(const struct sbx_action *action)
{
    const json_t *params = sbx_call_params(action->call);
    SBX_AUTO_BUF struct sbx_buf command = {0};
    sbx_buf_add_command(&command, params);
    json_t *variables = json_array();
    const char *name = NULL;
    const json_t *value = NULL;
    json_object_foreach(json_object_get(params, "env"), name, value)
        if (json_array_size(variables) < MOST_VARIABLES_SHOWN)
            json_array_append_new(variables, sbx_json_format("%.*s", LONGEST_VARIABLE_SHOWN, name));
    SBX_AUTO_JSON json_t *plain = json_pack(
        "{s:n, s:s, s:n, s:o, s:o, s:o, s:s, s:s, s:O, s:s}", "id", "sandbox",
        action->supervisor->id, "state", "command", sbx_json_from_text(sbx_buf_text(&command)),
        "cwd", sbx_action_folder(action), "env", variables, "by", sbx_json_text(params, "by"),
        "risk", sbx_risk_names[action->assessment.risk], "reasons", action->assessment.reasons,
        "asked_at", sbx_timestamp_text(sbx_wall_clock()).text);
    json_t *approval = sbx_mask_json(action->supervisor->audit.secrets, plain);
    shorten(approval, "command");
    shorten(approval, "cwd");
    return approval;
}

/* What cannot be recorded is not done. */
static int record(struct sbx_action *action, const char *id, enum outcome outcome, const char *by,
                  struct sbx_error *err)
{
    json_decref(action->approval);
    action->approval = json_pack("{s:s, s:s, s:o}", "id", id, "outcome", outcome_names[outcome],
                                 "by", sbx_json_from_text(*by ? by : NULL));
    return sbx_audit_add(
        &action->supervisor->audit, "approval",
        json_pack("{s:I, s:O}", "number", (json_int_t)action->number, "approval", action->approval),
        err);
}

static int explain(const struct sbx_hearing *hearing, struct sbx_error *err)
{
    const json_t *reason = json_array_get(json_object_get(hearing->approval, "reasons"), 0);
    if (hearing->outcome == APPROVED)
        return 0;
    if (hearing->outcome == WITHDRAWN)
        return sbx_fail(err, SBX_CANCELLED, "interrupted");
    sbx_fail(err, SBX_DENIED, "refused as a high risk: it %s, and %s",
             sbx_json_text(reason, "text"),
             hearing->outcome == DENIED    ? "approval was denied"
             : hearing->outcome == UNHEARD ? "nobody is listening to approve it"
                                           : "nobody approved it in time");
    return hearing->outcome == DENIED
               ? sbx_hint(err, "do without it, or ask the user")
               : sbx_hint(err,
                          "once the user has run `sbx approve %s`, the same command passes once",
                          sbx_json_text(hearing->approval, "id"));
}

static int hold(struct sbx_action *action, json_t *stored, struct sbx_error *err)
{
    struct sbx_supervisor *self = action->supervisor;
    int64_t timeout = sbx_json_int(json_object_get(self->spec.policy, "gate"), "timeout_ms", 0);
    struct sbx_hearing hearing = {self, json_copy(stored)};
    SBX_AUTO_JSON json_t *shown = hearing.approval;
    const char *id = sbx_json_text(stored, "id");
    json_object_del(shown, "fingerprint");
    json_object_del(shown, "only_there");
    sbx_json_set_text(shown, "state", outcome_names[OPEN]);
    sbx_json_set_text(shown, "expires_at", sbx_timestamp_text(sbx_wall_clock() + timeout).text);
    if (record(action, id, OPEN, "", err) < 0)
        return -1;

    /* Listed for as long as the file says `waiting`, so that a decision always finds its way. */
    set_listed(&hearing, true);
    int status = sbx_approvals_store(self->home, stored, outcome_names[OPEN], timeout, err);
    if (status == 0)
        hear(&hearing, action->call, sbx_deadline_in(timeout));
    if (status == 0 && (hearing.outcome == UNHEARD || hearing.outcome == TIMED_OUT))
        status = sbx_approvals_store(self->home, stored, "refused", -1, err);
    else
        sbx_approvals_remove(self->home, id);
    set_listed(&hearing, false);
    return status < 0 || record(action, id, hearing.outcome, hearing.by, err) < 0
               ? -1
               : explain(&hearing, err);
}

int sbx_action_seek_approval(struct sbx_action *action, struct sbx_error *err)
{
    const char *home = action->supervisor->home;
    SBX_AUTO_JSON json_t *approval = describe(action);
    add_fingerprint(action, approval);
    if (!sbx_json_string(approval, "fingerprint"))
        return sbx_fail_memory(err);
    SBX_AUTO_JSON json_t *grant =
        sbx_approvals_take_grant(home, sbx_json_text(approval, "fingerprint"));
    if (grant)
        return record(action, sbx_json_text(grant, "id"), APPROVED,
                      sbx_json_text(grant, "decided_by"), err);
    sbx_approvals_name(home, approval);
    return hold(action, approval, err);
}
