/* A run is one test case. An inconclusive one is an error: CI would show a skip as green. */
#include <string.h>

#include "base/text.h"
#include "report/markup.h"
#include "report/report.h"
#include "report/sections.h"

enum {
    MOST_SECTION_LINES = 200
};

static void add_text(struct sbx_buf *out, const char *text)
{
    sbx_buf_add_markup_text(out, text, strlen(text));
}

static void add_time(struct sbx_buf *out, long long duration)
{
    sbx_buf_printf(out, " time=\"%lld.%03lld\"", duration / 1000, duration % 1000);
}

static struct sbx_junit_counts counts_of(const json_t *result)
{
    bool failed = sbx_equal(sbx_json_string(result, "verdict"), "fail");
    return (struct sbx_junit_counts){1, failed, !failed && !sbx_went_well(result),
                                     sbx_json_int(result, "duration_ms", 0)};
}

static void add_counts(struct sbx_buf *out, struct sbx_junit_counts counts)
{
    sbx_buf_printf(out, " tests=\"%zu\" failures=\"%zu\" errors=\"%zu\"", counts.tests,
                   counts.failures, counts.errors);
    add_time(out, counts.duration);
}

static void add_problem(struct sbx_buf *out, const json_t *result)
{
    const char *element =
        sbx_equal(sbx_json_string(result, "verdict"), "fail") ? "failure" : "error";
    sbx_buf_printf(out, "      <%s", element);
    sbx_buf_add_attribute(out, "type", sbx_json_text(result, "cause"));
    sbx_buf_add_attribute(out, "message", sbx_json_text(result, "reason"));
    sbx_buf_add_char(out, '>');
    size_t index = 0;
    const json_t *step = NULL;
    json_array_foreach(json_object_get(result, "steps"), index, step) {
        sbx_buf_add_text(out, sbx_json_string(step, "error") ? "FAILED  " : "done    ");
        add_text(out, sbx_json_text(step, "title"));
        sbx_buf_add_char(out, '\n');
    }
    static const char *const parts[] = {"reason", "hint", "control_tree"};
    for (size_t i = 0; i < SBX_COUNT(parts); i++) {
        sbx_buf_add_text(out, sbx_json_string(result, parts[i]) ? "\n" : "");
        add_text(out, sbx_json_text(result, parts[i]));
    }
    sbx_buf_printf(out, "</%s>\n", element);
}

static void add_outputs(struct sbx_buf *out, const json_t *result)
{
    const json_t *output = json_object_get(json_object_get(result, "process"), "stdout");
    const json_t *errors = json_object_get(json_object_get(result, "process"), "stderr");
    sbx_buf_add_text(out, "      <system-out>");
    size_t index = 0;
    const json_t *screenshot = NULL;
    json_array_foreach(json_object_get(result, "screenshots"), index, screenshot) {
        sbx_buf_add_text(out, SBX_ATTACHMENT_MARK);
        add_text(out, json_string_value(screenshot));
        sbx_buf_add_text(out, "]]\n");
    }
    size_t guest_text = out->size;
    SBX_AUTO_BUF struct sbx_buf sections = {0};
    sbx_render_summary_sections(result, "", MOST_SECTION_LINES, &sections);
    add_text(out, sbx_buf_text(&sections));
    sbx_buf_add_markup_text(out, json_string_value(output), json_string_length(output));
    sbx_buf_add_text(out, "</system-out>\n      <system-err>");
    sbx_buf_add_markup_text(out, json_string_value(errors), json_string_length(errors));
    sbx_buf_add_text(out, "</system-err>\n");
    sbx_spoil_attachment_marks(out, guest_text);
}

/* In a batch, several may be of one app. */
static char *name_case(const json_t *result)
{
    const char *test = sbx_json_string(result, "test");
    return sbx_json_string(result, "command")
               ? sbx_format("line %d: %s", (int)sbx_json_int(result, "line", 0),
                            sbx_json_text(result, "command"))
               : sbx_format("%s%s%s", sbx_json_text(result, "app"), test ? ": " : "",
                            test ? test : "");
}

void sbx_render_junit_suite(const json_t *result, struct sbx_buf *out)
{
    static const char *const properties[] = {"verdict", "backend", "system",
                                             "network", "sandbox", "report_html"};
    const char *app = sbx_json_text(result, "app");
    const char *backend = sbx_json_string(result, "backend");
    sbx_buf_add_text(out, "  <testsuite");
    sbx_buf_add_attribute(out, "name", app);
    add_counts(out, counts_of(result));
    sbx_buf_printf(out, " skipped=\"0\" timestamp=\"%.19s\">\n    <properties>\n",
                   sbx_json_text(result, "started_at"));
    for (size_t i = 0; i < SBX_COUNT(properties); i++) {
        sbx_buf_printf(out, "      <property name=\"%s\"", properties[i]);
        sbx_buf_add_attribute(out, "value", sbx_json_text(result, properties[i]));
        sbx_buf_add_text(out, "/>\n");
    }
    sbx_buf_printf(out, "    </properties>\n    <testcase classname=\"sbx.%s\"",
                   backend ? backend : "batch");
    SBX_AUTO_FREE char *name = name_case(result);
    sbx_buf_add_attribute(out, "name", name ? name : app);
    add_time(out, counts_of(result).duration);
    sbx_buf_add_text(out, ">\n");
    if (!sbx_went_well(result))
        add_problem(out, result);
    add_outputs(out, result);
    sbx_buf_add_text(out, "    </testcase>\n  </testsuite>\n");
}

void sbx_begin_junit(struct sbx_junit_counts counts, struct sbx_buf *out)
{
    sbx_buf_add_text(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites");
    add_counts(out, counts);
    sbx_buf_add_text(out, ">\n");
}

void sbx_end_junit(struct sbx_buf *out)
{
    sbx_buf_add_text(out, "</testsuites>\n");
}

void sbx_render_junit(const json_t *result, struct sbx_buf *out)
{
    sbx_begin_junit(counts_of(result), out);
    sbx_render_junit_suite(result, out);
    sbx_end_junit(out);
}
