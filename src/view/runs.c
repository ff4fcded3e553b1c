/* What the view reads of sandboxes, running or ended. */
#include "ops/runs.h"
#include "base/path.h"
#include "base/text.h"
#include "ops/table.h"
#include "sandbox/approvals.h"
#include "sandbox/audit.h"
#include "sandbox/state.h"
#include "view/actions.h"

enum {
    MOST_RUNS = 200,
    MOST_COMMANDS = 100,
    MOST_EVENTS = 200,
    EVENT_BUDGET = 1 << 20, /* bytes at the log's end in which to look for them */
    LARGEST_REPORT = 64 << 20,
};

static const char *home_of(const struct sbx_context *context)
{
    return sbx_config_text(context->config, SBX_SET_HOME);
}

/* Takes `items`. */
static void add_all(json_t *overview, const char *key, json_t *items, const char *tenant)
{
    size_t index = 0;
    json_t *item = NULL;
    json_array_foreach(items, index, item) {
        if (tenant)
            sbx_json_set_text(item, "tenant", tenant);
        json_object_del(item, "folder");
        json_object_del(item, "report");
        sbx_json_append(overview, key, json_incref(item));
    }
    json_decref(items);
}

static int add_scope(const struct sbx_view_scope *scope, json_t *overview, struct sbx_error *err)
{
    const char *home = home_of(scope->context);
    SBX_AUTO_JSON json_t *listed = NULL;
    json_t *items = NULL;
    if (sbx_op_perform(&sbx_op_list, scope->context, NULL, &listed, err) < 0)
        return -1;
    add_all(overview, "sandboxes", json_incref(json_object_get(listed, "sandboxes")),
            scope->tenant);
    if (sbx_describe_runs(home, MOST_RUNS, &items, err) < 0)
        return -1;
    add_all(overview, "runs", items, scope->tenant);
    if (sbx_approvals_list(home, &items, err) < 0)
        return -1;
    add_all(overview, "approvals", items, scope->tenant);
    return 0;
}

int sbx_view_overview(const struct sbx_view_request *request, json_t **answer,
                      struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *overview =
        json_pack("{s:[], s:[], s:[]}", "sandboxes", "runs", "approvals");
    for (size_t i = 0; i < request->viewer->scope_count; i++)
        if (add_scope(&request->viewer->scopes[i], overview, err) < 0)
            return -1;
    return sbx_json_give(SBX_TAKE(overview), answer, err);
}

/* A file of the run that the request names. */
static int find_file(const struct sbx_view_request *request, const char *name, char **path,
                     struct sbx_error *err)
{
    const char *id = sbx_json_text(request->args, "sandbox");
    SBX_AUTO_FREE char *folder = sbx_run_folder(home_of(request->context), id);
    if (!sbx_is_sandbox_id(id) || !folder || !sbx_exists(folder))
        return sbx_fail(err, SBX_NOT_FOUND, "there is no run \"%.80s\"", id);
    return (*path = sbx_path_join(folder, name)) ? 0 : sbx_fail_memory(err);
}

json_t *sbx_view_last_events(const char *path)
{
    SBX_AUTO(sbx_file_unmap) struct sbx_mapping log = {0};
    json_t *events = json_array();
    sbx_file_map(path, &log, NULL);
    size_t first = log.size - SBX_MIN(log.size, EVENT_BUDGET);
    for (size_t end = log.size; end > first && json_array_size(events) < MOST_EVENTS;) {
        size_t start = end - 1;
        while (start > first && log.data[start - 1] != '\n')
            start--;
        SBX_AUTO_JSON json_t *entry =
            json_loadb((const char *)log.data + start, end - start, 0, NULL);
        bool is_routine =
            sbx_equal(sbx_json_string(entry, "event"), "done") && !json_object_get(entry, "error");
        if (json_is_object(entry) && !is_routine)
            json_array_insert(events, 0, entry);
        end = start;
    }
    return events;
}

int sbx_view_sandbox(const struct sbx_view_request *request, json_t **answer, struct sbx_error *err)
{
    const char *id = sbx_json_text(request->args, "sandbox");
    SBX_AUTO_FREE char *audit = NULL;
    SBX_AUTO_FREE char *report = NULL;
    SBX_AUTO_JSON json_t *named = json_pack("{s:s}", "sandbox", id);
    SBX_AUTO_JSON json_t *status = NULL;
    SBX_AUTO_JSON json_t *log = NULL;
    if (find_file(request, SBX_AUDIT_FILE, &audit, err) < 0 ||
        find_file(request, "out/report.html", &report, err) < 0)
        return -1;
    sbx_op_perform(&sbx_op_status, request->context, named, &status, err); /* fails if it ended */
    sbx_json_set_int(named, "limit", MOST_COMMANDS);
    SBX_AUTO_JSON json_t *run = sbx_describe_run(home_of(request->context), id);
    if (!run)
        return sbx_fail(err, SBX_NOT_FOUND, "%s is a spare that nobody has used", id);
    if (sbx_op_perform(&sbx_op_log, request->context, named, &log, err) < 0)
        return -1;
    json_object_del(run, "folder");
    json_object_del(run, "report");
    return sbx_json_give(json_pack("{s:O, s:O*, s:O, s:o, s:b}", "run", run, "status", status,
                                   "actions", json_object_get(log, "actions"), "events",
                                   sbx_view_last_events(audit), "has_report", sbx_exists(report)),
                         answer, err);
}

/* As a string in JSON, so that no browser ever takes it for a page of this origin. */
int sbx_view_report(const struct sbx_view_request *request, json_t **answer, struct sbx_error *err)
{
    SBX_AUTO_FREE char *path = NULL;
    SBX_AUTO_BUF struct sbx_buf html = {0};
    if (find_file(request, "out/report.html", &path, err) < 0)
        return -1;
    if (!sbx_exists(path))
        return sbx_fail(err, SBX_NOT_FOUND, "that run has no report");
    if (sbx_read_plain_file(path, LARGEST_REPORT, &html, err) < 0)
        return -1;
    return sbx_json_give(json_pack("{s:o}", "html", sbx_json_from_bytes(html.data, html.size)),
                         answer, err);
}
