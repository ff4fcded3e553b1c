#include "server/routes.h"

#include <string.h>

#include "base/text.h"
#include "http/url.h"
#include "ops/argv.h"
#include "ops/table.h"
#include "server/channel.h"
#include "server/operations.h"

/* The first that fits a request takes it. */
/* clang-format off */
static const struct sbx_route *const declared[] = {
    &sbx_route_health,
    &sbx_route_readiness,
    &sbx_route_metrics,
    &sbx_route_openapi,
    &sbx_route_whoami,
    &sbx_route_create,
    &sbx_route_list,
    &sbx_route_inspect,
    &sbx_route_delete,
    &sbx_route_file,
    &sbx_route_audit,
    &sbx_route_channel,
    &sbx_route_new_channel,
    &sbx_route_backends,
    &sbx_route_tunnel_create,
    &sbx_route_tunnel_list,
    &sbx_route_tunnel_delete,
    &sbx_route_tunnel_authorize,
    &sbx_route_mcp,
    &sbx_route_mcp_end,
    &sbx_route_root,
    &sbx_route_view_folder,
    &sbx_route_view,
    &sbx_route_view_file,
    &sbx_route_view_action,
    &sbx_route_report,
    &sbx_route_operation,
    &sbx_route_cancel,
};
/* clang-format on */

static int perform(struct sbx_api_call *call, json_t **answer, struct sbx_error *err)
{
    return sbx_answer_with_operation(call, call->route->op, call->body, answer, err);
}

static int make_route(struct sbx_api *api, const struct sbx_op *op, struct sbx_route *out,
                      struct sbx_error *err)
{
    SBX_AUTO_FREE char *path = sbx_format(
        "%s/%s", sbx_op_takes(op, "sandbox") ? SBX_SANDBOX_PATH : "/v1/commands", op->name);
    json_t *kept = json_string(sbx_replace_all(path, ' ', '/'));
    if (json_array_append_new(api->paths, kept) < 0)
        return sbx_fail_memory(err);
    *out = (struct sbx_route){
        "POST",      json_string_value(kept),
        op->summary, op->audience & SBX_FOR_REMOTE ? SBX_NEEDS_TOKEN : SBX_NEEDS_ADMIN,
        op,          .handle = perform};
    return 0;
}

int sbx_routes_make(struct sbx_api *api, struct sbx_error *err)
{
    size_t most = SBX_COUNT(declared);
    for (const struct sbx_op *const *op = sbx_ops; *op; op++)
        most++;
    struct sbx_route *next = api->routes = calloc(most + 1, sizeof *next);
    api->paths = json_array();
    if (!next)
        return sbx_fail_memory(err);
    for (size_t i = 0; i < SBX_COUNT(declared); i++)
        *next++ = *declared[i];
    for (const struct sbx_op *const *op = sbx_ops; *op; op++)
        if ((*op)->name && (*op)->audience & (SBX_FOR_REMOTE | SBX_FOR_ADMIN) &&
            make_route(api, *op, next++, err) < 0)
            return -1;
    return 0;
}

static bool take_names(const char *pattern, const char *path, json_t *names)
{
    while (*pattern) {
        if (*pattern != '{') {
            if (*pattern++ != *path++)
                return false;
            continue;
        }
        size_t name = strcspn(pattern + 1, "*}");
        size_t length = strcspn(path, pattern[1 + name] == '*' ? "" : "/");
        SBX_AUTO_FREE char *value = length ? sbx_url_decode(path, length) : NULL;
        if (json_object_setn_new(names, pattern + 1, name, json_string(value)) < 0)
            return false;
        pattern += strcspn(pattern, "}") + 1;
        path += length;
    }
    return !*path;
}

bool sbx_path_fits(const char *pattern, const char *path, json_t *names)
{
    json_object_clear(names);
    return take_names(pattern, path, names);
}
