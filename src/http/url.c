#include "http/url.h"

#include <string.h>

#include "base/text.h"

#define DIGITS "0123456789"
#define UNRESERVED "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ" DIGITS "-._~"

enum {
    HTTP_PORT = 80,
    HTTPS_PORT = 443
};

static bool parse_port(const char *text, int *out)
{
    int64_t port = 0;
    if (text[strspn(text, DIGITS)] || !sbx_parse_integer(text, &port) || port > UINT16_MAX)
        return false;
    *out = (int)port;
    return true;
}

bool sbx_parse_authority(const char *text, struct sbx_authority *out)
{
    bool has_brackets = *text == '[';
    const char *host = text + has_brackets;
    size_t size = strspn(host, has_brackets ? DIGITS "abcdefABCDEF:." : UNRESERVED);
    if (!size || size >= sizeof out->host ||
        (has_brackets && (host[size] != ']' || !memchr(host, ':', size))))
        return false;
    *out = (struct sbx_authority){.port = -1};
    memcpy(out->host, host, size);
    sbx_to_lower(out->host);
    const char *rest = host + size + has_brackets;
    return !*rest || (*rest == ':' && parse_port(rest + 1, &out->port));
}

bool sbx_is_loopback_host(const char *host)
{
    return sbx_equal_any_case(host, "localhost") || sbx_ends_with_any_case(host, ".localhost") ||
           sbx_equal(host, "::1") ||
           (sbx_starts_with(host, "127.") && !host[strspn(host, DIGITS ".")]);
}

int sbx_parse_url(const char *text, struct sbx_url *out, struct sbx_error *err)
{
    struct sbx_url url = {.is_secure = sbx_starts_with_any_case(text, "https://")};
    if (!url.is_secure && !sbx_starts_with_any_case(text, "http://"))
        return sbx_fail(err, SBX_INVALID_REQUEST, "a URL starts with http:// or https://");
    if (strpbrk(text, "@?#"))
        return sbx_fail(err, SBX_INVALID_REQUEST,
                        "the URL may have no user, password, query or fragment");
    const char *authority = strstr(text, "//") + 2;
    size_t size = strcspn(authority, "/");
    snprintf(url.authority, sizeof url.authority, "%.*s", (int)size, authority);
    if (size >= sizeof url.authority || !sbx_parse_authority(url.authority, &url.at) ||
        url.at.port == 0)
        return sbx_fail(err, SBX_INVALID_REQUEST, "the URL has no valid host and port");
    if (url.at.port < 0)
        url.at.port = url.is_secure ? HTTPS_PORT : HTTP_PORT;

    const char *path = authority + size;
    size = strlen(path);
    if (size >= sizeof url.prefix || path[strspn(path, UNRESERVED "/%")])
        return sbx_fail(err, SBX_INVALID_REQUEST, "the URL has no valid path");
    while (size && path[size - 1] == '/')
        size--;
    memcpy(url.prefix, path, size);
    *out = url;
    return 0;
}

static int hexadecimal_digit(char c)
{
    const char *digits = DIGITS "abcdefABCDEF";
    const char *found = c ? strchr(digits, c) : NULL;
    int index = found ? (int)(found - digits) : -1;
    return index < 16 ? index : index - 6;
}

char *sbx_url_decode(const char *text, size_t size)
{
    SBX_AUTO_BUF struct sbx_buf plain = {0};
    for (size_t i = 0; i < size; i++) {
        int byte = (uint8_t)text[i];
        if (byte == '%') {
            int high = size - i > 2 ? hexadecimal_digit(text[i + 1]) : -1;
            int low = high < 0 ? -1 : hexadecimal_digit(text[i + 2]);
            byte = low < 0 ? 0 : high * 16 + low;
            i += 2;
        }
        if (!byte)
            return NULL;
        sbx_buf_add_char(&plain, (char)byte);
    }
    return sbx_utf8_valid(sbx_buf_text(&plain), plain.size) ? sbx_buf_take(&plain) : NULL;
}

void sbx_buf_add_url_encoded(struct sbx_buf *buf, const char *text)
{
    for (; *text; text++) {
        if (strchr(UNRESERVED, *text))
            sbx_buf_add_char(buf, *text);
        else
            sbx_buf_printf(buf, "%%%02X", (uint8_t)*text);
    }
}

char *sbx_query_value(const char *query, const char *name)
{
    for (const char *item = query; *(item += strspn(item, "&")); item += strcspn(item, "&")) {
        if (!sbx_starts_with(item, name) || item[strlen(name)] != '=')
            continue;
        const char *start = item + strlen(name) + 1;
        SBX_AUTO_FREE char *value = sbx_format("%.*s", (int)strcspn(start, "&"), start);
        sbx_replace_all(value, '+', ' ');
        return value ? sbx_url_decode(value, strlen(value)) : NULL;
    }
    return NULL;
}
