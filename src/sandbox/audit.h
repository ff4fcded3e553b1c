/* A run's audit.jsonl: one object a line, {schema, time, event, …}, appended as things happen. */
#pragma once

#include "base/json.h"
#include "base/stream.h"
#include "base/thread.h"

#define SBX_AUDIT_FILE "audit.jsonl"

/* Starts zeroed. */
struct sbx_audit {
    struct sbx_mutex mutex;
    struct sbx_condition grown;
    struct sbx_stream *file;
    int64_t count;
    const json_t *secrets; /* to mask, or NULL: policy/mask.h */
};

int sbx_audit_open(struct sbx_audit *audit, const char *run_folder, struct sbx_error *err);
void sbx_audit_close(struct sbx_audit *audit);

/* Takes `details`, an object or NULL. From any thread. */
int sbx_audit_add(struct sbx_audit *audit, const char *event, json_t *details,
                  struct sbx_error *err);

/* Adds "stopped" and closes the log in one step, so that no other thread's line can follow it. */
void sbx_audit_end(struct sbx_audit *audit, const char *reason);

/* Until there are more than `count`, or there will be no more. */
void sbx_audit_await(struct sbx_audit *audit, int64_t count, int64_t deadline);

/* The entries of one kind, or with NULL all, in order. A line that a kill cut short is passed over.
 */
int sbx_audit_read(const char *run_folder, const char *event, json_t **entries,
                   struct sbx_error *err);
/* Up to `most` entries of any kind after the first *position lines, which it moves past them. */
int sbx_audit_read_on(const char *run_folder, size_t *position, size_t most, json_t **entries,
                      struct sbx_error *err);
