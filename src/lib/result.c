/* Results and errors. */
#include <string.h>

#include "base/text.h"
#include "lib/library.h"

enum {
    STATUS_SBX_FAILED = 125
};

struct sbx_result {
    const struct sbx_op *op;
    json_t *json;

    struct sbx_mutex mutex;
    char *as_json; /* these two are made when first asked for */
    char *summary;
};

static _Thread_local struct sbx_error last_error;

void *sbx_failed(const struct sbx_error *err)
{
    last_error = *err;
    return NULL;
}

struct sbx_error sbx_last_error(void)
{
    return last_error;
}

void *sbx_failed_earlier(void)
{
    if (!*last_error.message)
        sbx_fail(&last_error, SBX_INVALID_REQUEST, "a handle is NULL");
    return NULL;
}

const char *sbx_error_code(void)
{
    return *last_error.message ? sbx_code_name(last_error.code) : "";
}

const char *sbx_error_message(void)
{
    return last_error.message;
}

const char *sbx_error_hint(void)
{
    return last_error.hint;
}

sbx_result *sbx_result_new(const struct sbx_op *op, json_t *json)
{
    sbx_result *result = malloc(sizeof *result);
    if (result) {
        *result = (sbx_result){op, json};
        return result;
    }
    json_decref(json);
    sbx_fail_memory(&last_error);
    return NULL;
}

void sbx_result_free(sbx_result *result)
{
    if (!result)
        return;
    json_decref(result->json);
    free(result->as_json);
    free(result->summary);
    free(result);
}

int sbx_result_status(const sbx_result *result)
{
    if (!result)
        return STATUS_SBX_FAILED;
    return result->op && result->op->exit_status ? result->op->exit_status(result->json) : 0;
}

SBX_PRINTF(2, 0)
static const json_t *follow(const sbx_result *result, const char *format, va_list args)
{
    SBX_AUTO_BUF struct sbx_buf path = {0};
    if (result && format)
        sbx_buf_vprintf(&path, format, args);
    const json_t *value = path.size && !path.failed ? result->json : NULL;
    for (char *key = path.data, *dot = key; value && dot; key = dot ? dot + 1 : NULL) {
        if ((dot = strchr(key, '.')))
            *dot = '\0';
        int64_t index = 0;
        value = json_is_array(value) && sbx_parse_integer(key, &index)
                    ? json_array_get(value, (size_t)index)
                    : json_object_get(value, key);
    }
    return value;
}

const char *sbx_result_text(const sbx_result *result, const char *path, ...)
{
    va_list args;
    va_start(args, path);
    const json_t *value = follow(result, path, args);
    va_end(args);
    return json_string_value(value);
}

int64_t sbx_result_number(const sbx_result *result, int64_t otherwise, const char *path, ...)
{
    va_list args;
    va_start(args, path);
    const json_t *value = follow(result, path, args);
    va_end(args);
    return json_is_integer(value)   ? json_integer_value(value)
           : json_is_boolean(value) ? json_is_true(value)
                                    : otherwise;
}

size_t sbx_result_count(const sbx_result *result, const char *path, ...)
{
    va_list args;
    va_start(args, path);
    const json_t *value = follow(result, path, args);
    va_end(args);
    return json_array_size(value);
}

static const char *write_once(const sbx_result *constant, bool for_person)
{
    if (!constant)
        return sbx_failed_earlier();
    sbx_result *result = (sbx_result *)constant;
    char **kept = for_person ? &result->summary : &result->as_json;
    SBX_LOCKED(&result->mutex);
    if (*kept)
        return *kept;
    SBX_AUTO_BUF struct sbx_buf text = {0};
    sbx_library_enter();
    if (for_person && result->op && result->op->render)
        result->op->render(result->json, &text);
    else
        sbx_buf_add_json(&text, result->json, for_person ? JSON_INDENT(2) : JSON_COMPACT);
    sbx_library_leave();
    if (!(*kept = sbx_buf_take(&text)))
        sbx_fail_memory(&last_error);
    return *kept;
}

const char *sbx_result_json(const sbx_result *result)
{
    return write_once(result, false);
}

const char *sbx_result_summary(const sbx_result *result)
{
    return write_once(result, true);
}
