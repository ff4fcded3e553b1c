/* windows and shot */
#include "flow/evidence.h"
#include "ops/table.h"
#include "report/terminal.h"

static int list_windows(const struct sbx_request *request, json_t **result, struct sbx_error *err)
{
    return sbx_session_ask(request->session, "windows", NULL, result, err);
}

static void render_windows(const json_t *result, struct sbx_buf *out)
{
    const json_t *windows = json_object_get(result, "windows");
    if (json_array_size(windows) == 0)
        sbx_line(out, "No window is shown.");
    size_t index = 0;
    const json_t *window = NULL;
    json_array_foreach(windows, index, window) {
        const json_t *bounds = json_object_get(window, "bounds");
        sbx_line(out, "\"%s\", pid %lld, %dx%d at %d,%d%s", sbx_json_text(window, "title"),
                 (long long)sbx_json_int(window, "pid", 0), (int)sbx_json_int(bounds, "width", 0),
                 (int)sbx_json_int(bounds, "height", 0), (int)sbx_json_int(bounds, "x", 0),
                 (int)sbx_json_int(bounds, "y", 0),
                 sbx_json_bool(window, "active") ? ", active" : "");
    }
}

const struct sbx_op sbx_op_windows = {
    .name = "windows",
    .group = SBX_GROUP_INSIDE,
    .summary = "List a sandbox's windows, front to back",
    .examples = SBX_LIST("sbx windows"),
    .params = SBX_PARAMS(&sbx_param_sandbox),
    .audience = SBX_FOR_ALL,
    .on_sandbox = true,
    .run = list_windows,
    .render = render_windows,
    .tools = SBX_TOOLS({"windows", SBX_TOOLSET_APPS, SBX_READ_ONLY}),
    .fields = SBX_FIELDS({"windows", "array"}),
};

static int shot(const struct sbx_request *request, json_t **result, struct sbx_error *err)
{
    if (sbx_take_screenshot(request->session, request->args, result, err) < 0)
        return -1;
    sbx_json_append(*result, "screenshots", json_string(sbx_json_text(*result, "path")));
    return 0;
}

static void render_shot(const json_t *result, struct sbx_buf *out)
{
    sbx_line(out, "%s", sbx_json_text(result, "path"));
}

const struct sbx_op sbx_op_shot = {
    .name = "shot",
    .other_name = "screenshot",
    .group = SBX_GROUP_INSIDE,
    .summary = "Take a screenshot of a sandbox's desktop, or of one window",
    .examples = SBX_LIST("sbx shot", "sbx shot --window Hello"),
    .params = SBX_PARAMS(&sbx_param_window, &sbx_param_pid, &sbx_param_sandbox),
    .audience = SBX_FOR_ALL,
    .on_sandbox = true,
    .run = shot,
    .render = render_shot,
    .tools = SBX_TOOLS({"screenshot", SBX_TOOLSET_APPS, SBX_READ_ONLY | SBX_TAKES_PICTURE}),
    .fields = SBX_FIELDS({"path", "string"}, {"width", "integer"}, {"height", "integer"},
                         {"bounds", "object"}),
};
