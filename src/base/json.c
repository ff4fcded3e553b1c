#include "base/json.h"

#include <string.h>

#include "base/fs.h"
#include "base/text.h"

enum {
    LARGEST_JSON_FILE = 64 << 20
};

const char *sbx_json_string(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

const char *sbx_json_text(const json_t *object, const char *key)
{
    const char *text = sbx_json_string(object, key);
    return text ? text : "";
}

int64_t sbx_json_int(const json_t *object, const char *key, int64_t fallback)
{
    const json_t *value = json_object_get(object, key);
    return json_is_integer(value) ? json_integer_value(value) : fallback;
}

bool sbx_json_bool(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

bool sbx_json_holds(const json_t *array, const json_t *item)
{
    for (size_t i = 0; i < json_array_size(array); i++)
        if (json_equal(json_array_get(array, i), item))
            return true;
    return false;
}

bool sbx_json_holds_text(const json_t *array, const char *text)
{
    for (size_t i = 0; i < json_array_size(array); i++)
        if (sbx_equal(json_string_value(json_array_get(array, i)), text))
            return true;
    return false;
}

json_t *sbx_json_from_bytes(const char *bytes, size_t size)
{
    SBX_AUTO_BUF struct sbx_buf valid = {0};
    sbx_buf_add_valid(&valid, bytes, size);
    return valid.failed ? NULL : json_stringn_nocheck(sbx_buf_text(&valid), valid.size);
}

json_t *sbx_json_from_text(const char *text)
{
    return text ? sbx_json_from_bytes(text, strlen(text)) : json_null();
}

json_t *sbx_json_from_list(const char *const *texts)
{
    json_t *array = json_array();
    for (; *texts; texts++)
        json_array_append_new(array, json_string(*texts));
    return array;
}

json_t *sbx_json_format(const char *format, ...)
{
    SBX_AUTO_BUF struct sbx_buf text = {0};
    va_list args;
    va_start(args, format);
    sbx_buf_vprintf(&text, format, args);
    va_end(args);
    return sbx_json_from_text(sbx_buf_text(&text));
}

void sbx_json_set_text(json_t *object, const char *key, const char *text)
{
    json_object_set_new(object, key, sbx_json_from_text(text));
}

void sbx_json_set_int(json_t *object, const char *key, int64_t number)
{
    json_object_set_new(object, key, json_integer(number));
}

void sbx_json_set_bool(json_t *object, const char *key, bool value)
{
    json_object_set_new(object, key, json_boolean(value));
}

void sbx_json_append(json_t *object, const char *key, json_t *value)
{
    if (!json_is_array(json_object_get(object, key)))
        json_object_set_new(object, key, json_array());
    json_array_append_new(json_object_get(object, key), value);
}

int sbx_json_give(json_t *value, json_t **out, struct sbx_error *err)
{
    if (!value)
        return sbx_fail_memory(err);
    *out = value;
    return 0;
}

static int add_chunk(const char *chunk, size_t size, void *buf)
{
    sbx_buf_add(buf, chunk, size);
    return 0;
}

void sbx_buf_add_json(struct sbx_buf *buf, const json_t *value, size_t flags)
{
    if (json_dump_callback(value, add_chunk, buf, flags | JSON_ENCODE_ANY) < 0)
        buf->failed = true;
}

int sbx_json_read_file(const char *path, json_t **out, struct sbx_error *err)
{
    SBX_AUTO_BUF struct sbx_buf text = {0};
    if (sbx_read_text_file(path, LARGEST_JSON_FILE, &text, err) < 0)
        return -1;
    json_error_t problem;
    json_t *value = json_loadb(text.data, text.size, JSON_ALLOW_NUL, &problem);
    if (!value)
        return sbx_fail(err, SBX_INVALID_REQUEST, "%s:%d: %s", path, problem.line, problem.text);
    *out = value;
    return 0;
}

int sbx_json_write_file(const char *path, const json_t *value, struct sbx_error *err)
{
    SBX_AUTO_BUF struct sbx_buf text = {0};
    sbx_buf_add_json(&text, value, JSON_INDENT(2));
    sbx_buf_add_char(&text, '\n');
    return sbx_replace_file(path, &text, err);
}

json_t *sbx_error_to_json(const struct sbx_error *err)
{
    return json_pack("{s:s, s:o, s:o}", "code", sbx_code_name(err->code), "message",
                     sbx_json_from_text(err->message), "hint", sbx_json_from_text(err->hint));
}

int sbx_error_from_json(const json_t *json, struct sbx_error *err)
{
    sbx_fail(err, sbx_code_from_name(sbx_json_string(json, "code")), "%s",
             sbx_json_text(json, "message"));
    return sbx_hint(err, "%s", sbx_json_text(json, "hint"));
}
