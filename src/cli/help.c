#include "cli/help.h"

#include <string.h>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/integration.h"
#include "cli/wording.h"

enum {
    WIDTH = 100,
    COMMAND_COLUMN = 21,
    HELP_COLUMN = 28
};

/* Goes on from `column`, and indents later lines to it. */
static void add_wrapped(struct sbx_buf *out, size_t column, const char *text)
{
    for (size_t at = column; *text; text += strspn(text, " ")) {
        size_t length = strcspn(text, " ");
        if (at > column && at + 1 + length > WIDTH) {
            sbx_buf_printf(out, "\n%*s", (int)column, "");
            at = column;
        }
        sbx_buf_printf(out, "%s%.*s", at > column ? " " : "", (int)length, text);
        at += length + (at > column);
        text += length;
    }
    sbx_buf_add_char(out, '\n');
}

static void add_row(struct sbx_buf *out, size_t column, const char *term, const char *text)
{
    size_t width = 2;
    for (size_t position = 0; position < strlen(term); width++)
        sbx_utf8_next(term, strlen(term), &position);
    bool fits = width + 2 <= column;
    sbx_buf_printf(out, "  %s%s%*s", term, fits ? "" : "\n", (int)(fits ? column - width : column),
                   "");
    add_wrapped(out, column, text);
}

static void add_option(struct sbx_buf *out, const char *term, const char *text)
{
    add_row(out, HELP_COLUMN, term, text);
}

static void add_command(struct sbx_buf *out, const struct sbx_op *op)
{
    sbx_buf_add_text(out, "Usage: ");
    sbx_add_usage(out, op);
    if (op->other_name)
        sbx_buf_printf(out, "\n   or: sbx %s …", op->other_name);
    sbx_buf_printf(out, "\n\n%s.\n", op->summary);
    if (op->details)
        add_wrapped(out, 0, op->details);
    if (op->params)
        sbx_buf_add_char(out, '\n');
    sbx_add_param_rows(out, op, add_option);
    sbx_buf_add_text(out, "\nExamples:\n");
    for (const char *const *example = op->examples; *example; example++)
        sbx_buf_printf(out, "  %s\n", *example);
}

static void add_summary(struct sbx_buf *out, const struct sbx_op *op)
{
    SBX_AUTO_FREE char *names =
        op->other_name ? sbx_format("%s, %s", op->name, op->other_name) : NULL;
    add_row(out, COMMAND_COLUMN, names ? names : op->name, op->summary);
}

static void add_family(struct sbx_buf *out, const char *word)
{
    const struct sbx_op *op = NULL;
    for (size_t i = 0; (op = sbx_command_at(i)); i++) {
        if (sbx_command_is_in_family(op, word)) {
            sbx_buf_add_text(out, out->size ? "\n" : "");
            add_command(out, op);
        }
    }
}

static void add_overview(struct sbx_buf *out)
{
    sbx_buf_printf(out, "%s\n\nUsage: sbx COMMAND [OPTIONS]\n", sbx_about_sbx);
    for (size_t group = 0; sbx_group_title(group); group++) {
        sbx_buf_printf(out, "\n%s:\n", sbx_group_title(group));
        const struct sbx_op *op = NULL;
        for (size_t i = 0; (op = sbx_command_at(i)); i++)
            if (op->group == group)
                add_summary(out, op);
    }
    sbx_buf_add_text(
        out, "\nExamples:\n  sbx run build/app.exe\n  sbx help run\n  sbx help settings\n\n");
    add_wrapped(out, 0, sbx_about_every_command);
}

static void add_settings(struct sbx_buf *out)
{
    add_wrapped(out, 0, sbx_about_settings);
    sbx_buf_add_char(out, '\n');
    sbx_add_setting_rows(out, add_option);
}

static void add_reference(struct sbx_buf *out)
{
    sbx_buf_add_text(out, "# Reference\n\nThis page is the output of `sbx help reference`.\n\n");
    add_wrapped(out, 0, sbx_about_every_command);
    const struct sbx_op *op = NULL;
    for (size_t i = 0; (op = sbx_command_at(i)); i++) {
        sbx_buf_printf(out, "\n## sbx %s\n\n```text\n", op->name);
        add_command(out, op);
        sbx_buf_add_text(out, "```\n");
    }
    sbx_buf_add_text(out, "\n## Settings\n\n```text\n");
    add_settings(out);
    sbx_buf_add_text(out, "```\n");
}

int sbx_help(const char *topic, struct sbx_buf *out, struct sbx_error *err)
{
    const struct sbx_op *op = NULL;
    if (!topic || sbx_equal(topic, "help"))
        add_overview(out);
    else if (sbx_equal(topic, "settings"))
        add_settings(out);
    else if (sbx_equal(topic, "reference"))
        add_reference(out);
    else if (sbx_equal(topic, "man"))
        sbx_add_man_page(out);
    else if (sbx_equal(topic, "apparmor"))
        sbx_add_apparmor_profile(out);
    else if (sbx_add_completions(out, topic))
        return 0;
    else if (sbx_command_is_family(topic))
        add_family(out, topic);
    else if (sbx_command_find(topic, &op, err) == 0)
        add_command(out, op);
    else
        return -1;
    return 0;
}
