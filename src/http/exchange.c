#include "http/exchange.h"

#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "http/url.h"

enum {
    BYTES_PER_MS = 64, /* the slowest that a long body may come */
    SMALL_BODY = 16 << 10,
};

/* Fields of which a second one could be read one way here and another way by a proxy. */
static const char *const single_fields[] = {"Host", "Authorization", "Origin", "Transfer-Encoding",
                                            "Expect"};

static const struct {
    int status;
    const char *reason;
} reasons[] = {
    {101, "Switching Protocols"},
    {200, "OK"},
    {201, "Created"},
    {202, "Accepted"},
    {204, "No Content"},
    {302, "Found"},
    {303, "See Other"},
    {304, "Not Modified"},
    {400, "Bad Request"},
    {401, "Unauthorized"},
    {403, "Forbidden"},
    {404, "Not Found"},
    {405, "Method Not Allowed"},
    {406, "Not Acceptable"},
    {408, "Request Timeout"},
    {409, "Conflict"},
    {413, "Content Too Large"},
    {415, "Unsupported Media Type"},
    {417, "Expectation Failed"},
    {421, "Misdirected Request"},
    {422, "Unprocessable Content"},
    {429, "Too Many Requests"},
    {431, "Request Header Fields Too Large"},
    {500, "Internal Server Error"},
    {501, "Not Implemented"},
    {502, "Bad Gateway"},
    {503, "Service Unavailable"},
    {504, "Gateway Timeout"},
    {505, "HTTP Version Not Supported"},
};

static const char *reason_for(int status)
{
    for (size_t i = 0; i < SBX_COUNT(reasons); i++)
        if (reasons[i].status == status)
            return reasons[i].reason;
    return "";
}

static int put(struct sbx_exchange *exchange, const void *data, size_t size, struct sbx_error *err)
{
    struct sbx_stream *stream = &exchange->connection->stream;
    if (stream->write(stream, data, size, err) == 0)
        return 0;
    exchange->is_last = true;
    return -1;
}

static int put_buf(struct sbx_exchange *exchange, const struct sbx_buf *buf, struct sbx_error *err)
{
    exchange->is_last |= buf->failed;
    return buf->failed ? sbx_fail_memory(err) : put(exchange, buf->data, buf->size, err);
}

static bool is_old(const struct sbx_exchange *exchange)
{
    return exchange->request.parser.http_minor == 0;
}

static bool is_head(const struct sbx_exchange *exchange)
{
    return sbx_equal(exchange->method, "HEAD");
}

/* The body's time starts when it is first asked for, as a client may be waiting to be asked. */
static int invite_body(struct sbx_exchange *exchange, struct sbx_error *err)
{
    static const char go_on[] = "HTTP/1.1 100 Continue\r\n\r\n";
    if (exchange->body_deadline)
        return 0;
    exchange->body_deadline = sbx_deadline_in(SBX_HTTP_BODY_MS);
    return sbx_http_field(&exchange->request, "Expect") && !is_old(exchange) && !exchange->status
               ? put(exchange, go_on, strlen(go_on), err)
               : 0;
}

ptrdiff_t sbx_exchange_read_some(struct sbx_exchange *exchange, struct sbx_buf *out,
                                 struct sbx_error *err)
{
    struct sbx_http *request = &exchange->request;
    if (request->is_complete)
        return 0;
    struct sbx_error why = {0};
    int status = invite_body(exchange, &why);
    exchange->connection->tcp->read_deadline = exchange->body_deadline;
    if (status < 0 || sbx_http_read_more(exchange->connection, request, &why) < 0) {
        exchange->refusal = why.code == SBX_TIMEOUT ? 408 : 400;
        return why.code == SBX_TIMEOUT
                   ? sbx_fail(err, SBX_TIMEOUT, "the request's body came too slowly")
                   : sbx_fail(err, SBX_INVALID_REQUEST, "%s", why.message);
    }
    size_t size = request->body.size;
    sbx_buf_add(out, request->body.data, size);
    sbx_buf_truncate(&request->body, 0);
    exchange->body_deadline += (int64_t)size / BYTES_PER_MS;
    return (ptrdiff_t)size;
}

