#include <string.h>

#include "base/path.h"
#include "base/text.h"
#include "flow/app.h"
#include "ops/argv.h"
#include "policy/roots.h"

static const char *audience_name(enum sbx_audience audience)
{
    return audience == SBX_FOR_TEST  ? "a test file"
           : audience == SBX_FOR_MCP ? "an MCP client"
                                     : "a remote caller";
}

/* As this caller would write it. */
static char *label_of(const struct sbx_param *param, const struct sbx_context *context)
{
    return context->audience & (SBX_FOR_LOCAL | SBX_FOR_TEST) ? sbx_param_label(param)
                                                              : sbx_copy(param->name);
}

static int check_host_input(const struct sbx_param *param, const struct sbx_context *context,
                            json_t *value, struct sbx_error *err)
{
    const char *given = json_string_value(value);
    if (param->traits & SBX_OR_GUEST_FILE && sbx_names_guest_file(given))
        return 0;
    /* A test file is the same on every host, so its backslashes separate. */
    SBX_AUTO_FREE char *portable = sbx_copy(given);
    if (context->audience == SBX_FOR_TEST)
        sbx_replace_all(portable, '\\', '/');
    bool is_at_home =
        param->traits & SBX_HOME_AS_TILDE && context->audience == SBX_FOR_LOCAL && *given == '~';
    SBX_AUTO_FREE char *path = is_at_home ? sbx_host_path(given, context->base_folder)
                               : context->base_folder && !sbx_path_is_absolute(given)
                                   ? sbx_path_join(context->base_folder, portable)
                                   : SBX_TAKE(portable);
    if (!path)
        return sbx_fail_memory(err);
    if (sbx_roots_allow(context->roots, path))
        return json_string_set(value, path) < 0
                   ? sbx_fail(err, SBX_INVALID_REQUEST, "the path is not UTF-8")
                   : 0;

    SBX_AUTO_BUF struct sbx_buf roots = {0};
    for (size_t i = 0; i < json_array_size(context->roots); i++)
        sbx_buf_add_item(&roots, "; ", json_string_value(json_array_get(context->roots, i)));
    sbx_fail(err, SBX_DENIED, "%s is outside the allowed roots (%s)", given,
             roots.size ? roots.data : "there are none");
    return sbx_hint(err, "%s",
                    context->roots_hint
                        ? context->roots_hint
                        : "the user can add its folder to SANDBOX_MCP_ALLOWED_ROOTS");
}

static int read_object(const struct sbx_op *shape, const struct sbx_context *context,
                       const json_t *given, json_t **out, struct sbx_error *err)
{
    if (json_is_object(given))
        return sbx_op_validate(shape, context, given, out, err);
    const char *text = json_string_value(given);
    if (!text || strlen(text) != json_string_length(given))
        return sbx_fail(err, SBX_INVALID_REQUEST, "expected an object");
    SBX_AUTO_JSON json_t *object = json_object();
    for (const struct sbx_param *const *part = shape->params; *part && text; part++) {
        size_t length = part[1] ? strcspn(text, ":") : strlen(text);
        json_object_set_new(object, (*part)->name, json_stringn(text, length));
        text = text[length] ? text + length + 1 : NULL;
    }
    return sbx_op_validate(shape, context, object, out, err);
}

static int read_one(const struct sbx_param *param, const struct sbx_context *context,
                    const json_t *given, json_t **out, struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *value = NULL;
    if (param->shape)
        return read_object(param->shape, context, given, out, err);
    if (param->traits & SBX_OR_NUMBER && json_is_integer(given))
        return sbx_json_give(sbx_json_format("%lld", (long long)json_integer_value(given)), out,
                             err);
    if (sbx_value_from_json(&param->type, given, &value, err) < 0)
        return -1;
    if (json_is_string(value) && json_string_length(value) == 0 &&
        !(param->traits & SBX_MAY_BE_EMPTY))
        return sbx_fail(err, SBX_INVALID_REQUEST, "it cannot be empty");
    if (param->traits & SBX_HOST_INPUT && check_host_input(param, context, value, err) < 0)
        return -1;
    *out = SBX_TAKE(value);
    return 0;
}

