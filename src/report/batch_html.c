/* A batch's page: a row for each command, the worst first. */
#include "base/clock.h"
#include "base/fs.h"
#include "base/path.h"
#include "base/text.h"
#include "report/batch.h"
#include "report/markup.h"
#include "report/report.h"

enum {
    PICTURE_BUDGET = 16 << 20
};

static void add_overview(const json_t *batch, struct sbx_buf *out)
{
    sbx_buf_add_text(out, "<div class=\"overview\">\n<dl>\n");
    sbx_buf_add_element(out, "<dt>File</dt><dd>", sbx_json_string(batch, "file"), "</dd>\n");
    sbx_buf_add_element(out, "<dt>Started</dt><dd>", sbx_json_string(batch, "started_at"),
                        "</dd>\n");
    sbx_buf_printf(out, "<dt>Took</dt><dd>%s, %d at a time</dd>\n",
                   sbx_duration_text(sbx_json_int(batch, "duration_ms", 0)).text,
                   (int)sbx_json_int(batch, "jobs", 0));
    size_t index = 0;
    const json_t *note = NULL;
    json_array_foreach(json_object_get(batch, "notes"), index, note)
        sbx_buf_add_element(out, "<dt>Note</dt><dd>", json_string_value(note), "</dd>\n");
    sbx_buf_add_text(out, "</dl>\n</div>\n");
}

/* The command's own page has it in any case. */
static void add_last_screen(const json_t *result, struct sbx_buf *out)
{
    const char *path = sbx_json_string(result, "screenshot");
    SBX_AUTO_BUF struct sbx_buf png = {0};
    if (!path || sbx_went_well(result) || out->size > PICTURE_BUDGET ||
        sbx_read_file(path, PICTURE_BUDGET, &png, NULL) < 0)
        return;
    sbx_buf_add_text(out, "<img tabindex=\"0\" alt=\"The screen at the end\" "
                          "src=\"data:image/png;base64,");
    sbx_buf_add_base64(out, png.data, png.size);
    sbx_buf_add_text(out, "\">");
}

static void add_row(const json_t *result, const char *verdict, struct sbx_buf *out)
{
    const char *page = sbx_json_string(result, "page");
    sbx_buf_printf(out,
                   "<tr class=\"%s\"><td class=\"short\">%d</td><td class=\"verdict\">%s</td><td>",
                   verdict, (int)sbx_json_int(result, "line", 0), verdict);
    if (page)
        sbx_buf_add_element(out, "<a href=\"", sbx_path_name(page), "\">");
    sbx_buf_add_element(out, "<code>", sbx_json_string(result, "command"),
                        page ? "</code></a>" : "</code>");
    sbx_buf_add_element(out, "<p>", sbx_json_string(result, "reason"), "</p>");
    if (!sbx_went_well(result))
        sbx_buf_add_element(out, "<p class=\"soft\">Next: ", sbx_json_string(result, "hint"),
                            "</p>");
    add_last_screen(result, out);
    sbx_buf_add_text(out, "</td><td class=\"place\">");
    sbx_buf_add_element(out, "<div>", sbx_json_string(result, "system"), "</div>");
    sbx_buf_add_element(out, "<div class=\"soft\">", sbx_json_string(result, "backend"), "</div>");
    sbx_buf_add_element(out, "<div class=\"soft\">",
                        sbx_json_string(json_object_get(result, "placement"), "host"), "</div>");
    sbx_buf_printf(out, "</td><td class=\"short\">%s</td></tr>\n",
                   sbx_duration_text(sbx_json_int(result, "duration_ms", 0)).text);
}

void sbx_render_batch_html(const json_t *batch, struct sbx_buf *out)
{
    static const char *const verdicts[] = {"fail", "inconclusive", "observed", "pass"};
    sbx_begin_html(batch, sbx_path_name(sbx_json_text(batch, "file")), out);
    add_overview(batch, out);
    sbx_buf_add_text(out, "<h2>Commands, the worst first</h2>\n<table class=\"batch\">\n"
                          "<tr><th>Line</th><th>Verdict</th><th>Command</th><th>Ran on</th>"
                          "<th>Took</th></tr>\n");
    for (size_t i = 0; i < SBX_COUNT(verdicts); i++) {
        size_t index = 0;
        const json_t *result = NULL;
        json_array_foreach(json_object_get(batch, "results"), index, result)
            if (sbx_equal(sbx_json_string(result, "verdict"), verdicts[i]))
                add_row(result, verdicts[i], out);
    }
    sbx_buf_add_text(out, "</table>\n</html>\n");
}
