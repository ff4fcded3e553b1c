#include <string.h>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/integration.h"
#include "cli/wording.h"

/* The empty character first keeps a dot from starting a request. Signs that roff would make
 * typographic are named, so that a command can be copied from the page. */
static void add_line(struct sbx_buf *out, const char *request, const char *text)
{
    static const char *const signs[128] = {
        ['\\'] = "\\e",  ['-'] = "\\-",   ['\''] = "\\(aq", ['"'] = "\\(dq",
        ['`'] = "\\(ga", ['~'] = "\\(ti", ['^'] = "\\(ha",
    };
    sbx_buf_printf(out, "%s%s", request, *text == '.' ? "\\&" : "");
    for (size_t at = 0, size = strlen(text); at < size;) {
        int32_t c = sbx_utf8_next(text, size, &at);
        if (c < 0 || c >= (int32_t)SBX_COUNT(signs))
            sbx_buf_printf(out, "\\[u%04X]", c < 0 ? SBX_REPLACEMENT_CHARACTER : c);
        else if (signs[c])
            sbx_buf_add_text(out, signs[c]);
        else
            sbx_buf_add_char(out, (char)c);
    }
    sbx_buf_add_char(out, '\n');
}

static void add_row(struct sbx_buf *out, const char *term, const char *text)
{
    add_line(out, ".TP\n.B ", term);
    add_line(out, "", text);
}

static void add_command(struct sbx_buf *out, const struct sbx_op *op)
{
    SBX_AUTO_BUF struct sbx_buf usage = {0};
    SBX_AUTO_BUF struct sbx_buf summary = {0};
    sbx_add_usage(&usage, op);
    sbx_buf_printf(&summary, "%s.", op->summary);
    add_line(out, ".SS ", sbx_buf_text(&usage));
    if (op->other_name) {
        SBX_AUTO_FREE char *other = sbx_format("or: sbx %s …", op->other_name);
        add_line(out, "", other ? other : "");
    }
    add_line(out, op->other_name ? ".PP\n" : "", sbx_buf_text(&summary));
    if (op->details)
        add_line(out, "", op->details);
    sbx_add_param_rows(out, op, add_row);
    for (const char *const *example = op->examples; *example; example++)
        add_line(out, example == op->examples ? ".PP\n$ " : ".br\n$ ", *example);
}

void sbx_add_man_page(struct sbx_buf *out)
{
    sbx_buf_add_text(out, ".TH SBX 1 \"\" \"sbx " SBX_VERSION "\" \"User Commands\"\n"
                          ".nh\n.ds AD l\n.ad l\n"
                          ".SH NAME\nsbx \\- throwaway machines for developers and AI agents\n"
                          ".SH SYNOPSIS\n.B sbx\nCOMMAND [OPTIONS]\n"
                          ".br\n.B sandbox\\-mcp\n[OPTIONS], the same as\n.B sbx mcp\n");
    add_line(out, ".SH DESCRIPTION\n", sbx_about_sbx);
    add_line(out, ".PP\n", sbx_about_every_command);
    for (size_t group = 0; sbx_group_title(group); group++) {
        add_line(out, ".SH COMMANDS: ", sbx_group_title(group));
        const struct sbx_op *op = NULL;
        for (size_t i = 0; (op = sbx_command_at(i)); i++)
            if (op->group == group)
                add_command(out, op);
    }
    add_line(out, ".SH SETTINGS\n", sbx_about_settings);
    sbx_add_setting_rows(out, add_row);
    add_line(out, ".SH SEE ALSO\n", "The manual, in share/doc/sbx of the installation.");
}
