#include "mcp/tools.h"

#include <string.h>

#include "base/text.h"
#include "mcp/picture.h"
#include "ops/table.h"

const struct sbx_param sbx_mcp_param_wait = {
    "wait", .help = "false returns an operation at once", {SBX_BOOL}};
const struct sbx_param sbx_mcp_param_max_size = {
    "max_size",
    .help = "The picture's longest side in pixels (default: 1280)",
    {SBX_INTEGER, .least = SBX_SMALLEST_PICTURE, .most = SBX_LARGEST_PICTURE}};
const struct sbx_param sbx_mcp_param_screen = {
    "screen", .help = "x and y are the desktop's, as in a control's bounds", {SBX_BOOL}};

static const struct sbx_param operation = {"operation", .help = "Its id", .traits = SBX_REQUIRED,
                                           .audience = SBX_FOR_MCP, .other_name = "id"};
static const struct sbx_param cancel = {
    "cancel", .help = "End its work", {SBX_BOOL}, .audience = SBX_FOR_MCP};
static const struct sbx_param timeout = {
    "timeout", .help = "Wait no longer than this", {SBX_DURATION}, .audience = SBX_FOR_MCP};
static const struct sbx_field operation_fields[] = {
    {"tool", "string"}, {"state", "string"}, {"progress", "string"}, {"result", "object"}, {NULL}};

const struct sbx_op sbx_mcp_op_operation = {
    .summary = "Show an operation's state, and its result once it has one",
    .params = SBX_PARAMS(&operation, &cancel),
    .audience = SBX_FOR_MCP,
    .tools = SBX_TOOLS({"operation", SBX_TOOLSET_BOTH, SBX_DESTRUCTIVE | SBX_IDEMPOTENT}),
    .fields = operation_fields,
};

const struct sbx_op sbx_mcp_op_wait = {
    .summary = "Wait for an operation and return its result",
    .params = SBX_PARAMS(&operation, &timeout),
    .audience = SBX_FOR_MCP,
    .tools = SBX_TOOLS({"wait", SBX_TOOLSET_BOTH, SBX_READ_ONLY,
                        "If it is still running afterwards, wait again."}),
    .fields = operation_fields,
};

int sbx_mcp_parse_toolsets(const char *text, unsigned *out, struct sbx_error *err)
{
    static const struct sbx_choice names[] = {{"apps"}, {"code"}, {NULL}};
    unsigned toolsets = 0;
    do {
        size_t length = strcspn(text, ", ");
        SBX_AUTO_FREE char *word = sbx_format("%.*s", (int)length, text);
        SBX_AUTO_JSON json_t *name = NULL;
        if (!word)
            return sbx_fail_memory(err);
        if (sbx_value_from_text(&(struct sbx_type){SBX_CHOICE, names}, word, &name, err) < 0)
            return sbx_fail_within(err, "--toolsets");
        for (size_t i = 0; names[i].name; i++)
            toolsets |= (unsigned)sbx_equal(json_string_value(name), names[i].name) << i;
        text += length + strspn(text + length, ", ");
    } while (*text);
    *out = toolsets;
    return 0;
}

static bool offers_param(struct sbx_mcp_tool tool, const struct sbx_param *param)
{
    bool is_host_path = param->traits & SBX_HOST_INPUT && !(param->traits & SBX_OR_GUEST_FILE);
    return param->audience & SBX_FOR_MCP && (!tool.is_remote || !tool.op->run ||
                                             (param->audience & SBX_FOR_REMOTE && !is_host_path));
}

static bool offers_tool(struct sbx_mcp_tool tool)
{
    if (!tool.is_remote || !tool.op->run)
        return tool.op->audience & SBX_FOR_MCP;
    for (const struct sbx_param *const *param = tool.op->params; param && *param; param++)
        if ((*param)->traits & SBX_REQUIRED && (*param)->traits & SBX_HOST_INPUT)
            return false;
    return (tool.op->audience & SBX_FOR_AGENTS) == SBX_FOR_AGENTS &&
           !(tool.declared->traits & SBX_NEEDS_ROOTS);
}

