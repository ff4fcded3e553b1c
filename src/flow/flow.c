#include "flow/flow.h"

#include "base/clock.h"
#include "base/text.h"
#include "flow/share.h"
#include "report/controls.h"
#include "report/report.h"
#include "sandbox/pool.h"
#include "sandbox/state.h"
#include "wire/activity.h"

enum {
    TREE_TIMEOUT_MS = 2000
};

struct sbx_flow sbx_flow_new(const struct sbx_context *context, const json_t *options)
{
    return (struct sbx_flow){context, options, .timeline = {context, .began = sbx_now()}};
}

void sbx_flow_free(struct sbx_flow *flow)
{
    sbx_replace_spare(flow->context, flow->session);
    sbx_session_close(&flow->session);
    json_decref(flow->result);
    json_decref(flow->known_problems);
}

int sbx_flow_boot(struct sbx_flow *flow, const char *name, const char *subject, json_t *own_keys,
                  struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *own = own_keys;
    SBX_AUTO_JSON json_t *plan = NULL;
    if (sbx_plan_sandbox(flow->context, flow->options, &plan, err) < 0)
        return -1;
    const char *checkpoint = sbx_json_string(plan, "from");
    flow->result = json_pack("{s:i, s:s, s:n, s:n, s:s, s:s?, s:s, s:b, s:[], s:[], s:[]}",
                             "schema", SBX_SCHEMA, "flow", name, "verdict", "reason", "app",
                             subject, "args", sbx_json_string(flow->options, "args"), "started_at",
                             sbx_timestamp_text(sbx_wall_clock()).text, "clean_machine",
                             !checkpoint, "files", "screenshots", "steps");
    if (json_object_update(flow->result, own) < 0)
        return sbx_fail_memory(err);
    flow->timeline.result = flow->result;
    json_object_set(flow->result, "from", json_object_get(plan, "from"));
    sbx_step(&flow->timeline, "boot %s%s", checkpoint ? "from checkpoint " : "a clean machine",
             checkpoint ? checkpoint : "");
    if (sbx_session_take(flow->context, plan, &flow->session, err) < 0)
        return -1;
    if (!flow->holds_next_spare)
        sbx_replace_spare(flow->context, flow->session);
    flow->timeline.session = flow->session;
    static const char *const facts[] = {"sandbox", "backend",    "system",
                                        "network", "unenforced", "notes"};
    for (size_t i = 0; i < SBX_COUNT(facts); i++)
        json_object_set(flow->result, facts[i], json_object_get(flow->session->status, facts[i]));
    if (flow->session->backend->is_elsewhere)
        json_object_set(flow->result, "placement",
                        json_object_get(flow->session->status, "placement"));
    return 0;
}

bool sbx_flow_debugs(const struct sbx_flow *flow)
{
    return flow->session->backend->needs_debugger && !sbx_json_bool(flow->options, "no_debugger");
}

static void remove_each(json_t *list, const json_t *unwanted)
{
    for (size_t i = 0; i < json_array_size(unwanted); i++) {
        size_t at = 0;
        while (at < json_array_size(list) &&
               !json_equal(json_array_get(list, at), json_array_get(unwanted, i)))
            at++;
        json_array_remove(list, at);
    }
}

int sbx_flow_new_problems(struct sbx_flow *flow, json_t **problems, struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *answer = NULL;
    if (sbx_session_ask(flow->session, "errors", NULL, &answer, err) < 0)
        return -1;
    json_t *fresh = json_array();
    json_array_extend(fresh, json_object_get(answer, "errors"));
    remove_each(fresh, flow->known_problems);
    json_decref(flow->known_problems);
    flow->known_problems = json_incref(json_object_get(answer, "errors"));
    return sbx_json_give(fresh, problems, err);
}

void sbx_flow_add_control_tree(struct sbx_flow *flow)
{
    SBX_AUTO_JSON json_t *tree = NULL;
    SBX_AUTO_BUF struct sbx_buf text = {0};
    if (sbx_session_ask(flow->session, "ui_tree", json_pack("{s:i}", "timeout_ms", TREE_TIMEOUT_MS),
                        &tree, NULL) < 0)
        return;
    sbx_render_controls(json_object_get(tree, "controls"), &text);
    sbx_json_set_text(flow->result, "control_tree", text.data);
}

static void give_up(struct sbx_flow *flow, const struct sbx_error *err)
{
    sbx_step_failed(&flow->timeline, err->message);
    if (err->code == SBX_FAILED)
        sbx_step_screenshot(&flow->timeline, &(struct sbx_error){0});
    if (sbx_equal(sbx_json_string(flow->result, "verdict"), "fail"))
        sbx_json_append(flow->result, "notes",
                        sbx_json_format("Before that, %s.", sbx_json_text(flow->result, "reason")));
    sbx_json_set_text(flow->result, "verdict", "inconclusive");
    sbx_json_set_text(flow->result, "cause",
                      err->code == SBX_FAILED        ? "provision"
                      : err->code == SBX_UNSUPPORTED ? "backend_limit"
                                                     : sbx_code_name(err->code));
    json_object_set_new(flow->result, "reason",
                        sbx_json_format("%s could not be judged: %s",
                                        sbx_json_text(flow->result, "app"), err->message));
    sbx_json_set_text(flow->result, "hint", *err->hint ? err->hint : NULL);
}

static void add_blocked(struct sbx_flow *flow)
{
    SBX_AUTO_JSON json_t *record = NULL;
    if (json_object_get(flow->session->status, "blocked") &&
        sbx_session_ask(flow->session, "activity", NULL, &record, NULL) == 0)
        sbx_describe_blocked(record, flow->result);
}

static int close_and_report(struct sbx_flow *flow, struct sbx_error *err)
{
    sbx_step_end(&flow->timeline);
    add_blocked(flow);
    sbx_session_note(flow->session, "verdict",
                     json_pack("{s:s, s:s}", "verdict", sbx_json_text(flow->result, "verdict"),
                               "reason", sbx_json_text(flow->result, "reason")),
                     NULL);
    bool wanted = sbx_json_bool(flow->options, "keep") ||
                  (sbx_json_bool(flow->options, "keep_on_failure") && !sbx_went_well(flow->result));
    bool kept = wanted && sbx_session_hand_over(flow->context, flow->session, NULL) == 0;
    if (!kept)
        sbx_session_stop(flow->session, "the run ended", NULL);
    sbx_json_set_bool(flow->result, "kept", kept);
    sbx_json_set_int(flow->result, "duration_ms", sbx_now() - flow->timeline.began);
    if (sbx_write_reports(flow->result, flow->session->out, sbx_json_string(flow->options, "junit"),
                          err) < 0)
        return -1;
    sbx_share_report(flow->session, flow->result);
    return 0;
}

int sbx_flow_finish(struct sbx_flow *flow, int status, json_t **result, struct sbx_error *err)
{
    if (status < 0)
        give_up(flow, err);
    if (status < 0 && err->code != SBX_FAILED && err->code != SBX_UNSUPPORTED) {
        if (close_and_report(flow, NULL) == 0)
            sbx_hint(err, "the evidence so far is in %s", sbx_json_text(flow->result, "report"));
        return -1;
    }
    return close_and_report(flow, err) < 0 ? -1
                                           : sbx_json_give(SBX_TAKE(flow->result), result, err);
}
