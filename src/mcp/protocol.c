/* The methods of MCP, and what differs between its two generations. */
#include "base/debug.h"
#include "base/text.h"
#include "mcp/elicitation.h"
#include "mcp/roots.h"

enum {
    CACHE_MS = 5 * 60 * 1000
};

/* Newest first. */
static const struct revision {
    const char *name;
    bool stateless;
} revisions[] = {
    {"2026-07-28", true}, {"2025-11-25"}, {"2025-06-18"}, {"2025-03-26"}, {"2024-11-05"},
};

static const struct revision *find_revision(const char *name)
{
    for (size_t i = 0; i < SBX_COUNT(revisions); i++)
        if (sbx_equal(name, revisions[i].name))
            return &revisions[i];
    return NULL;
}

bool sbx_mcp_has_handshake(const char *revision)
{
    return find_revision(revision) && !find_revision(revision)->stateless;
}

static json_t *revision_names(void)
{
    json_t *names = json_array();
    for (size_t i = 0; i < SBX_COUNT(revisions); i++)
        json_array_append_new(names, json_string(revisions[i].name));
    return names;
}

static json_t *server_info(void)
{
    return json_pack("{s:s, s:s}", "name", "sbx", "version", SBX_VERSION);
}

static json_t *introduction(const struct sbx_mcp *self)
{
    return json_pack("{s:{s:{}, s:{}, s:{}}, s:o}", "capabilities", "tools", "resources", "prompts",
                     "instructions", sbx_mcp_instructions(&self->catalog));
}

static json_t *initialize(const struct sbx_mcp_request *request)
{
    const char *wanted = sbx_rpc_name(request->params, "protocolVersion");
    if (!wanted)
        return sbx_rpc_error(SBX_RPC_INVALID_PARAMS, "protocolVersion must be a string");
    const struct revision *revision = find_revision(wanted);
    if (!revision || revision->stateless)
        for (revision = revisions; revision->stateless;)
            revision++;

    struct sbx_mcp *self = request->server;
    json_t *result = introduction(self);
    sbx_json_set_text(result, "protocolVersion", revision->name);
    json_object_set_new(result, "serverInfo", server_info());
    SBX_LOCKED(&self->mutex);
    self->offers_forms = sbx_mcp_offers_forms(json_object_get(request->params, "capabilities"));
    self->roots.offered =
        json_is_object(json_object_get(json_object_get(request->params, "capabilities"), "roots"));
    return sbx_rpc_result(result);
}

static json_t *discover(const struct sbx_mcp_request *request)
{
    json_t *result = introduction(request->server);
    json_object_set_new(result, "supportedVersions", revision_names());
    return sbx_rpc_result(result);
}

static json_t *ping(const struct sbx_mcp_request *request)
{
    (void)request;
    return sbx_rpc_result(json_object());
}

/* No list ever changes, so a subscription covers nothing and is over at once. */
static json_t *subscribe(const struct sbx_mcp_request *request)
{
    json_t *meta = json_pack("{s:O}", SBX_MCP_META("subscriptionId"), request->id);
    sbx_mcp_tell(request,
                 sbx_rpc_notification("notifications/subscriptions/acknowledged",
                                      json_pack("{s:O, s:{}}", "_meta", meta, "notifications")));
    return sbx_rpc_result(json_pack("{s:o}", "_meta", meta));
}

static json_t *list_tools(const struct sbx_mcp_request *request)
{
    return sbx_rpc_result(
        json_pack("{s:o}", "tools", sbx_mcp_describe_tools(&request->server->catalog)));
}

static json_t *list_templates(const struct sbx_mcp_request *request)
{
    (void)request;
    return sbx_rpc_result(json_pack("{s:[]}", "resourceTemplates"));
}

enum {
    ONLY_WITH_HANDSHAKE = 1,
    ONLY_STATELESS = 2,
    CACHEABLE = 4,
    ONE_PAGE = 8,
};

static const struct method {
    const char *name;
    sbx_mcp_method *answer;
    unsigned traits;
} methods[] = {
    {"initialize", initialize, ONLY_WITH_HANDSHAKE},
    {"ping", ping, ONLY_WITH_HANDSHAKE},
    {"server/discover", discover, ONLY_STATELESS | CACHEABLE},
    {"subscriptions/listen", subscribe, ONLY_STATELESS},
    {"tools/list", list_tools, CACHEABLE | ONE_PAGE},
    {"tools/call", sbx_mcp_call_tool},
    {"resources/list", sbx_mcp_list_resources, CACHEABLE | ONE_PAGE},
    {"resources/templates/list", list_templates, CACHEABLE | ONE_PAGE},
    {"resources/read", sbx_mcp_read_resource, CACHEABLE},
    {"prompts/list", sbx_mcp_list_prompts, CACHEABLE | ONE_PAGE},
    {"prompts/get", sbx_mcp_get_prompt},
};

