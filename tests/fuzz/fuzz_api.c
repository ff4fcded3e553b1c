/* What the server makes of a request's words: a path that fits gives names without NUL, a body that
 * passes is an object, and a file's path that passes cannot climb. */
#include "unit/support.h"

#include <assert.h>
#include <string.h>

#include "base/text.h"
#include "server/checks.h"
#include "server/routes.h"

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
    return 0;
}
