/* The commands: the operations that have a name, and then the servers that offer them to others. */
#pragma once

#include "ops/op.h"

/* NULL past the last. */
const struct sbx_op *sbx_command_at(size_t index);
/* Whether it is the first word of a command that has two, like "mcp install". */
bool sbx_command_has_second_word(const char *word);
/* Whether it is only that, like "tunnel". */
bool sbx_command_is_family(const char *word);
bool sbx_command_is_in_family(const struct sbx_op *command, const char *word);
/* Fails with a suggestion. */
int sbx_command_find(const char *name, const struct sbx_op **out, struct sbx_error *err);
