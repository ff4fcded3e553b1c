#include "ops/programs.h"

#include <string.h>

#include "report/terminal.h"

const struct sbx_param sbx_param_env = {"env", "NAME=VALUE", "Set a variable",
                                        .traits = SBX_REPEATED, .audience = SBX_FOR_ALL};

int sbx_check_environment(const json_t *args, struct sbx_error *err)
{
    size_t index = 0;
    const json_t *pair = NULL;
    json_array_foreach(json_object_get(args, "env"), index, pair) {
        const char *text = json_string_value(pair);
        if (*text == '=' || !strchr(text, '='))
            return sbx_fail(err, SBX_INVALID_REQUEST,
                            "env takes NAME=VALUE, and entry %zu is not that", index + 1);
    }
    return 0;
}

json_t *sbx_start_request(const struct sbx_request *request)
{
    json_t *params = sbx_pick_args(request->args, (const char *[]){"cwd", "args", NULL});
    json_t *variables = json_object();
    size_t index = 0;
    const json_t *pair = NULL;
    json_array_foreach(json_object_get(request->args, "env"), index, pair) {
        const char *text = json_string_value(pair);
        size_t length = strcspn(text, "=");
        json_object_setn_new(variables, text, length, json_string(text + length + 1));
    }
    json_object_set_new(params, "env", variables);
    sbx_json_set_bool(params, "debug",
                      request->session->backend->needs_debugger &&
                          !sbx_json_bool(request->args, "no_debugger"));
    return params;
}

void sbx_render_exit_code(const json_t *result, const char *prefix, struct sbx_buf *out)
{
    long long code = sbx_json_int(result, "exit_code", 0);
    sbx_line(out, code > 0xFFFF ? "%sexited with code 0x%08llX" : "%sexited with code %lld", prefix,
             code);
}

void sbx_render_outputs(const json_t *result, size_t most_lines, struct sbx_buf *out)
{
    static const char *const keys[][2] = {{"stdout", "stdout_file"}, {"stderr", "stderr_file"}};
    for (size_t i = 0; i < SBX_COUNT(keys); i++) {
        const char *file = sbx_json_string(result, keys[i][1]);
        if (json_string_length(json_object_get(result, keys[i][0])))
            sbx_line(out, "%s%s%s:", keys[i][0], file ? ", cut; all of it is in " : "",
                     file ? file : "");
        sbx_lines(out, "", json_object_get(result, keys[i][0]), most_lines);
    }
}
