/* A run's audit.jsonl: one object a line, {schema, time, event, …}, appended as things happen. */
#pragma once

#include "base/json.h"
#include "base/stream.h"
#include "base/thread.h"

/* Starts zeroed. */
struct sbx_audit {
    struct sbx_mutex mutex;
    struct sbx_stream *file;
    const json_t *secrets; /* to mask, or NULL: policy/mask.h */
};

int sbx_audit_open(struct sbx_audit *audit, const char *run_folder, struct sbx_error *err);
void sbx_audit_close(struct sbx_audit *audit);

/* Takes `details`, an object or NULL. From any thread. */
int sbx_audit_add(struct sbx_audit *audit, const char *event, json_t *details,
                  struct sbx_error *err);

/* The entries of one kind, or with NULL all, in order. A line that a kill cut short is passed over.
 */
int sbx_audit_read(const char *run_folder, const char *event, json_t **entries,
                   struct sbx_error *err);