bool sbx_mcp_tool_at(const struct sbx_mcp_catalog *catalog, size_t index, struct sbx_mcp_tool *out)
{
    static const struct sbx_op *const own[] = {&sbx_mcp_op_operation, &sbx_mcp_op_wait, NULL};
    const struct sbx_op *const *lists[] = {catalog->ops, own};
    for (size_t i = 0; i < SBX_COUNT(lists); i++) {
        for (const struct sbx_op *const *op = lists[i]; *op; op++) {
            for (const struct sbx_tool *tool = (*op)->tools; tool && tool->name; tool++) {
                struct sbx_mcp_tool each = {*op, tool, catalog->is_remote};
                if (tool->toolsets & catalog->toolsets && offers_tool(each) && index-- == 0) {
                    *out = each;
                    return true;
                }
            }
        }
    }
    return false;
}

int sbx_mcp_find_tool(const struct sbx_mcp_catalog *catalog, const char *name,
                      struct sbx_mcp_tool *out, struct sbx_error *err)
{
    bool has_prefix = sbx_starts_with(name, SBX_TOOL_PREFIX);
    struct sbx_suggestion suggestion = {has_prefix ? name + strlen(SBX_TOOL_PREFIX) : name};
    struct sbx_mcp_tool tool;
    for (size_t i = 0; sbx_mcp_tool_at(catalog, i, &tool); i++) {
        if (has_prefix && sbx_equal(suggestion.typed, tool.declared->name)) {
            *out = tool;
            return 0;
        }
        sbx_suggest(&suggestion, tool.declared->name);
    }
    sbx_fail(err, SBX_NOT_FOUND, "there is no tool \"%.80s\"", name);
    return suggestion.best ? sbx_hint(err, "did you mean " SBX_TOOL_PREFIX "%s?", suggestion.best)
                           : sbx_hint(err, "tools/list names those on offer");
}

const struct sbx_param *sbx_mcp_find_param(const struct sbx_op *op, const char *name)
{
    for (const struct sbx_param *const *param = op->params; param && *param; param++)
        if ((*param)->audience & SBX_FOR_MCP &&
            (sbx_equal(name, (*param)->name) || sbx_equal(name, (*param)->other_name)))
            return *param;
    return NULL;
}

/* The command line also knows backends and network modes that this build has not, to say so. */
static bool is_on_offer(const struct sbx_param *param, const char *choice)
{
    bool found = param != &sbx_param_backend && param != &sbx_param_network;
    for (const struct sbx_backend *const *backend = sbx_backends; *backend && !found; backend++)
        found = param == &sbx_param_backend
                    ? sbx_equal(choice, (*backend)->name)
                    : (*backend)->networks & 1U << sbx_network_from_name(choice);
    return found;
}

/* One plain type each, which every client can pass on to its model. */
static json_t *describe_type(const struct sbx_param *param)
{
    static const char *const type_names[] = {
        [SBX_TEXT] = "string",     [SBX_BOOL] = "boolean",   [SBX_INTEGER] = "integer",
        [SBX_DURATION] = "number", [SBX_MINUTES] = "number", [SBX_CHOICE] = "string",
    };
    json_t *schema = json_pack("{s:s}", "type", type_names[param->type.kind]);
    for (const struct sbx_choice *choice = param->type.choices; choice && choice->name; choice++)
        if (!choice->means && is_on_offer(param, choice->name))
            sbx_json_append(schema, "enum", json_string(choice->name));
    if (param->shape) {
        json_object_update_new(schema, json_pack("{s:s, s:{}}", "type", "object", "properties"));
        for (const struct sbx_param *const *part = param->shape->params; *part; part++)
            json_object_set_new(json_object_get(schema, "properties"), (*part)->name,
                                describe_type(*part));
    }
    return param->traits & SBX_REPEATED ? json_pack("{s:s, s:o}", "type", "array", "items", schema)
                                        : schema;
}

static json_t *describe_param(const struct sbx_param *param)
{
    SBX_AUTO_BUF struct sbx_buf help = {0};
    sbx_buf_add_text(&help, param == &sbx_param_sandbox ? "Id or name (default: your latest)"
                                                        : param->help);
    if (param->type.kind == SBX_DURATION)
        sbx_buf_add_text(&help, ", in seconds");
    if (param->placeholder && strpbrk(param->placeholder, "=,"))
        sbx_buf_printf(&help, ", as %s", param->placeholder);
    if (param->fallback)
        sbx_buf_printf(&help, " (default: %s)", param->fallback);
    json_t *schema = describe_type(param);
    sbx_json_set_text(schema, "description", sbx_buf_text(&help));
    return schema;
}

