/* run and deps */
#include "base/text.h"
#include "flow/app.h"
#include "flow/run.h"
#include "ops/flows.h"
#include "report/report.h"
#include "report/terminal.h"

static const struct sbx_param app = {
    "path", "APP|FOLDER", "The program, or a folder with all that it needs",
    .traits = SBX_POSITIONAL | SBX_REQUIRED | SBX_HOST_INPUT | SBX_OR_GUEST_FILE,
    .audience = SBX_FOR_MCP};
static const struct sbx_param exe = {"exe", "NAME", "Which program in the folder",
                                     .audience = SBX_FOR_MCP};
static const struct sbx_param console = {
    "console",
    NULL,
    "Wait for it to exit, as for a console program; --no-console judges by its window",
    {SBX_BOOL},
    .audience = SBX_FOR_MCP};
static const struct sbx_param wait = {"wait",
                                      "T",
                                      "How long a window app must survive",
                                      {SBX_DURATION},
                                      .audience = SBX_FOR_MCP,
                                      .fallback = "2"};
static const struct sbx_param timeout = {
    "timeout",
    "T",
    "How long to wait for its window, its exit, an installer or a script test",
    {SBX_DURATION},
    .audience = SBX_FOR_MCP,
    .fallback = "300"};
static const struct sbx_param test = {
    "test",
    "FILE",
    "A .sbx, .ps1 or .cmd test to run against the app; the run ends when it does",
    .traits = SBX_HOST_INPUT,
    .audience = SBX_FOR_MCP,
    .other_name = "testScript"};
static const struct sbx_param collect = {"collect", "GUEST_PATH",
                                         "Bring this back into the run's out/files",
                                         .traits = SBX_REPEATED, .audience = SBX_FOR_MCP};
static const struct sbx_param provision = {
    "provision", "INSTALLER", "Run this installer first; the machine is then not clean",
    .traits = SBX_REPEATED | SBX_HOST_INPUT, .audience = SBX_FOR_MCP};

static int run_app(const struct sbx_request *request, json_t **result, struct sbx_error *err)
{
    return sbx_perform_testing_flow(sbx_run_app, request, result, err);
}

const struct sbx_op sbx_op_run = {
    .name = "run",
    .group = SBX_GROUP_TESTING,
    .summary = "Test a Windows app on a clean machine, and report",
    .details =
        "Boots a sandbox, copies the file alone or the folder whole to C:\\apps, launches it, "
        "watches it, takes a screenshot and destroys the sandbox. A window app passes when it "
        "shows a responsive window and survives --wait; a console app when it exits 0. What "
        "the backend cannot do faithfully is inconclusive.",
    .examples =
        SBX_LIST("sbx run build/hello.exe", "sbx run dist --test greet.sbx --junit results.xml",
                 "sbx run dist --exe tool.exe --args \"-o C:\\out.zip\" --collect 'C:\\out.zip'",
                 "sbx run 'C:\\windows\\notepad.exe' --offline --keep"),
    .params =
        SBX_PARAMS(&app, &exe, &sbx_param_args, &console, &wait, &timeout, &test, &collect,
                   &provision, &sbx_param_no_debugger, &sbx_param_keep, &sbx_param_keep_on_failure,
                   &sbx_param_open, &sbx_param_junit, &sbx_param_from, SBX_MACHINE_PARAMS),
    .audience = SBX_FOR_MCP,
    .run = run_app,
    .render = sbx_render_summary,
    .exit_status = sbx_status_of_verdict,
    .tools = SBX_TOOLS({"run", SBX_TOOLSET_APPS, SBX_OPEN_WORLD | SBX_MAY_TAKE_LONG,
                        "Boots a sandbox, runs the app and destroys the sandbox. Returns pass, "
                        "fail or inconclusive, with a reason and a screenshot.",
                        "read the report, or call again with keep_on_failure and look around"}),
    .fields = SBX_FIELDS({"verdict", "string"}, {"reason", "string"}, {"sandbox", "string"},
                         {"backend", "string"}, {"duration_ms", "integer"}, {"report", "string"},
                         {"screenshots", "array"}, {"process", "object"}, {"windows", "array"},
                         {"crashes", "array"}, {"missing", "array"}, {"kept", "boolean"}),
};

