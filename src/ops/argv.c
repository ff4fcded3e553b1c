#include "ops/argv.h"

#include <string.h>

#include "base/text.h"

struct parser {
    const struct sbx_op *op;
    const struct sbx_param *const *extra;
    char *const *words;
    char *const *end;
    json_t *given;
    struct sbx_error *err;
};

bool sbx_param_is_bare(const struct sbx_param *param)
{
    return param->traits & (SBX_POSITIONAL | SBX_COMMAND_WORDS | SBX_AFTER_DASHES);
}

bool sbx_op_takes(const struct sbx_op *op, const char *name)
{
    for (const struct sbx_param *const *param = op->params; param && *param; param++)
        if (sbx_equal((*param)->name, name))
            return true;
    return false;
}

static char *flag_for(const char *name)
{
    return sbx_replace_all(sbx_format("--%s", name), '_', '-');
}

char *sbx_param_label(const struct sbx_param *param)
{
    return sbx_param_is_bare(param) ? sbx_copy(param->placeholder) : flag_for(param->name);
}

static const struct sbx_param *find_flag(const struct parser *parser, const char *name,
                                         struct sbx_suggestion *suggestion)
{
    const struct sbx_param *const *lists[] = {parser->op->params, parser->extra};
    for (size_t i = 0; i < SBX_COUNT(lists); i++) {
        for (const struct sbx_param *const *param = lists[i]; param && *param; param++) {
            if (sbx_param_is_bare(*param))
                continue;
            if (sbx_equal(name, (*param)->name) || sbx_equal(name, (*param)->other_name))
                return *param;
            sbx_suggest(suggestion, (*param)->name);
        }
    }
    return NULL;
}

/* The first with this trait that can take a value. */
static const struct sbx_param *find_bare(const struct parser *parser, unsigned trait)
{
    for (const struct sbx_param *const *param = parser->op->params; param && *param; param++)
        if ((*param)->traits & trait &&
            ((*param)->traits & SBX_REPEATED || !json_object_get(parser->given, (*param)->name)))
            return *param;
    return NULL;
}

static int store(struct parser *parser, const struct sbx_param *param, const char *text)
{
    json_t *value = json_string(text);
    if (!value)
        return sbx_fail(parser->err, SBX_INVALID_REQUEST, "\"%.200s\" is not UTF-8", text);
    if (param->traits & SBX_REPEATED)
        sbx_json_append(parser->given, param->name, value);
    else
        json_object_set_new(parser->given, param->name, value);
    return 0;
}

static int read_flag(struct parser *parser)
{
    const char *word = *parser->words++;
    size_t length = strcspn(word, "=");
    size_t dashes = word[1] == '-' ? 2 : 1;
    const char *value = word[length] ? word + length + 1 : NULL;
    SBX_AUTO_FREE char *name =
        sbx_replace_all(sbx_format("%.*s", (int)(length - dashes), word + dashes), '-', '_');
    if (!name)
        return sbx_fail_memory(parser->err);

    struct sbx_suggestion suggestion = {name};
    const struct sbx_param *param = find_flag(parser, name, &suggestion);
    const struct sbx_param *negated =
        !value && sbx_starts_with(name, "no_") ? find_flag(parser, name + 3, &suggestion) : NULL;
    if (!param && negated && negated->type.kind == SBX_BOOL)
        return store(parser, negated, "false");
    if (!param) {
        SBX_AUTO_FREE char *flag = suggestion.best ? flag_for(suggestion.best) : NULL;
        sbx_fail(parser->err, SBX_INVALID_REQUEST, "%s has no option %.*s", parser->op->name,
                 (int)SBX_MIN(length, 80), word);
        return flag ? sbx_hint(parser->err, "did you mean %s?", flag)
                    : sbx_hint(parser->err, "`sbx help %s` lists them", parser->op->name);
    }
    if (!value && param->type.kind == SBX_BOOL)
        value = "true";
    if (!value && parser->words == parser->end)
        return sbx_fail(parser->err, SBX_INVALID_REQUEST, "%s needs a value", word);
    return store(parser, param, value ? value : *parser->words++);
}

static int read_command(struct parser *parser, const struct sbx_param *param)
{
    SBX_AUTO_BUF struct sbx_buf line = {0};
    for (; parser->words < parser->end; parser->words++) {
        if (!(param->traits & SBX_REPEATED))
            sbx_buf_add_item(&line, " ", *parser->words);
        else if (store(parser, param, *parser->words) < 0)
            return -1;
    }
    return param->traits & SBX_REPEATED ? 0 : store(parser, param, sbx_buf_text(&line));
}

static int read_bare(struct parser *parser, bool after_dashes)
{
    const struct sbx_param *param = find_bare(parser, SBX_POSITIONAL);
    if (param)
        return store(parser, param, *parser->words++);
    if ((param = find_bare(parser, after_dashes ? SBX_AFTER_DASHES : SBX_COMMAND_WORDS)))
        return read_command(parser, param);
    sbx_fail(parser->err, SBX_INVALID_REQUEST, "%s did not expect \"%.200s\"", parser->op->name,
             *parser->words);
    return sbx_hint(parser->err,
                    "put quotes around a value with spaces; `sbx help %s` shows the form",
                    parser->op->name);
}

static bool is_flag(const char *word)
{
    return word[0] == '-' && word[1] && (word[1] < '0' || word[1] > '9');
}

int sbx_parse_argv(const struct sbx_op *op, const struct sbx_param *const *extra,
                   char *const *words, size_t count, json_t *given, struct sbx_error *err)
{
    struct parser parser = {op, extra, words, words + count, given, err};
    for (bool after_dashes = false; parser.words < parser.end;) {
        if (!after_dashes && sbx_equal(*parser.words, "--")) {
            after_dashes = true;
            parser.words++;
        } else if ((!after_dashes && is_flag(*parser.words)
                        ? read_flag(&parser)
                        : read_bare(&parser, after_dashes)) < 0) {
            return -1;
        }
    }
    return 0;
}