/* Learns what the client speaks and offers. Gives an error response, or NULL. */
static json_t *read_envelope(struct sbx_mcp_request *request)
{
    const json_t *meta = json_object_get(request->params, "_meta");
    const json_t *offers = json_object_get(meta, SBX_MCP_META("clientCapabilities"));
    const char *wanted = sbx_rpc_name(meta, SBX_MCP_META("protocolVersion"));
    if (!wanted && request->outlet)
        wanted = request->outlet->revision;
    const struct revision *revision = find_revision(wanted);
    if (!sbx_rpc_name(meta, SBX_MCP_META("protocolVersion")) &&
        (offers || json_object_get(meta, SBX_MCP_META("protocolVersion"))))
        return sbx_rpc_error(SBX_RPC_INVALID_PARAMS,
                             "_meta needs a string " SBX_MCP_META("protocolVersion"));
    if (wanted && !revision) {
        json_t *response =
            sbx_rpc_error(SBX_RPC_UNSUPPORTED_VERSION, "unsupported protocol version");
        json_object_set_new(
            json_object_get(response, "error"), "data",
            json_pack("{s:o, s:s}", "supported", revision_names(), "requested", wanted));
        return response;
    }
    request->stateless = revision && revision->stateless;
    if (request->stateless && !json_is_object(offers))
        return sbx_rpc_error(SBX_RPC_INVALID_PARAMS,
                             "_meta needs an object " SBX_MCP_META("clientCapabilities"));
    request->offers_forms = request->stateless && sbx_mcp_offers_forms(offers);
    SBX_LOCKED(&request->server->mutex);
    request->offers_roots = request->stateless ? json_is_object(json_object_get(offers, "roots"))
                                               : request->server->roots.offered;
    return NULL;
}

static json_t *answer(const struct sbx_mcp_request *request, const char *name)
{
    const struct method *method = methods;
    while (method < methods + SBX_COUNT(methods) && !sbx_equal(name, method->name))
        method++;
    if (method == methods + SBX_COUNT(methods) ||
        (request->stateless && method->traits & ONLY_WITH_HANDSHAKE))
        return sbx_rpc_error(SBX_RPC_METHOD_NOT_FOUND, "there is no method \"%.80s\"", name);
    if (!request->stateless && method->traits & ONLY_STATELESS)
        return sbx_rpc_error(SBX_RPC_INVALID_PARAMS, "%s needs %s in _meta's %s", name,
                             revisions[0].name, SBX_MCP_META("protocolVersion"));
    if (method->traits & ONE_PAGE && *sbx_json_text(request->params, "cursor"))
        return sbx_rpc_error(SBX_RPC_INVALID_PARAMS, "no such cursor: the list has one page");

    json_t *response = method->answer(request);
    if (request->stateless && method->traits & CACHEABLE)
        json_object_update_new(json_object_get(response, "result"),
                               json_pack("{s:i, s:s}", "ttlMs", CACHE_MS, "cacheScope", "private"));
    return response;
}

void sbx_mcp_respond(const struct sbx_mcp_request *request, json_t *response)
{
    json_t *result = json_object_get(response, "result");
    if (result && request->stateless) {
        json_object_update_missing_new(result,
                                       json_pack("{s:s, s:{}}", "resultType", "complete", "_meta"));
        json_object_set_new(json_object_get(result, "_meta"), SBX_MCP_META("serverInfo"),
                            server_info());
    }
    json_object_set(response, "id", request->id);
    sbx_mcp_tell(request, response);
}

void sbx_mcp_receive(struct sbx_mcp *self, json_t *message, struct sbx_mcp_outlet *outlet)
{
    const char *method = sbx_json_string(message, "method");
    struct sbx_mcp_request request = {self, json_object_get(message, "id"),
                                      json_object_get(message, "params"), outlet};
    sbx_debug(SBX_DEBUG_VERBOSE, "from the MCP client: %.80s", method ? method : "a response");
    if (!method) {
        sbx_mcp_take_roots(self, message);
        sbx_mcp_take_answer(self, message);
    } else if (request.id) {
        json_t *response = read_envelope(&request);
        if (response && outlet)
            outlet->is_malformed = true;
        if (response || (response = answer(&request, method)))
            sbx_mcp_respond(&request, response);
    } else if (sbx_equal(method, "notifications/cancelled")) {
        sbx_mcp_cancel_call(self, json_object_get(request.params, "requestId"));
    } else if (sbx_equal(method, "notifications/roots/list_changed")) {
        sbx_mcp_forget_roots(self);
    }
}
