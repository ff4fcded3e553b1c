/* Running a .cmd or .bat file, such as npm's shim, with arguments that stay arguments. cmd.exe
 * reads them as more commands, by rules of its own. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

bool sbx_is_batch_file(const char *path);
/* Adds one word, after a space. SBX_DENIED if no quoting would keep it as it is. */
int sbx_buf_add_batch_argument(struct sbx_buf *line, const char *argument, struct sbx_error *err);
/* The command line that has `cmd` run `line`, whatever the registry says of its switches. */
char *sbx_cmd_line(const char *cmd, const char *line);
