/* The lines of a .sbx file, or of a batch's. They are only checked. */
#include "base/text.h"
#include "ops/script.h"

static void check_line(const char *line, enum sbx_audience audience)
{
    const struct sbx_op *op = NULL;
    SBX_AUTO_JSON json_t *given = NULL;
    SBX_AUTO_JSON json_t *args = NULL;
    struct sbx_error err;
    if (sbx_script_parse_line(line, &op, &given, &err) == 0)
        sbx_op_validate(op, &(struct sbx_context){.audience = audience}, given, &args, &err);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SBX_AUTO_BUF struct sbx_buf text = {0};
    if (sbx_decode_text(data, size, &text, &(struct sbx_error){0}) < 0)
        return 0;
    for (char *rest = text.data; rest;) {
        const char *line = sbx_script_take_line(&rest);
        if (!line)
            continue;
        check_line(line, SBX_FOR_TEST);
        check_line(line, SBX_FOR_LOCAL);
    }
    return 0;
}
