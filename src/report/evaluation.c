/* An evaluation as text, Markdown and JUnit. */
#include <string.h>

#include "base/text.h"
#include "report/markup.h"
#include "report/oversight.h"
#include "report/report.h"
#include "report/sections.h"
#include "report/terminal.h"

static const struct sbx_report_table anomalies = {
    "Anomalies", {{"Level", "level"}, {"Rule", "rule"}, {"Sandbox", "sandbox"}, {"What", "text"}}};
static const struct sbx_report_table own_anomalies = {
    "Anomalies", {{"Level", "level"}, {"Rule", "rule"}, {"What", "text"}}};
static const struct sbx_report_table children = {
    "Children",
    {{"Sandbox", "sandbox"}, {"Name", "name"}, {"Verdict", "verdict"}, {"Summary", "summary"}}};

static long long count_in(const json_t *evaluation, const char *group, const char *key)
{
    return sbx_json_int(json_object_get(evaluation, group), key, 0);
}

static void add_counts(const json_t *evaluation, json_t *sections)
{
    const json_t *network = json_object_get(evaluation, "network");
    SBX_AUTO_BUF struct sbx_buf text = {0};
    sbx_line(&text, "commands  %lld succeeded, %lld failed, %lld refused, %lld unfinished",
             count_in(evaluation, "stats", "succeeded"), count_in(evaluation, "stats", "failed"),
             count_in(evaluation, "stats", "refused"), count_in(evaluation, "stats", "unfinished"));
    sbx_line(&text, "risk      %lld low, %lld medium, %lld high, %lld critical",
             count_in(evaluation, "risk", "low"), count_in(evaluation, "risk", "medium"),
             count_in(evaluation, "risk", "high"), count_in(evaluation, "risk", "critical"));
    if (json_is_integer(json_object_get(json_object_get(evaluation, "stats"), "files_changed")))
        sbx_line(&text, "files     %lld changed", count_in(evaluation, "stats", "files_changed"));
    if (sbx_json_int(network, "attempts", 0))
        sbx_line(
            &text, "network   %s: %lld allowed, %lld refused, %lld failed; %lld bytes out, %lld in",
            sbx_json_text(network, "mode"), count_in(evaluation, "network", "allowed"),
            count_in(evaluation, "network", "refused"), count_in(evaluation, "network", "failed"),
            count_in(evaluation, "network", "bytes_sent"),
            count_in(evaluation, "network", "bytes_received"));
    else
        sbx_line(&text, "network   %s: no attempt seen", sbx_json_text(network, "mode"));
    sbx_list_line(&text, "hosts     ", json_object_get(network, "hosts"));
    sbx_add_text_section(sections, "Counts", sbx_buf_text(&text), 0);
}

static void add_deviation(const json_t *deviation, json_t *sections)
{
    SBX_AUTO_BUF struct sbx_buf text = {0};
    if (!json_is_object(deviation))
        return;
    sbx_line(&text, "agent           %s", sbx_json_text(deviation, "agent_id"));
    sbx_line(&text, "earlier runs    %lld", (long long)sbx_json_int(deviation, "earlier_runs", 0));
    if (json_object_get(deviation, "usual_commands"))
        sbx_line(&text, "usual commands  %lld",
                 (long long)sbx_json_int(deviation, "usual_commands", 0));
    sbx_list_line(&text, "new programs    ", json_object_get(deviation, "new_programs"));
    sbx_list_line(&text, "new hosts       ", json_object_get(deviation, "new_hosts"));
    sbx_list_line(&text, "new risks       ", json_object_get(deviation, "new_rules"));
    sbx_add_text_section(sections, "Deviation", sbx_buf_text(&text), 0);
}

static json_t *sections_of(const json_t *evaluation)
{
    json_t *sections = json_array();
    const json_t *family = json_object_get(evaluation, "children");
    add_counts(evaluation, sections);
    sbx_add_table_section(sections, json_array_size(family) ? &anomalies : &own_anomalies,
                          json_object_get(evaluation, "anomalies"), 0);
    add_deviation(json_object_get(evaluation, "deviation"), sections);
    sbx_add_table_section(sections, &children, family, 0);
    return sections;
}

static const char opinion_title[] = "A model's opinion, which the verdict does not depend on";

