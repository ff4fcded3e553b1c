#include "sandbox/remote/server_paths.h"

#include <string.h>

#include "base/text.h"

static json_t *hide_in_string(const json_t *string, const char *homes)
{
    const char *rest = json_string_value(string);
    const char *end = rest + json_string_length(string);
    SBX_AUTO_BUF struct sbx_buf shown = {0};
    for (const char *found; (found = strstr(rest, homes)); rest = found + strlen(homes)) {
        sbx_buf_add(&shown, rest, (size_t)(found - rest));
        sbx_buf_add_text(&shown, "server:" SBX_TENANT_HOME_PREFIX);
    }
    if (!shown.size)
        return json_incref((json_t *)string);
    sbx_buf_add(&shown, rest, (size_t)(end - rest));
    return json_stringn(shown.data, shown.size);
}

json_t *sbx_hide_server_paths(const json_t *value, const char *homes)
{
    static const char *const verbatim[] = {"stdout", "stderr", "patch", NULL};
    if (json_is_string(value))
        return hide_in_string(value, homes);
    json_t *copy = json_copy((json_t *)value);
    for (size_t i = 0; i < json_array_size(copy); i++)
        json_array_set_new(copy, i, sbx_hide_server_paths(json_array_get(copy, i), homes));
    for (void *at = json_object_iter(copy); at; at = json_object_iter_next(copy, at))
        if (!sbx_matches_one_of(json_object_iter_key(at), verbatim))
            json_object_iter_set_new(copy, at,
                                     sbx_hide_server_paths(json_object_iter_value(at), homes));
    return copy;
}
