#include "unit/support.h"

#include "base/clock.h"
#include "base/text.h"
#include "http/forward.h"
#include "http/websocket.h"

#define HOST "Host: localhost\r\n"

enum {
    LARGEST_BODY = 1024,
    PATIENCE_MS = 30000
};

static struct sbx_http_server *server;
static struct sbx_url url;

static void echo_websocket(struct sbx_exchange *exchange)
{
    SBX_AUTO_STREAM struct sbx_stream *stream = NULL;
    static char data[100000];
    ptrdiff_t count = sbx_websocket_accept(exchange, &stream, NULL);
    while (count >= 0 && (count = stream->read(stream, data, sizeof data, NULL)) > 0)
        count = stream->write(stream, data, (size_t)count, NULL);
}

/* A head near the limit, with as many fields as fit and as many words in Connection. */
static void answer_with_crowded_head(struct sbx_exchange *exchange)
{
    for (int i = 0; i < 16000; i++)
        sbx_exchange_add_field(exchange, "A", "");
    SBX_AUTO_BUF struct sbx_buf words = {0};
    add_repeated(&words, "b,", 24000);
    sbx_buf_add_text(&words, " HOP");
    sbx_exchange_add_field(exchange, "Connection", words.data);
    sbx_exchange_add_field(exchange, "Hop", "Forged");
    sbx_exchange_add_field(exchange, "Hops", "kept");
    sbx_exchange_respond(exchange, 200, NULL, "", 0, NULL);
}

static void forward_to_self(struct sbx_exchange *exchange)
{
    struct sbx_tcp *tcp = NULL;
    struct sbx_http_connection *self = NULL;
    if (sbx_tcp_connect("127.0.0.1", url.at.port, SBX_NEVER, NULL, &tcp, NULL) < 0 ||
        sbx_http_connection_open(tcp, &self, NULL) < 0)
        return;
    sbx_exchange_forward(exchange, self, "http", NULL);
    self->stream.close(&self->stream);
}

static void handle(void *context, struct sbx_exchange *exchange)
{
    (void)context;
    SBX_AUTO_BUF struct sbx_buf body = {0};
    sbx_buf_printf(&body, "<%s %s %s>", exchange->method, exchange->path, exchange->query);
    if (sbx_wants_websocket(exchange)) {
        echo_websocket(exchange);
    } else if (sbx_equal(exchange->path, "/crowded")) {
        bool has_come_round = sbx_http_field(&exchange->request, "X-Forwarded-For");
        (has_come_round ? answer_with_crowded_head : forward_to_self)(exchange);
    } else if (sbx_equal(exchange->path, "/late")) {
        sbx_sleep(50);
        sbx_exchange_respond(exchange, 204, NULL, "", 0, NULL);
    } else if (sbx_equal(exchange->path, "/parts")) {
        sbx_exchange_begin(exchange, 200, "text/plain", NULL);
        sbx_exchange_send(exchange, BYTES("one "), NULL);
        sbx_exchange_send(exchange, BYTES("two"), NULL);
    } else if (sbx_exchange_read_body(exchange, LARGEST_BODY, &body, NULL) < 0) {
        sbx_exchange_respond(exchange, exchange->refusal, NULL, "", 0, NULL);
    } else {
        sbx_exchange_add_field(exchange, "Split", "a\r\nForged: b");
        sbx_exchange_respond(exchange, 200, "text/plain", body.data, body.size, NULL);
    }
}

static int start(void **state)
{
    (void)state;
    int port = 0;
    if (sbx_http_server_start("127.0.0.1", &port, &(struct sbx_http_service){handle}, &server,
                              NULL) < 0)
        return -1;
    SBX_AUTO_FREE char *text = sbx_format("http://localhost:%d", port);
    return sbx_parse_url(text, &url, NULL);
}

static int stop(void **state)
{
    (void)state;
    sbx_http_server_stop(server);
    return 0;
}

