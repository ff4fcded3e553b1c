/* Whatever a guest answers, a connection that stays open has carried exactly one response. */
#include "unit/support.h"

#include <assert.h>

#include "http/exchange.h"
#include "http/forward.h"

struct script {
    struct sbx_tcp tcp;
    struct memory_stream said;
    struct sbx_buf heard;
};

static ptrdiff_t say(struct sbx_stream *stream, void *data, size_t size, struct sbx_error *err)
{
    struct sbx_stream *said = &((struct script *)stream)->said.stream;
    return said->read(said, data, SBX_MIN(size, 13), err);
}

static int hear(struct sbx_stream *stream, const void *data, size_t size, struct sbx_error *err)
{
    (void)err;
    sbx_buf_add(&((struct script *)stream)->heard, data, size);
    return 0;
}

static void ignore(struct sbx_stream *stream)
{
    (void)stream;
}

static void forget(struct sbx_stream *stream)
{
    sbx_buf_free(&((struct script *)stream)->said.bytes);
    sbx_buf_free(&((struct script *)stream)->heard);
}

static struct sbx_http_connection *play(struct script *script, const void *bytes, size_t size)
{
    struct sbx_http_connection *connection = NULL;
    *script = (struct script){{{say, hear, ignore, forget}}, memory_stream(bytes, size)};
    if (sbx_http_connection_open(&script->tcp, &connection, NULL) < 0)
        abort();
    return connection;
}

static void forward(void *guest, struct sbx_exchange *exchange)
{
    sbx_exchange_forward(exchange, guest, "http", &(struct sbx_error){0});
}

static void on_head(void *unused)
{
    (void)unused;
}

static void assert_one_response(const struct sbx_buf *bytes)
{
    SBX_AUTO_HTTP struct sbx_http response;
    sbx_http_init(&response, HTTP_RESPONSE);
    ptrdiff_t head = sbx_http_feed(&response, bytes->data, bytes->size, NULL);
    assert(head > 0 && response.has_head);
    size_t rest = bytes->size - (size_t)head;
    if (response.parser.status_code == 204 || response.parser.status_code == 304) {
        assert(rest == 0);
        return;
    }
    assert(sbx_http_feed(&response, bytes->data + head, rest, NULL) == (ptrdiff_t)rest);
    assert(response.is_complete);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char request[] = "GET / HTTP/1.1\r\nHost: a.localhost\r\n\r\n";
    static const char *const beginnings[] = {"", "HTTP/1.1 ", "HTTP/1.1 200 OK\r\nContent-Length: ",
                                             "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n"};
    SBX_AUTO_BUF struct sbx_buf answer = {0};
    sbx_buf_add_text(&answer, beginnings[size % SBX_COUNT(beginnings)]);
    sbx_buf_add(&answer, data, size);

    struct script visitor;
    struct script guest;
    struct sbx_http_connection *near = play(&visitor, BYTES(request));
    struct sbx_http_connection *far = play(&guest, answer.data, answer.size);
    if (sbx_http_serve_request(near, &(struct sbx_http_service){forward, NULL, far}, NULL, on_head,
                               NULL))
        assert_one_response(&visitor.heard);
    near->stream.close(&near->stream);
    far->stream.close(&far->stream);
    return 0;
}
