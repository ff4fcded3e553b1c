/* The server's log: one JSON object a line on stderr, {time, level, event, …}. A thread of its own
 * writes them, so that a reader who has stopped costs lines and holds up no request. */
#pragma once

#include "base/json.h"

/* Takes `details`, an object. */
void sbx_log_info(const char *event, json_t *details);
void sbx_log_error(const char *event, const struct sbx_error *err);

/* Waits a little for what has been logged to be written. */
void sbx_log_flush(void);
int64_t sbx_log_lines_dropped(void);
