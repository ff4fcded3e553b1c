/* The state of a Windows guest: its files and its registry, as one tree. Each entry is
 *
 *   u8 type, u8 unreadable, u16 depth, u16 name size, u16 text size, numbers, name, text
 *
 * and what a folder or key holds follows it, one deeper, in any order. The numbers are u64: digest,
 * stamp and size for a file, and digest for a value. */
#pragma once

#include "base/buf.h"

enum {
    SBX_SNAPSHOT_DEEPEST = 512,   /* the registry's own limit */
    SBX_LONGEST_VALUE_TEXT = 8192 /* the digest still covers all of a longer one */
};

enum sbx_entry_type {
    SBX_ENTRY_FILE,
    SBX_ENTRY_FOLDER,
    SBX_ENTRY_VALUE,
    SBX_ENTRY_KEY,
};

/* `name` and `text` do not end with a NUL, and hold none. */
struct sbx_entry {
    enum sbx_entry_type type;
    bool unreadable; /* a folder or key that would not open */
    size_t depth;
    const char *name;
    size_t name_size;
    const char *text; /* a value, as a person would write it */
    size_t text_size;
    uint64_t size;
    uint64_t stamp;  /* changes whenever the file is written, whatever its dates are set to */
    uint64_t digest; /* of the contents; 0 if they were not read */
};

static inline bool sbx_entry_holds_others(const struct sbx_entry *entry)
{
    return entry->type == SBX_ENTRY_FOLDER || entry->type == SBX_ENTRY_KEY;
}

/* False if the bytes are no entry. It points into them. */
bool sbx_read_entry(struct sbx_reader *reader, struct sbx_entry *out);

/* Little-endian UTF-16, as Windows has it. */
struct sbx_utf16 {
    const void *bytes;
    size_t size;
};
/* With this name in place of its own, and no text. */
void sbx_buf_add_named_entry(struct sbx_buf *out, struct sbx_entry entry, struct sbx_utf16 name);
/* `type` is REG_SZ or the like. */
void sbx_buf_add_value_entry(struct sbx_buf *out, size_t depth, struct sbx_utf16 name,
                             uint32_t type, const uint8_t *data, size_t size);

/* Quick, and no defence against forgery. Never 0. Chain calls through `so_far`. */
uint64_t sbx_digest(uint64_t so_far, const void *data, size_t size);
