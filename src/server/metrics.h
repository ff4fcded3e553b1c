/* What the server counts, for Prometheus. No label names a tenant or a sandbox. */
#pragma once

#include "base/json.h"
#include "base/thread.h"

/* Starts zeroed. For any thread. */
struct sbx_metrics {
    struct sbx_mutex mutex;
    json_t *series; /* numbers, by name and labels */
};

void sbx_metrics_free(struct sbx_metrics *metrics);

/* Labels are the server's own words, never a caller's. Durations are in milliseconds. */
void sbx_count_request(struct sbx_metrics *metrics, const char *method, const char *route,
                       int status, int64_t duration);
void sbx_count_operation(struct sbx_metrics *metrics, const char *kind, const char *state,
                         int64_t duration);
