/* The file of `sbx batch`: one run, install-test, detonate or job a line, as in a .sbx file. */
#pragma once

#include "ops/op.h"

struct sbx_batch_line {
    int number;
    const char *text;
    const struct sbx_op *op;
    json_t *given;
};

/* Starts zeroed. */
struct sbx_batch_file {
    struct sbx_buf text; /* the lines point into it */
    struct sbx_batch_line *lines;
    size_t count;
    char *folder;
    struct sbx_context context; /* a line's: quiet, and with paths relative to the file */
    const char *one_at_a_time; /* the name of a backend that a line needs, if it is such; or NULL */
};

#define SBX_AUTO_BATCH_FILE SBX_AUTO(sbx_batch_file_free)
void sbx_batch_file_free(struct sbx_batch_file *file);

/* Refuses the file, naming each bad line, unless all could be started. `shared` has the options
 * that hold for every line. */
int sbx_batch_file_load(const struct sbx_context *caller, const char *path, const json_t *shared,
                        struct sbx_batch_file *file, struct sbx_error *err);
