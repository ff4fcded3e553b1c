#include "ops/flows.h"

#include "base/system.h"
#include "base/text.h"
#include "ops/test_file.h"
#include "report/report.h"

enum {
    STATUS_FAILED = 1,
    STATUS_INCONCLUSIVE = 3
};

const struct sbx_param sbx_param_keep = {
    "keep", NULL, "Leave the sandbox running", {SBX_BOOL}, .audience = SBX_FOR_MCP};
const struct sbx_param sbx_param_keep_on_failure = {"keep_on_failure",
                                                    NULL,
                                                    "Leave it running unless the app passes",
                                                    {SBX_BOOL},
                                                    .audience = SBX_FOR_MCP};
const struct sbx_param sbx_param_open = {
    "open", NULL, "Open the HTML report afterwards", {SBX_BOOL}};
const struct sbx_param sbx_param_junit = {"junit", "FILE",
                                          "Also write the verdict there, as JUnit XML"};

void sbx_open_report_if_asked(const json_t *args, json_t *result)
{
    struct sbx_error err;
    if (sbx_json_bool(args, "open") &&
        sbx_show_file(sbx_json_text(result, "report_html"), &err) < 0)
        sbx_json_append(result, "notes",
                        sbx_json_format("The report was not opened: %s.", err.message));
}

int sbx_perform_testing_flow(sbx_testing_flow *flow, const struct sbx_request *request,
                             json_t **result, struct sbx_error *err)
{
    SBX_AUTO(sbx_test_free) struct sbx_test *loaded = NULL;
    const char *test_path = sbx_json_string(request->args, "test");
    if (sbx_prepare_junit(sbx_json_string(request->args, "junit"), err) < 0 ||
        (test_path && sbx_test_load(request->context, test_path, &loaded, err) < 0) ||
        flow(request->context, request->args, loaded, result, err) < 0)
        return -1;
    sbx_open_report_if_asked(request->args, *result);
    return 0;
}

int sbx_status_of_verdict(const json_t *result)
{
    if (sbx_went_well(result))
        return 0;
    return sbx_equal(sbx_json_string(result, "verdict"), "fail") ? STATUS_FAILED
                                                                 : STATUS_INCONCLUSIVE;
}
