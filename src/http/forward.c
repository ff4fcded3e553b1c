#include "http/forward.h"

#include <string.h>

#include "base/clock.h"
#include "base/json.h"
#include "base/text.h"
#include "http/join.h"
#include "http/websocket.h"

enum {
    RESPONSE_MS = 5 * 60 * 1000, /* until its head */
    MOST_INTERIM_RESPONSES = 8,
};

static const char upgrade_fields[] = "Connection: Upgrade\r\nUpgrade: websocket\r\n";

/* The words of its Connection fields, in lower case, as keys: a head can hold thousands of those
 * and thousands of fields. NULL when out of memory. */
static json_t *connection_options(const struct sbx_http *message)
{
    SBX_AUTO_BUF struct sbx_buf words = {0};
    for (struct sbx_http_field field = {0}; sbx_http_next_field(message, &field);)
        if (sbx_equal_any_case(field.name, "Connection"))
            sbx_buf_add_item(&words, ",", field.value);
    sbx_to_lower(words.data);
    SBX_AUTO_JSON json_t *options = words.failed ? NULL : json_object();
    for (const char *word = sbx_buf_text(&words); *(word += strspn(word, ", \t"));
         word += strcspn(word, ","))
        if (json_object_setn_new_nocheck(options, word, strcspn(word, ",; \t"), json_true()) < 0)
            return NULL;
    return SBX_TAKE(options);
}

/* All but those that concern one connection, and those that we write ourselves. */
static void copy_fields(const struct sbx_http *message, struct sbx_buf *head)
{
    static const char *const own[] = {
        "Connection",        "Keep-Alive", "Proxy-*",          "TE",
        "Transfer-Encoding", "Trailer",    "Upgrade",          "Expect",
        "X-Forwarded-Proto", "Forwarded",  "X-Forwarded-Host", "X-Forwarded-For",
        "Content-Length",    NULL};
    SBX_AUTO_JSON json_t *options = connection_options(message);
    for (struct sbx_http_field field = {0}; sbx_http_next_field(message, &field);) {
        SBX_AUTO_FREE char *name = sbx_copy(field.name);
        sbx_to_lower(name);
        head->failed |= !options || !name;
        if (!sbx_matches_one_of(name, own) && !json_object_get(options, name))
            sbx_buf_printf(head, "%s: %s\r\n", field.name, field.value);
    }
    const char *length = sbx_http_field(message, "Content-Length");
    if (length)
        sbx_buf_printf(head, "Content-Length: %s\r\n", length);
}

static int put(struct sbx_http_connection *to, const struct sbx_buf *bytes, struct sbx_error *err)
{
    return bytes->failed ? sbx_fail_memory(err)
                         : to->stream.write(&to->stream, bytes->data, bytes->size, err);
}

static int send_request(struct sbx_exchange *exchange, struct sbx_http_connection *upstream,
                        const char *scheme, struct sbx_error *err)
{
    struct sbx_http *request = &exchange->request;
    const char *earlier = sbx_http_field(request, "X-Forwarded-For");
    SBX_AUTO_BUF struct sbx_buf bytes = {0};
    sbx_buf_printf(&bytes, "%s %s HTTP/1.1\r\n", exchange->method, exchange->target);
    copy_fields(request, &bytes);
    sbx_buf_printf(&bytes,
                   "X-Forwarded-For: %s%s%s\r\nX-Forwarded-Host: %s\r\nX-Forwarded-Proto: %s\r\n"
                   "%s%s\r\n",
                   earlier ? earlier : "", earlier ? ", " : "", exchange->peer,
                   sbx_http_field(request, "Host"), scheme,
                   request->parser.flags & F_CHUNKED ? "Transfer-Encoding: chunked\r\n" : "",
                   sbx_wants_websocket(exchange) ? upgrade_fields : "Connection: close\r\n");
    request->unframes = false;
    while (bytes.size || bytes.failed) {
        if (put(upstream, &bytes, err) < 0)
            return bytes.failed ? -1 : 0; /* it may have answered without reading it all */
        sbx_buf_truncate(&bytes, 0);
        if (sbx_exchange_read_some(exchange, &bytes, err) < 0)
            return -1;
    }
    return 0;
}

