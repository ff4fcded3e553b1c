/* The API's description: openapi.json, with the paths and the spec filled in from the tables. */
#include <string.h>

#include "base/text.h"
#include "ops/table.h"
#include "server/operations.h"
#include "server/routes.h"

extern const char sbx_openapi_frame[];

static json_t *reference(const char *group, const char *name)
{
    return json_pack("{s:o}", "$ref", sbx_json_format("#/components/%s/%s", group, name));
}

static json_t *describe_type(const struct sbx_param *param)
{
    const struct sbx_type *type = &param->type;
    if (type->kind == SBX_BOOL)
        return json_pack("{s:s}", "type", "boolean");
    if (type->kind == SBX_INTEGER)
        return json_pack("{s:s, s:I, s:I}", "type", "integer", "minimum", (json_int_t)type->least,
                         "maximum", (json_int_t)type->most);
    if (type->kind == SBX_DURATION || type->kind == SBX_MINUTES || param->traits & SBX_OR_NUMBER)
        return json_pack("{s:[s, s]}", "type", "number", "string");
    json_t *schema = json_pack("{s:s}", "type", "string");
    for (const struct sbx_choice *choice = type->choices; choice && choice->name; choice++)
        sbx_json_append(schema, "enum", json_string(choice->name));
    return schema;
}

static json_t *describe_arguments(const struct sbx_op *op);

static json_t *describe_param(const struct sbx_param *param)
{
    json_t *schema = param->shape ? describe_arguments(param->shape) : describe_type(param);
    if (sbx_equal(param->placeholder, "NAME=VALUE"))
        schema = json_pack("{s:[s, s], s:O, s:o}", "type", "object", "array",
                           "additionalProperties", schema, "items", schema);
    else if (param->traits & SBX_REPEATED)
        schema = json_pack("{s:s, s:o}", "type", "array", "items", schema);
    json_object_set_new(schema, "description", json_string(param->help));
    return schema;
}

static json_t *describe_arguments(const struct sbx_op *op)
{
    json_t *schema = json_pack("{s:s, s:{}}", "type", "object", "properties");
    for (const struct sbx_param *const *each = op->params; each && *each; each++) {
        const struct sbx_param *param = *each;
        if (!(param->audience & (SBX_FOR_REMOTE | SBX_FOR_ADMIN)) ||
            param->traits & SBX_HOST_INPUT || sbx_equal(param->name, "sandbox"))
            continue;
        json_object_set_new(json_object_get(schema, "properties"), param->name,
                            describe_param(param));
        if (param->traits & SBX_REQUIRED)
            sbx_json_append(schema, "required", json_string(param->name));
    }
    return schema;
}

static json_t *describe_query_param(const struct sbx_param *param)
{
    return json_pack("{s:s, s:s, s:s, s:o}", "name", param->name, "in", "query", "description",
                     param->help, "schema", describe_type(param));
}

static json_t *describe_parameters(const struct sbx_route *route)
{
    json_t *list = json_array();
    for (const char *name = route->path; (name = strchr(name, '{')); name++)
        json_array_append_new(list, json_pack("{s:s%, s:s, s:b, s:{s:s}}", "name", name + 1,
                                              strcspn(name + 1, "*}"), "in", "path", "required",
                                              true, "schema", "type", "string"));
    for (const struct sbx_param *const *param = route->query; param && *param; param++)
        json_array_append_new(list, describe_query_param(*param));
    if (route->op) {
        json_array_append_new(list, describe_query_param(&sbx_param_await));
        json_array_append_new(list, reference("parameters", "key"));
    }
    if (route->access != SBX_OPEN_TO_ANYONE)
        json_array_append_new(list, reference("parameters", "tenant"));
    return list;
}

/* Takes the schema. NULL without one. */
static json_t *as_content(json_t *schema)
{
    return json_pack("{s:{s:o}}", "application/json", "schema", schema);
}

static json_t *describe_responses(const struct sbx_route *route)
{
    const char *schema = route->returns ? route->returns : route->op ? "OperationAnswer" : NULL;
    return json_pack("{s:{s:s, s:o*}, s:o}", route->op ? "202" : "2XX", "description",
                     route->op ? "Accepted; the operation may have ended already" : "Done",
                     "content", schema ? as_content(reference("schemas", schema)) : NULL, "default",
                     reference("responses", "Error"));
}

/* "post_sandboxes_id_exec", for generators of clients. */
static json_t *name_of(const struct sbx_route *route)
{
    SBX_AUTO_BUF struct sbx_buf name = {0};
    sbx_buf_add_text(&name, route->method);
    for (const char *c = route->path + (sbx_starts_with(route->path, "/v1/") ? 3 : 0); *c; c++)
        if (!strchr("{*}", *c))
            sbx_buf_add_char(&name, (char)(strchr("/.-", *c) ? '_' : *c));
    if (name.data)
        sbx_to_lower(name.data);
    return json_string(name.data);
}

static json_t *describe_route(const struct sbx_route *route)
{
    json_t *entry =
        json_pack("{s:o, s:s, s:o, s:o}", "operationId", name_of(route), "summary", route->summary,
                  "parameters", describe_parameters(route), "responses", describe_responses(route));
    json_t *body = route->takes ? reference("schemas", route->takes)
                   : route->op && sbx_equal(route->method, "POST") ? describe_arguments(route->op)
                                                                   : NULL;
    json_object_set_new(entry, "requestBody", json_pack("{s:o}", "content", as_content(body)));
    if (route->access == SBX_OPEN_TO_ANYONE)
        json_object_set_new(entry, "security", json_array());
    if (route->access == SBX_NEEDS_ADMIN)
        sbx_json_set_bool(entry, "x-admin-only", true);
    return entry;
}

static void add_route(json_t *paths, const struct sbx_route *route)
{
    size_t before_star = strcspn(route->path, "*");
    SBX_AUTO_FREE char *path =
        sbx_format("%.*s%s", (int)before_star, route->path, route->path[before_star] ? "}" : "");
    SBX_AUTO_FREE char *method = sbx_copy(route->method);
    if (!path || !method)
        return;
    sbx_to_lower(method);
    if (!json_object_get(paths, path))
        json_object_set_new(paths, path, json_object());
    json_object_set_new(json_object_get(paths, path), method, describe_route(route));
}

static int describe_api(struct sbx_api_call *call, json_t **answer, struct sbx_error *err)
{
    json_t *whole = json_loads(sbx_openapi_frame, 0, NULL);
    sbx_json_set_text(json_object_get(whole, "info"), "version", SBX_VERSION);
    json_object_set_new(json_object_get(json_object_get(whole, "components"), "schemas"), "Spec",
                        describe_arguments(&sbx_op_create));
    for (const struct sbx_route *route = call->api->routes; route->method; route++)
        add_route(json_object_get(whole, "paths"), route);
    return sbx_json_give(whole, answer, err);
}

const struct sbx_route sbx_route_openapi = {"GET", "/v1/openapi.json", "This description",
                                            SBX_OPEN_TO_ANYONE, .handle = describe_api};
