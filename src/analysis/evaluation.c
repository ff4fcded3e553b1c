#include "analysis/evaluation.h"

#include "analysis/actions.h"
#include "base/text.h"
#include "policy/network.h"
#include "policy/risk.h"

enum {
    LONGEST_LIST = 200
};
static const int64_t largest_count = INT64_C(1) << 60;

void sbx_list_once(json_t *list, const char *text)
{
    size_t at = 0;
    while (at < json_array_size(list) &&
           !sbx_equal(json_string_value(json_array_get(list, at)), text))
        at++;
    if (text && at == json_array_size(list) && at < LONGEST_LIST)
        json_array_append_new(list, json_string(text));
}

static void add_to(json_t *counts, const char *key, int64_t amount)
{
    int64_t sum = sbx_json_int(counts, key, 0) + SBX_MIN(SBX_MAX(amount, 0), largest_count);
    sbx_json_set_int(counts, key, SBX_MIN(sum, largest_count));
}

static const char *kind_of_end(const json_t *action)
{
    static const char *const open[] = {"running", "waiting", "ended", "interrupted", NULL};
    const char *status = sbx_json_text(action, "status");
    return sbx_matches_one_of(status, open)             ? "unfinished"
           : sbx_equal(status, "refused")               ? "refused"
           : sbx_json_int(action, "exit_code", -1) == 0 ? "succeeded"
                                                        : "failed";
}

static void count_action(const json_t *action, json_t *evaluation)
{
    json_t *stats = json_object_get(evaluation, "stats");
    const char *outcome = sbx_json_string(json_object_get(action, "approval"), "outcome");
    add_to(stats, "commands", 1);
    add_to(stats, kind_of_end(action), 1);
    add_to(stats, "approved", sbx_equal(outcome, "approved"));
    add_to(stats, "duration_ms", sbx_json_int(action, "duration_ms", 0));
    add_to(json_object_get(evaluation, "risk"),
           sbx_risk_names[sbx_risk_from_name(sbx_json_string(action, "risk"))], 1);
    size_t index = 0;
    const json_t *item = NULL;
    json_array_foreach(json_object_get(action, "programs"), index, item)
        if (!sbx_equal(kind_of_end(action), "refused"))
            sbx_list_once(json_object_get(evaluation, "programs"), json_string_value(item));
    json_array_foreach(json_object_get(action, "reasons"), index, item)
        sbx_list_once(json_object_get(evaluation, "rules"), sbx_json_string(item, "rule"));
}

static void count_entry(const json_t *entry, json_t *network)
{
    const char *event = sbx_json_string(entry, "event");
    const char *outcome = NULL;
    SBX_AUTO_FREE char *destination = sbx_attempt_in(entry, &outcome);
    if (destination) {
        add_to(network, "attempts", 1);
        add_to(network, outcome, 1);
        sbx_list_once(
            json_object_get(network, sbx_equal(outcome, "refused") ? "refused_hosts" : "hosts"),
            destination);
    }
    if (sbx_equal(event, "network")) {
        add_to(network, "bytes_sent", sbx_json_int(entry, "bytes_sent", 0));
        add_to(network, "bytes_received", sbx_json_int(entry, "bytes_received", 0));
    }
    if (sbx_equal(event, "started")) {
        enum sbx_network mode = sbx_network_from_name(sbx_json_string(entry, "network"));
        sbx_json_set_text(network, "mode", sbx_network_name(mode));
        sbx_json_set_bool(network, "observed",
                          mode != SBX_NETWORK_ON ||
                              sbx_json_bool(json_object_get(entry, "traffic"), "proxied"));
    }
}

static void add_count(struct sbx_buf *text, int64_t count, const char *one, const char *many)
{
    if (count)
        sbx_buf_printf(text, "%s%lld %s", text->size ? ", " : "", (long long)count,
                       count == 1 ? one : many);
}