int sbx_exchange_read_body(struct sbx_exchange *exchange, size_t most, struct sbx_buf *out,
                           struct sbx_error *err)
{
    size_t total = 0;
    /* llhttp counts down what is left of the body, or of its chunk. */
    while (total <= most && exchange->request.parser.content_length <= most - total) {
        ptrdiff_t count = sbx_exchange_read_some(exchange, out, err);
        if (count < 0)
            return -1;
        if (count == 0 && !out->failed)
            return 0;
        if (out->failed)
            break;
        total += (size_t)count;
    }
    exchange->refusal = 413;
    return sbx_fail(err, SBX_INVALID_REQUEST, "the request's body is larger than %zu KiB",
                    most >> 10);
}

bool sbx_exchange_is_abandoned(struct sbx_exchange *exchange)
{
    return exchange->connection->tcp->has_hung_up(exchange->connection->tcp);
}

static bool has_control_character(const char *text)
{
    for (; *text; text++)
        if ((uint8_t)*text < ' ' || *text == 0x7F)
            return true;
    return false;
}

void sbx_exchange_add_field(struct sbx_exchange *exchange, const char *name, const char *value)
{
    if (!has_control_character(name) && !has_control_character(value))
        sbx_buf_printf(&exchange->fields, "%s: %s\r\n", name, value);
}

/* All of the head but its framing and its end. */
static void begin_head(struct sbx_exchange *exchange, int status, const char *type,
                       struct sbx_buf *head)
{
    exchange->status = status;
    exchange->is_last |= !exchange->request.is_complete;
    if (type)
        sbx_exchange_add_field(exchange, "Content-Type", type);
    if (exchange->is_last && status != 101)
        sbx_exchange_add_field(exchange, "Connection", "close");
    sbx_buf_printf(head, "HTTP/1.1 %d %s\r\n%s", status, reason_for(status),
                   sbx_buf_text(&exchange->fields));
    head->failed |= exchange->fields.failed;
}

int sbx_exchange_respond(struct sbx_exchange *exchange, int status, const char *type,
                         const void *body, size_t size, struct sbx_error *err)
{
    if (exchange->status)
        return sbx_fail(err, SBX_INTERNAL, "the request has been answered already");
    bool may_have_body = status >= 200 && status != 204 && status != 304;
    SBX_AUTO_BUF struct sbx_buf head = {0};
    begin_head(exchange, status, type, &head);
    if (may_have_body)
        sbx_buf_printf(&head, "Content-Length: %zu\r\n", size);
    sbx_buf_add_text(&head, "\r\n");
    size_t left = may_have_body && !is_head(exchange) ? size : 0;
    if (left <= SMALL_BODY) {
        sbx_buf_add(&head, body, left);
        return put_buf(exchange, &head, err);
    }
    return put_buf(exchange, &head, err) < 0 ? -1 : put(exchange, body, left, err);
}

int sbx_exchange_begin(struct sbx_exchange *exchange, int status, const char *type,
                       struct sbx_error *err)
{
    if (exchange->status)
        return sbx_fail(err, SBX_INTERNAL, "the request has been answered already");
    SBX_AUTO_BUF struct sbx_buf head = {0};
    begin_head(exchange, status, type, &head);
    sbx_buf_add_text(&head, is_old(exchange) ? "\r\n" : "Transfer-Encoding: chunked\r\n\r\n");
    exchange->is_streaming = !is_head(exchange);
    return put_buf(exchange, &head, err);
}

int sbx_exchange_send(struct sbx_exchange *exchange, const void *data, size_t size,
                      struct sbx_error *err)
{
    if (!exchange->is_streaming || !size)
        return 0;
    if (is_old(exchange))
        return put(exchange, data, size, err);
    SBX_AUTO_BUF struct sbx_buf chunk = {0};
    sbx_buf_printf(&chunk, "%zx\r\n", size);
    sbx_buf_add(&chunk, data, size);
    sbx_buf_add_text(&chunk, "\r\n");
    if (put_buf(exchange, &chunk, err) == 0)
        return 0;
    exchange->is_streaming = false; /* with a part missing, it must not look whole */
    return -1;
}

struct sbx_http_connection *sbx_exchange_take_over(struct sbx_exchange *exchange, int status)
{
    exchange->status = status;
    exchange->is_last = true;
    exchange->is_streaming = false;
    exchange->connection->tcp->read_deadline = SBX_NEVER;
    return exchange->connection;
}

static size_t count_fields(const struct sbx_http *request, const char *name)
{
    size_t count = 0;
    for (struct sbx_http_field field = {0}; sbx_http_next_field(request, &field);)
        count += sbx_equal_any_case(field.name, name);
    return count;
}

/* Sets the status with which to refuse the request. */
#define REFUSE(exchange, status, err, ...) \
    ((exchange)->refusal = (status), sbx_fail(err, SBX_INVALID_REQUEST, __VA_ARGS__))

