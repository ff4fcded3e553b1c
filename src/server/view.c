/* The routes of the live view. */
#include "view/view.h"
#include "base/text.h"
#include "server/routes.h"
#include "server/tenants.h"

static int redirect(struct sbx_api_call *call, json_t **answer, struct sbx_error *err)
{
    (void)answer;
    sbx_exchange_add_field(call->http, "Location", "view/");
    return sbx_exchange_respond(call->http, 302, NULL, "", 0, err);
}

static int send_file(struct sbx_api_call *call, json_t **answer, struct sbx_error *err)
{
    (void)answer;
    return sbx_view_send_file(call->http, sbx_json_text(call->path, "file"), err);
}

const struct sbx_route sbx_route_root = {"GET", "/", "Leads to the live view", SBX_OPEN_TO_ANYONE,
                                         .handle = redirect};
const struct sbx_route sbx_route_view_folder = {"GET", "/view", "Leads to the live view",
                                                SBX_OPEN_TO_ANYONE, .handle = redirect};
const struct sbx_route sbx_route_view = {"GET", "/view/", "The live view, which asks for a token",
                                         SBX_OPEN_TO_ANYONE, .handle = send_file};
const struct sbx_route sbx_route_view_file = {"GET", "/view/{file}", "A file of the live view",
                                              SBX_OPEN_TO_ANYONE, .handle = send_file};

/* An admin's are everybody's, also of tenants that have a token and no sandbox yet. */
static int find_scopes(struct sbx_api_call *call, struct sbx_buf *scopes, struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *rows = NULL;
    if (!call->is_admin)
        sbx_buf_add(scopes, &(struct sbx_view_scope){NULL, &call->tenant->context},
                    sizeof(struct sbx_view_scope));
    else if (sbx_store_run(call->api->store,
                           "SELECT tenant FROM tokens UNION SELECT tenant FROM sandboxes",
                           json_array(), &rows, err) < 0)
        return -1;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        struct sbx_tenant *tenant = NULL;
        if (sbx_tenant_find(call->api, sbx_json_text(json_array_get(rows, i), "tenant"), &tenant,
                            err) < 0)
            return -1;
        sbx_buf_add(scopes, &(struct sbx_view_scope){tenant->name, &tenant->context},
                    sizeof(struct sbx_view_scope));
    }
    return scopes->failed ? sbx_fail_memory(err) : 0;
}

static int act(struct sbx_api_call *call, json_t **answer, struct sbx_error *err)
{
    SBX_AUTO_BUF struct sbx_buf scopes = {0};
    SBX_AUTO_FREE char *who = sbx_format("view %s", call->token);
    struct sbx_context context = call->tenant->context;
    context.caller = who;
    if (find_scopes(call, &scopes, err) < 0)
        return -1;
    struct sbx_viewer viewer = {&context, (const void *)scopes.data,
                                scopes.size / sizeof(struct sbx_view_scope), call->tenant->name,
                                call->is_admin};
    return sbx_view_act(&viewer, sbx_json_text(call->path, "action"), call->body, call->http,
                        answer, err);
}

const struct sbx_route sbx_route_view_action = {
    "POST", "/v1/view/{action}", "For the live view's page alone; it may change in any version",
    .handle = act};
