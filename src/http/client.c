#include "http/client.h"

#include <string.h>

#include "base/clock.h"
#include "http/tls.h"

enum {
    CONNECT_MS = 15000
};

static bool is_one_word(const char *text)
{
    for (; *text; text++)
        if (*text <= ' ' || *text > '~')
            return false;
    return true;
}

static int compose(const struct sbx_http_request *request, struct sbx_buf *out,
                   struct sbx_error *err)
{
    if (request->token && !is_one_word(request->token))
        return sbx_fail(err, SBX_UNAUTHORIZED, "the token holds a character that no token has");
    if (!is_one_word(request->target))
        return sbx_fail(err, SBX_INVALID_REQUEST, "the request's target is not encoded");
    sbx_buf_printf(out, "%s %s%s HTTP/1.1\r\nHost: %s\r\nUser-Agent: sbx/" SBX_VERSION "\r\n",
                   request->method, request->url->prefix, request->target, request->url->authority);
    if (request->token)
        sbx_buf_printf(out, "Authorization: Bearer %s\r\n", request->token);
    for (const char *const *field = request->fields; field && *field; field++)
        sbx_buf_printf(out, "%s\r\n", *field);
    if (request->json)
        sbx_buf_printf(out, "Content-Type: application/json\r\nContent-Length: %zu\r\n",
                       strlen(request->json));
    sbx_buf_printf(out, "\r\n%s", request->json ? request->json : "");
    return out->failed ? sbx_fail_memory(err) : 0;
}

static int connect_for(const struct sbx_http_request *request, struct sbx_http_connection **out,
                       struct sbx_error *err)
{
    const struct sbx_authority *at = &request->url->at;
    int64_t deadline = SBX_MIN(request->deadline, sbx_deadline_in(CONNECT_MS));
    struct sbx_tcp *tcp = NULL;

    if (sbx_tcp_connect(at->host, at->port, deadline, request->cancel, &tcp, err) < 0)
        return -1;
    tcp->read_deadline = deadline;
    tcp->write_patience = CONNECT_MS;
    if (request->url->is_secure &&
        sbx_tls_start(tcp, at->host, request->authorities, request->cancel, &tcp, err) < 0)
        return -1;
    tcp->read_deadline = request->deadline;
    tcp->write_patience = sbx_time_left(request->deadline);
    return sbx_http_connection_open(tcp, out, err);
}

static int read_response(struct sbx_http_connection *connection,
                         const struct sbx_http_request *request, struct sbx_http *response,
                         struct sbx_error *err)
{
    sbx_http_free(response);
    sbx_http_init(response, HTTP_RESPONSE);
    response->unframes = true;
    while (!response->is_complete) {
        if (sbx_http_read_more(connection, response, err) < 0)
            return -1;
        if (response->body.size > request->largest_body)
            return sbx_fail(err, SBX_INTERNAL, "the answer is larger than %zu KiB",
                            request->largest_body >> 10);
    }
    return 0;
}

static int converse(struct sbx_http_connection *connection, const struct sbx_http_request *request,
                    const struct sbx_buf *text, struct sbx_http *response, struct sbx_error *err)
{
    if (sbx_cancel_check(request->cancel, err) < 0 ||
        connection->stream.write(&connection->stream, text->data, text->size, err) < 0)
        return -1;
    do {
        if (read_response(connection, request, response, err) < 0)
            return -1;
    } while (response->parser.status_code < 200 && response->parser.status_code != 101);
    return 0;
}

static void interrupt(void *stream)
{
    ((struct sbx_stream *)stream)->interrupt(stream);
}

int sbx_http_fetch(const struct sbx_http_request *request, struct sbx_http *response,
                   struct sbx_http_connection **upgraded, struct sbx_error *err)
{
    SBX_AUTO_BUF struct sbx_buf text = {0};
    struct sbx_http_connection *connection = NULL;
    if (compose(request, &text, err) < 0 || connect_for(request, &connection, err) < 0)
        return -1;
    struct sbx_cancel_watch watch = {interrupt, &connection->stream};
    sbx_cancel_watch(request->cancel, &watch);
    int status = converse(connection, request, &text, response, err);
    sbx_cancel_unwatch(request->cancel, &watch);
    if (status < 0)
        sbx_cancel_check(request->cancel, err);
    if (status == 0 && upgraded && response->parser.status_code == 101)
        *upgraded = connection;
    else
        connection->stream.close(&connection->stream);
    return status;
}