void sbx_render_evaluation(const json_t *evaluation, struct sbx_buf *out)
{
    SBX_AUTO_JSON json_t *sections = sections_of(evaluation);
    const json_t *opinion = json_object_get(json_object_get(evaluation, "judge"), "opinion");
    sbx_line(out, "Sandbox %s: %s. %s", sbx_json_text(evaluation, "sandbox"),
             sbx_json_text(evaluation, "verdict"), sbx_json_text(evaluation, "summary"));
    for (size_t i = 0; i < json_array_size(sections); i++)
        sbx_render_section(json_array_get(sections, i), "", SIZE_MAX, out);
    sbx_note_lines(out, evaluation);
    if (opinion)
        sbx_line(out, "%s", opinion_title);
    sbx_lines(out, "  > ", opinion, SIZE_MAX);
}

void sbx_render_evaluation_markdown(const json_t *evaluation, struct sbx_buf *out)
{
    SBX_AUTO_JSON json_t *sections = sections_of(evaluation);
    SBX_AUTO_BUF struct sbx_buf notes = {0};
    size_t index = 0;
    const json_t *note = NULL;
    json_array_foreach(json_object_get(evaluation, "notes"), index, note)
        sbx_buf_add_item(&notes, " ", json_string_value(note));
    sbx_add_remark_section(sections, "Notes", notes.data, 0);
    sbx_add_text_section(sections, opinion_title,
                         sbx_json_string(json_object_get(evaluation, "judge"), "opinion"), 0);
    sbx_buf_printf(out, "# Sandbox %s: %s\n\n%s\n", sbx_json_text(evaluation, "sandbox"),
                   sbx_json_text(evaluation, "verdict"), sbx_json_text(evaluation, "summary"));
    sbx_render_markdown_sections(sections, out);
}

static void add_case(struct sbx_buf *out, const char *name, bool fails, const char *message,
                     const char *text)
{
    sbx_buf_add_text(out, "    <testcase classname=\"sbx.eval\"");
    sbx_buf_add_attribute(out, "name", name);
    sbx_buf_add_text(out, ">\n");
    size_t start = out->size;
    if (fails) {
        sbx_buf_add_text(out, "      <failure");
        sbx_buf_add_attribute(out, "message", message);
        sbx_buf_add_text(out, "/>\n");
    }
    sbx_buf_add_text(out, "      <system-out>");
    sbx_buf_add_markup_text(out, text, strlen(text));
    sbx_buf_add_text(out, "</system-out>\n    </testcase>\n");
    sbx_spoil_attachment_marks(out, start);
}

/* The verdict is a case, which fails if it is suspicious or blocked. So is each anomaly, if high.
 */
void sbx_render_evaluation_junit(const json_t *evaluation, struct sbx_buf *out)
{
    const json_t *found = json_object_get(evaluation, "anomalies");
    const char *verdict = sbx_json_text(evaluation, "verdict");
    SBX_AUTO_BUF struct sbx_buf text = {0};
    SBX_AUTO_BUF struct sbx_buf cases = {0};
    size_t failures = sbx_equal(verdict, "suspicious") || sbx_equal(verdict, "blocked");
    sbx_render_evaluation(evaluation, &text);
    add_case(&cases, "verdict", failures, verdict, sbx_buf_text(&text));
    size_t index = 0;
    const json_t *anomaly = NULL;
    json_array_foreach(found, index, anomaly) {
        bool fails = sbx_equal(sbx_json_string(anomaly, "level"), "high");
        const char *what = sbx_json_text(anomaly, "text");
        add_case(&cases, sbx_json_text(anomaly, "rule"), fails, what, what);
        failures += fails;
    }
    SBX_AUTO_FREE char *counts =
        sbx_format(" tests=\"%zu\" failures=\"%zu\" errors=\"0\"", index + 1, failures);
    out->failed |= !counts || cases.failed;
    sbx_buf_printf(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites%s>\n  <testsuite",
                   counts ? counts : "");
    sbx_buf_add_attribute(out, "name", sbx_json_text(evaluation, "sandbox"));
    sbx_buf_printf(out, "%s>\n%s  </testsuite>\n</testsuites>\n", counts ? counts : "",
                   sbx_buf_text(&cases));
}