/* JSON may give a list of NAME=VALUE as an object. */
static int read_pairs(const json_t *given, json_t **out, struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *pairs = json_array();
    const char *name = NULL;
    const json_t *value = NULL;
    json_object_foreach((json_t *)given, name, value) {
        const char *text = json_string_value(value);
        if (!*name || strchr(name, '=') || !text || strlen(text) != json_string_length(value))
            return sbx_fail(err, SBX_INVALID_REQUEST, "expected names without =, each with text");
        json_array_append_new(pairs, sbx_json_format("%s=%s", name, text));
    }
    return sbx_json_give(SBX_TAKE(pairs), out, err);
}

static int read_value(const struct sbx_param *param, const struct sbx_context *context,
                      const json_t *given, json_t **out, struct sbx_error *err)
{
    if (!(param->traits & SBX_REPEATED))
        return read_one(param, context, given, out, err);
    if (json_is_object(given) && sbx_equal(param->placeholder, "NAME=VALUE"))
        return read_pairs(given, out, err);
    if (!json_is_array(given))
        return sbx_fail(err, SBX_INVALID_REQUEST, "expected an array");
    SBX_AUTO_JSON json_t *values = json_array();
    for (size_t i = 0; i < json_array_size(given); i++) {
        json_t *value = NULL;
        if (read_one(param, context, json_array_get(given, i), &value, err) < 0)
            return -1;
        json_array_append_new(values, value);
    }
    return sbx_json_give(SBX_TAKE(values), out, err);
}

static int find_param(const struct sbx_op *op, const struct sbx_context *context, const char *name,
                      const struct sbx_param **out, struct sbx_error *err)
{
    struct sbx_suggestion suggestion = {name};
    for (const struct sbx_param *const *param = op->params; param && *param; param++) {
        bool is_open = sbx_is_open_to((*param)->audience, context->audience);
        if (is_open)
            sbx_suggest(&suggestion, (*param)->name);
        if (!sbx_equal(name, (*param)->name) && !sbx_equal(name, (*param)->other_name) &&
            !sbx_equal(name, (*param)->json_name))
            continue;
        SBX_AUTO_FREE char *label = label_of(*param, context);
        *out = *param;
        return is_open ? 0
                       : sbx_fail(err, SBX_DENIED, "%s cannot use %s",
                                  audience_name(context->audience), label);
    }
    sbx_fail(err, SBX_INVALID_REQUEST, "there is no argument \"%.80s\"", name);
    return suggestion.best ? sbx_hint(err, "did you mean %s?", suggestion.best) : -1;
}

static int add_defaults(const struct sbx_op *op, const struct sbx_context *context, json_t *args,
                        struct sbx_error *err)
{
    for (const struct sbx_param *const *each = op->params; each && *each; each++) {
        const struct sbx_param *param = *each;
        json_t *value = NULL;
        if (json_object_get(args, param->name))
            continue;
        if (param->traits & SBX_REQUIRED) {
            SBX_AUTO_FREE char *label = label_of(param, context);
            sbx_fail(err, SBX_INVALID_REQUEST, "%s is missing", label);
            return context->audience == SBX_FOR_LOCAL
                       ? sbx_hint(err, "for example: %s", op->examples[0])
                       : sbx_hint(err, "%s", param->help);
        }
        if (param->fallback && sbx_value_from_text(&param->type, param->fallback, &value, err) == 0)
            json_object_set_new(args, param->name, value);
    }
    return 0;
}

int sbx_op_validate(const struct sbx_op *op, const struct sbx_context *context, const json_t *given,
                    json_t **out, struct sbx_error *err)
{
    if (!sbx_is_open_to(op->audience, context->audience))
        return sbx_fail(err, SBX_DENIED, "%s cannot use the command %s",
                        audience_name(context->audience), op->name);
    SBX_AUTO_JSON json_t *args = json_object();
    const char *name = NULL;
    json_t *raw = NULL;
    json_object_foreach((json_t *)given, name, raw) {
        const struct sbx_param *param = NULL;
        json_t *value = NULL;
        if (find_param(op, context, name, &param, err) < 0)
            return -1;
        if (json_is_null(raw))
            continue;
        if (read_value(param, context, raw, &value, err) < 0) {
            SBX_AUTO_FREE char *label = label_of(param, context);
            return err->code == SBX_DENIED ? -1 : sbx_fail_within(err, "%s", label);
        }
        json_object_set_new(args, param->name, value);
    }
    if (add_defaults(op, context, args, err) < 0 || (op->check && op->check(args, err) < 0))
        return -1;
    return sbx_json_give(SBX_TAKE(args), out, err);
}
