/* Whatever a client sends, a handler sees only requests with one meaning, within the limits; and a
 * WebSocket gives no more than it was sent. The input is also read as a response and as a URL. */
#include "unit/support.h"

#include <assert.h>

#include "base/text.h"
#include "http/exchange.h"
#include "http/websocket.h"

enum {
    LARGEST_BODY = 100
};

struct script {
    struct sbx_tcp tcp;
    const uint8_t *data;
    size_t left;
    size_t step;
};

static ptrdiff_t script_read(struct sbx_stream *stream, void *data, size_t size,
                             struct sbx_error *err)
{
    (void)err;
    struct script *self = (struct script *)stream;
    size_t count = SBX_MIN(SBX_MIN(size, self->step), self->left);
    memcpy(data, self->data, count);
    self->data += count;
    self->left -= count;
    return (ptrdiff_t)count;
}

static int discard(struct sbx_stream *stream, const void *data, size_t size, struct sbx_error *err)
{
    (void)stream, (void)data, (void)size, (void)err;
    return 0;
}

static void do_nothing(void *anything)
{
    (void)anything;
}

static void keep_open(struct sbx_stream *stream)
{
    (void)stream;
}

static struct sbx_http_connection *connection_to(struct script *script, const uint8_t *data,
                                                 size_t size)
{
    struct sbx_http_connection *connection = NULL;
    *script =
        (struct script){{{script_read, discard, keep_open, keep_open}}, data, size, 1 + size % 97};
    int status = sbx_http_connection_open(&script->tcp, &connection, NULL);
    assert(status == 0);
    return connection;
}

static void handle(void *context, struct sbx_exchange *exchange)
{
    (void)context;
    SBX_AUTO_BUF struct sbx_buf body = {0};
    SBX_AUTO_STREAM struct sbx_stream *socket = NULL;
    SBX_AUTO_FREE char *value = sbx_query_value(exchange->query, "a");
    assert(*exchange->path == '/' && sbx_http_field(&exchange->request, "Host"));
    assert(!sbx_http_field(&exchange->request, "Content-Length") ||
           !sbx_http_field(&exchange->request, "Transfer-Encoding"));
    assert(!value || sbx_utf8_valid(value, strlen(value)));
    if (sbx_websocket_accept(exchange, &socket, NULL) == 0)
        return;
    if (sbx_exchange_read_body(exchange, LARGEST_BODY, &body, NULL) == 0)
        assert(body.size <= LARGEST_BODY);
    else
        assert(exchange->refusal >= 400);
}

static void read_as_requests(const uint8_t *data, size_t size)
{
    struct script script;
    struct sbx_http_connection *connection = connection_to(&script, data, size);
    while (sbx_http_await_input(connection, NULL) > 0 &&
           sbx_http_serve_request(connection, &(struct sbx_http_service){handle}, NULL, do_nothing,
                                  NULL))
        continue;
    connection->stream.close(&connection->stream);
}

static void read_as_response(const uint8_t *data, size_t size)
{
    struct script script;
    struct sbx_http_connection *connection = connection_to(&script, data, size);
    SBX_AUTO_HTTP struct sbx_http response;
    sbx_http_init(&response, HTTP_RESPONSE);
    response.unframes = true;
    while (!response.is_complete && sbx_http_read_more(connection, &response, NULL) == 0)
        assert(response.body.size <= size);
    connection->stream.close(&connection->stream);
}

static void read_as_websocket(const uint8_t *data, size_t size, bool is_client)
{
    struct script script;
    struct sbx_http_connection *connection = connection_to(&script, data, size);
    struct sbx_stream *socket = NULL;
    char part[61];
    size_t total = 0;
    ptrdiff_t count = sbx_websocket_open(connection, is_client, &socket, NULL);
    while (count >= 0 && (count = socket->read(socket, part, sizeof part, NULL)) > 0)
        total += (size_t)count;
    assert(total <= size);
    sbx_stream_close(&socket);
    if (!is_client)
        connection->stream.close(&connection->stream);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    read_as_requests(data, size);
    read_as_response(data, size);
    read_as_websocket(data, size, true);
    read_as_websocket(data, size, false);

    SBX_AUTO_BUF struct sbx_buf text = {0};
    struct sbx_url url;
    sbx_buf_add(&text, data, size);
    if (sbx_parse_url(sbx_buf_text(&text), &url, NULL) == 0)
        assert(url.at.port > 0 && !strpbrk(url.authority, " \r\n/@") &&
               !strpbrk(url.prefix, " \r\n"));
    return 0;
}
