#include "http/message.h"

#include <string.h>

#include "base/text.h"

enum {
    LARGEST_HEAD = 128 << 10
};

static bool is_blank(char c)
{
    return c == ' ' || c == '\t';
}

static int on_subject(llhttp_t *parser, const char *data, size_t size)
{
    sbx_buf_add(&((struct sbx_http *)parser->data)->subject, data, size);
    return HPE_OK;
}

static int on_field(llhttp_t *parser, const char *data, size_t size)
{
    struct sbx_http *http = parser->data;
    if (!http->has_head) /* trailers are dropped */
        sbx_buf_add(&http->fields, data, size);
    return HPE_OK;
}

static int on_field_end(llhttp_t *parser)
{
    return on_field(parser, "", 1);
}

static int on_value_end(llhttp_t *parser)
{
    struct sbx_buf *fields = &((struct sbx_http *)parser->data)->fields;
    while (fields->size && is_blank(fields->data[fields->size - 1]))
        sbx_buf_truncate(fields, fields->size - 1);
    return on_field_end(parser);
}

static int on_head_end(llhttp_t *parser)
{
    ((struct sbx_http *)parser->data)->has_head = true;
    return HPE_PAUSED;
}

static int on_body(llhttp_t *parser, const char *data, size_t size)
{
    struct sbx_http *http = parser->data;
    bool is_chunk = size && parser->flags & F_CHUNKED && !http->unframes;
    if (is_chunk)
        sbx_buf_printf(&http->body, "%zx\r\n", size);
    sbx_buf_add(&http->body, data, size);
    if (is_chunk)
        sbx_buf_add_text(&http->body, "\r\n");
    return HPE_OK;
}

static int on_end(llhttp_t *parser)
{
    struct sbx_http *http = parser->data;
    if (parser->flags & F_CHUNKED && !http->unframes)
        sbx_buf_add_text(&http->body, "0\r\n\r\n");
    http->is_complete = true;
    return HPE_PAUSED;
}

static const llhttp_settings_t callbacks = {
    .on_url = on_subject,
    .on_status = on_subject,
    .on_header_field = on_field,
    .on_header_field_complete = on_field_end,
    .on_header_value = on_field,
    .on_header_value_complete = on_value_end,
    .on_headers_complete = on_head_end,
    .on_body = on_body,
    .on_message_complete = on_end,
};

void sbx_http_init(struct sbx_http *http, llhttp_type_t type)
{
    *http = (struct sbx_http){.largest_head = LARGEST_HEAD};
    llhttp_init(&http->parser, type, &callbacks);
    http->parser.data = http;
}

void sbx_http_free(struct sbx_http *http)
{
    sbx_buf_free(&http->subject);
    sbx_buf_free(&http->fields);
    sbx_buf_free(&http->body);
}

ptrdiff_t sbx_http_feed(struct sbx_http *http, const char *data, size_t size, struct sbx_error *err)
{
    if (http->is_complete)
        return 0;
    bool had_head = http->has_head;
    llhttp_resume(&http->parser);
    llhttp_errno_t outcome = llhttp_execute(&http->parser, data, size);
    if (outcome != HPE_OK && outcome != HPE_PAUSED)
        return sbx_fail(err, SBX_INVALID_REQUEST, "that is not valid HTTP/1.1 (%s)",
                        llhttp_get_error_reason(&http->parser));
    size_t taken = outcome == HPE_OK ? size : (size_t)(llhttp_get_error_pos(&http->parser) - data);
    if (!had_head && (http->head_size += taken) > http->largest_head)
        return sbx_fail(err, SBX_INVALID_REQUEST, "the headers are longer than %zu KiB",
                        http->largest_head >> 10);
    return http->subject.failed || http->fields.failed || http->body.failed ? sbx_fail_memory(err)
                                                                            : (ptrdiff_t)taken;
}

static const char *after(const char *text)
{
    return text + strlen(text) + 1;
}

bool sbx_http_next_field(const struct sbx_http *http, struct sbx_http_field *field)
{
    const char *start = sbx_buf_text(&http->fields);
    const char *end = start + http->fields.size;
    const char *name = field->value ? after(field->value) : start;
    if (name >= end || after(name) >= end)
        return false;
    *field = (struct sbx_http_field){name, after(name)};
    return true;
}

const char *sbx_http_field(const struct sbx_http *http, const char *name)
{
    for (struct sbx_http_field field = {0}; sbx_http_next_field(http, &field);)
        if (sbx_equal_any_case(field.name, name))
            return field.value;
    return NULL;
}

static bool list_has(const char *list, const char *word)
{
    for (const char *item = list; *(item += strspn(item, ", \t")); item += strcspn(item, ","))
        if (sbx_starts_with_any_case(item, word) && strchr(",; \t", item[strlen(word)]))
            return true;
    return false;
}

bool sbx_http_lists(const struct sbx_http *http, const char *name, const char *word)
{
    for (struct sbx_http_field field = {0}; sbx_http_next_field(http, &field);)
        if (sbx_equal_any_case(field.name, name) && list_has(field.value, word))
            return true;
    return false;
}
