#include "base/buf.h"

#include <string.h>

void sbx_buf_free(struct sbx_buf *buf)
{
    free(buf->data);
    *buf = (struct sbx_buf){0};
}

void *sbx_buf_extend(struct sbx_buf *buf, size_t size)
{
    if (buf->failed || size > SIZE_MAX / 4 - buf->size) {
        buf->failed = true;
        return NULL;
    }
    size_t needed = buf->size + size + 1;
    if (!buf->data || needed > buf->capacity) {
        size_t capacity = SBX_MAX(needed + 63, buf->capacity * 2);
        char *data = realloc(buf->data, capacity);
        if (!data) {
            buf->failed = true;
            return NULL;
        }
        buf->data = data;
        buf->capacity = capacity;
    }
    char *room = buf->data + buf->size;
    buf->size += size;
    buf->data[buf->size] = '\0';
    return room;
}

void sbx_buf_add(struct sbx_buf *buf, const void *data, size_t size)
{
    void *room = sbx_buf_extend(buf, size);
    if (room && size)
        memcpy(room, data, size);
}

void sbx_buf_add_char(struct sbx_buf *buf, char c)
{
    sbx_buf_add(buf, &c, 1);
}

void sbx_buf_add_text(struct sbx_buf *buf, const char *text)
{
    sbx_buf_add(buf, text, strlen(text));
}

void sbx_buf_add_item(struct sbx_buf *buf, const char *separator, const char *text)
{
    if (buf->size)
        sbx_buf_add_text(buf, separator);
    sbx_buf_add_text(buf, text);
}

void sbx_buf_add_number(struct sbx_buf *buf, uint64_t number, size_t bytes)
{
    uint8_t *room = sbx_buf_extend(buf, bytes);
    for (size_t i = 0; room && i < bytes; i++)
        room[i] = (uint8_t)(number >> (8 * i));
}

void sbx_buf_add_base64(struct sbx_buf *buf, const void *data, size_t size)
{
    static const char digits[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/=";
    enum {
        PADDING = 64
    };
    const uint8_t *bytes = data;
    char *room = sbx_buf_extend(buf, (size + 2) / 3 * 4);
    for (size_t i = 0; room && i < size; i += 3) {
        size_t left = size - i;
        uint32_t group =
            bytes[i] << 16 | (left > 1 ? bytes[i + 1] << 8 : 0) | (left > 2 ? bytes[i + 2] : 0);
        for (size_t j = 0; j < 4; j++)
            *room++ = digits[j <= left ? group >> (18 - 6 * j) & 63 : PADDING];
    }
}

void sbx_buf_vprintf(struct sbx_buf *buf, const char *format, va_list args)
{
    char trial[256]; /* most texts fit, and are formatted only once */
    va_list again;
    va_copy(again, args);
    int length = vsnprintf(trial, sizeof trial, format, again);
    va_end(again);
    char *room = length < 0 ? NULL : sbx_buf_extend(buf, (size_t)length);
    if (!room)
        buf->failed = true;
    else if ((size_t)length < sizeof trial)
        memcpy(room, trial, (size_t)length);
    else
        vsnprintf(room, (size_t)length + 1, format, args);
}

void sbx_buf_printf(struct sbx_buf *buf, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    sbx_buf_vprintf(buf, format, args);
    va_end(args);
}

void sbx_buf_truncate(struct sbx_buf *buf, size_t size)
{
    if (size < buf->size) {
        buf->size = size;
        buf->data[size] = '\0';
    }
}

const char *sbx_buf_text(const struct sbx_buf *buf)
{
    return buf->data ? buf->data : "";
}

char *sbx_buf_take(struct sbx_buf *buf)
{
    char *text = sbx_buf_extend(buf, 0) ? SBX_TAKE(buf->data) : NULL;
    sbx_buf_free(buf);
    return text;
}

bool sbx_buf_equal(const struct sbx_buf *a, const struct sbx_buf *b)
{
    return a->size == b->size && memcmp(sbx_buf_text(a), sbx_buf_text(b), a->size) == 0;
}

const void *sbx_read_bytes(struct sbx_reader *reader, size_t size)
{
    if (reader->failed || reader->position > reader->size ||
        size > reader->size - reader->position) {
        reader->failed = true;
        return NULL;
    }
    const void *bytes = reader->data + reader->position;
    reader->position += size;
    return bytes;
}

uint64_t sbx_read_number(struct sbx_reader *reader, size_t bytes)
{
    const uint8_t *data = sbx_read_bytes(reader, bytes);
    uint64_t number = 0;
    for (size_t i = 0; data && i < bytes; i++)
        number |= (uint64_t)data[i] << (8 * i);
    return number;
}
