/* The lines of a .sbx file. A line is a command without the word `sbx`. Double quotes group, two of
 * them inside a group are one, and backslashes are literal, except in a line with --escapes, where
 * \n, \r, \t and \\ have their usual meanings. */
#pragma once

#include "ops/op.h"

/* Cuts the next line off a file's text, and trims it. NULL for a blank one or a comment. After the
 * last, *rest is NULL. */
char *sbx_script_take_line(char **rest);

/* Gives the operation and what to pass to sbx_op_validate(). `line` is not blank or a comment. */
int sbx_script_parse_line(const char *line, const struct sbx_op **op, json_t **out,
                          struct sbx_error *err);

/* The reverse, from checked arguments, leaving out those that have their default. */
void sbx_script_add_line(struct sbx_buf *out, const struct sbx_op *op, const json_t *args);