static int list_deps(const struct sbx_request *request, json_t **result, struct sbx_error *err)
{
    SBX_AUTO_APP struct sbx_app inspected = {0};
    const char *path = sbx_json_text(request->args, "path");
    if (sbx_app_inspect(path, sbx_json_string(request->args, "exe"), &inspected, err) < 0)
        return -1;
    if (!inspected.deps)
        return sbx_fail(err, SBX_INVALID_REQUEST,
                        "%s is a guest's path, and deps reads the host's files", path);
    return sbx_json_give(SBX_TAKE(inspected.deps), result, err);
}

static void render_found(const json_t *result, const char *source, const char *label,
                         struct sbx_buf *out)
{
    SBX_AUTO_BUF struct sbx_buf names = {0};
    size_t api_sets = 0;
    size_t index = 0;
    const json_t *dll = NULL;
    json_array_foreach(json_object_get(result, "dlls"), index, dll) {
        if (!sbx_equal(sbx_json_string(dll, "source"), source))
            continue;
        if (sbx_starts_with_any_case(sbx_json_text(dll, "name"), "api-ms-win-"))
            api_sets++;
        else
            sbx_buf_add_item(&names, ", ", sbx_json_text(dll, "name"));
    }
    if (api_sets)
        sbx_buf_printf(&names, "%s%zu API sets", names.size ? ", " : "", api_sets);
    if (names.size)
        sbx_line(out, "  %s %s", label, names.data);
}

static void render_deps(const json_t *result, struct sbx_buf *out)
{
    const char *dotnet = sbx_json_string(result, "dotnet");
    sbx_line(out, "%s: %s, %s%s%s", sbx_json_text(result, "program"),
             sbx_json_bool(result, "any_cpu") ? "any CPU" : sbx_json_text(result, "architecture"),
             sbx_equal(sbx_json_string(result, "subsystem"), "console") ? "console program"
                                                                        : "window app",
             dotnet ? ", .NET " : "", dotnet ? dotnet : "");
    render_found(result, "app", "ships with it:", out);
    render_found(result, "windows", "from Windows: ", out);

    const json_t *missing = json_object_get(result, "missing");
    sbx_line(out, "%s",
             json_array_size(missing) ? "A clean Windows lacks:"
                                      : "A clean Windows has all that it imports.");
    size_t index = 0;
    const json_t *item = NULL;
    json_array_foreach(missing, index, item) {
        sbx_line(out, "  %s, needed by %s%s", sbx_json_text(item, "name"),
                 sbx_json_text(item, "needed_by"),
                 sbx_json_bool(item, "delay_loaded") ? " on demand" : "");
        if (sbx_json_string(item, "problem"))
            sbx_line(out, "    %s", sbx_json_text(item, "problem"));
        if (sbx_json_string(item, "found_at"))
            sbx_line(out, "    there is one at %s, where Windows does not look",
                     sbx_json_text(item, "found_at"));
        if (sbx_json_string(item, "provided_by"))
            sbx_line(out, "    it comes with %s", sbx_json_text(item, "provided_by"));
    }
}

static int status_of_deps(const json_t *result)
{
    size_t index = 0;
    const json_t *item = NULL;
    json_array_foreach(json_object_get(result, "missing"), index, item)
        if (!sbx_json_bool(item, "delay_loaded"))
            return 1;
    return 0;
}

const struct sbx_op sbx_op_deps = {
    .name = "deps",
    .group = SBX_GROUP_TESTING,
    .summary = "Name what an app needs that a clean Windows lacks, without running it",
    .details =
        "Reads the program's imports, and those of the DLLs that it ships. It cannot see DLLs "
        "that are loaded by name at run time. Exits 1 if the app could not start.",
    .examples = SBX_LIST("sbx deps build/app.exe", "sbx deps dist --exe app.exe --json"),
    .params = SBX_PARAMS(&app, &exe),
    .audience = SBX_FOR_MCP,
    .run = list_deps,
    .render = render_deps,
    .exit_status = status_of_deps,
    .tools = SBX_TOOLS(
        {"deps", SBX_TOOLSET_APPS, SBX_READ_ONLY,
         .recovery =
             "ship what is missing beside the program and pass the folder, or link it statically"}),
    .fields = SBX_FIELDS({"program", "string"}, {"architecture", "string"}, {"subsystem", "string"},
                         {"dotnet", "string?"}, {"dlls", "array"}, {"missing", "array"}),
};
