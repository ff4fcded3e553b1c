/* The command line: finds the operation, calls it and presents what it returns. */
#pragma once

#include "base/fs.h"

/* `words` starts with the program's name. Returns the exit status. */
int sbx_cli_main(const struct sbx_names *words);
/* Likewise for `sbx exec` and `sbx job`, without reference to any other command. Does nothing and
 * returns false unless the words make sense and the sandbox is on this machine. */
bool sbx_cli_run_locally(const struct sbx_names *words, int *status);