static int read_response(struct sbx_http_connection *upstream, struct sbx_http *response,
                         struct sbx_error *err)
{
    upstream->tcp->read_deadline = sbx_deadline_in(RESPONSE_MS);
    for (int interim = 0; interim < MOST_INTERIM_RESPONSES; interim++) {
        sbx_http_free(response);
        sbx_http_init(response, HTTP_RESPONSE);
        if (sbx_http_read_more(upstream, response, err) < 0)
            return -1;
        if (response->parser.status_code >= 200 || response->parser.status_code == 101) {
            upstream->tcp->read_deadline = SBX_NEVER;
            return 0;
        }
    }
    return sbx_fail(err, SBX_FAILED, "it sent no final response");
}

static void begin_head(const struct sbx_http *response, struct sbx_buf *head)
{
    sbx_buf_printf(head, "HTTP/1.1 %d ", response->parser.status_code);
    sbx_buf_add_printable(head, sbx_buf_text(&response->subject), response->subject.size, "");
    sbx_buf_add_text(head, "\r\n");
    copy_fields(response, head);
}

static int join_websocket(struct sbx_exchange *exchange, struct sbx_http_connection *upstream,
                          const struct sbx_http *response, struct sbx_error *err)
{
    if (!sbx_wants_websocket(exchange) || !sbx_http_lists(response, "Upgrade", "websocket"))
        return sbx_fail(err, SBX_FAILED, "it switched to a protocol that was not asked for");
    SBX_AUTO_BUF struct sbx_buf head = {0};
    begin_head(response, &head);
    sbx_buf_printf(&head, "%s\r\n", upgrade_fields);
    struct sbx_http_connection *client = sbx_exchange_take_over(exchange, 101);
    if (put(client, &head, NULL) == 0)
        sbx_join_streams(&client->stream, &upstream->stream);
    return 0;
}

static void pass_response(struct sbx_exchange *exchange, struct sbx_http_connection *upstream,
                          struct sbx_http *response)
{
    int status = exchange->status = response->parser.status_code;
    bool has_body = !sbx_equal(exchange->method, "HEAD") && status != 204 && status != 304;
    bool has_length = sbx_http_field(response, "Content-Length");
    bool is_chunked = response->parser.flags & F_CHUNKED && exchange->request.parser.http_minor;
    response->unframes = !is_chunked;
    exchange->is_last |= !exchange->request.is_complete || (has_body && !has_length && !is_chunked);

    SBX_AUTO_BUF struct sbx_buf head = {0};
    begin_head(response, &head);
    sbx_buf_printf(&head, "%s%s\r\n",
                   has_body && is_chunked ? "Transfer-Encoding: chunked\r\n" : "",
                   exchange->is_last ? "Connection: close\r\n" : "");
    bool is_whole = put(exchange->connection, &head, NULL) == 0;
    while (is_whole && has_body && !response->is_complete) {
        is_whole = sbx_http_read_more(upstream, response, NULL) == 0 &&
                   put(exchange->connection, &response->body, NULL) == 0;
        sbx_buf_truncate(&response->body, 0);
    }
    exchange->is_last |= !is_whole;
}

int sbx_exchange_forward(struct sbx_exchange *exchange, struct sbx_http_connection *upstream,
                         const char *scheme, struct sbx_error *err)
{
    SBX_AUTO_HTTP struct sbx_http response = {0};
    if (send_request(exchange, upstream, scheme, err) < 0 ||
        read_response(upstream, &response, err) < 0)
        return -1;
    if (response.parser.status_code == 101)
        return join_websocket(exchange, upstream, &response, err);
    const char *coding = sbx_http_field(&response, "Transfer-Encoding");
    if (coding && !(sbx_equal_any_case(coding, "chunked") && response.parser.flags & F_CHUNKED))
        return sbx_fail(err, SBX_FAILED, "its Transfer-Encoding is not plain chunked");
    pass_response(exchange, upstream, &response);
    return 0;
}
