#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "report/markup.h"
#include "report/report.h"
#include "report/sections.h"

struct page {
    const json_t *result;
    const char *folder;
    struct sbx_buf *out;
};

/* Escapes all that could start markup, HTML, or a link that a viewer makes by itself. */
static void add_text(struct sbx_buf *out, const char *text)
{
    SBX_AUTO_BUF struct sbx_buf plain = {0};
    sbx_buf_add_printable(&plain, text, strlen(text), "");
    const char *start = sbx_buf_text(&plain);
    const char *after_number = start + strspn(start, "0123456789 ");
    for (const char *c = start; *c; c++) {
        bool starts_link = (*c == ':' && c[1] == '/') ||
                           (*c == '.' && c - start >= 3 && sbx_starts_with_any_case(c - 3, "www"));
        bool starts_list = c == after_number && strchr("+-=.)", *c);
        if (starts_link || starts_list || strchr("\\`*_[]<>#|~&$@", *c))
            sbx_buf_add_char(out, '\\');
        sbx_buf_add_char(out, *c);
    }
}

static void add_code_block(struct sbx_buf *out, const char *text, size_t size)
{
    SBX_AUTO_BUF struct sbx_buf fence = {0};
    sbx_buf_add_text(&fence, "```");
    for (size_t i = 0, run = 0; i < size; i++)
        if ((run = text[i] == '`' ? run + 1 : 0) >= fence.size)
            sbx_buf_add_char(&fence, '`');
    sbx_buf_printf(out, "\n%stext\n", sbx_buf_text(&fence));
    for (size_t start = 0; start < size;) {
        const char *end = memchr(text + start, '\n', size - start);
        size_t length = end ? (size_t)(end - text) - start : size - start;
        sbx_buf_add_printable(out, text + start,
                              length - (length && text[start + length - 1] == '\r'), "\t");
        sbx_buf_add_char(out, '\n');
        start += length + 1;
    }
    sbx_buf_printf(out, "%s\n", sbx_buf_text(&fence));
}

static void add_link(const struct page *page, const char *path)
{
    sbx_buf_add_char(page->out, '[');
    add_text(page->out, sbx_path_below(page->folder, path));
    sbx_buf_add_text(page->out, "](");
    sbx_buf_add_link_target(page->out, page->folder, path);
    sbx_buf_add_char(page->out, ')');
}

static void add_row(struct sbx_buf *out, const json_t *cells)
{
    size_t index = 0;
    const json_t *cell = NULL;
    json_array_foreach(cells, index, cell) {
        sbx_buf_add_text(out, index ? " | " : "| ");
        add_text(out, json_string_value(cell));
    }
    sbx_buf_add_text(out, " |\n");
}

static void add_table(struct sbx_buf *out, const json_t *headings, const json_t *rows)
{
    sbx_buf_add_char(out, '\n');
    add_row(out, headings);
    for (size_t i = 0; i < json_array_size(headings); i++)
        sbx_buf_add_text(out, "|---");
    sbx_buf_add_text(out, "|\n");
    for (size_t i = 0; i < json_array_size(rows); i++)
        add_row(out, json_array_get(rows, i));
}

static void add_sections(struct sbx_buf *out, const json_t *sections, bool after_timeline)
{
    size_t index = 0;
    const json_t *section = NULL;
    json_array_foreach(sections, index, section) {
        if (sbx_section_has(section, SBX_AFTER_TIMELINE) != after_timeline)
            continue;
        const json_t *text = json_object_get(section, "text");
        sbx_buf_add_text(out, "\n## ");
        add_text(out, sbx_json_text(section, "title"));
        sbx_buf_add_char(out, '\n');
        if (json_object_get(section, "rows"))
            add_table(out, json_object_get(section, "headings"), json_object_get(section, "rows"));
        if (text)
            add_code_block(out, json_string_value(text), json_string_length(text));
        if (sbx_json_string(section, "remark")) {
            sbx_buf_add_char(out, '\n');
            add_text(out, sbx_json_text(section, "remark"));
            sbx_buf_add_char(out, '\n');
        }
    }
}

void sbx_render_markdown_sections(const json_t *sections, struct sbx_buf *out)
{
    add_sections(out, sections, false);
}

static void add_item(struct sbx_buf *out, const char *label, const char *text)
{
    if (!text || !*text)
        return;
    sbx_buf_printf(out, "- %s", label);
    add_text(out, text);
    sbx_buf_add_char(out, '\n');
}

static void add_items(const struct page *page, const char *label, const char *key)
{
    size_t index = 0;
    const json_t *item = NULL;
    json_array_foreach(json_object_get(page->result, key), index, item)
        add_item(page->out, label, json_string_value(item));
}

