/* Approvals, the action log and evaluations, for people to read. */
#pragma once

#include "base/json.h"

/* What someone who is asked must know. Whole lines. */
void sbx_render_question(const json_t *approval, struct sbx_buf *out);
/* The same, as an item of a list. */
void sbx_render_approval(const json_t *approval, struct sbx_buf *out);

/* One of analysis/actions.h, with the last `most_lines` of each output. */
void sbx_render_action(const json_t *action, size_t most_lines, struct sbx_buf *out);

/* evaluation.c */
void sbx_render_evaluation(const json_t *evaluation, struct sbx_buf *out);
void sbx_render_evaluation_markdown(const json_t *evaluation, struct sbx_buf *out);
void sbx_render_evaluation_junit(const json_t *evaluation, struct sbx_buf *out);

/* A line of `label` and the strings in `list`, if there are any. */
void sbx_list_line(struct sbx_buf *out, const char *label, const json_t *list);
