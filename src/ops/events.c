/* events */
#include "base/clock.h"
#include "base/path.h"
#include "base/text.h"
#include "ops/oversight.h"
#include "ops/table.h"
#include "report/terminal.h"
#include "sandbox/audit.h"
#include "sandbox/state.h"

enum {
    MOST_EVENTS = 1000,
    LONGEST_WAIT_MS = 5 * 60 * 1000
};

static const struct sbx_param after = {"after",
                                       "N",
                                       "Leave out the first N: the last result's `next`",
                                       {SBX_INTEGER, .most = INT32_MAX},
                                       .audience = SBX_FOR_REMOTE};
static const struct sbx_param patience = {"timeout",
                                          "T",
                                          "If there is nothing new, wait this long, up to 5m",
                                          {SBX_DURATION},
                                          .audience = SBX_FOR_REMOTE};

/* A sandbox that cannot be asked has ended, which is news too. */
static int await_news(const struct sbx_request *request, const char *id, struct sbx_error *err)
{
    int64_t timeout = SBX_MIN(sbx_json_int(request->args, "timeout", 0), LONGEST_WAIT_MS);
    SBX_AUTO_SESSION struct sbx_session *session = NULL;
    if (timeout && sbx_session_open(request->context, id, &session, err) == 0)
        sbx_session_ask(session, "await_events",
                        json_pack("{s:I, s:I}", "after",
                                  (json_int_t)sbx_json_int(request->args, "after", 0), "timeout_ms",
                                  (json_int_t)timeout),
                        NULL, err);
    return sbx_cancel_check(request->context->cancel, err);
}

static int show_events(const struct sbx_request *request, json_t **result, struct sbx_error *err)
{
    const char *home = sbx_config_text(request->context->config, SBX_SET_HOME);
    SBX_AUTO_FREE char *id = NULL;
    if (sbx_find_subject(request, &id, err) < 0 || await_news(request, id, err) < 0)
        return -1;
    SBX_AUTO_FREE char *run = sbx_run_folder(home, id);
    SBX_AUTO_FREE char *live = sbx_live_folder(home, id);
    bool is_running = sbx_exists(live); /* first, so that false means that nothing will follow */
    SBX_AUTO_JSON json_t *events = NULL;
    size_t next = (size_t)sbx_json_int(request->args, "after", 0);
    if (sbx_audit_read_on(run, &next, MOST_EVENTS, &events, err) < 0)
        return -1;
    return sbx_json_give(json_pack("{s:s, s:b, s:O, s:I}", "sandbox", id, "running", is_running,
                                   "events", events, "next", (json_int_t)next),
                         result, err);
}

static void render_events(const json_t *result, struct sbx_buf *out)
{
    size_t index = 0;
    json_t *event = NULL;
    json_array_foreach(json_object_get(result, "events"), index, event) {
        SBX_AUTO_JSON json_t *details = json_copy(event);
        SBX_AUTO_BUF struct sbx_buf text = {0};
        json_object_del(details, "schema");
        json_object_del(details, "time");
        json_object_del(details, "event");
        sbx_buf_add_json(&text, details, 0);
        sbx_line(out, "%s %-12s %s", sbx_json_text(event, "time"), sbx_json_text(event, "event"),
                 sbx_buf_text(&text));
    }
    if (index == MOST_EVENTS)
        sbx_line(out, "--after %d shows what follows.", (int)sbx_json_int(result, "next", 0));
}

const struct sbx_op sbx_op_events = {
    .name = "events",
    .group = SBX_GROUP_OVERSIGHT,
    .summary = "Show a sandbox's audit log, or wait for its next entries",
    .details = "It gives up to 1000 at a time. The sandbox may have ended.",
    .examples = SBX_LIST("sbx events", "sbx events --after 12 --timeout 1m --json"),
    .params = SBX_PARAMS(&after, &patience, &sbx_param_sandbox),
    .audience = SBX_FOR_REMOTE,
    .on_server = true,
    .run = show_events,
    .render = render_events,
};
