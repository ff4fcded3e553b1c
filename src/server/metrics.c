#include "server/metrics.h"

#include "base/text.h"
#include "server/log.h"
#include "server/routes.h"

static const struct {
    const char *name;
    const char *type;
    const char *help;
} families[] = {
    {"sbx_build_info", "gauge", "The server's version"},
    {"sbx_start_time_seconds", "gauge", "When the server started"},
    {"sbx_sandboxes", "gauge", "Live sandboxes"},
    {"sbx_operations_running", "gauge", "Operations that have not ended"},
    {"sbx_operations_total", "counter", "Operations that have ended"},
    {"sbx_operation_duration_seconds", "histogram", "From an operation's acceptance to its end"},
    {"sbx_http_requests_total", "counter", "Requests that were answered or refused"},
    {"sbx_http_request_duration_seconds", "histogram", "From a request's head to its answer's end"},
    {"sbx_log_lines_dropped_total", "counter", "Lines lost because stderr was not read"},
};

static const int64_t buckets_ms[] = {5, 25, 100, 500, 2500, 10000, 60000, 300000};

void sbx_metrics_free(struct sbx_metrics *metrics)
{
    json_decref(SBX_TAKE(metrics->series));
}

SBX_PRINTF(3, 4) static void add(json_t *series, double amount, const char *format, ...)
{
    char key[256];
    va_list args;
    va_start(args, format);
    vsnprintf(key, sizeof key, format, args);
    va_end(args);
    json_object_set_new(series, key,
                        json_real(json_real_value(json_object_get(series, key)) + amount));
}

static void observe(json_t *series, const char *name, const char *label, const char *value,
                    int64_t duration)
{
    for (size_t i = 0; i < SBX_COUNT(buckets_ms); i++)
        add(series, duration <= buckets_ms[i], "%s_bucket{%s=\"%s\",le=\"%g\"}", name, label, value,
            (double)buckets_ms[i] / 1000);
    add(series, 1, "%s_bucket{%s=\"%s\",le=\"+Inf\"}", name, label, value);
    add(series, (double)duration / 1000, "%s_sum{%s=\"%s\"}", name, label, value);
    add(series, 1, "%s_count{%s=\"%s\"}", name, label, value);
}

/* The mutex is held. */
static json_t *series_of(struct sbx_metrics *metrics)
{
    if (!metrics->series)
        metrics->series = json_object();
    return metrics->series;
}

void sbx_count_request(struct sbx_metrics *metrics, const char *method, const char *route,
                       int status, int64_t duration)
{
    SBX_LOCKED(&metrics->mutex);
    add(series_of(metrics), 1, "sbx_http_requests_total{method=\"%s\",route=\"%s\",status=\"%d\"}",
        method, route, status);
    observe(metrics->series, "sbx_http_request_duration_seconds", "route", route, duration);
}

void sbx_count_operation(struct sbx_metrics *metrics, const char *kind, const char *state,
                         int64_t duration)
{
    SBX_LOCKED(&metrics->mutex);
    add(series_of(metrics), 1, "sbx_operations_total{kind=\"%s\",state=\"%s\"}", kind, state);
    observe(metrics->series, "sbx_operation_duration_seconds", "kind", kind, duration);
}

static int add_gauges(struct sbx_api *api, json_t *series, struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *rows = NULL;
    if (sbx_store_run(api->store,
                      "SELECT backend, count(*) AS live FROM sandboxes INDEXED BY live_sandboxes "
                      "WHERE ended_at IS NULL GROUP BY backend",
                      json_array(), &rows, err) < 0)
        return -1;
    for (const struct sbx_backend *const *backend = sbx_backends; *backend; backend++)
        add(series, 0, "sbx_sandboxes{backend=\"%s\"}", (*backend)->name);
    size_t index = 0;
    const json_t *row = NULL;
    json_array_foreach(rows, index, row)
        add(series, (double)sbx_json_int(row, "live", 0), "sbx_sandboxes{backend=\"%s\"}",
            sbx_json_text(row, "backend"));
    add(series, 1, "sbx_build_info{version=\"%s\"}", SBX_VERSION);
    add(series, (double)api->started_at / 1000, "sbx_start_time_seconds");
    add(series, (double)sbx_log_lines_dropped(), "sbx_log_lines_dropped_total");
    SBX_LOCKED(&api->mutex);
    add(series, api->operation_count, "sbx_operations_running");
    return 0;
}

static int show_metrics(struct sbx_api_call *call, json_t **answer, struct sbx_error *err)
{
    (void)answer;
    struct sbx_metrics *metrics = &call->api->metrics;
    sbx_lock(&metrics->mutex);
    SBX_AUTO_JSON json_t *series = json_copy(series_of(metrics));
    sbx_unlock(&metrics->mutex);
    if (add_gauges(call->api, series, err) < 0)
        return -1;

    SBX_AUTO_BUF struct sbx_buf text = {0};
    for (size_t i = 0; i < SBX_COUNT(families); i++) {
        const char *name = families[i].name;
        const char *key = NULL;
        const json_t *value = NULL;
        sbx_buf_printf(&text, "# HELP %s %s\n# TYPE %s %s\n", name, families[i].help, name,
                       families[i].type);
        json_object_foreach(series, key, value)
            if (sbx_starts_with(key, name))
                sbx_buf_printf(&text, "%s %.15g\n", key, json_real_value(value));
    }
    return text.failed ? sbx_fail_memory(err)
                       : sbx_respond(call, "text/plain; version=0.0.4; charset=utf-8", text.data,
                                     text.size, err);
}

const struct sbx_route sbx_route_metrics = {"GET", "/metrics",
                                            "Counts and durations, for Prometheus",
                                            SBX_OPEN_TO_ANYONE, .handle = show_metrics};
