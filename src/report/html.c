/* One page that needs no other file, no script and no network. */
#include <string.h>

#include "base/clock.h"
#include "base/fs.h"
#include "base/text.h"
#include "report/markup.h"
#include "report/report.h"
#include "report/sections.h"

enum {
    PICTURE_BUDGET = 48 << 20
};

extern const char sbx_report_style[]; /* report.css */

struct page {
    const json_t *result;
    const char *folder;
    struct sbx_buf *out;
};

static void add_link(const struct page *page, const char *path)
{
    sbx_buf_add_text(page->out, "<a href=\"");
    sbx_buf_add_link_target(page->out, page->folder, path);
    sbx_buf_add_element(page->out, "\">", sbx_path_below(page->folder, path), "</a>");
}

static void add_picture(const struct page *page, const char *path, bool essential)
{
    SBX_AUTO_BUF struct sbx_buf png = {0};
    if ((!essential && page->out->size > PICTURE_BUDGET) ||
        sbx_read_file(path, PICTURE_BUDGET, &png, NULL) < 0) {
        add_link(page, path);
        return;
    }
    sbx_buf_add_element(page->out, "<img tabindex=\"0\" alt=\"", sbx_path_below(page->folder, path),
                        "\" src=\"data:image/png;base64,");
    sbx_buf_add_base64(page->out, png.data, png.size);
    sbx_buf_add_text(page->out, "\">");
}

void sbx_begin_html(const json_t *result, const char *app, struct sbx_buf *out)
{
    const char *verdict = sbx_json_text(result, "verdict");
    sbx_buf_add_text(out,
                     "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
                     "<meta name=\"viewport\" content=\"width=device-width\">\n"
                     "<meta http-equiv=\"Content-Security-Policy\" "
                     "content=\"default-src 'none'; img-src data:; style-src 'unsafe-inline'\">\n");
    sbx_buf_add_element(out, "<title>", app, ": ");
    sbx_buf_printf(out, "%s</title>\n<style>\n%s</style>\n", verdict, sbx_report_style);
    sbx_buf_printf(out, "<header class=\"%s\">\n<h1><span>%s</span>", verdict, verdict);
    sbx_buf_add_element(out, " ", app, "</h1>\n");
    sbx_buf_add_element(out, "<p class=\"reason\">", sbx_json_string(result, "reason"), "</p>\n");
    sbx_buf_add_element(out, "<p class=\"soft\">Next: ", sbx_json_string(result, "hint"), "</p>\n");
    sbx_buf_add_text(out, "</header>\n");
}

static void add_facts(const struct page *page, const char *before, const char *key)
{
    size_t index = 0;
    const json_t *item = NULL;
    json_array_foreach(json_object_get(page->result, key), index, item)
        sbx_buf_add_element(page->out, before, json_string_value(item), "</dd>\n");
}

static void add_overview(const struct page *page)
{
    const json_t *result = page->result;
    struct sbx_buf *out = page->out;
    sbx_buf_add_text(out, "<div class=\"overview\">\n<dl>\n");
    sbx_buf_add_element(out, "<dt>Arguments</dt><dd><code>", sbx_json_string(result, "args"),
                        "</code></dd>\n");
    sbx_buf_add_element(out, "<dt>Test</dt><dd>", sbx_json_string(result, "test"), "</dd>\n");
    sbx_buf_add_element(out, "<dt>Ran on</dt><dd>", sbx_json_string(result, "system"), "");
    sbx_buf_add_element(out, " (the ", sbx_json_string(result, "backend"), " backend)</dd>\n");
    sbx_buf_printf(out, "<dt>Machine</dt><dd>%s</dd>\n",
                   sbx_json_bool(result, "clean_machine") ? "clean"
                                                          : "<strong>not a clean machine</strong>");
    add_facts(page, "<dt>Provisioned with</dt><dd>", "provisioned");
    sbx_buf_add_element(out, "<dt>Network</dt><dd>", sbx_json_string(result, "network"), "</dd>\n");
    sbx_buf_add_element(out, "<dt>Started</dt><dd>", sbx_json_string(result, "started_at"),
                        "</dd>\n");
    sbx_buf_add_element(out, "<dt>Took</dt><dd>",
                        sbx_duration_text(sbx_json_int(result, "duration_ms", 0)).text, "</dd>\n");
    sbx_buf_add_element(out, "<dt>Sandbox</dt><dd>", sbx_json_string(result, "sandbox"), "</dd>\n");
    sbx_buf_add_element(out, "<dt>Node</dt><dd>",
                        sbx_json_string(json_object_get(result, "placement"), "host"), "</dd>\n");
    add_facts(page, "<dt>Note</dt><dd>", "notes");
    add_facts(page, "<dt>Not enforced</dt><dd>", "unenforced");
    sbx_buf_add_text(out, "</dl>\n");
    const json_t *screenshots = json_object_get(result, "screenshots");
    if (json_array_size(screenshots)) {
        sbx_buf_add_text(out, "<figure>");
        add_picture(
            page, json_string_value(json_array_get(screenshots, json_array_size(screenshots) - 1)),
            true);
        sbx_buf_add_text(out, "<figcaption class=\"soft\">The screen at the end. Click any picture "
                              "to enlarge it.</figcaption></figure>\n");
    }
    sbx_buf_add_text(out, "</div>\n");
}

