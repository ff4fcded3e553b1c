/* install-test */
#include "flow/install_test.h"
#include "analysis/exclusions.h"
#include "base/text.h"
#include "ops/flows.h"
#include "report/report.h"
#include "report/terminal.h"

static const struct sbx_param setup = {"path", "SETUP", "An .msi, .exe, .cmd or .ps1 installer",
                                       .traits = SBX_POSITIONAL | SBX_REQUIRED | SBX_HOST_INPUT,
                                       .audience = SBX_FOR_MCP};
static const struct sbx_param args = {"args", "TEXT",
                                      "In place of the silent switch; for an MSI, properties",
                                      .traits = SBX_MAY_BE_EMPTY, .audience = SBX_FOR_MCP};
static const struct sbx_param uninstall = {
    "uninstall", "auto|none|COMMAND", "auto (the registered uninstaller), none, or a cmd.exe line",
    .audience = SBX_FOR_MCP, .fallback = "auto"};
static const struct sbx_param uninstall_args = {
    "uninstall_args", "TEXT", "Added to a plain UninstallString", .traits = SBX_MAY_BE_EMPTY,
    .audience = SBX_FOR_MCP};
static const struct sbx_param upgrade_from = {"upgrade_from", "OLD_SETUP",
                                              "Install this older version first",
                                              .traits = SBX_HOST_INPUT, .audience = SBX_FOR_MCP};
static const struct sbx_param test = {"test",
                                      "FILE",
                                      "A .sbx, .ps1 or .cmd test to run once installed",
                                      .traits = SBX_HOST_INPUT,
                                      .audience = SBX_FOR_MCP,
                                      .other_name = "testScript"};
static const struct sbx_param timeout = {"timeout",
                                         "T",
                                         "For each installer, uninstaller or script",
                                         {SBX_DURATION},
                                         .audience = SBX_FOR_MCP,
                                         .fallback = "300"};
static const struct sbx_param fail_on_leftovers = {"fail_on_leftovers",
                                                   NULL,
                                                   "Fail if anything is left over or damaged",
                                                   {SBX_BOOL},
                                                   .audience = SBX_FOR_MCP};

static int check(const json_t *given, struct sbx_error *err)
{
    const char *how = sbx_json_text(given, "uninstall");
    if (sbx_equal(how, "none") && sbx_json_bool(given, "fail_on_leftovers"))
        return sbx_fail(
            err, SBX_INVALID_REQUEST,
            "--fail-on-leftovers could never fail, as --uninstall none removes nothing");
    if (!sbx_equal(how, "auto") && sbx_json_string(given, "uninstall_args"))
        return sbx_fail(
            err, SBX_INVALID_REQUEST,
            "--uninstall-args is for the registered uninstaller, which --uninstall replaces");
    return sbx_check_exclusions(json_object_get(given, "exclude"), err);
}

static int test_installer(const struct sbx_request *request, json_t **result, struct sbx_error *err)
{
    return sbx_perform_testing_flow(sbx_test_installer, request, result, err);
}

const struct sbx_op sbx_op_install_test = {
    .name = "install-test",
    .group = SBX_GROUP_TESTING,
    .summary = "Install and uninstall on a clean machine, and report what is left",
    .details =
        "Takes a snapshot, installs silently, runs the test, stops what was left running, runs the "
        "registered uninstaller and compares. It knows the silent switches of MSI, NSIS, Inno "
        "Setup, Squirrel and WiX bundles. It fails if either step fails or waits on a dialog, if "
        "nothing was installed, or if the program's entry survives.",
    .examples =
        SBX_LIST("sbx install-test app.msi --fail-on-leftovers",
                 "sbx install-test setup-2.0.exe --upgrade-from setup-1.0.exe --test smoke.cmd",
                 "sbx install-test install.cmd --uninstall '\"%SBX_INSTALL_DIR%\\remove.cmd\"'"),
    .params =
        SBX_PARAMS(&setup, &args, &uninstall, &uninstall_args, &upgrade_from, &test, &timeout,
                   &fail_on_leftovers, &sbx_param_exclude, &sbx_param_no_debugger, &sbx_param_keep,
                   &sbx_param_open, &sbx_param_junit, &sbx_param_from, SBX_MACHINE_PARAMS),
    .audience = SBX_FOR_MCP,
    .check = check,
    .run = test_installer,
    .render = sbx_render_summary,
    .exit_status = sbx_status_of_verdict,
    .tools = SBX_TOOLS({"install_test", SBX_TOOLSET_APPS, SBX_OPEN_WORLD | SBX_MAY_TAKE_LONG,
                        .recovery = "read the report, fix the installer and call again"}),
    .fields = SBX_FIELDS({"verdict", "string"}, {"reason", "string"}, {"report", "string"},
                         {"added", "array"}, {"leftovers", "array"}, {"damaged", "array"}),
};