static struct sbx_tcp *connect_and_say(const char *text)
{
    struct sbx_error err;
    struct sbx_tcp *tcp = NULL;
    assert_ok(sbx_tcp_connect(url.at.host, url.at.port, SBX_NEVER, NULL, &tcp, &err));
    tcp->read_deadline = sbx_deadline_in(PATIENCE_MS);
    assert_ok(tcp->stream.write(&tcp->stream, text, strlen(text), &err));
    return tcp;
}

static char *all_of(struct sbx_tcp *tcp)
{
    struct sbx_buf answer = {0};
    char data[4096];
    ptrdiff_t count = 0;
    while ((count = tcp->stream.read(&tcp->stream, data, sizeof data, NULL)) > 0)
        sbx_buf_add(&answer, data, (size_t)count);
    assert_int_equal(count, 0);
    return sbx_buf_take(&answer);
}

static void assert_answers(const char *request, const char *pattern)
{
    SBX_AUTO_TCP struct sbx_tcp *tcp = connect_and_say(request);
    tcp->finish(tcp);
    SBX_AUTO_FREE char *answer = all_of(tcp);
    if (!sbx_matches_any_case(answer, pattern) || strstr(answer, "Forged"))
        fail_msg("%s\nwas answered with\n%s", request, answer);
}

static void requests_follow_each_other_on_a_connection(void **state)
{
    (void)state;
    assert_answers("GET /a?b=c HTTP/1.1\r\n" HOST "\r\n"
                   "POST /d HTTP/1.1\r\n" HOST "Content-Length: 2\r\n\r\nef"
                   "HEAD /g HTTP/1.1\r\n" HOST "\r\n"
                   "GET /parts HTTP/1.1\r\n" HOST "\r\n"
                   "PUT /h HTTP/1.1\r\n" HOST "Transfer-Encoding: chunked \r\n"
                   "Expect: 100-continue\r\n\r\n1\r\ni\r\n1\r\nj\r\n0\r\n\r\n",
                   "*<GET /a b=c>*<POST /d >ef*Content-Length: 10\r\n\r\nHTTP/1.1 200*"
                   "4\r\none \r\n3\r\ntwo\r\n0\r\n\r\nHTTP/1.1 100 *<PUT /h >ij");
}

static void what_has_no_single_meaning_is_refused(void **state)
{
    (void)state;
    static const struct {
        int status;
        const char *request;
    } cases[] = {
        {400, "GET / HTTP/1.1\r\n\r\n"},
        {400, "GET / HTTP/1.1\r\n" HOST HOST "\r\n"},
        {400, "GET / HTTP/1.1\r\nHost: a/b\r\n\r\n"},
        {400, "GET / HTTP/1.1\n" HOST "\r\n"},
        {400, "GET / HTTP/1.1\r\n" HOST "A: b\r\n c\r\n\r\n"},
        {400, "GET / HTTP/1.1\r\n" HOST "A : b\r\n\r\n"},
        {400, "GET http://localhost/ HTTP/1.1\r\n" HOST "\r\n"},
        {400, "GET / HTTP/1.1\r\n" HOST},
        {400, "PUT / HTTP/1.1\r\n" HOST "Content-Length: 5\r\n\r\nab"},
        {400, "PUT / HTTP/1.1\r\n" HOST "Content-Length: 1\r\nContent-Length: 2\r\n\r\nab"},
        {400, "PUT / HTTP/1.1\r\n" HOST "Content-Length: 5\r\nTransfer-Encoding: chunked\r\n\r\n"
              "0\r\n\r\n"},
        {400, "PUT / HTTP/1.1\r\n" HOST "Transfer-Encoding: gzip, chunked\r\n\r\n0\r\n\r\n"},
        {400, "PUT / HTTP/1.0\r\n" HOST "Transfer-Encoding: chunked\r\n\r\n0\r\n\r\n"},
        {413, "PUT / HTTP/1.1\r\n" HOST "Content-Length: 1025\r\nExpect: 100-continue\r\n\r\n"},
        {413, "PUT / HTTP/1.1\r\n" HOST "Transfer-Encoding: chunked\r\n\r\nffff\r\nab"},
        {417, "GET / HTTP/1.1\r\n" HOST "Expect: more\r\n\r\n"},
        {505, "GET / HTTP/2.0\r\n" HOST "\r\n"},
    };
    for (size_t i = 0; i < SBX_COUNT(cases); i++) {
        SBX_AUTO_FREE char *pattern =
            sbx_format("HTTP/1.1 %d *Connection: close*", cases[i].status);
        assert_answers(cases[i].request, pattern);
    }
    SBX_AUTO_FREE char *large = sbx_format("GET / HTTP/1.1\r\nA: %0*d", SBX_HTTP_LARGEST_HEAD, 0);
    assert_answers(large, "HTTP/1.1 431 *");
}