/* What llhttp lets pass, and yet has no single meaning. */
static int check_head(struct sbx_exchange *exchange, struct sbx_error *err)
{
    const struct sbx_http *request = &exchange->request;
    if (request->parser.http_major != 1)
        return REFUSE(exchange, 505, err, "this server speaks HTTP/1.1");
    if (*exchange->target != '/' || strchr(exchange->target, '#'))
        return REFUSE(exchange, 400, err, "the request's target must be a path");
    for (size_t i = 0; i < SBX_COUNT(single_fields); i++)
        if (count_fields(request, single_fields[i]) > 1)
            return REFUSE(exchange, 400, err, "the request has more than one %s", single_fields[i]);
    const char *host = sbx_http_field(request, "Host");
    if (!host || !sbx_parse_authority(host, &(struct sbx_authority){0}))
        return REFUSE(exchange, 400, err, "the request needs a valid Host");
    const char *coding = sbx_http_field(request, "Transfer-Encoding");
    if (coding && (is_old(exchange) || !sbx_equal_any_case(coding, "chunked")))
        return REFUSE(exchange, 400, err, "the only Transfer-Encoding is HTTP/1.1's chunked");
    const char *expectation = sbx_http_field(request, "Expect");
    if (expectation && !sbx_equal_any_case(expectation, "100-continue"))
        return REFUSE(exchange, 417, err, "the only thing to expect is 100-continue");
    return 0;
}

static int read_head(struct sbx_exchange *exchange, struct sbx_buf *path, struct sbx_error *err)
{
    struct sbx_http *request = &exchange->request;
    sbx_http_init(request, HTTP_REQUEST);
    request->unframes = true;
    request->largest_head = SBX_HTTP_LARGEST_HEAD;
    exchange->connection->tcp->read_deadline = sbx_deadline_in(SBX_HTTP_HEAD_MS);
    if (sbx_http_read_more(exchange->connection, request, err) < 0) {
        exchange->refusal = request->head_size > request->largest_head ? 431 : 400;
        if (err->code != SBX_TIMEOUT)
            return -1;
        exchange->refusal = 408;
        return sbx_fail(err, SBX_TIMEOUT, "the request's head took longer than %s",
                        sbx_duration_text(SBX_HTTP_HEAD_MS).text);
    }
    exchange->method = llhttp_method_name(request->parser.method);
    exchange->target = sbx_buf_text(&request->subject);
    size_t size = strcspn(exchange->target, "?");
    sbx_buf_add(path, exchange->target, size);
    exchange->path = sbx_buf_text(path);
    exchange->query = exchange->target + size + (exchange->target[size] == '?');
    exchange->is_last = is_old(exchange) || !llhttp_should_keep_alive(&request->parser);
    /* Fed nothing, a request without a body completes. */
    if (sbx_http_feed(request, "", 0, err) < 0)
        return REFUSE(exchange, 400, err, "%s", err->message);
    return check_head(exchange, err);
}

static void refuse(struct sbx_exchange *exchange, const struct sbx_http_service *service,
                   const struct sbx_error *why)
{
    exchange->is_last = true;
    if (service->refuse)
        service->refuse(service->context, exchange, exchange->refusal, why);
    else
        sbx_exchange_respond(exchange, exchange->refusal, "text/plain; charset=utf-8", why->message,
                             strlen(why->message), NULL);
}

bool sbx_http_serve_request(struct sbx_http_connection *connection,
                            const struct sbx_http_service *service, struct sbx_cancel *stopping,
                            void (*on_head)(void *), void *argument)
{
    static const char last_chunk[] = "0\r\n\r\n";
    struct sbx_exchange exchange = {
        "", "", "", "", connection->tcp->peer, .stopping = stopping, .connection = connection};
    SBX_AUTO_BUF struct sbx_buf path = {0};
    struct sbx_error why = {0};
    if (read_head(&exchange, &path, &why) < 0) {
        refuse(&exchange, service, &why);
    } else {
        on_head(argument);
        service->handle(service->context, &exchange);
    }
    if (!exchange.status)
        sbx_exchange_respond(&exchange, 500, NULL, "", 0, NULL);
    if (exchange.is_streaming && !is_old(&exchange))
        put(&exchange, last_chunk, strlen(last_chunk), NULL);
    sbx_http_free(&exchange.request);
    sbx_buf_free(&exchange.fields);
    return !exchange.is_last;
}
