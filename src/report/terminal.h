/* Results as short text, for a terminal or a model. */
#pragma once

#include "base/json.h"

/* Adds one line. Whatever the arguments hold, it stays one line and a terminal only shows it. */
SBX_PRINTF(2, 3) void sbx_line(struct sbx_buf *out, const char *format, ...);
/* Adds a program's output, or its last `most` lines, each after `indent`. Long lines are cut,
 * unless `most` is SIZE_MAX. */
void sbx_lines(struct sbx_buf *out, const char *indent, const json_t *output, size_t most);
/* A "note:" line for each of the result's notes. */
void sbx_note_lines(struct sbx_buf *out, const json_t *result);

const char *sbx_verdict_in_capitals(const json_t *result);
/* A flow's verdict and what a person wants to see next. */
void sbx_render_summary(const json_t *result, struct sbx_buf *out);
