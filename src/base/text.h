/* Strings. Text is UTF-8 everywhere inside sbx.
 *
 * A function that returns a new string returns NULL when out of memory. The path and file functions
 * take NULL as that failure, so a chain of them needs one check. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

#define SBX_REPLACEMENT_CHARACTER 0xFFFD

SBX_PRINTF(1, 2) char *sbx_format(const char *format, ...);
char *sbx_copy(const char *text);

/* NULL equals nothing. "Any case" folds ASCII only. */
bool sbx_equal(const char *a, const char *b);
bool sbx_equal_any_case(const char *a, const char *b);
bool sbx_starts_with(const char *text, const char *prefix);
bool sbx_starts_with_any_case(const char *text, const char *prefix);
bool sbx_ends_with_any_case(const char *text, const char *suffix);
/* `*` stands for any run of characters and `#` for one digit. */
bool sbx_matches_any_case(const char *text, const char *pattern);
/* Whether any pattern of a NULL-terminated list, which may itself be NULL, matches. */
bool sbx_matches_one_of(const char *text, const char *const *patterns);
void sbx_to_lower(char *text);
/* In place. Returns `text`, which may be NULL. */
char *sbx_replace_all(char *text, char from, char to);

/* The byte, as a number from 0 to 255, in lower case if it is an ASCII letter. */
static inline int sbx_lower(char c)
{
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : (uint8_t)c;
}

/* A whole decimal number and nothing else. */
bool sbx_parse_integer(const char *text, int64_t *out);

/* Edits (insert, delete, replace, swap) between the first 64 bytes of each, in any case. */
size_t sbx_edit_distance(const char *a, const char *b);

/* Finds what a mistyped word was meant to be: set `typed`, offer each candidate, read `best`. */
struct sbx_suggestion {
    const char *typed;
    const char *best; /* NULL while nothing was near */
    size_t distance;
};
void sbx_suggest(struct sbx_suggestion *suggestion, const char *candidate);

/* Decodes the character at *position and moves past it; -1, and one byte on, if it is invalid. */
int32_t sbx_utf8_next(const char *text, size_t size, size_t *position);
bool sbx_utf8_valid(const char *text, size_t size);
/* How many of the bytes come before a character that the end cuts off. */
size_t sbx_utf8_whole(const char *text, size_t size);
void sbx_buf_add_utf8(struct sbx_buf *buf, uint32_t character);
/* Adds the bytes, with U+FFFD for those that are not UTF-8. */
void sbx_buf_add_valid(struct sbx_buf *buf, const char *text, size_t size);
/* Adds text that a terminal will only show: control characters, other than those in `allowed`,
 * and characters that reorder text become visible escapes. */
void sbx_buf_add_printable(struct sbx_buf *buf, const char *text, size_t size, const char *allowed);

/* Turns a text file's bytes into UTF-8 with \n line ends. Takes UTF-8 and UTF-16 in either byte
 * order, with or without a BOM, and CRLF or CR; refuses anything else, naming the line. */
int sbx_decode_text(const void *bytes, size_t size, struct sbx_buf *out, struct sbx_error *err);
/* Adds the file's bytes to `out`, with `text` put in at offset `at` of the decoded text, in the
 * file's own encoding and line ends. The bytes must be decodable and `text` valid. */
void sbx_insert_text(const void *bytes, size_t size, size_t at, const char *text,
                     struct sbx_buf *out);
