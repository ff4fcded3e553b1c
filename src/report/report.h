/* A flow's result as the files in its out/ folder. */
#pragma once

#include "base/json.h"

/* Whether its verdict is "pass", or "observed" for a flow that only watches. */
bool sbx_went_well(const json_t *result);

/* Adds the reports' paths to `result`, and writes them. `junit` is one more path, or NULL. */
int sbx_write_reports(json_t *result, const char *folder, const char *junit, struct sbx_error *err);

/* Makes its folder and removes an earlier run's file, which CI could take for this run's. Accepts
 * NULL. */
int sbx_prepare_junit(const char *path, struct sbx_error *err);

/* Paths below `folder` become relative links, so the folder can be moved or zipped. */
void sbx_render_markdown(const json_t *result, const char *folder, struct sbx_buf *out);
void sbx_render_html(const json_t *result, const char *folder, struct sbx_buf *out);
void sbx_render_junit(const json_t *result, struct sbx_buf *out);
/* Just these (sections.h), for a report that is not a flow's. */
void sbx_render_markdown_sections(const json_t *sections, struct sbx_buf *out);

/* For a report of several results: a page's start, down to its verdict; and JUnit in parts. */
void sbx_begin_html(const json_t *result, const char *app, struct sbx_buf *out);
struct sbx_junit_counts {
    size_t tests;
    size_t failures;
    size_t errors;
    int64_t duration;
};
void sbx_begin_junit(struct sbx_junit_counts counts, struct sbx_buf *out);
void sbx_render_junit_suite(const json_t *result, struct sbx_buf *out);
void sbx_end_junit(struct sbx_buf *out);
