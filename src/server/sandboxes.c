/* The routes that create, list, inspect and delete sandboxes, and give their files. */
#include "base/path.h"
#include "base/text.h"
#include "ops/table.h"
#include "sandbox/state.h"
#include "server/checks.h"
#include "server/operations.h"
#include "server/records.h"
#include "server/routes.h"
#include "server/tenants.h"

enum {
    FILE_PART_SIZE = 32 << 10
};

static const struct sbx_param ended_too = {
    "all", NULL, "Also those that have ended, up to the latest 1000", {SBX_BOOL}};

static int read_spec(struct sbx_api_call *call, json_t **spec, struct sbx_error *err)
{
    json_t *given = json_object_get(call->body, "spec");
    if (json_object_size(call->body) > (given ? 1 : 0) || (given && !json_is_object(given))) {
        sbx_fail(err, SBX_INVALID_REQUEST, "the body takes one key, spec, which is an object");
        return sbx_hint(err, "for example: {\"spec\": {\"ttl_seconds\": 600}}");
    }
    const char *tenant = sbx_json_string(given, "tenant");
    if (tenant && sbx_act_for(call, tenant, err) < 0)
        return -1;
    return sbx_json_give(given ? json_incref(given) : json_object(), spec, err);
}

static int create(struct sbx_api_call *call, json_t **answer, struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *spec = NULL;
    SBX_AUTO_JSON json_t *accepted = NULL;
    SBX_AUTO_JSON json_t *record = NULL;
    if (read_spec(call, &spec, err) < 0 ||
        sbx_answer_with_outcome(call, &sbx_op_create, spec, &accepted, err) < 0)
        return -1;
    json_t *operation = json_object_get(accepted, "operation");
    if (!sbx_json_string(operation, "sandbox"))
        return sbx_fail(err, SBX_TIMEOUT, "operation %s has no sandbox yet",
                        sbx_json_text(operation, "id"));
    if (sbx_record_find(call->tenant, sbx_json_text(operation, "sandbox"), false, &record, err) < 0)
        return -1;
    return sbx_json_give(json_pack("{s:o, s:O}", "sandbox",
                                   sbx_record_describe(call->api, record, false), "operation",
                                   operation),
                         answer, err);
}

const struct sbx_route sbx_route_create = {
    "POST",           "/v1/sandboxes",           "Create a sandbox", .op = &sbx_op_create,
    .takes = "Order", .returns = "CreateAnswer", .handle = create,
};

static int list(struct sbx_api_call *call, json_t **answer, struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *records = NULL;
    if (sbx_records_list(call->api, call->sees_all ? NULL : call->tenant->name,
                         sbx_json_bool(call->query, "all"), &records, err) < 0)
        return -1;
    json_t *shown = json_array();
    for (size_t i = 0; i < json_array_size(records); i++)
        json_array_append_new(shown,
                              sbx_record_describe(call->api, json_array_get(records, i), false));
    return sbx_json_give(json_pack("{s:o}", "sandboxes", shown), answer, err);
}

const struct sbx_route sbx_route_list = {
    "GET",
    "/v1/sandboxes",
    "List the tenant's live sandboxes; for an admin, everybody's",
    .query = SBX_PARAMS(&ended_too),
    .returns = "ListAnswer",
    .handle = list,
};

static int inspect(struct sbx_api_call *call, json_t **answer, struct sbx_error *err)
{
    return sbx_json_give(
        json_pack("{s:o}", "sandbox", sbx_record_describe(call->api, call->record, true)), answer,
        err);
}

const struct sbx_route sbx_route_inspect = {"GET", SBX_SANDBOX_PATH,
                                            "Show a sandbox, or the record of one that has ended",
                                            .returns = "InspectAnswer", .handle = inspect};

static int delete_sandbox(struct sbx_api_call *call, json_t **answer, struct sbx_error *err)
{
    return sbx_answer_with_operation(call, &sbx_op_stop, call->body, answer, err);
}

const struct sbx_route sbx_route_delete = {"DELETE", SBX_SANDBOX_PATH,
                                           "Destroy a sandbox, keeping its record and its evidence",
                                           .op = &sbx_op_stop, .handle = delete_sandbox};

static int open_evidence(const struct sbx_api_call *call, struct sbx_stream **file,
                         struct sbx_error *err)
{
    const char *name = sbx_json_text(call->path, "path");
    SBX_AUTO_FREE char *run = sbx_run_folder(sbx_tenant_home(call->tenant), call->sandbox);
    SBX_AUTO_FREE char *out = sbx_path_join(run, "out");
    SBX_AUTO_FREE char *path = sbx_path_join(out, name);
    SBX_AUTO_FREE char *real_out = NULL;
    SBX_AUTO_FREE char *real_path = NULL;
    if (sbx_is_plain_relative_path(name) && sbx_path_resolve(out, &real_out, NULL) == 0 &&
        sbx_path_resolve(path, &real_path, NULL) == 0 && sbx_path_within(real_path, real_out) &&
        sbx_file_open(real_path, SBX_OPEN_PLAIN, file, NULL) == 0)
        return 0;
    sbx_fail(err, SBX_NOT_FOUND, "sandbox %s has kept no file %.200s", call->sandbox, name);
    return sbx_hint(err, "give the part of a result's path that follows out/");
}

/* The guest wrote it, so no browser may take it for a page of ours. */
static int send_file(struct sbx_api_call *call, json_t **answer, struct sbx_error *err)
{
    (void)answer;
    SBX_AUTO_STREAM struct sbx_stream *file = NULL;
    if (open_evidence(call, &file, err) < 0)
        return -1;
    sbx_exchange_add_field(call->http, "Content-Disposition", "attachment");
    sbx_exchange_add_field(call->http, "Content-Security-Policy", "sandbox");
    if (sbx_exchange_begin(call->http, 200, "application/octet-stream", err) < 0)
        return -1;
    char part[FILE_PART_SIZE];
    ptrdiff_t size = 0;
    while ((size = file->read(file, part, sizeof part, err)) > 0)
        if (sbx_exchange_send(call->http, part, (size_t)size, err) < 0)
            return -1;
    if (size < 0) /* so that what was sent does not end as a whole answer does */
        sbx_exchange_take_over(call->http, call->http->status);
    return (int)size;
}

const struct sbx_route sbx_route_file = {
    "GET", SBX_SANDBOX_PATH "/files/{path*}",
    "Download from a sandbox's out folder: what was pulled, screenshots, long output",
    .handle = send_file};
