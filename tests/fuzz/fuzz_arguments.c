/* An operation's name, and then its arguments: words with NULs between them, or one of JSON. They
 * are only checked. No caller gets what is closed to it, and a test's line reads back as itself. */
#include "unit/support.h"

#include <assert.h>

#include "base/text.h"
#include "ops/argv.h"
#include "ops/script.h"

enum {
    MOST_WORDS = 64
};

static const struct sbx_context as_test = {.audience = SBX_FOR_TEST};

static void check_audiences(const struct sbx_op *op, const json_t *given)
{
    for (unsigned audience = SBX_FOR_LOCAL; audience <= SBX_FOR_ADMIN; audience *= 2) {
        SBX_AUTO_JSON json_t *args = NULL;
        if (sbx_op_validate(op, &(struct sbx_context){.audience = audience}, given, &args,
                            &(struct sbx_error){0}) < 0)
            continue;
        assert(sbx_is_open_to(op->audience, audience));
        for (const struct sbx_param *const *param = op->params; param && *param; param++)
            assert(sbx_is_open_to((*param)->audience, audience) || (*param)->fallback ||
                   !json_object_get(args, (*param)->name));
    }
}

static void check_as_line(const struct sbx_op *op, const json_t *given)
{
    struct sbx_error err;
    SBX_AUTO_JSON json_t *args = NULL;
    SBX_AUTO_JSON json_t *parsed = NULL;
    SBX_AUTO_JSON json_t *again = NULL;
    SBX_AUTO_BUF struct sbx_buf text = {0};
    /* exec records a line for the shell that starts like a flag as its argv. */
    if (sbx_op_validate(op, &as_test, given, &args, &err) < 0 ||
        sbx_starts_with(sbx_json_string(args, "command"), "-"))
        return;
    sbx_script_add_line(&text, op, args);
    char *rest = text.data;
    const char *line = sbx_script_take_line(&rest);
    const struct sbx_op *found = NULL;
    bool is_read = sbx_script_parse_line(line, &found, &parsed, &err) == 0 &&
                   sbx_op_validate(found, &as_test, parsed, &again, &err) == 0;
    assert(is_read && !*rest && found == op && json_equal(args, again));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SBX_AUTO_BUF struct sbx_buf text = {0};
    sbx_buf_add(&text, data, size);
    char *words[MOST_WORDS];
    size_t count = 0;
    for (size_t at = 0; at < size && count < MOST_WORDS; at += strlen(text.data + at) + 1)
        words[count++] = text.data + at;

    struct sbx_error err;
    const struct sbx_op *op = NULL;
    if (!count || sbx_op_find(words[0], &op, &err) < 0)
        return 0;
    SBX_AUTO_JSON json_t *object = count > 1 ? json_loads(words[1], JSON_ALLOW_NUL, NULL) : NULL;
    SBX_AUTO_JSON json_t *given = json_object();
    if (json_is_object(object)) {
        check_audiences(op, object);
    } else if (sbx_parse_argv(op, NULL, words + 1, count - 1, given, &err) == 0) {
        check_audiences(op, given);
        check_as_line(op, given);
    }
    return 0;
}
