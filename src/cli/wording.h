/* What help and the man page say, apart from how each lays it out. */
#pragma once

#include "ops/op.h"

extern const char sbx_about_sbx[];
extern const char sbx_about_every_command[];
extern const char sbx_about_settings[];

/* NULL past the last group. */
const char *sbx_group_title(size_t group);

/* "sbx run [OPTIONS] APP" */
void sbx_add_usage(struct sbx_buf *out, const struct sbx_op *op);

typedef void sbx_row_writer(struct sbx_buf *out, const char *term, const char *text);
void sbx_add_param_rows(struct sbx_buf *out, const struct sbx_op *op, sbx_row_writer *write);
void sbx_add_setting_rows(struct sbx_buf *out, sbx_row_writer *write);