enum {
    LONGEST_UNBROKEN = 20
};

static void add_row(struct sbx_buf *out, const json_t *cells, const char *element)
{
    size_t index = 0;
    const json_t *cell = NULL;
    sbx_buf_add_text(out, "<tr>");
    json_array_foreach(cells, index, cell) {
        /* A long path may break anywhere, and would squeeze a word beside it into doing so too. */
        sbx_buf_printf(out, "<%s%s>", element,
                       json_string_length(cell) <= LONGEST_UNBROKEN ? " class=\"short\"" : "");
        sbx_buf_add_element(out, "", json_string_value(cell), "");
        sbx_buf_printf(out, "</%s>", element);
    }
    sbx_buf_add_text(out, "</tr>\n");
}

static void add_sections(struct sbx_buf *out, const json_t *sections, bool after_timeline)
{
    size_t index = 0;
    const json_t *section = NULL;
    json_array_foreach(sections, index, section) {
        if (sbx_section_has(section, SBX_AFTER_TIMELINE) != after_timeline)
            continue;
        const json_t *rows = json_object_get(section, "rows");
        sbx_buf_add_element(out, "<h2>", sbx_json_string(section, "title"), "</h2>\n");
        if (rows) {
            sbx_buf_add_text(out, "<table>\n");
            add_row(out, json_object_get(section, "headings"), "th");
            for (size_t i = 0; i < json_array_size(rows); i++)
                add_row(out, json_array_get(rows, i), "td");
            sbx_buf_add_text(out, "</table>\n");
        }
        sbx_buf_add_element(out, "<pre>", sbx_json_string(section, "text"), "</pre>\n");
        sbx_buf_add_element(out, "<p class=\"soft\">", sbx_json_string(section, "remark"),
                            "</p>\n");
    }
}

static void add_step(const struct page *page, const json_t *step)
{
    struct sbx_buf *out = page->out;
    const char *error = sbx_json_string(step, "error");
    int line = (int)sbx_json_int(step, "line", 0);
    sbx_buf_printf(out, "<tr%s><td>%s</td><td>", error ? " class=\"fail\"" : "",
                   sbx_duration_text(sbx_json_int(step, "at_ms", 0)).text);
    if (line)
        sbx_buf_printf(out, "<span class=\"soft\">Line %d</span> ", line);
    sbx_buf_add_element(out, line ? "<code>" : "", sbx_json_text(step, "title"),
                        line ? "</code>" : "");
    sbx_buf_add_element(out, "<p>Failed: ", error, "</p>");
    sbx_buf_add_element(out, "<pre>", sbx_json_string(step, "output"), "</pre>");
    sbx_buf_add_text(out, "</td><td>");
    if (sbx_json_string(step, "screenshot"))
        add_picture(page, sbx_json_text(step, "screenshot"), error);
    sbx_buf_add_text(out, "</td></tr>\n");
}

static void add_timeline(const struct page *page)
{
    const json_t *steps = json_object_get(page->result, "steps");
    if (!steps)
        return;
    sbx_buf_add_text(page->out, "<h2>Timeline</h2>\n<table class=\"timeline\">\n");
    for (size_t i = 0; i < json_array_size(steps); i++)
        add_step(page, json_array_get(steps, i));
    sbx_buf_add_text(page->out, "</table>\n");
}

static void add_output(const struct page *page, const char *title, const char *key,
                       const char *file_key)
{
    const json_t *process = json_object_get(page->result, "process");
    const json_t *text = json_object_get(process, key);
    if (json_string_length(text) == 0)
        return;
    sbx_buf_printf(page->out, "<h2>%s</h2>\n<pre>", title);
    sbx_buf_add_markup_text(page->out, json_string_value(text), json_string_length(text));
    sbx_buf_add_text(page->out, "</pre>\n");
    if (!sbx_json_string(process, file_key))
        return;
    sbx_buf_add_text(page->out, "<p>This is cut; the rest is in ");
    add_link(page, sbx_json_text(process, file_key));
    sbx_buf_add_text(page->out, ".</p>\n");
}

void sbx_render_html(const json_t *result, const char *folder, struct sbx_buf *out)
{
    struct page page = {result, folder, out};
    sbx_begin_html(result, sbx_json_text(result, "app"), out);
    add_overview(&page);
    SBX_AUTO_JSON json_t *sections = sbx_sections_of(result);
    add_sections(out, sections, false);

    size_t index = 0;
    const json_t *item = NULL;
    add_timeline(&page);

    sbx_buf_add_element(out, "<h2>Controls at the failure</h2>\n<pre>",
                        sbx_json_string(result, "control_tree"), "</pre>\n");
    add_output(&page, "Standard output", "stdout", "stdout_file");
    add_output(&page, "Standard error", "stderr", "stderr_file");
    add_sections(out, sections, true);
    json_array_foreach(json_object_get(result, "files"), index, item) {
        sbx_buf_add_text(out, index ? "<p>" : "<h2>Collected</h2>\n<p>");
        add_link(&page, json_string_value(item));
        sbx_buf_add_text(out, "</p>\n");
    }
    sbx_buf_add_text(out, "</html>\n");
}
