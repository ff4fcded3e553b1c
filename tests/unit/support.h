/* What the unit tests and the fuzzers share. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "base/buf.h"
#include "base/stream.h"

/* Both expect a `struct sbx_error err` in scope. */
#define assert_ok(call) check_ok((call), &err, __FILE__, __LINE__)
#define assert_fails(call, code, words) check_failure((call), &err, code, words, __FILE__, __LINE__)

void check_ok(int status, const struct sbx_error *err, const char *file, int line);
void check_failure(int status, const struct sbx_error *err, enum sbx_code code, const char *words,
                   const char *file, int line);

/* A set-up and tear-down pair: *state is the path of an empty folder. */
int make_scratch_folder(void **state);
int remove_scratch_folder(void **state);
#define test_in_folder(test) \
    cmocka_unit_test_setup_teardown(test, make_scratch_folder, remove_scratch_folder)

/* Writes FOLDER/NAME, making the folders that it needs. */
void write_bytes(const char *folder, const char *name, const void *bytes, size_t size);
void write_text(const char *folder, const char *name, const char *text);
void assert_file_holds(const char *folder, const char *name, const char *text);

/* Frees `actual`. */
void assert_new_string(char *actual, const char *expected);
/* For a literal that may hold NULs: two arguments, its bytes and their number. */
#define BYTES(literal) literal, sizeof(literal) - 1

/* A stream that reads back what was written to it. Free `bytes` afterwards. */
struct memory_stream {
    struct sbx_stream stream;
    struct sbx_buf bytes;
    size_t position;
};
struct memory_stream memory_stream(const void *bytes, size_t size);

/* Two ends of one connection, of the kind that joins sbx's processes. */
int connection_pair(struct sbx_stream *ends[2], struct sbx_error *err);

/* For property tests: the same seed gives the same numbers on every system. */
uint32_t next_random(uint64_t *seed);
/* Up to `longest` characters of `alphabet`, for the caller to free. */
char *random_text(uint64_t *seed, const char *alphabet, size_t longest);
/* Adds `count` copies of `text` to `out`. */
void add_repeated(struct sbx_buf *out, const char *text, size_t count);
