/* The encoding half of text.h. */
#include <string.h>

#include "base/text.h"

static size_t sequence_length(uint8_t lead)
{
    return lead < 0x80   ? 1
           : lead < 0xC2 ? 0
           : lead < 0xE0 ? 2
           : lead < 0xF0 ? 3
           : lead < 0xF5 ? 4
                         : 0;
}

static bool is_continuation(char byte)
{
    return ((uint8_t)byte & 0xC0) == 0x80;
}

static bool is_surrogate(uint32_t unit)
{
    return unit >= 0xD800 && unit <= 0xDFFF;
}

int32_t sbx_utf8_next(const char *text, size_t size, size_t *position)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    size_t start = (*position)++;
    uint8_t lead = (uint8_t)text[start];
    size_t length = sequence_length(lead);
    if (length == 1)
        return lead;
    if (length == 0 || length > size - start)
        return -1;
    uint32_t character = lead & (0x7FU >> length);
    for (size_t i = 1; i < length; i++) {
        if (!is_continuation(text[start + i]))
            return -1;
        character = character << 6 | ((uint8_t)text[start + i] & 0x3F);
    }
    if (character < smallest[length] || character > 0x10FFFF || is_surrogate(character))
        return -1;
    *position = start + length;
    return (int32_t)character;
}

bool sbx_utf8_valid(const char *text, size_t size)
{
    for (size_t position = 0; position < size;)
        if (sbx_utf8_next(text, size, &position) < 0)
            return false;
    return true;
}

size_t sbx_utf8_whole(const char *text, size_t size)
{
    for (size_t back = 1; back <= 3 && back <= size; back++)
        if (!is_continuation(text[size - back]))
            return sequence_length((uint8_t)text[size - back]) > back ? size - back : size;
    return size;
}

void sbx_buf_add_utf8(struct sbx_buf *buf, uint32_t character)
{
    static const uint8_t leads[] = {0x00, 0xC0, 0xE0, 0xF0};
    int more = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
    sbx_buf_add_char(buf, (char)(leads[more] | character >> (6 * more)));
    while (more--)
        sbx_buf_add_char(buf, (char)(0x80 | (character >> (6 * more) & 0x3F)));
}

void sbx_buf_add_valid(struct sbx_buf *buf, const char *text, size_t size)
{
    size_t copied = 0;
    for (size_t position = 0; position < size;) {
        if (sbx_utf8_next(text, size, &position) >= 0)
            continue;
        sbx_buf_add(buf, text + copied, position - 1 - copied);
        sbx_buf_add_utf8(buf, SBX_REPLACEMENT_CHARACTER);
        copied = position;
    }
    if (copied < size)
        sbx_buf_add(buf, text + copied, size - copied);
}

static bool reorders_text(int32_t character)
{
    return (character >= 0x202A && character <= 0x202E) ||
           (character >= 0x2066 && character <= 0x2069);
}

void sbx_buf_add_printable(struct sbx_buf *buf, const char *text, size_t size, const char *allowed)
{
    for (size_t position = 0; position < size;) {
        int32_t character = sbx_utf8_next(text, size, &position);
        bool control = character < 0x20 || (character >= 0x7F && character < 0xA0);
        if (character < 0)
            sbx_buf_add_utf8(buf, SBX_REPLACEMENT_CHARACTER);
        else if (reorders_text(character))
            sbx_buf_printf(buf, "\\u%04X", (unsigned)character);
        else if (!control || (character && strchr(allowed, character)))
            sbx_buf_add_utf8(buf, (uint32_t)character);
        else if (character == '\n' || character == '\r' || character == '\t')
            sbx_buf_add_text(buf, character == '\n' ? "\\n" : character == '\r' ? "\\r" : "\\t");
        else
            sbx_buf_printf(buf, "\\x%02X", (unsigned)character);
    }
}

enum encoding {
    UTF8,
    UTF16_LITTLE,
    UTF16_BIG
};

/* Without a BOM, UTF-16 shows in the zero half of each ASCII character. */
static enum encoding detect_encoding(const uint8_t *bytes, size_t size)
{
    if (size >= 2 && bytes[0] == 0xFF && bytes[1] == 0xFE)
        return UTF16_LITTLE;
    if (size >= 2 && bytes[0] == 0xFE && bytes[1] == 0xFF)
        return UTF16_BIG;
    size_t zeros[2] = {0, 0};
    for (size_t i = 0; i < size; i++)
        zeros[i % 2] += bytes[i] == 0;
    if (size % 2 || (zeros[0] + zeros[1]) * 8 <= size)
        return UTF8;
    return zeros[1] > zeros[0] ? UTF16_LITTLE : UTF16_BIG;
}

