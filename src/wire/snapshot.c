#include "wire/snapshot.h"

#include <string.h>

#include "base/text.h"

enum {
    DEPTH_AT = 2,
    NAME_SIZE_AT = 4,
    TEXT_SIZE_AT = 6,
    HEAD_SIZE = 8,
    NUMBER_SIZE = 8,
    SHOWN_BYTES = 16,
    SYMBOL_FOR_NUL = 0x2400,
};

/* The registry's */
enum {
    TYPE_STRING = 1,
    TYPE_EXPANDABLE_STRING = 2,
    TYPE_DWORD = 4,
    TYPE_LINK = 6,
    TYPE_STRINGS = 7,
    TYPE_QWORD = 11,
};

static size_t numbers_of(enum sbx_entry_type type)
{
    return type == SBX_ENTRY_FILE ? 3 : type == SBX_ENTRY_VALUE;
}

static void put_number(uint8_t *at, uint64_t number, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++)
        at[i] = (uint8_t)(number >> 8 * i);
}

static uint64_t number_at(const uint8_t *at, size_t bytes)
{
    uint64_t number = 0;
    while (bytes--)
        number = number << 8 | at[bytes];
    return number;
}

/* Returns where the entry starts, for end_text(). */
static size_t add_head(struct sbx_buf *out, const struct sbx_entry *entry)
{
    const uint64_t numbers[] = {entry->digest, entry->stamp, entry->size};
    uint8_t head[HEAD_SIZE + sizeof numbers] = {(uint8_t)entry->type, entry->unreadable};
    size_t start = out->size;
    put_number(head + DEPTH_AT, entry->depth, 2);
    for (size_t i = 0; i < numbers_of(entry->type); i++)
        put_number(head + HEAD_SIZE + i * NUMBER_SIZE, numbers[i], NUMBER_SIZE);
    sbx_buf_add(out, head, HEAD_SIZE + numbers_of(entry->type) * NUMBER_SIZE);
    return start;
}

/* Cuts what was added since `start` to what a head can count, and puts its size at `size_at`. */
static void end_text(struct sbx_buf *out, size_t start, size_t size_at)
{
    if (out->failed)
        return;
    sbx_buf_truncate(out, SBX_MIN(out->size, start + UINT16_MAX));
    put_number((uint8_t *)out->data + size_at, out->size - start, 2);
}

bool sbx_read_entry(struct sbx_reader *reader, struct sbx_entry *out)
{
    const uint8_t *head = sbx_read_bytes(reader, HEAD_SIZE);
    if (!head || head[0] > SBX_ENTRY_KEY)
        return false;
    *out = (struct sbx_entry){.type = head[0],
                              .unreadable = head[1],
                              .depth = (size_t)number_at(head + DEPTH_AT, 2),
                              .name_size = (size_t)number_at(head + NAME_SIZE_AT, 2),
                              .text_size = (size_t)number_at(head + TEXT_SIZE_AT, 2)};
    uint64_t *numbers[] = {&out->digest, &out->stamp, &out->size};
    for (size_t i = 0; i < numbers_of(out->type); i++)
        *numbers[i] = sbx_read_number(reader, NUMBER_SIZE);
    out->name = sbx_read_bytes(reader, out->name_size + out->text_size);
    if (reader->failed)
        return false;
    out->text = out->name + out->name_size;
    return !memchr(out->name, '\0', out->name_size + out->text_size);
}

/* A NUL inside a name hides an entry from most tools, so it is made to show. */
static void add_utf16(struct sbx_buf *out, struct sbx_utf16 text, uint32_t for_nul)
{
    const uint8_t *bytes = text.bytes;
    size_t count = text.size / 2;
    size_t ascii = 0;
    while (ascii < count && bytes[2 * ascii] - 1U < 0x7F && !bytes[2 * ascii + 1])
        ascii++;
    uint8_t *copy = sbx_buf_extend(out, ascii);
    for (size_t i = 0; copy && i < ascii; i++)
        copy[i] = bytes[2 * i];

    for (size_t i = ascii; i < count; i++) {
        uint32_t unit = (uint32_t)number_at(bytes + 2 * i, 2);
        uint32_t next = i + 1 < count ? (uint32_t)number_at(bytes + 2 * i + 2, 2) : 0;
        bool is_pair = (unit & 0xFC00) == 0xD800 && (next & 0xFC00) == 0xDC00;
        sbx_buf_add_utf8(out, is_pair ? 0x10000 + ((unit & 0x3FF) << 10 | (next & 0x3FF))
                              : (unit & 0xF800) == 0xD800 ? SBX_REPLACEMENT_CHARACTER
                              : unit                      ? unit
                                                          : for_nul);
        i += is_pair;
    }
}

void sbx_buf_add_named_entry(struct sbx_buf *out, struct sbx_entry entry, struct sbx_utf16 name)
{
    size_t head = add_head(out, &entry);
    size_t start = out->size;
    add_utf16(out, name, SYMBOL_FOR_NUL);
    end_text(out, start, head + NAME_SIZE_AT);
}

static void add_string(struct sbx_buf *out, const uint8_t *data, size_t size, bool several)
{
    size = SBX_MIN(size, (size_t)2 * SBX_LONGEST_VALUE_TEXT) & ~(size_t)1;
    while (size && !data[size - 1] && !data[size - 2])
        size -= 2;
    add_utf16(out, (struct sbx_utf16){data, size}, several ? '\n' : SYMBOL_FOR_NUL);
}

static void add_value_text(struct sbx_buf *out, uint32_t type, const uint8_t *data, size_t size)
{
    static const char digits[] = "0123456789abcdef";
    if (type == TYPE_STRING || type == TYPE_EXPANDABLE_STRING || type == TYPE_LINK ||
        type == TYPE_STRINGS) {
        add_string(out, data, size, type == TYPE_STRINGS);
    } else if ((type == TYPE_DWORD && size == 4) || (type == TYPE_QWORD && size == 8)) {
        sbx_buf_printf(out, "%llu", (unsigned long long)number_at(data, size));
    } else {
        for (size_t i = 0; i < SBX_MIN(size, SHOWN_BYTES); i++)
            sbx_buf_add(out, (char[]){digits[data[i] >> 4], digits[data[i] & 15]}, 2);
        sbx_buf_add_text(out, size > SHOWN_BYTES ? "…" : "");
    }
}

void sbx_buf_add_value_entry(struct sbx_buf *out, size_t depth, struct sbx_utf16 name,
                             uint32_t type, const uint8_t *data, size_t size)
{
    size_t head = out->size;
    sbx_buf_add_named_entry(
        out,
        (struct sbx_entry){SBX_ENTRY_VALUE, .depth = depth, .digest = sbx_digest(type, data, size)},
        name);
    size_t start = out->size;
    add_value_text(out, type, data, size);
    end_text(out, start, head + TEXT_SIZE_AT);
}

uint64_t sbx_digest(uint64_t so_far, const void *data, size_t size)
{
    static const uint64_t odd_mixer = 0x9E3779B97F4A7C15;
    uint64_t digest = (so_far + 1) * odd_mixer + size;
    for (size_t at = 0; at < size; at += sizeof digest) {
        uint64_t word = 0;
        if (size - at >= sizeof word)
            memcpy(&word, (const uint8_t *)data + at, sizeof word);
        else
            word = number_at((const uint8_t *)data + at, size - at);
        digest = (digest ^ word) * odd_mixer;
        digest ^= digest >> 32;
    }
    return digest ? digest : 1;
}
