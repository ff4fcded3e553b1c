/* Keeps the report of a flow that a client ran, for the live view. It is the client's word, and the
 * view treats the page as it would a guest's. */
#include "base/path.h"
#include "base/text.h"
#include "sandbox/state.h"
#include "server/checks.h"
#include "server/routes.h"
#include "server/tenants.h"

enum {
    LARGEST_BODY = 4 << 20,
    LONGEST_TEXT = 1000,
};

static json_t *summarise(const json_t *sent)
{
    static const char *const keys[] = {"app", "verdict", "reason"};
    json_t *summary = json_pack("{s:i, s:b}", "schema", SBX_SCHEMA, "from_client", true);
    for (size_t i = 0; i < SBX_COUNT(keys); i++)
        json_object_set_new(summary, keys[i],
                            sbx_json_format("%.*s", LONGEST_TEXT, sbx_json_text(sent, keys[i])));
    return summary;
}

static int keep_report(struct sbx_api_call *call, json_t **answer, struct sbx_error *err)
{
    SBX_AUTO_FREE char *run = sbx_run_folder(sbx_tenant_home(call->tenant), call->sandbox);
    SBX_AUTO_FREE char *summary_path = sbx_path_join(run, "out/report.json");
    SBX_AUTO_FREE char *page_path = sbx_path_join(run, "out/report.html");
    SBX_AUTO_BUF struct sbx_buf bytes = {0};
    SBX_AUTO_JSON json_t *sent = NULL;
    if (sbx_exchange_read_body(call->http, LARGEST_BODY, &bytes, err) < 0 ||
        sbx_parse_body(bytes.data, bytes.size, &sent, err) < 0)
        return -1;
    if (!*sbx_json_text(sent, "verdict"))
        return sbx_fail(err, SBX_INVALID_REQUEST, "a report needs a verdict");
    if (!run || !sbx_exists(run))
        return sbx_fail(err, SBX_NOT_FOUND, "the evidence of sandbox %s is gone", call->sandbox);
    if (summary_path && sbx_exists(summary_path))
        return sbx_fail(err, SBX_CONFLICT, "sandbox %s has a report already", call->sandbox);

    SBX_AUTO_JSON json_t *summary = summarise(sent);
    sbx_buf_truncate(&bytes, 0);
    sbx_buf_add_text(&bytes, sbx_json_text(sent, "html"));
    if ((bytes.size && sbx_replace_file(page_path, &bytes, err) < 0) ||
        sbx_json_write_file(summary_path, summary, err) < 0)
        return -1;
    return sbx_json_give(SBX_TAKE(summary), answer, err);
}

const struct sbx_route sbx_route_report = {
    "POST", SBX_SANDBOX_PATH "/report",
    "Keep a client's report, {app, verdict, reason, html}, for the live view; once",
    .reads_own_body = true, .handle = keep_report};
