#include "report/oversight.h"

#include "base/clock.h"
#include "base/text.h"
#include "report/terminal.h"

void sbx_list_line(struct sbx_buf *out, const char *label, const json_t *list)
{
    SBX_AUTO_BUF struct sbx_buf items = {0};
    for (size_t i = 0; i < json_array_size(list); i++)
        if (json_is_string(json_array_get(list, i)))
            sbx_buf_add_item(&items, ", ", json_string_value(json_array_get(list, i)));
    if (items.size)
        sbx_line(out, "%s%s", label, items.data);
}

static void render_reasons(const json_t *subject, const char *indent, struct sbx_buf *out)
{
    size_t index = 0;
    const json_t *reason = NULL;
    json_array_foreach(json_object_get(subject, "reasons"), index, reason)
        sbx_line(out, "%s%-9s it %s", indent, sbx_json_text(reason, "level"),
                 sbx_json_text(reason, "text"));
}

static void render_particulars(const json_t *approval, struct sbx_buf *out)
{
    sbx_line(out, "  command   %s", sbx_json_text(approval, "command"));
    sbx_line(out, "  folder    %s", sbx_json_text(approval, "cwd"));
    sbx_list_line(out, "  sets      ", json_object_get(approval, "env"));
    sbx_line(out, "  asked by  %s, in sandbox %s", sbx_json_text(approval, "by"),
             sbx_json_text(approval, "sandbox"));
    render_reasons(approval, "  ", out);
}

void sbx_render_question(const json_t *approval, struct sbx_buf *out)
{
    sbx_line(out, "A high-risk command needs your approval (%s):", sbx_json_text(approval, "id"));
    render_particulars(approval, out);
}

void sbx_render_approval(const json_t *approval, struct sbx_buf *out)
{
    bool waits = sbx_equal(sbx_json_string(approval, "state"), "waiting");
    sbx_line(out, "%s %s %s", sbx_json_text(approval, "id"),
             waits ? "has been waiting since" : "was refused, for lack of an answer, at",
             sbx_json_text(approval, "asked_at"));
    render_particulars(approval, out);
}

static void describe_end(const json_t *action, struct sbx_buf *text)
{
    const char *status = sbx_json_text(action, "status");
    if (sbx_equal(status, "exited"))
        sbx_buf_printf(text, "exit %lld", (long long)sbx_json_int(action, "exit_code", 0));
    else if (sbx_equal(status, "signal"))
        sbx_buf_printf(text, "signal %lld", (long long)sbx_json_int(action, "signal", 0));
    else
        sbx_buf_add_text(text, status);
    if (sbx_json_int(action, "duration_ms", 0))
        sbx_buf_printf(text, " after %s",
                       sbx_duration_text(sbx_json_int(action, "duration_ms", 0)).text);
}

void sbx_render_action(const json_t *action, size_t most_lines, struct sbx_buf *out)
{
    SBX_AUTO_BUF struct sbx_buf end = {0};
    const json_t *approval = json_object_get(action, "approval");
    const char *agent = sbx_json_string(action, "agent_id");
    const char *by = sbx_json_text(action, "by");
    describe_end(action, &end);
    sbx_line(out, "%3lld  %s", (long long)sbx_json_int(action, "number", 0),
             sbx_json_text(action, "command"));
    sbx_line(out, "     %s, %s risk, at %.19sZ%s%s%s%s%s%s", sbx_buf_text(&end),
             sbx_json_text(action, "risk"), sbx_json_text(action, "time"), *by ? " by " : "", by,
             agent ? " as " : "", agent ? agent : "", *sbx_json_text(action, "cwd") ? " in " : "",
             sbx_json_text(action, "cwd"));
    render_reasons(action, "     ", out);
    if (json_is_object(approval))
        sbx_line(out, "     approval  %s: %s%s%s", sbx_json_text(approval, "id"),
                 sbx_json_text(approval, "outcome"), *sbx_json_text(approval, "by") ? " by " : "",
                 sbx_json_text(approval, "by"));
    if (sbx_equal(sbx_json_string(action, "status"), "failed"))
        sbx_line(out, "     error     %s", sbx_json_text(action, "error"));
    sbx_list_line(out, "     flags     ", json_object_get(action, "flags"));
    size_t index = 0;
    const json_t *attempt = NULL;
    json_array_foreach(json_object_get(action, "network"), index, attempt)
        sbx_line(out, "     network   %s: %lld %s", sbx_json_text(attempt, "destination"),
                 (long long)sbx_json_int(attempt, "count", 0), sbx_json_text(attempt, "outcome"));
    sbx_lines(out, "     | ", json_object_get(action, "stdout"), most_lines);
    sbx_lines(out, "     ! ", json_object_get(action, "stderr"), most_lines);
}
