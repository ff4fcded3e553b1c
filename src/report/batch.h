/* A batch's results, as a folder that can be moved: report.html, report.json, junit.xml, and a
 * line-N.html for each command that came to a result. */
#pragma once

#include "base/json.h"

/* Starts zeroed. */
struct sbx_batch_report {
    const char *folder;
    struct sbx_batch_entry *entries;
    size_t count;
};

#define SBX_AUTO_BATCH_REPORT SBX_AUTO(sbx_batch_report_free)
void sbx_batch_report_free(struct sbx_batch_report *self);

/* Removes an earlier batch's files, which CI could take for this one's. Refuses a folder in which
 * those names are something else's. */
int sbx_batch_report_clear(const char *folder, struct sbx_error *err);
int sbx_batch_report_begin(struct sbx_batch_report *self, const char *folder, size_t count,
                           struct sbx_error *err);
/* `result` is a flow's, with `line` and `command`. Once for each index, from any thread. */
void sbx_batch_report_add(struct sbx_batch_report *self, size_t index, const json_t *result);
/* Adds the verdict, counts, results and paths to `batch`, and writes the rest. `junit` is one more
 * path, or NULL. */
int sbx_batch_report_finish(const struct sbx_batch_report *self, json_t *batch, const char *junit,
                            struct sbx_error *err);

void sbx_render_batch_summary(const json_t *batch, struct sbx_buf *out);
void sbx_render_batch_html(const json_t *batch, struct sbx_buf *out);
