#include "net/http.h"

#include <string.h>

#include "base/text.h"

enum {
    HTTP_PORT = 80,
    FIRST_FINAL_STATUS = 200
};

static const char scheme[] = "http://";

static const char *const for_one_hop[] = {"Connection", "Keep-Alive", "Proxy-*", "TE",
                                          "Trailer",    "Upgrade",    NULL};
static const char *const framing[] = {"Content-Length", "Transfer-Encoding", NULL};

/* What follows the host in a URL. */
static const char *path_of(const struct sbx_http *request)
{
    const char *authority = request->subject.data + strlen(scheme);
    return authority + strcspn(authority, "/?#");
}

int sbx_http_destination(const struct sbx_http *request, struct sbx_endpoint *out,
                         struct sbx_error *err)
{
    const char *target = sbx_buf_text(&request->subject);
    bool tunnels = request->parser.method == HTTP_CONNECT;
    if (request->parser.http_major != 1 || !(tunnels || sbx_starts_with_any_case(target, scheme)))
        return sbx_fail(err, SBX_INVALID_REQUEST,
                        "this is a proxy, for http:// URLs and CONNECT over HTTP/1");
    const char *start = tunnels ? target : target + strlen(scheme);
    SBX_AUTO_FREE char *authority =
        sbx_format("%.*s", tunnels ? INT32_MAX : (int)(path_of(request) - start), start);
    if (!authority || !sbx_parse_endpoint(authority, out) || (tunnels && !out->port))
        return sbx_fail(err, SBX_INVALID_REQUEST, "that names no valid host and port");
    if (!out->port)
        out->port = HTTP_PORT;
    return 0;
}

static void add_fields(const struct sbx_http *http, struct sbx_buf *out)
{
    bool is_request = http->parser.type == HTTP_REQUEST;
    for (struct sbx_http_field field = {0}; sbx_http_next_field(http, &field);) {
        const char *name = field.name;
        bool is_ours =
            is_request && (sbx_equal_any_case(name, "Host") || sbx_matches_one_of(name, framing));
        if (!is_ours && !sbx_matches_one_of(name, for_one_hop))
            sbx_buf_printf(out, "%s: %s\r\n", name, field.value);
    }
}

static void add_request_line(const struct sbx_http *request, const char *host, bool for_proxy,
                             struct sbx_buf *out)
{
    sbx_buf_printf(out, "%s ", llhttp_method_name(request->parser.method));
    if (request->parser.method == HTTP_CONNECT) {
        sbx_buf_add_text(out, host);
    } else {
        const char *path = path_of(request);
        if (for_proxy)
            sbx_buf_printf(out, "%s%s", scheme, host);
        sbx_buf_printf(out, "%s%.*s", *path == '/' ? "" : "/", (int)strcspn(path, "#"), path);
    }
    sbx_buf_printf(out, " HTTP/1.%d\r\nHost: %s\r\n", request->parser.http_minor > 0, host);
}

void sbx_http_write_request(const struct sbx_http *request, const struct sbx_endpoint *to,
                            const char *credentials, struct sbx_buf *out)
{
    bool tunnels = request->parser.method == HTTP_CONNECT;
    struct sbx_endpoint shown = *to;
    if (!tunnels && shown.port == HTTP_PORT)
        shown.port = 0;
    add_request_line(request, sbx_endpoint_text(&shown).text, credentials, out);
    if (credentials && *credentials)
        sbx_buf_printf(out, "Proxy-Authorization: Basic %s\r\n", credentials);
    if (!tunnels) {
        add_fields(request, out);
        if (request->parser.flags & F_CHUNKED)
            sbx_buf_add_text(out, "Transfer-Encoding: chunked\r\n");
        else if (request->parser.flags & F_CONTENT_LENGTH)
            sbx_buf_printf(out, "Content-Length: %llu\r\n",
                           (unsigned long long)request->parser.content_length);
        sbx_buf_add_text(out, "Connection: close\r\n");
    }
    sbx_buf_add_text(out, "\r\n");
}

void sbx_http_write_response(const struct sbx_http *response, struct sbx_buf *out)
{
    int status = response->parser.status_code;
    sbx_buf_printf(out, "HTTP/1.1 %03d %s\r\n", status, sbx_buf_text(&response->subject));
    add_fields(response, out);
    sbx_buf_add_text(out, status < FIRST_FINAL_STATUS ? "\r\n" : "Connection: close\r\n\r\n");
}
