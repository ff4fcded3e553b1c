/* pool */
#include "sandbox/pool.h"
#include "ops/table.h"
#include "report/terminal.h"
#include "sandbox/remote/api.h"

static const struct sbx_param size = {"size",
                                      "N",
                                      "How many to keep ready; 0 ends the pool",
                                      {SBX_INTEGER, .most = 32},
                                      .fallback = "1"};

static int resize_pool(const struct sbx_request *request, json_t **result, struct sbx_error *err)
{
    if (sbx_check_is_local(request->context, "keeping a pool", err) < 0)
        return -1;
    size_t wanted = (size_t)sbx_json_int(request->args, "size", 0);
    SBX_AUTO_JSON json_t *plan = NULL;
    const struct sbx_backend *backend = NULL;
    if (wanted && (sbx_plan_sandbox(request->context, request->args, &plan, err) < 0 ||
                   sbx_backend_of(plan, &backend, err) < 0))
        return -1;
    if (backend && !backend->many_at_once)
        return sbx_fail(err, SBX_UNSUPPORTED,
                        "the %s backend runs one sandbox at a time, so it can have no spares",
                        backend->name);
    json_t *ids = NULL;
    if (sbx_pool_resize(request->context, plan, wanted, &ids, err) < 0)
        return -1;
    return sbx_json_give(json_pack("{s:I, s:o, s:s?, s:s?}", "size", (json_int_t)wanted, "spares",
                                   ids, "backend", sbx_json_string(plan, "backend"), "network",
                                   sbx_json_string(plan, "network")),
                         result, err);
}

static void render_pool(const json_t *result, struct sbx_buf *out)
{
    int count = (int)sbx_json_int(result, "size", 0);
    if (count == 0)
        sbx_line(out, "The pool is empty.");
    else
        sbx_line(out, "%d spare%s ready (%s, network %s).", count, count == 1 ? " is" : "s are",
                 sbx_json_text(result, "backend"), sbx_json_text(result, "network"));
}

const struct sbx_op sbx_op_pool = {
    .name = "pool",
    .group = SBX_GROUP_SANDBOXES,
    .summary = "Keep booted, never-used sandboxes ready, so that run and start need no boot",
    .details =
        "A run or start with the same settings takes a spare and boots its replacement. Spares "
        "end when they have been idle, and the pool ends with them.",
    .examples = SBX_LIST("sbx pool", "sbx pool --size 2 --offline", "sbx pool --size 0"),
    .params = SBX_PARAMS(&size, SBX_MACHINE_PARAMS),
    .run = resize_pool,
    .render = render_pool,
};
