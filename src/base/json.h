/* Conveniences over jansson. The getters take any value, NULL included, so JSON from a peer needs
 * no checking first: what is absent or of another type reads as the fallback. */
#pragma once

#include <jansson.h>

#include "base/buf.h"
#include "base/error.h"

#define SBX_AUTO_JSON SBX_AUTO(json_decrefp)

/* NULL unless the member is a string. */
const char *sbx_json_string(const json_t *object, const char *key);
/* "" unless the member is a string. */
const char *sbx_json_text(const json_t *object, const char *key);
int64_t sbx_json_int(const json_t *object, const char *key, int64_t fallback);
bool sbx_json_bool(const json_t *object, const char *key);
/* Whether the array has an equal item. */
bool sbx_json_holds(const json_t *array, const json_t *item);
bool sbx_json_holds_text(const json_t *array, const char *text);

/* A string made of any bytes: those that are not UTF-8 become U+FFFD. */
json_t *sbx_json_from_bytes(const char *bytes, size_t size);
/* Likewise; JSON's null for NULL. */
json_t *sbx_json_from_text(const char *text);
/* An array of a NULL-terminated list of UTF-8 strings. */
json_t *sbx_json_from_list(const char *const *texts);
SBX_PRINTF(1, 2) json_t *sbx_json_format(const char *format, ...);

void sbx_json_set_text(json_t *object, const char *key, const char *text);
void sbx_json_set_int(json_t *object, const char *key, int64_t number);
void sbx_json_set_bool(json_t *object, const char *key, bool value);
/* Appends `value`, which it takes, to the array at `key`, making that array if need be. */
void sbx_json_append(json_t *object, const char *key, json_t *value);

/* Hands a freshly built value to the caller, or fails if building it ran out of memory. */
int sbx_json_give(json_t *value, json_t **out, struct sbx_error *err);

/* `flags` are jansson's, such as JSON_COMPACT or JSON_INDENT(2). */
void sbx_buf_add_json(struct sbx_buf *buf, const json_t *value, size_t flags);

int sbx_json_read_file(const char *path, json_t **out, struct sbx_error *err);
/* Replaces the file atomically. */
int sbx_json_write_file(const char *path, const json_t *value, struct sbx_error *err);

/* {"code", "message", "hint"} */
json_t *sbx_error_to_json(const struct sbx_error *err);
/* Returns -1, like sbx_fail(). */
int sbx_error_from_json(const json_t *json, struct sbx_error *err);
