/* What a remote caller may ask of a supervisor. A method that is not listed here is refused. */
#include "base/text.h"
#include "server/channel.h"

enum treatment {
    PASSES,
    STARTS_COMMAND,
    WRITES_NOTE,
    GIVES_REASON,
};

static const struct rule {
    const char *method;
    enum treatment treatment;
} rules[] = {
    {"exec", STARTS_COMMAND},
    {"launch", STARTS_COMMAND},
    {"note", WRITES_NOTE},
    {"stop", GIVES_REASON},
    {"status"},
    {"keep"},
    {"await_ports"},
    {"errors"},
    {"activity"},
    {"push"},
    {"pull"},
    {"carry_in"},
    {"carry_back"},
    {"signal"},
    {"resize"},
    {"pipe"},
    {"process"},
    {"output"},
    {"watch"},
    {"snapshot"},
    {"list_processes"},
    {"await_process"},
    {"end_process"},
    {"record"},
    {"follow"},
    {"windows"},
    {"settle"},
    {"screenshot"},
    {"ui_tree"},
    {"ui_action"},
    {"click"},
    {"type"},
};

/* What a flow says of itself. The supervisor writes no entry with these names. */
static const char *const notes[] = {"step", "verdict", "action", "app", "not_marked_as_downloaded"};

static bool is_note(const char *event)
{
    for (size_t i = 0; i < SBX_COUNT(notes); i++)
        if (sbx_equal(event, notes[i]))
            return true;
    return false;
}

int sbx_channel_filter(const char *method, const json_t *params, const char *by, json_t **out,
                       struct sbx_error *err)
{
    const struct rule *rule = rules;
    while (rule < rules + SBX_COUNT(rules) && !sbx_equal(rule->method, method))
        rule++;
    if (rule == rules + SBX_COUNT(rules))
        return sbx_fail(err, SBX_DENIED, "a remote caller cannot use the method \"%.40s\"", method);
    if (rule->treatment == WRITES_NOTE && !is_note(sbx_json_string(params, "event")))
        return sbx_fail(err, SBX_DENIED, "a remote caller cannot record \"%.40s\"",
                        sbx_json_text(params, "event"));

    SBX_AUTO_JSON json_t *allowed = json_copy((json_t *)params);
    if (rule->treatment == STARTS_COMMAND) /* whoever asks for a command does not approve it */
        json_object_del(allowed, "can_ask");
    if (rule->treatment == STARTS_COMMAND || rule->treatment == WRITES_NOTE)
        sbx_json_set_text(allowed, "by", by);
    if (rule->treatment == GIVES_REASON)
        json_object_set_new(
            allowed, "reason",
            sbx_json_format("%.200s (says %s)", sbx_json_text(params, "reason"), by));
    return sbx_json_give(SBX_TAKE(allowed), out, err);
}