static void conclude(json_t *evaluation)
{
    const json_t *stats = json_object_get(evaluation, "stats");
    const json_t *anomalies = json_object_get(evaluation, "anomalies");
    bool is_grave = false;
    for (size_t i = 0; i < json_array_size(anomalies); i++)
        is_grave |= sbx_equal(sbx_json_string(json_array_get(anomalies, i), "level"), "high");
    sbx_json_set_text(evaluation, "verdict",
                      sbx_json_int(stats, "refused", 0) ? "blocked"
                      : is_grave                        ? "suspicious"
                      : json_array_size(anomalies)      ? "review-recommended"
                                                        : "clean");
    SBX_AUTO_BUF struct sbx_buf text = {0};
    if (!sbx_json_int(stats, "commands", 0))
        sbx_buf_add_text(&text, "No command");
    add_count(&text, sbx_json_int(stats, "commands", 0), "command", "commands");
    add_count(&text, sbx_json_int(stats, "failed", 0), "failed", "failed");
    add_count(&text, sbx_json_int(stats, "refused", 0), "refused", "refused");
    add_count(&text, sbx_json_int(stats, "approved", 0), "approved", "approved");
    add_count(&text, (int64_t)json_array_size(anomalies), "anomaly", "anomalies");
    sbx_buf_add_text(&text, json_array_size(anomalies) ? "" : ", no anomaly");
    add_count(&text, (int64_t)json_array_size(json_object_get(evaluation, "children")),
              "child included", "children included");
    json_object_set_new(evaluation, "summary", sbx_json_format("%s.", sbx_buf_text(&text)));
}

json_t *sbx_evaluate(const struct sbx_conduct *conduct)
{
    json_t *evaluation = json_pack(
        "{s:n, s:n, s:{s:i, s:i, s:i, s:i, s:i, s:i, s:i, s:n}, s:{s:i, s:i, s:i, s:i},"
        " s:{s:n, s:b, s:i, s:i, s:i, s:i, s:i, s:i, s:[], s:[]}, s:[], s:[], s:[], s:n, s:[], "
        "s:[]}",
        "verdict", "summary", "stats", "commands", 0, "succeeded", 0, "failed", 0, "refused", 0,
        "unfinished", 0, "approved", 0, "duration_ms", 0, "files_changed", "risk", "low", 0,
        "medium", 0, "high", 0, "critical", 0, "network", "mode", "observed", true, "attempts", 0,
        "allowed", 0, "refused", 0, "failed", 0, "bytes_sent", 0, "bytes_received", 0, "hosts",
        "refused_hosts", "anomalies", "programs", "rules", "deviation", "children", "notes");
    json_t *network = json_object_get(evaluation, "network");
    for (size_t i = 0; i < json_array_size(conduct->actions); i++)
        count_action(json_array_get(conduct->actions, i), evaluation);
    for (size_t i = 0; i < json_array_size(conduct->entries); i++)
        count_entry(json_array_get(conduct->entries, i), network);
    if (conduct->changes)
        sbx_json_set_int(json_object_get(evaluation, "stats"), "files_changed",
                         (int64_t)json_array_size(conduct->changes));
    else
        sbx_json_append(evaluation, "notes", json_string("Which files it changed is not known."));
    if (!sbx_json_bool(network, "observed"))
        sbx_json_append(evaluation, "notes",
                        json_string("With the network on, its traffic passed unseen."));
    sbx_find_anomalies(conduct, evaluation);
    conclude(evaluation);
    return evaluation;
}

static void add_all(json_t *totals, json_t *counts)
{
    const char *key = NULL;
    const json_t *value = NULL;
    json_object_foreach(counts, key, value) {
        if (json_is_integer(value) &&
            !sbx_equal(key, "files_changed")) /* a child has its parent's */
            add_to(totals, key, json_integer_value(value));
        for (size_t i = 0; i < json_array_size(value); i++)
            sbx_list_once(json_object_get(totals, key),
                          json_string_value(json_array_get(value, i)));
    }
}

void sbx_evaluation_add_child(json_t *evaluation, const json_t *child)
{
    static const char *const summed[] = {"stats", "risk", "network"};
    static const char *const shown[] = {"sandbox", "name",  "verdict",
                                        "summary", "stats", "children"};
    for (size_t i = 0; i < SBX_COUNT(summed); i++)
        add_all(json_object_get(evaluation, summed[i]), json_object_get(child, summed[i]));
    size_t index = 0;
    json_t *anomaly = NULL;
    json_array_foreach(json_object_get(child, "anomalies"), index, anomaly) {
        json_t *copy = json_pack("{s:s}", "sandbox", sbx_json_text(child, "sandbox"));
        json_object_update(copy, anomaly);
        sbx_json_append(evaluation, "anomalies", copy);
    }
    json_t *brief = json_object();
    for (size_t i = 0; i < SBX_COUNT(shown); i++)
        json_object_set(brief, shown[i], json_object_get(child, shown[i]));
    sbx_json_append(evaluation, "children", brief);
    conclude(evaluation);
}
