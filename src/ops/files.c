/* push and pull */
#include "flow/evidence.h"
#include "flow/push.h"
#include "ops/export_test.h"
#include "ops/table.h"
#include "report/terminal.h"

static const struct sbx_param host_path = {"host_path", "HOST_PATH", "A file or folder on the host",
                                           .traits = SBX_POSITIONAL | SBX_REQUIRED | SBX_HOST_INPUT,
                                           .audience = SBX_FOR_MCP | SBX_FOR_TEST};
static const struct sbx_param destination = {"guest_path", "GUEST_PATH",
                                             "Where it goes, or with a final slash the folder it "
                                             "goes into (default: C:\\apps\\, or the workspace)",
                                             .traits = SBX_POSITIONAL, .audience = SBX_FOR_ALL};
static const struct sbx_param source = {
    "guest_path", "GUEST_PATH", "A file or folder in the sandbox",
    .traits = SBX_POSITIONAL | SBX_REQUIRED, .audience = SBX_FOR_ALL};
static const struct sbx_param name = {"name", "NAME", "What to call it (default: its own name)",
                                      .traits = SBX_POSITIONAL, .audience = SBX_FOR_ALL};

static const struct sbx_field copy_fields[] = {
    {"path", "string"}, {"files", "integer"}, {"bytes", "integer"}, {NULL}};

static void render_copy(const json_t *result, struct sbx_buf *out)
{
    long long files = sbx_json_int(result, "files", 0);
    sbx_line(out, "Copied %lld file%s (%lld bytes) to %s", files, files == 1 ? "" : "s",
             (long long)sbx_json_int(result, "bytes", 0), sbx_json_text(result, "path"));
}

static int push(const struct sbx_request *request, json_t **result, struct sbx_error *err)
{
    SBX_AUTO_PAYLOAD struct sbx_payload payload = {0};
    if (sbx_payload_scan(sbx_json_text(request->args, "host_path"), &payload, err) < 0)
        return -1;
    sbx_progress(request->context, "copy %s", payload.name);
    if (sbx_push(request->session, &payload, sbx_json_string(request->args, "guest_path"), result,
                 err) < 0)
        return -1;
    sbx_remember(request, &sbx_op_push,
                 json_pack("{s:s, s:s}", "host_path", payload.tree.root, "guest_path",
                           sbx_json_text(*result, "path")));
    return 0;
}

const struct sbx_op sbx_op_push = {
    .name = "push",
    .group = SBX_GROUP_INSIDE,
    .summary = "Copy a file or folder into a sandbox",
    .examples = SBX_LIST("sbx push dist", "sbx push settings.ini 'C:\\apps\\dist\\'"),
    .params = SBX_PARAMS(&host_path, &destination, &sbx_param_sandbox),
    .audience = SBX_FOR_MCP | SBX_FOR_TEST,
    .on_sandbox = true,
    .run = push,
    .render = render_copy,
    .tools = SBX_TOOLS(
        {"copy_in", SBX_TOOLSET_BOTH, SBX_DESTRUCTIVE | SBX_IDEMPOTENT | SBX_MAY_TAKE_LONG}),
    .fields = copy_fields,
};

static int pull(const struct sbx_request *request, json_t **result, struct sbx_error *err)
{
    const char *path = sbx_json_text(request->args, "guest_path");
    sbx_progress(request->context, "copy %s", path);
    if (sbx_pull(request->session, path, sbx_json_string(request->args, "name"), result, err) < 0)
        return -1;
    sbx_remember(request, &sbx_op_pull, json_deep_copy(request->args));
    return 0;
}

const struct sbx_op sbx_op_pull = {
    .name = "pull",
    .group = SBX_GROUP_INSIDE,
    .summary = "Copy a file or folder out of a sandbox, into its run's out/files",
    .details = "An earlier copy with the same name is kept, with a number added.",
    .examples = SBX_LIST("sbx pull 'C:\\apps\\dist\\app.log'", "sbx pull 'C:\\results' first-try"),
    .params = SBX_PARAMS(&source, &name, &sbx_param_sandbox),
    .audience = SBX_FOR_ALL,
    .on_sandbox = true,
    .run = pull,
    .render = render_copy,
    .tools = SBX_TOOLS({"copy_out", SBX_TOOLSET_BOTH, SBX_MAY_TAKE_LONG}),
    .fields = copy_fields,
};
