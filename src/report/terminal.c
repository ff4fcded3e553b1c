#include "report/terminal.h"

#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "report/sections.h"

enum {
    SUMMARY_OUTPUT_LINES = 10,
    SUMMARY_SECTION_LINES = 20,
    LONGEST_SHOWN_LINE = 400
};

void sbx_line(struct sbx_buf *out, const char *format, ...)
{
    SBX_AUTO_BUF struct sbx_buf line = {0};
    va_list args;
    va_start(args, format);
    sbx_buf_vprintf(&line, format, args);
    va_end(args);
    while (line.size && line.data[line.size - 1] == ' ')
        line.size--;
    sbx_buf_add_printable(out, line.data, line.size, "\t");
    sbx_buf_add_char(out, '\n');
}

void sbx_lines(struct sbx_buf *out, const char *indent, const json_t *output, size_t most)
{
    SBX_AUTO_BUF struct sbx_buf printable = {0}; /* first, or a NUL would hide the rest */
    sbx_buf_add_printable(&printable, json_string_value(output), json_string_length(output),
                          "\n\r\t");
    const char *text = sbx_buf_text(&printable);
    size_t count = 0;
    for (const char *c = text; *c; c++)
        count += *c == '\n' || !c[1];
    if (count > most)
        sbx_line(out, "%s(%zu earlier lines)", indent, count - most);
    for (; count; count--) {
        size_t length = strcspn(text, "\n");
        size_t shown = length - (length && text[length - 1] == '\r');
        bool cut = most != SIZE_MAX && shown > LONGEST_SHOWN_LINE;
        if (count <= most)
            sbx_line(out, "%s%.*s%s", indent,
                     (int)(cut ? sbx_utf8_whole(text, LONGEST_SHOWN_LINE) : shown), text,
                     cut ? "…" : "");
        text += length + (text[length] != '\0');
    }
}

void sbx_note_lines(struct sbx_buf *out, const json_t *result)
{
    size_t index = 0;
    const json_t *note = NULL;
    json_array_foreach(json_object_get(result, "notes"), index, note)
        sbx_line(out, "note: %s", json_string_value(note));
}

static void add_output(struct sbx_buf *out, const json_t *process, const char *stream)
{
    if (!json_string_length(json_object_get(process, stream)))
        return;
    sbx_line(out, "  %s", stream);
    sbx_lines(out, "    | ", json_object_get(process, stream), SUMMARY_OUTPUT_LINES);
}

const char *sbx_verdict_in_capitals(const json_t *result)
{
    const char *verdict = sbx_json_text(result, "verdict");
    return sbx_equal(verdict, "pass")       ? "PASS"
           : sbx_equal(verdict, "fail")     ? "FAIL"
           : sbx_equal(verdict, "observed") ? "OBSERVED"
                                            : "INCONCLUSIVE";
}

void sbx_render_summary(const json_t *result, struct sbx_buf *out)
{
    sbx_line(out, "%s  %s", sbx_verdict_in_capitals(result), sbx_json_text(result, "reason"));
    if (*sbx_json_text(result, "hint"))
        sbx_line(out, "  next        %s", sbx_json_text(result, "hint"));
    sbx_line(out, "  ran on      %s%s, network %s, in %s", sbx_json_text(result, "system"),
             sbx_json_bool(result, "clean_machine") ? "" : " (not a clean machine)",
             sbx_json_text(result, "network"),
             sbx_duration_text(sbx_json_int(result, "duration_ms", 0)).text);
    const json_t *steps = json_object_get(result, "steps");
    for (size_t i = 0; i < json_array_size(steps); i++)
        if (sbx_json_string(json_array_get(steps, i), "error"))
            add_output(out, json_array_get(steps, i), "output");
    add_output(out, json_object_get(result, "process"), "stdout");
    add_output(out, json_object_get(result, "process"), "stderr");
    sbx_render_summary_sections(result, "  ", SUMMARY_SECTION_LINES, out);

    size_t index = 0;
    const json_t *item = NULL;
    json_array_foreach(json_object_get(result, "notes"), index, item)
        sbx_line(out, "  note        %s", json_string_value(item));
    json_array_foreach(json_object_get(result, "files"), index, item)
        sbx_line(out, "  collected   %s", json_string_value(item));
    const json_t *screenshots = json_object_get(result, "screenshots");
    if ((item = json_array_get(screenshots, json_array_size(screenshots) - 1)))
        sbx_line(out, "  screenshot  %s", json_string_value(item));
    if (sbx_json_bool(result, "kept"))
        sbx_line(out, "  kept        end it with: sbx stop --sandbox %s",
                 sbx_json_text(result, "sandbox"));
    sbx_line(out, "  report      %s", sbx_json_text(result, "report"));
    if (sbx_json_string(result, "report_html"))
        sbx_line(out, "              %s", sbx_json_text(result, "report_html"));
}
