#include "cli/commands.h"

#include <string.h>

#include "base/text.h"
#include "mcp/command.h"
#include "server/command.h"
#include "server/tokens.h"
#include "view/command.h"

static const struct sbx_op *const servers[] = {
    &sbx_command_mcp,        &sbx_command_serve,        &sbx_command_token_create,
    &sbx_command_token_list, &sbx_command_token_revoke, &sbx_command_view,
};

const struct sbx_op *sbx_command_at(size_t index)
{
    for (const struct sbx_op *const *op = sbx_ops; *op; op++)
        if ((*op)->name && index-- == 0)
            return *op;
    return index < SBX_COUNT(servers) ? servers[index] : NULL;
}

bool sbx_command_is_in_family(const struct sbx_op *command, const char *word)
{
    return sbx_starts_with(command->name, word) && command->name[strlen(word)] == ' ';
}

bool sbx_command_has_second_word(const char *word)
{
    const struct sbx_op *command = NULL;
    for (size_t i = 0; (command = sbx_command_at(i)); i++)
        if (sbx_command_is_in_family(command, word))
            return true;
    return false;
}

bool sbx_command_is_family(const char *word)
{
    const struct sbx_op *command = NULL;
    for (size_t i = 0; (command = sbx_command_at(i)); i++)
        if (sbx_equal(command->name, word))
            return false;
    return sbx_command_has_second_word(word);
}

static int fail_incomplete(const char *word, struct sbx_error *err)
{
    SBX_AUTO_BUF struct sbx_buf names = {0};
    const struct sbx_op *command = NULL;
    for (size_t i = 0; (command = sbx_command_at(i)); i++)
        if (sbx_command_is_in_family(command, word))
            sbx_buf_add_item(&names, ", ", command->name);
    sbx_fail(err, SBX_INVALID_REQUEST, "%s needs a second word", word);
    return sbx_hint(err, "use one of: %s", sbx_buf_text(&names));
}

int sbx_command_find(const char *name, const struct sbx_op **out, struct sbx_error *err)
{
    const struct sbx_op *command = NULL;
    for (size_t i = 0; (command = sbx_command_at(i)); i++) {
        if (sbx_equal(name, command->name)) {
            *out = command;
            return 0;
        }
    }
    if (sbx_command_has_second_word(name))
        return fail_incomplete(name, err);
    if (sbx_op_find(name, out, err) == 0)
        return 0;
    struct sbx_suggestion suggestion = {name};
    for (size_t i = 0; (command = sbx_command_at(i)); i++)
        sbx_suggest(&suggestion, command->name);
    return suggestion.best ? sbx_hint(err, "did you mean %s?", suggestion.best) : -1;
}