static void a_client_gets_whole_and_streamed_answers(void **state)
{
    (void)state;
    struct sbx_error err;
    SBX_AUTO_TCP struct sbx_tcp *stalled = connect_and_say("GET / HT");
    SBX_AUTO_HTTP struct sbx_http response = {0};
    struct sbx_http_request request = {
        &url, "POST", "/a", .json = "{}", .largest_body = 100, .deadline = SBX_NEVER};
    assert_ok(sbx_http_fetch(&request, &response, NULL, &err));
    assert_string_equal(response.body.data, "<POST /a >{}");
    assert_string_equal(sbx_http_field(&response, "content-type"), "text/plain");
    request.target = "/parts";
    assert_ok(sbx_http_fetch(&request, &response, NULL, &err));
    assert_string_equal(response.body.data, "one two");
    request.largest_body = 5;
    assert_fails(sbx_http_fetch(&request, &response, NULL, &err), SBX_INTERNAL, "larger");
    request.token = "a\r\nForged: b";
    assert_fails(sbx_http_fetch(&request, &response, NULL, &err), SBX_UNAUTHORIZED, "character");
}

static void a_wait_that_runs_out_leaves_the_connection_good(void **state)
{
    (void)state;
    struct sbx_error err;
    SBX_AUTO_TCP struct sbx_tcp *tcp = connect_and_say("GET / HTTP/1.0\r\n" HOST);
    tcp->read_deadline = sbx_deadline_in(20);
    assert_fails((int)tcp->stream.read(&tcp->stream, &(char){0}, 1, &err), SBX_TIMEOUT, "timed");
    assert_false(tcp->has_hung_up(tcp));
    tcp->read_deadline = sbx_deadline_in(PATIENCE_MS);
    assert_ok(tcp->stream.write(&tcp->stream, BYTES("\r\n"), &err));
    SBX_AUTO_FREE char *answer = all_of(tcp);
    assert_non_null(strstr(answer, "<GET / >"));
    assert_true(tcp->has_hung_up(tcp));
}

static void a_deadline_may_be_months_away(void **state)
{
    (void)state;
    SBX_AUTO_TCP struct sbx_tcp *tcp = connect_and_say("GET /late HTTP/1.0\r\n" HOST "\r\n");
    tcp->read_deadline = sbx_deadline_in((INT64_C(1) << 32) + 10);
    SBX_AUTO_FREE char *answer = all_of(tcp);
    assert_non_null(strstr(answer, " 204 "));
}

static void a_crowded_head_is_forwarded_quickly(void **state)
{
    (void)state;
    int64_t deadline = sbx_deadline_in(5000);
    assert_answers("GET /crowded HTTP/1.1\r\n" HOST "\r\n", "HTTP/1.1 200 *Hops: kept*");
    assert_true(sbx_time_left(deadline));
}

