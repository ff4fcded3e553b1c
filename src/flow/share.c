#include "flow/share.h"

#include "base/debug.h"
#include "base/fs.h"
#include "sandbox/remote/api.h"

enum {
    LARGEST_PAGE = 3 << 20 /* of a larger one, the server gets only the verdict */
};

void sbx_share_report(const struct sbx_session *session, const json_t *result)
{
    if (!session->server)
        return;
    SBX_AUTO_BUF struct sbx_buf page = {0};
    SBX_AUTO_JSON json_t *body =
        json_pack("{s:s, s:s, s:s}", "app", sbx_json_text(result, "app"), "verdict",
                  sbx_json_text(result, "verdict"), "reason", sbx_json_text(result, "reason"));
    if (sbx_read_file(sbx_json_string(result, "report_html"), LARGEST_PAGE, &page, NULL) == 0)
        json_object_set_new(body, "html", sbx_json_from_bytes(page.data, page.size));

    SBX_AUTO_FREE char *target = sbx_remote_sandbox_path(session->id, "/report");
    SBX_AUTO_JSON json_t *answer = NULL;
    struct sbx_error err;
    if (sbx_remote_ask(session->server,
                       (struct sbx_remote_request){"POST", target, body, session->cancel}, &answer,
                       &err) < 0)
        sbx_debug(SBX_DEBUG_INFO, "the server did not take the report: %s", err.message);
}