static void add_head(const struct page *page)
{
    const json_t *result = page->result;
    struct sbx_buf *out = page->out;
    sbx_buf_add_text(out, "# ");
    add_text(out, sbx_json_text(result, "app"));
    sbx_buf_printf(out, ": %s\n\n", sbx_json_text(result, "verdict"));
    add_text(out, sbx_json_text(result, "reason"));
    sbx_buf_add_text(out, "\n\n");
    add_item(out, "**Next:** ", sbx_json_string(result, "hint"));
    add_item(out, "**Arguments:** ", sbx_json_string(result, "args"));
    add_item(out, "**Test:** ", sbx_json_string(result, "test"));
    sbx_buf_add_text(out, "- **Ran on:** ");
    add_text(out, sbx_json_text(result, "system"));
    sbx_buf_printf(out, " (the %s backend), %s, network %s\n", sbx_json_text(result, "backend"),
                   sbx_json_bool(result, "clean_machine") ? "a clean machine"
                                                          : "**not a clean machine**",
                   sbx_json_text(result, "network"));
    add_items(page, "**Provisioned with:** ", "provisioned");
    sbx_buf_printf(out, "- **Sandbox:** %s, started %s, took %s\n",
                   sbx_json_text(result, "sandbox"), sbx_json_text(result, "started_at"),
                   sbx_duration_text(sbx_json_int(result, "duration_ms", 0)).text);
    add_items(page, "**Note:** ", "notes");
    add_items(page, "**Not enforced:** ", "unenforced");
}

static void add_timeline(const struct page *page)
{
    sbx_buf_add_text(page->out,
                     "\n## Timeline\n\n| At | Step | Outcome | Screenshot |\n|---|---|---|---|\n");
    size_t index = 0;
    const json_t *step = NULL;
    json_array_foreach(json_object_get(page->result, "steps"), index, step) {
        sbx_buf_printf(page->out, "| %s | ",
                       sbx_duration_text(sbx_json_int(step, "at_ms", 0)).text);
        if (sbx_json_int(step, "line", 0))
            sbx_buf_printf(page->out, "Line %d: ", (int)sbx_json_int(step, "line", 0));
        add_text(page->out, sbx_json_text(step, "title"));
        sbx_buf_add_text(page->out, sbx_json_string(step, "error") ? " | **failed:** " : " | done");
        add_text(page->out, sbx_json_text(step, "error"));
        sbx_buf_add_text(page->out, " | ");
        if (sbx_json_string(step, "screenshot"))
            add_link(page, sbx_json_text(step, "screenshot"));
        sbx_buf_add_text(page->out, " |\n");
    }
}

static void add_block(const struct page *page, const char *title, const json_t *text,
                      const char *file)
{
    if (json_string_length(text) == 0)
        return;
    sbx_buf_printf(page->out, "\n## %s\n", title);
    add_code_block(page->out, json_string_value(text), json_string_length(text));
    if (!file)
        return;
    sbx_buf_add_text(page->out, "\nThis is cut; the rest is in ");
    add_link(page, file);
    sbx_buf_add_text(page->out, ".\n");
}

void sbx_render_markdown(const json_t *result, const char *folder, struct sbx_buf *out)
{
    struct page page = {result, folder, out};
    add_head(&page);
    const json_t *screenshots = json_object_get(result, "screenshots");
    if (json_array_size(screenshots)) {
        sbx_buf_add_text(out, "\n!");
        add_link(&page,
                 json_string_value(json_array_get(screenshots, json_array_size(screenshots) - 1)));
        sbx_buf_add_char(out, '\n');
    }
    SBX_AUTO_JSON json_t *sections = sbx_sections_of(result);
    add_sections(out, sections, false);
    add_timeline(&page);
    size_t index = 0;
    const json_t *item = NULL;
    json_array_foreach(json_object_get(result, "steps"), index, item)
        if (sbx_json_string(item, "error"))
            add_block(&page, "Output of the failed step", json_object_get(item, "output"), NULL);
    add_block(&page, "Controls at the failure", json_object_get(result, "control_tree"), NULL);
    add_sections(out, sections, true);

    const json_t *process = json_object_get(result, "process");
    add_block(&page, "Standard output", json_object_get(process, "stdout"),
              sbx_json_string(process, "stdout_file"));
    add_block(&page, "Standard error", json_object_get(process, "stderr"),
              sbx_json_string(process, "stderr_file"));

    json_array_foreach(json_object_get(result, "files"), index, item) {
        sbx_buf_add_text(out, index ? "- " : "\n## Collected\n\n- ");
        add_link(&page, json_string_value(item));
        sbx_buf_add_char(out, '\n');
    }
}
