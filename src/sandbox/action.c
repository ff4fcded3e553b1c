#include "sandbox/action.h"

#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "policy/mask.h"

enum {
    OUTPUT_KEPT = 2048,  /* the end of each stream */
    SHORTEST_HIDDEN = 6, /* of a variable's value; masking "1" or "true" would only garble */
    LONGEST_CALLER = 100,
};

void sbx_action_free(struct sbx_action *action)
{
    sbx_assessment_free(&action->assessment);
    json_decref(action->approval);
    json_decref(action->hidden);
    sbx_buf_free(&action->tails[0]);
    sbx_buf_free(&action->tails[1]);
}

static bool is_gated(const struct sbx_supervisor *self)
{
    return self->spec.policy &&
           (self->backend->takes_policy || sbx_json_string(self->spec.policy, "workspace"));
}

static struct sbx_scene scene_of(const struct sbx_supervisor *self)
{
    const json_t *workspace = json_object_get(self->machine_facts, "workspace");
    return (struct sbx_scene){
        .is_windows = !self->backend->is_posix,
        .has_powershell = sbx_json_bool(self->guest_facts, "powershell"),
        .workspace = workspace ? sbx_json_string(workspace, "path")
                               : sbx_json_string(self->request, "workdir"),
        .writes_workspace = sbx_equal(sbx_json_string(workspace, "mode"), "direct"),
        .writable = json_object_get(self->spec.policy, "rw"),
        .home = sbx_json_string(self->machine_facts, "home"),
        .limits_processes = sbx_json_int(self->spec.policy, "pids", 0) > 0,
        .rules = json_object_get(self->spec.policy, "gate"),
    };
}

json_t *sbx_action_folder(const struct sbx_action *action)
{
    const char *given = sbx_json_text(sbx_call_params(action->call), "cwd");
    struct sbx_scene scene = scene_of(action->supervisor);
    bool is_absolute = strchr("/\\", *given) || given[1] == ':';
    if (!*given || !scene.workspace || is_absolute)
        return sbx_json_from_text(*given ? given : scene.workspace);
    return sbx_json_format("%s%c%s", scene.workspace, scene.is_windows ? '\\' : '/', given);
}

/* What the policy leaves open to it. */
static json_t *list_flags(const struct sbx_supervisor *self, const struct sbx_scene *scene)
{
    const struct {
        const char *name;
        bool applies;
    } flags[] = {
        {"ungated", !is_gated(self)},
        {"writes_host", scene->writes_workspace || json_array_size(scene->writable)},
        {"network", self->spec.network > SBX_NETWORK_FIREWALL},
        {"secrets", json_object_size(self->audit.secrets) > 0},
    };
    json_t *names = json_array();
    for (size_t i = 0; i < SBX_COUNT(flags); i++)
        if (flags[i].applies)
            json_array_append_new(names, json_string(flags[i].name));
    return names;
}

/* Variables may hold secrets too. */
static void hide_values(struct sbx_action *action, const json_t *variables, size_t shortest)
{
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach((json_t *)variables, name, value) {
        size_t length = json_string_length(value);
        char key[24];
        if (length < shortest || length > SBX_LONGEST_SECRET)
            continue;
        if (!action->hidden)
            action->hidden = json_object();
        snprintf(key, sizeof key, "%zu", json_object_size(action->hidden));
        json_object_set(action->hidden, key, value);
        action->longest_hidden = SBX_MAX(action->longest_hidden, length);
    }
}

static json_t *verdict_of(const struct sbx_action *action)
{
    return json_pack("{s:s, s:O, s:O*, s:b}", "risk", sbx_risk_names[action->assessment.risk],
                     "risk_reasons", action->assessment.reasons, "approval", action->approval,
                     "refused", action->is_refused);
}

void sbx_action_tell_verdict(struct sbx_action *action)
{
    if (action->is_told || !sbx_json_bool(sbx_call_params(action->call), "hears_gate"))
        return;
    SBX_AUTO_JSON json_t *event = json_pack("{s:o}", "gate", verdict_of(action));
    sbx_call_event(action->call, event, NULL);
    action->is_told = true;
}

/* A Windows console draws text anew, with line breaks and escapes in the middle of words. */
static bool defeats_masking(const struct sbx_action *action)
{
    return !action->supervisor->backend->is_posix &&
           json_object_get(sbx_call_params(action->call), "terminal");
}

static int check_secrets_can_be_masked(const struct sbx_action *action, struct sbx_error *err)
{
    if (!defeats_masking(action) || !json_object_size(action->supervisor->audit.secrets))
        return 0;
    sbx_fail(err, SBX_UNSUPPORTED, "secrets cannot be masked in what a Windows terminal draws");
    return sbx_hint(err, "run the command without -t, or in a sandbox without secrets");
}

