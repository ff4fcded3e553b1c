#include "report/markup.h"

#include <string.h>

#include "base/path.h"
#include "base/text.h"

void sbx_buf_add_markup_text(struct sbx_buf *out, const char *text, size_t size)
{
    SBX_AUTO_BUF struct sbx_buf plain = {0};
    sbx_buf_add_printable(&plain, text, size, "\n\r\t");
    for (const char *c = sbx_buf_text(&plain); *c; c++) {
        if (sbx_starts_with(c, "\xEF\xBF\xBE") || sbx_starts_with(c, "\xEF\xBF\xBF")) {
            sbx_buf_add_utf8(out, SBX_REPLACEMENT_CHARACTER); /* U+FFFE and U+FFFF are not XML */
            c += 2;
        } else if (strchr("<>&\"'", *c)) {
            sbx_buf_printf(out, "&#%d;", *c);
        } else {
            sbx_buf_add_char(out, *c);
        }
    }
    out->failed |= plain.failed;
}

void sbx_buf_add_element(struct sbx_buf *out, const char *before, const char *text,
                         const char *after)
{
    if (!text || !*text)
        return;
    sbx_buf_add_text(out, before);
    sbx_buf_add_markup_text(out, text, strlen(text));
    sbx_buf_add_text(out, after);
}

void sbx_buf_add_attribute(struct sbx_buf *out, const char *name, const char *value)
{
    sbx_buf_printf(out, " %s=\"", name);
    sbx_buf_add_markup_text(out, value, strlen(value));
    sbx_buf_add_char(out, '"');
}

void sbx_spoil_attachment_marks(struct sbx_buf *xml, size_t start)
{
    for (char *at = xml->failed ? NULL : xml->data + start;
         at && (at = strstr(at, SBX_ATTACHMENT_MARK));)
        at[1] = ' ';
}

const char *sbx_path_below(const char *folder, const char *path)
{
    const char *rest = sbx_path_within(path, folder) ? path + strlen(folder) : "";
    rest += strspn(rest, sbx_path_separators);
    return *rest ? rest : path;
}

void sbx_buf_add_link_target(struct sbx_buf *out, const char *folder, const char *path)
{
    for (const char *c = sbx_path_below(folder, path); *c; c++) {
        bool plain =
            (*c >= '-' && *c <= '9') || (*c >= 'A' && *c <= 'Z') || (*c >= 'a' && *c <= 'z');
        if (plain || *c == '\\')
            sbx_buf_add(out, plain ? c : "/", 1);
        else
            sbx_buf_printf(out, "%%%02X", (uint8_t)*c);
    }
}
