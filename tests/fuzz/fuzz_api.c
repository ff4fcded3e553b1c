/* What the server makes of a request's words: a path that fits gives names without NUL, a body that
 * passes is an object, and a file's path or a name that passes cannot climb. */
#include "unit/support.h"

#include <assert.h>
#include <string.h>

#include "base/text.h"
#include "sandbox/session.h"
#include "sandbox/state.h"
#include "server/checks.h"
#include "server/gateway.h"
#include "server/routes.h"
#include "server/tokens.h"

static void check_names(const char *text)
{
    struct sbx_error err;
    if (sbx_is_sandbox_id(text) || sbx_is_subdomain(text) ||
        sbx_check_tenant_name(text, &err) == 0 || sbx_check_sandbox_name(text, &err) == 0)
        assert(*text && !strpbrk(text, "/\\ \n"));

    char domain[] = "t.test";
    SBX_AUTO_JSON json_t *reserved = json_pack("[s]", "api.t.test");
    struct sbx_api api = {.gateway = {.domain = domain, .reserved = reserved}};
    SBX_AUTO_FREE char *label = sbx_tunnel_subdomain(&api, text);
    assert(!label || (sbx_starts_with_any_case(text, label) && !strchr(label, '.') &&
                      !sbx_equal(label, "api")));

    const char *token = sbx_bearer_token(text);
    assert(!token || (*token != ' ' && token[-1] == ' '));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SBX_AUTO_BUF struct sbx_buf buffer = {0};
    sbx_buf_add(&buffer, data, size);
    const char *text = sbx_buf_text(&buffer);
    struct sbx_error err;

    SBX_AUTO_JSON json_t *body = NULL;
    if (sbx_parse_body(text, size, &body, &err) == 0)
        assert(json_is_object(body));

    SBX_AUTO_JSON json_t *names = json_object();
    if (sbx_path_fits("/{id}/f/{path*}", text, names))
        assert(*sbx_json_text(names, "id") &&
               strlen(sbx_json_text(names, "path")) ==
                   json_string_length(json_object_get(names, "path")));

    SBX_AUTO_FREE char *enclosed = sbx_format("/%s/", text);
    if (sbx_is_plain_relative_path(text))
        assert(*text != '/' && !strstr(enclosed, "/../"));

    if (sbx_check_host_and_origin(NULL, "localhost", text, &err) == 0)
        assert(sbx_ends_with_any_case(text, "://localhost"));
    sbx_check_host_and_origin(NULL, text, NULL, &err);
    check_names(text);
    return 0;
}
