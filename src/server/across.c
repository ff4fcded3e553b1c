#include "server/across.h"

#include "ops/table.h"
#include "sandbox/state.h"
#include "server/tenants.h"

static const struct spanning {
    const struct sbx_op *op;
    const char *list; /* in its result, or NULL */
} spanning[] = {
    {&sbx_op_list, "sandboxes"},
    {&sbx_op_approvals, "approvals"},
    {&sbx_op_approve},
    {&sbx_op_deny},
};

static const struct spanning *find(const struct sbx_op *op)
{
    for (size_t i = 0; i < SBX_COUNT(spanning); i++)
        if (spanning[i].op == op)
            return &spanning[i];
    return NULL;
}

bool sbx_can_span_tenants(const struct sbx_op *op, const json_t *given)
{
    return find(op) && !json_object_get(given, "watch"); /* that would never leave the first */
}

static void add_items(json_t *whole, const json_t *items, const char *tenant)
{
    size_t index = 0;
    json_t *item = NULL;
    json_array_foreach(items, index, item) {
        sbx_json_set_text(item, "tenant", tenant);
        json_array_append(whole, item);
    }
}

int sbx_perform_across(struct sbx_api *api, const struct sbx_op *op,
                       const struct sbx_context *context, const json_t *given, json_t **result,
                       struct sbx_error *err)
{
    const char *list = find(op)->list;
    SBX_AUTO_JSON json_t *names = NULL;
    SBX_AUTO_JSON json_t *items = json_array();
    if (sbx_tenant_names(api, &names, err) < 0)
        return -1;
    for (size_t i = 0; i < json_array_size(names); i++) {
        struct sbx_context theirs = *context;
        struct sbx_tenant *tenant = NULL;
        SBX_AUTO_JSON json_t *part = NULL;
        if (sbx_tenant_find(api, json_string_value(json_array_get(names, i)), &tenant, err) < 0)
            return -1;
        theirs.config = &tenant->config;
        if (sbx_op_perform(op, &theirs, given, &part, err) < 0 && err->code != SBX_NOT_FOUND)
            return -1;
        if (list)
            add_items(items, json_object_get(part, list), tenant->name);
        else if (part)
            return sbx_json_give(SBX_TAKE(part), result, err);
    }
    if (!list) /* nobody has it, and the operation knows how to say so */
        return sbx_op_perform(op, context, given, result, err);
    return sbx_json_give(json_pack("{s:i, s:O}", "schema", SBX_SCHEMA, list, items), result, err);
}
