/* runs and gc */
#include "ops/runs.h"

#include "base/path.h"
#include "base/text.h"
#include "ops/table.h"
#include "report/terminal.h"
#include "sandbox/pruning.h"
#include "sandbox/state.h"
#include "workspace/layer_store.h"

static const struct sbx_param limit = {
    "limit", "N", "Only the newest N", {SBX_INTEGER, .least = 1, .most = INT32_MAX}};
static const struct sbx_param older_than = {
    "older_than",
    "T",
    "Remove runs that ended this long ago (default: the keep_runs_days setting)",
    {SBX_DURATION}};

static bool is_live(const char *home, const char *id)
{
    SBX_AUTO_FREE char *folder = sbx_live_folder(home, id);
    return sbx_exists(folder);
}

json_t *sbx_describe_run(const char *home, const char *id)
{
    SBX_AUTO_JSON json_t *record = sbx_state_read_record(home, id);
    if (sbx_json_bool(record, "spare"))
        return NULL;
    SBX_AUTO_FREE char *folder = sbx_run_folder(home, id);
    SBX_AUTO_FREE char *report_json = sbx_path_join(folder, "out/report.json");
    SBX_AUTO_FREE char *report_md = sbx_path_join(folder, "out/report.md");
    SBX_AUTO_JSON json_t *report = NULL;
    sbx_json_read_file(report_json, &report, NULL);
    return json_pack(
        "{s:s, s:s?, s:s?, s:s?, s:s, s:s?, s:s?, s:s?, s:s?, s:s?}", "sandbox", id, "name",
        sbx_json_string(record, "name"), "backend", sbx_json_string(record, "backend"),
        "created_at", sbx_json_string(record, "created_at"), "state",
        is_live(home, id)             ? "running"
        : sbx_run_may_live_on(folder) ? "remote"
                                      : "ended",
        "app", sbx_json_string(report, "app"), "verdict", sbx_json_string(report, "verdict"),
        "reason", sbx_json_string(report, "reason"), "folder", folder, "report",
        report ? report_md : NULL);
}

int sbx_describe_runs(const char *home, size_t most, json_t **runs, struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *live = NULL;
    SBX_AUTO_NAMES struct sbx_names ids = {0};
    if (sbx_state_list_live(home, &live, NULL, err) < 0 || sbx_state_list_runs(home, &ids, err) < 0)
        return -1;
    json_t *found = json_array();
    for (size_t i = ids.count; i > 0 && json_array_size(found) < most; i--)
        json_array_insert_new(found, 0, sbx_describe_run(home, ids.items[i - 1]));
    return sbx_json_give(found, runs, err);
}

static int list_runs(const struct sbx_request *request, json_t **result, struct sbx_error *err)
{
    const char *home = sbx_config_text(request->context->config, SBX_SET_HOME);
    json_t *runs = NULL;
    if (sbx_describe_runs(home, (size_t)sbx_json_int(request->args, "limit", INT32_MAX), &runs,
                          err) < 0)
        return -1;
    SBX_AUTO_FREE char *folder = sbx_path_join(home, "runs");
    return sbx_json_give(json_pack("{s:s?, s:o}", "folder", folder, "runs", runs), result, err);
}

static void render_runs(const json_t *result, struct sbx_buf *out)
{
    const json_t *runs = json_object_get(result, "runs");
    size_t index = 0;
    const json_t *run = NULL;
    json_array_foreach(runs, index, run)
        sbx_line(out, "%-25s %-8s %-13s %s", sbx_json_text(run, "sandbox"),
                 sbx_json_text(run, "backend"),
                 sbx_json_text(run, sbx_json_string(run, "verdict") ? "verdict" : "state"),
                 sbx_json_text(run, sbx_json_string(run, "reason") ? "reason" : "name"));
    sbx_line(out, "%s %s", json_array_size(runs) ? "Their evidence is in" : "There are no runs in",
             sbx_json_text(result, "folder"));
}