/* An operation may have a duration of that name. The two are told apart by their types. */
static json_t *describe_wait(const json_t *own)
{
    if (!own)
        return describe_param(&sbx_mcp_param_wait);
    return json_pack(
        "{s:[{s:s}, {s:s}], s:o}", "anyOf", "type", "number", "type", "boolean", "description",
        sbx_json_format("%s; or %s", sbx_json_text(own, "description"), sbx_mcp_param_wait.help));
}

static json_t *describe_steps(const struct sbx_op *op)
{
    json_t *properties = json_object();
    for (const struct sbx_param *const *param = op->params; param && *param; param++)
        if ((*param)->audience & SBX_FOR_MCP && *param != &sbx_param_sandbox)
            json_object_set_new(properties, (*param)->name, describe_type(*param));
    return json_pack("{s:s, s:{s:s, s:o}, s:s}", "type", "array", "items", "type", "object",
                     "properties", properties, "description",
                     "Several in turn, until one fails. Arguments beside steps apply to each");
}

static json_t *input_schema(struct sbx_mcp_tool tool)
{
    unsigned traits = tool.declared->traits;
    json_t *schema = json_pack("{s:s, s:{}}", "type", "object", "properties");
    json_t *properties = json_object_get(schema, "properties");
    for (const struct sbx_param *const *param = tool.op->params; param && *param; param++) {
        if (!offers_param(tool, *param))
            continue;
        json_object_set_new(properties, (*param)->name, describe_param(*param));
        if ((*param)->traits & SBX_REQUIRED && !(traits & SBX_TAKES_STEPS))
            sbx_json_append(schema, "required", json_string((*param)->name));
    }
    if (traits & SBX_TAKES_STEPS)
        json_object_set_new(properties, "steps", describe_steps(tool.op));
    if (traits & SBX_TAKES_PICTURE)
        json_object_set_new(properties, "max_size", describe_param(&sbx_mcp_param_max_size));
    if (traits & SBX_TAKES_POINT)
        json_object_set_new(properties, "screen", describe_param(&sbx_mcp_param_screen));
    if (traits & SBX_MAY_TAKE_LONG)
        json_object_set_new(properties, "wait", describe_wait(json_object_get(properties, "wait")));
    return schema;
}

static void add_fields(json_t *properties, const struct sbx_field *fields)
{
    for (const struct sbx_field *field = fields; field && field->name; field++) {
        size_t length = strcspn(field->type, "?");
        json_object_set_new(properties, field->name,
                            field->type[length]
                                ? json_pack("{s:[s%, s]}", "type", field->type, length, "null")
                                : json_pack("{s:s}", "type", field->type));
    }
}

/* Nothing is required, because clients hold errors and operations to the same schema. */
static json_t *output_schema(struct sbx_mcp_tool tool)
{
    json_t *properties = json_object();
    add_fields(properties, tool.op->fields);
    if (tool.declared->traits & SBX_TAKES_STEPS)
        add_fields(properties, SBX_FIELDS({"steps", "array"}));
    if (tool.declared->traits & SBX_TAKES_PICTURE)
        add_fields(properties, SBX_FIELDS({"picture", "object"}));
    if (tool.declared->traits & SBX_MAY_TAKE_LONG || !tool.op->run)
        add_fields(properties, SBX_FIELDS({"operation", "string"}));
    add_fields(properties, SBX_FIELDS({"error", "object"}));
    return json_pack("{s:s, s:o}", "type", "object", "properties", properties);
}

static json_t *annotations(unsigned traits)
{
    return json_pack("{s:b, s:b, s:b, s:b}", "readOnlyHint", traits & SBX_READ_ONLY,
                     "destructiveHint", traits & SBX_DESTRUCTIVE, "idempotentHint",
                     traits & (SBX_IDEMPOTENT | SBX_READ_ONLY), "openWorldHint",
                     traits & SBX_OPEN_WORLD);
}

json_t *sbx_mcp_describe_tools(const struct sbx_mcp_catalog *catalog)
{
    json_t *tools = json_array();
    struct sbx_mcp_tool tool;
    for (size_t i = 0; sbx_mcp_tool_at(catalog, i, &tool); i++) {
        const char *advice = tool.declared->advice;
        json_array_append_new(tools,
                              json_pack("{s:s+, s:s++, s:o, s:o, s:o}", "name", SBX_TOOL_PREFIX,
                                        tool.declared->name, "description", tool.op->summary,
                                        advice ? ". " : ".", advice ? advice : "", "inputSchema",
                                        input_schema(tool), "outputSchema", output_schema(tool),
                                        "annotations", annotations(tool.declared->traits)));
    }
    return tools;
}
