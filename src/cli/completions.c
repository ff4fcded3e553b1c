/* A shell's script (cli/completions/) looks words up in a table that is put into it here. A row is
 * CONTEXT, WORD and what it means, with tabs between. The context is what comes before the word:
 * "sbx", "sbx run", or "sbx run --network". */
#include <string.h>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/integration.h"
#include "ops/argv.h"

#define TABLE_MARK "@TABLE@"

extern const char sbx_completions_bash[], sbx_completions_zsh[], sbx_completions_fish[];

static const struct {
    const char *shell;
    const char *script;
} scripts[] = {
    {"bash", sbx_completions_bash},
    {"zsh", sbx_completions_zsh},
    {"fish", sbx_completions_fish},
};

/* The table stands in single quotes, and all three shells read this way out of them alike. */
static void add_row(struct sbx_buf *out, const char *context, const char *word, const char *meaning)
{
    SBX_AUTO_FREE char *row = sbx_format("%s\t%s\t%s\n", context, word, meaning);
    for (const char *c = row; c && *c; c++)
        sbx_buf_printf(out, *c == '\'' || *c == '\\' ? "'\\%c'" : "%c", *c);
}

static void add_param(struct sbx_buf *out, const char *command, const struct sbx_param *param)
{
    bool is_bare = sbx_param_is_bare(param);
    SBX_AUTO_FREE char *flag = sbx_param_label(param);
    SBX_AUTO_FREE char *after_flag = sbx_format("%s %s", command, flag);
    if (!is_bare)
        add_row(out, command, flag, param->help ? param->help : "");
    for (const struct sbx_choice *choice = param->type.choices; choice && choice->name; choice++)
        if (!choice->means)
            add_row(out, is_bare ? command : after_flag, choice->name, "");
}

static void add_command(struct sbx_buf *out, const struct sbx_op *op)
{
    SBX_AUTO_FREE char *command = sbx_format("sbx %s", op->name);
    SBX_AUTO_FREE char *first = sbx_format("%.*s", (int)strcspn(op->name, " "), op->name);
    SBX_AUTO_FREE char *after_first = sbx_format("sbx %s", first);
    const char *space = strchr(op->name, ' ');
    add_row(out, "sbx", first, space ? "" : op->summary);
    add_row(out, "sbx help", first, space ? "" : op->summary);
    if (space)
        add_row(out, after_first, space + 1, op->summary);
    for (const struct sbx_param *const *param = op->params; param && *param; param++)
        add_param(out, command, *param);
    add_row(out, command, "--json", "Print one JSON object");
    add_row(out, command, "--server", "Work through this server");
    add_row(out, command, "--help", "Explain the command");
}

static void add_table(struct sbx_buf *out)
{
    const struct sbx_op *op = NULL;
    for (size_t i = 0; (op = sbx_command_at(i)); i++)
        add_command(out, op);
    add_row(out, "sbx", "help", "Explain a command");
    add_row(out, "sbx", "--help", "List the commands");
    add_row(out, "sbx", "--version", "Print the version");
    add_row(out, "sbx help", "settings", "The keys of config.yaml, and their variables");
}

bool sbx_add_completions(struct sbx_buf *out, const char *shell)
{
    for (size_t i = 0; i < SBX_COUNT(scripts); i++) {
        if (!sbx_equal(shell, scripts[i].shell))
            continue;
        const char *mark = strstr(scripts[i].script, TABLE_MARK);
        sbx_buf_add(out, scripts[i].script, (size_t)(mark - scripts[i].script));
        add_table(out);
        sbx_buf_add_text(out, mark + strlen(TABLE_MARK));
        return true;
    }
    return false;
}
