/* A growing byte buffer, and a bounded reader for bytes that came from someone else. */
#pragma once

#include <stdarg.h>

#include "base/core.h"

/* Starts zeroed. After a failed allocation it ignores additions and sets `failed`, so a caller
 * checks once, at the end. The data is always followed by a NUL. */
struct sbx_buf {
    char *data;
    size_t size;
    size_t capacity;
    bool failed;
};

#define SBX_AUTO_BUF SBX_AUTO(sbx_buf_free)

void sbx_buf_free(struct sbx_buf *buf);
void sbx_buf_add(struct sbx_buf *buf, const void *data, size_t size);
void sbx_buf_add_char(struct sbx_buf *buf, char c);
void sbx_buf_add_text(struct sbx_buf *buf, const char *text);
/* Adds `separator` first unless the buffer is empty. */
void sbx_buf_add_item(struct sbx_buf *buf, const char *separator, const char *text);
/* The low `bytes` bytes of the number, least significant first. */
void sbx_buf_add_number(struct sbx_buf *buf, uint64_t number, size_t bytes);
void sbx_buf_add_base64(struct sbx_buf *buf, const void *data, size_t size);
SBX_PRINTF(2, 3) void sbx_buf_printf(struct sbx_buf *buf, const char *format, ...);
SBX_PRINTF(2, 0) void sbx_buf_vprintf(struct sbx_buf *buf, const char *format, va_list args);
/* Grows the buffer by `size` bytes for the caller to fill; NULL when out of memory. */
void *sbx_buf_extend(struct sbx_buf *buf, size_t size);
void sbx_buf_truncate(struct sbx_buf *buf, size_t size);
/* The contents as a string; never NULL. */
const char *sbx_buf_text(const struct sbx_buf *buf);
/* Hands the contents over as a string and empties the buffer; NULL if it had failed. */
char *sbx_buf_take(struct sbx_buf *buf);
bool sbx_buf_equal(const struct sbx_buf *a, const struct sbx_buf *b);

/* Reading past the end gives zero or NULL and sets `failed`. */
struct sbx_reader {
    const uint8_t *data;
    size_t size;
    size_t position;
    bool failed;
};

const void *sbx_read_bytes(struct sbx_reader *reader, size_t size);
/* A little-endian number of up to eight bytes. */
uint64_t sbx_read_number(struct sbx_reader *reader, size_t bytes);