static int pass_gate(struct sbx_action *action, struct sbx_error *err)
{
    if (!is_gated(action->supervisor) || action->assessment.risk < SBX_RISK_HIGH)
        return 0;
    if (action->assessment.risk == SBX_RISK_HIGH)
        return sbx_action_seek_approval(action, err);
    sbx_fail(err, SBX_DENIED, "refused as a critical risk: it %s",
             sbx_json_text(json_array_get(action->assessment.reasons, 0), "text"));
    return sbx_hint(err, "nobody can approve that; do it another way");
}

int sbx_action_begin(struct sbx_action *action, json_t *entry, struct sbx_error *err)
{
    struct sbx_supervisor *self = action->supervisor;
    const json_t *params = sbx_call_params(action->call);
    struct sbx_scene scene = scene_of(self);
    action->number = ++self->commands;
    action->began = sbx_now();
    action->assessment = sbx_assess(&scene, params);
    hide_values(action, self->audit.secrets, 1);
    hide_values(action, json_object_get(self->spec.policy, "env"), SHORTEST_HIDDEN);
    hide_values(action, json_object_get(params, "env"), SHORTEST_HIDDEN);
    json_object_update_new(
        entry,
        json_pack("{s:I, s:o, s:o, s:s, s:O, s:O, s:o}", "number", (json_int_t)action->number, "by",
                  sbx_json_format("%.*s", LONGEST_CALLER, sbx_json_text(params, "by")), "cwd",
                  sbx_action_folder(action), "risk", sbx_risk_names[action->assessment.risk],
                  "reasons", action->assessment.reasons, "programs", action->assessment.programs,
                  "flags", list_flags(self, &scene)));
    if (sbx_audit_add(&self->audit, sbx_call_method(action->call), entry, err) < 0 ||
        check_secrets_can_be_masked(action, err) < 0)
        return -1;

    int status = pass_gate(action, err);
    action->is_refused = status < 0 && err->code == SBX_DENIED;
    if (action->approval || sbx_json_bool(params, "awaits_gate"))
        sbx_action_tell_verdict(action);
    if (status == 0 && action->approval)
        action->began = sbx_now();
    return status;
}

void sbx_action_add_output(struct sbx_action *action, const struct sbx_message *message)
{
    if (action->hidden && defeats_masking(action))
        return;
    struct sbx_buf *tail = &action->tails[message->stream != 1];
    size_t room = OUTPUT_KEPT + action->longest_hidden;
    size_t added = SBX_MIN(message->size, room);
    size_t kept = SBX_MIN(tail->size, room - added);
    if (kept && kept < tail->size)
        memmove(tail->data, tail->data + tail->size - kept, kept);
    sbx_buf_truncate(tail, kept);
    sbx_buf_add(tail, message->data + message->size - added, added);
    action->sizes[message->stream != 1] += message->size;
}

/* What was kept beyond OUTPUT_KEPT is there to recognise a secret that the cut runs through. */
static json_t *masked_tail(const struct sbx_action *action, const struct sbx_buf *tail)
{
    SBX_AUTO_MASKER struct sbx_masker masker = {action->hidden};
    SBX_AUTO_BUF struct sbx_buf text = {0};
    size_t cut = tail->size - SBX_MIN(tail->size, OUTPUT_KEPT);
    sbx_masker_add(&masker, sbx_buf_text(tail), cut, &text);
    sbx_buf_truncate(&text, 0);
    sbx_masker_add(&masker, sbx_buf_text(tail) + cut, tail->size - cut, &text);
    sbx_masker_end(&masker, &text);
    return sbx_json_from_bytes(sbx_buf_text(&text), text.size);
}

void sbx_action_end(struct sbx_action *action, json_t *reply, json_t *entry)
{
    static const char *const streams[] = {"stdout", "stderr"};
    sbx_json_set_int(entry, "number", action->number);
    sbx_json_set_int(entry, "duration_ms", sbx_now() - action->began);
    if (action->is_refused)
        sbx_json_set_bool(entry, "refused", true);
    for (size_t i = 0; i < SBX_COUNT(streams); i++) {
        if (action->sizes[i])
            json_object_set_new(entry, streams[i], masked_tail(action, &action->tails[i]));
        if (action->sizes[i] > OUTPUT_KEPT)
            sbx_json_set_bool(entry, "truncated", true);
    }
    if (reply)
        json_object_set_new(reply, "gate", verdict_of(action));
    else
        sbx_action_tell_verdict(action);
}
