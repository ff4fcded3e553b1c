#include "server/checks.h"

#include <string.h>

#include "base/text.h"
#include "http/url.h"

/* No public name is all digits and dots, or holds a colon. */
static bool is_address(const char *host)
{
    return strchr(host, ':') || !host[strspn(host, "0123456789.")];
}

static bool is_ours(const json_t *names, const char *host)
{
    for (size_t i = 0; i < json_array_size(names); i++)
        if (sbx_equal_any_case(json_string_value(json_array_get(names, i)), host))
            return true;
    return is_address(host) || sbx_equal(host, "localhost");
}

static bool is_same_origin(const json_t *names, const char *origin, const char *host)
{
    const char *authority = sbx_starts_with(origin, "https://")  ? origin + strlen("https://")
                            : sbx_starts_with(origin, "http://") ? origin + strlen("http://")
                                                                 : NULL;
    if (sbx_equal_any_case(authority, host))
        return true;
    /* A proxy in front may have put the server's address in place of its name. */
    for (size_t i = 0; i < json_array_size(names); i++)
        if (sbx_equal_any_case(json_string_value(json_array_get(names, i)), authority))
            return true;
    return false;
}

int sbx_check_host_and_origin(const json_t *names, const char *host, const char *origin,
                              struct sbx_error *err)
{
    struct sbx_authority at;
    if (!host || !sbx_parse_authority(host, &at))
        return sbx_fail(err, SBX_INVALID_REQUEST, "the request's Host is missing or malformed");
    if (!is_ours(names, at.host)) {
        sbx_fail(err, SBX_DENIED, "this server does not answer to the name %s", at.host);
        return sbx_hint(err, "its operator can add that with `sbx serve --host %s`", at.host);
    }
    if (origin && !is_same_origin(names, origin, host)) {
        sbx_fail(err, SBX_DENIED, "a page from another origin cannot call this server");
        return sbx_hint(err, "call it from a program, with no Origin");
    }
    return 0;
}

const char *sbx_bearer_token(const char *field)
{
    if (!field || !sbx_starts_with_any_case(field, "Bearer "))
        return NULL;
    field += strlen("Bearer");
    return field + strspn(field, " ");
}

static bool is_deeper(json_t *value, int most)
{
    if (!most)
        return json_is_array(value) || json_is_object(value);
    for (size_t i = 0; i < json_array_size(value); i++)
        if (is_deeper(json_array_get(value, i), most - 1))
            return true;
    const char *key = NULL;
    json_t *member = NULL;
    json_object_foreach(value, key, member)
        if (is_deeper(member, most - 1))
            return true;
    return false;
}

int sbx_parse_body(const char *data, size_t size, json_t **out, struct sbx_error *err)
{
    SBX_AUTO_BUF struct sbx_buf text = {0};
    if (size && sbx_decode_text(data, size, &text, err) < 0)
        return sbx_fail_within(err, "the body");
    json_error_t problem;
    SBX_AUTO_JSON json_t *body =
        text.size ? json_loadb(text.data, text.size, JSON_REJECT_DUPLICATES, &problem)
                  : json_object();
    if (!body && !text.size)
        return sbx_fail_memory(err);
    if (body ? is_deeper(body, SBX_DEEPEST_BODY)
             : json_error_code(&problem) == json_error_stack_overflow)
        return sbx_fail(err, SBX_INVALID_REQUEST, "the body is nested more than %d deep",
                        SBX_DEEPEST_BODY);
    if (!body)
        return sbx_fail(err, SBX_INVALID_REQUEST, "the body is not JSON: line %d: %s", problem.line,
                        problem.text);
    if (!json_is_object(body))
        return sbx_fail(err, SBX_INVALID_REQUEST, "the body must be a JSON object");
    return sbx_json_give(SBX_TAKE(body), out, err);
}

bool sbx_is_plain_relative_path(const char *path)
{
    /* Windows drops a name's final dots and spaces. */
    static const char *const climbing[] = {"", "/*", "*.", "*./*", "* ", "* /*", NULL};
    return !strpbrk(path, "\\:") && !sbx_matches_one_of(path, climbing);
}