static void a_websocket_carries_messages_of_every_size(void **state)
{
    (void)state;
    struct sbx_error err;
    SBX_AUTO_HTTP struct sbx_http response = {0};
    SBX_AUTO_STREAM struct sbx_stream *stream = NULL;
    struct sbx_http_request request = {&url, .target = "/", .deadline = SBX_NEVER};
    assert_ok(sbx_websocket_connect(&request, &response, &stream, &err));
    assert_non_null(stream);
    static const size_t sizes[] = {1, 0, 125, 126, 127, 32769, 65535, 65536, 70001};
    static uint8_t sent[70001];
    static uint8_t echoed[sizeof sent];
    uint64_t seed = 1;
    for (size_t i = 0; i < SBX_COUNT(sizes); i++) {
        for (size_t at = 0; at < sizes[i]; at++)
            sent[at] = (uint8_t)next_random(&seed);
        assert_ok(stream->write(stream, sent, sizes[i], &err));
        assert_ok(sbx_stream_read_exactly(stream, echoed, sizes[i], &err));
        assert_memory_equal(echoed, sent, sizes[i]);
    }
}

/* With the key and the frames of RFC 6455's examples: a fragment, a ping, the rest, and then one
 * that is not masked. */
static void a_websocket_speaks_as_the_standard_does(void **state)
{
    (void)state;
    assert_answers("GET / HTTP/1.1\r\n" HOST "Upgrade: WebSocket\r\n"
                   "Connection: keep-alive, Upgrade\r\nSec-WebSocket-Version: 13\r\n"
                   "Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r\n\r\n"
                   "\x01\x83\x37\xfa\x21\x3d\x7f\x9f\x4d"
                   "\x89\x85\x37\xfa\x21\x3d\x7f\x9f\x4d\x51\x58"
                   "\x80\x81\x37\xfa\x21\x3d\x7f"
                   "\x81\x05Hello",
                   "HTTP/1.1 101 *s3pPLMBiTxaQ9kYGzzhZRbK+xOo=\r\n\r\n"
                   "\x82\x03Hel\x8a\x05Hello\x82\x01H\x88\x02\x03\xe8");
}

static void urls_have_one_reading(void **state)
{
    (void)state;
    struct sbx_error err;
    struct sbx_url parsed;
    assert_ok(sbx_parse_url("HTTPS://[::1]/a/b/", &parsed, &err));
    assert_true(parsed.is_secure && parsed.at.port == 443);
    assert_string_equal(parsed.at.host, "::1");
    assert_string_equal(parsed.prefix, "/a/b");
    static const char *const wrong[] = {"localhost",    "http://",      "http://a:b@c",
                                        "http://a:0",   "http://a:+80", "http://a:65536",
                                        "http://a/b c", "http://a?b",   "http://[a]"};
    for (size_t i = 0; i < SBX_COUNT(wrong); i++)
        assert_fails(sbx_parse_url(wrong[i], &parsed, &err), SBX_INVALID_REQUEST, "URL");
    assert_new_string(sbx_query_value("ab=1&a=%C3%a9+%2B&a=2", "a"), "é +");
    assert_null(sbx_query_value("a=%00", "a"));
    assert_null(sbx_query_value("a=%4", "a"));
    assert_true(sbx_is_loopback_host("127.0.0.2"));
    assert_false(sbx_is_loopback_host("127.example.org"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(requests_follow_each_other_on_a_connection),
        cmocka_unit_test(what_has_no_single_meaning_is_refused),
        cmocka_unit_test(a_client_gets_whole_and_streamed_answers),
        cmocka_unit_test(a_wait_that_runs_out_leaves_the_connection_good),
        cmocka_unit_test(a_deadline_may_be_months_away),
        cmocka_unit_test(a_crowded_head_is_forwarded_quickly),
        cmocka_unit_test(a_websocket_carries_messages_of_every_size),
        cmocka_unit_test(a_websocket_speaks_as_the_standard_does),
        cmocka_unit_test(urls_have_one_reading),
    };
    return cmocka_run_group_tests(tests, start, stop);
}