const struct sbx_op sbx_op_runs = {
    .name = "runs",
    .group = SBX_GROUP_HOUSEKEEPING,
    .summary = "List past and present runs with their verdicts, oldest first",
    .examples = SBX_LIST("sbx runs", "sbx runs --limit 1 --json"),
    .params = SBX_PARAMS(&limit),
    .run = list_runs,
    .render = render_runs,
};

static int collect_garbage(const struct sbx_request *request, json_t **result,
                           struct sbx_error *err)
{
    const struct sbx_config *config = request->context->config;
    const char *home = sbx_config_text(config, SBX_SET_HOME);
    int64_t age = sbx_json_int(request->args, "older_than", sbx_age_of_old_runs(config));
    SBX_AUTO_JSON json_t *done = json_pack("{s:[], s:[], s:[], s:[]}", "cleared", "runs_removed",
                                           "layers_removed", "cache_removed");
    SBX_AUTO_JSON json_t *live = NULL;
    if (sbx_state_list_live(home, &live, json_object_get(done, "cleared"), err) < 0 ||
        sbx_remove_old_runs(home, age, json_object_get(done, "runs_removed"), err) < 0 ||
        sbx_layers_collect(home, json_object_get(done, "layers_removed"), err) < 0)
        return -1;
    for (const struct sbx_backend *const *backend = sbx_backends; *backend; backend++)
        if ((*backend)->prune_cache &&
            (*backend)->prune_cache(sbx_config_text(config, SBX_SET_CACHE),
                                    json_object_get(done, "cache_removed"), err) < 0)
            return -1;
    json_object_set_new(done, "orphans_removed", json_array());
    for (const struct sbx_backend *const *backend = sbx_backends; *backend; backend++)
        if ((*backend)->remove_orphans)
            (*backend)->remove_orphans(home, sbx_state_is_live, request->context->cancel, done);
    json_object_set_new(done, "grants_revoked", json_array());
    for (const struct sbx_backend *const *backend = sbx_backends; *backend; backend++)
        if ((*backend)->revoke_grants &&
            (*backend)->revoke_grants(request->context->cancel, done, err) < 0)
            return -1;
    return sbx_json_give(SBX_TAKE(done), result, err);
}

static void render_gc(const json_t *result, struct sbx_buf *out)
{
    sbx_line(
        out,
        "Dead sandboxes cleared: %zu. Old runs removed: %zu. Unused cache entries removed: %zu.",
        json_array_size(json_object_get(result, "cleared")),
        json_array_size(json_object_get(result, "runs_removed")),
        json_array_size(json_object_get(result, "cache_removed")));
    size_t layers = json_array_size(json_object_get(result, "layers_removed"));
    if (layers)
        sbx_line(out, "Unused layers removed: %zu.", layers);
    size_t orphans = json_array_size(json_object_get(result, "orphans_removed"));
    if (orphans)
        sbx_line(out, "Pods without a sandbox removed: %zu.", orphans);
    size_t revoked = json_array_size(json_object_get(result, "grants_revoked"));
    if (revoked)
        sbx_line(out, "Grants of access to your files revoked: %zu.", revoked);
    sbx_note_lines(out, result);
}

const struct sbx_op sbx_op_gc = {
    .name = "gc",
    .group = SBX_GROUP_HOUSEKEEPING,
    .summary = "Remove what dead sandboxes left, old runs, and unused images and layers",
    .details =
        "An old run goes with any changes that were never applied, which pruning by itself "
        "spares. It never touches a running sandbox, the current Wine prefix, or an image that a "
        "sandbox or a checkpoint stands on. On Windows it also revokes the access to "
        "files that AppContainers were granted.",
    .examples = SBX_LIST("sbx gc", "sbx gc --older-than 7d"),
    .params = SBX_PARAMS(&older_than),
    .run = collect_garbage,
    .render = render_gc,
};