static uint32_t next_unit(const uint8_t *bytes, size_t *position, enum encoding encoding)
{
    const uint8_t *pair = bytes + *position;
    *position += 2;
    return encoding == UTF16_BIG ? pair[0] << 8 | pair[1] : pair[1] << 8 | pair[0];
}

static int32_t next_character(const uint8_t *bytes, size_t size, size_t *position,
                              enum encoding encoding)
{
    if (encoding == UTF8)
        return sbx_utf8_next((const char *)bytes, size, position);
    if (size - *position < 2)
        return -1;
    uint32_t high = next_unit(bytes, position, encoding);
    if (!is_surrogate(high))
        return (int32_t)high;
    if (high >= 0xDC00 || size - *position < 2)
        return -1;
    uint32_t low = next_unit(bytes, position, encoding);
    if (low < 0xDC00 || low > 0xDFFF)
        return -1;
    return (int32_t)(0x10000 + ((high - 0xD800) << 10) + (low - 0xDC00));
}

/* Whether decoding would change nothing, as with nearly every file. */
static bool is_plain_ascii(const uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if (bytes[i] == 0 || bytes[i] == '\r' || bytes[i] >= 0x80)
            return false;
    return true;
}

int sbx_decode_text(const void *bytes, size_t size, struct sbx_buf *out, struct sbx_error *err)
{
    if (is_plain_ascii(bytes, size)) {
        sbx_buf_add(out, bytes, size);
        return out->failed ? sbx_fail_memory(err) : 0;
    }
    enum encoding encoding = detect_encoding(bytes, size);
    size_t line = 1;
    int32_t previous = -1;
    for (size_t position = 0; position < size;) {
        int32_t character = next_character(bytes, size, &position, encoding);
        if (character <= 0) {
            sbx_fail(err, SBX_INVALID_REQUEST, "line %zu is not UTF-8 or UTF-16 text", line);
            return sbx_hint(err, "save the file as UTF-8");
        }
        bool is_bom = character == 0xFEFF && previous == -1;
        bool ends_crlf = character == '\n' && previous == '\r';
        previous = character;
        if (is_bom || ends_crlf)
            continue;
        line += character == '\r' || character == '\n';
        sbx_buf_add_utf8(out, character == '\r' ? '\n' : (uint32_t)character);
    }
    return sbx_buf_extend(out, 0) ? 0 : sbx_fail_memory(err);
}

static void add_unit(struct sbx_buf *out, uint32_t unit, enum encoding encoding)
{
    sbx_buf_add_number(out, encoding == UTF16_BIG ? unit >> 8 | unit << 8 : unit, 2);
}

static void add_encoded(struct sbx_buf *out, uint32_t character, enum encoding encoding)
{
    if (encoding == UTF8) {
        sbx_buf_add_utf8(out, character);
    } else if (character < 0x10000) {
        add_unit(out, character, encoding);
    } else {
        add_unit(out, 0xD800 + ((character - 0x10000) >> 10), encoding);
        add_unit(out, 0xDC00 + (character & 0x3FF), encoding);
    }
}

/* Moves past `wanted` if that comes next. */
static bool skip_character(const uint8_t *bytes, size_t size, size_t *position,
                           enum encoding encoding, int32_t wanted)
{
    size_t after = *position;
    if (after >= size || next_character(bytes, size, &after, encoding) != wanted)
        return false;
    *position = after;
    return true;
}

static const char *first_line_end(const uint8_t *bytes, size_t size, enum encoding encoding)
{
    for (size_t position = 0; position < size;) {
        int32_t character = next_character(bytes, size, &position, encoding);
        if (character == '\r')
            return skip_character(bytes, size, &position, encoding, '\n') ? "\r\n" : "\r";
        if (character == '\n' || character < 0)
            break;
    }
    return "\n";
}

void sbx_insert_text(const void *bytes, size_t size, size_t at, const char *text,
                     struct sbx_buf *out)
{
    enum encoding encoding = detect_encoding(bytes, size);
    size_t split = 0;
    skip_character(bytes, size, &split, encoding, 0xFEFF);
    for (size_t decoded = 0; decoded < at && split < size;) {
        int32_t character = next_character(bytes, size, &split, encoding);
        if (character == '\r')
            skip_character(bytes, size, &split, encoding, '\n');
        decoded += 1U + (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
    }
    sbx_buf_add(out, bytes, split);
    const char *line_end = first_line_end(bytes, size, encoding);
    for (size_t position = 0, length = strlen(text); position < length;) {
        int32_t character = sbx_utf8_next(text, length, &position);
        if (character != '\n')
            add_encoded(out, (uint32_t)character, encoding);
        for (const char *end = line_end; character == '\n' && *end; end++)
            add_encoded(out, (uint32_t)*end, encoding);
    }
    if (split < size)
        sbx_buf_add(out, (const char *)bytes + split, size - split);
}
