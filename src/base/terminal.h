/* The user's terminal, while a command in a sandbox has it. */
#pragma once

#include "base/buf.h"
#include "base/cancel.h"

struct sbx_terminal_size {
    int rows;
    int columns;
};

/* 24 by 80 if there is none. */
struct sbx_terminal_size sbx_terminal_size(void);
/* While raw, keys reach stdin unchanged and unechoed. Does nothing unless stdin is a terminal. */
void sbx_terminal_set_raw(bool raw);

/* Whether stdin and stderr are a terminal on which this process may ask a question. */
bool sbx_terminal_has_user(void);
/* Shows `question` and adds the line that is typed after it, without its end. False if none came,
 * by the end of input or cancellation. */
bool sbx_terminal_ask(const char *question, const struct sbx_cancel *cancel, struct sbx_buf *line);
