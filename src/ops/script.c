#include "ops/script.h"

#include <string.h>

#include "base/fs.h"
#include "base/text.h"
#include "ops/argv.h"

static const char blanks[] = " \t";
static const char curly_quote[] = "“";
static const char no_break_space[] = "\xC2\xA0";
static const char escaped[] = "\n\r\t\\";
static const char escape_letters[] = "nrt\\";

char *sbx_script_take_line(char **rest)
{
    char *text = *rest + strspn(*rest, blanks);
    char *end = text + strcspn(text, "\n");
    *rest = *end ? end + 1 : NULL;
    while (end > text && strchr(blanks, end[-1]))
        end--;
    *end = '\0';
    return *text && *text != '#' ? text : NULL;
}

/* Moves *rest past the word. */
static int read_word(const char **rest, struct sbx_names *words, struct sbx_error *err)
{
    SBX_AUTO_BUF struct sbx_buf word = {0};
    const char *c = *rest;
    bool quoted = false;
    for (; *c && (quoted || !strchr(blanks, *c)); c++) {
        if (*c != '"')
            sbx_buf_add_char(&word, *c);
        else if (quoted && c[1] == '"')
            sbx_buf_add_char(&word, *c++);
        else
            quoted = !quoted;
    }
    if (quoted) {
        sbx_fail(err, SBX_INVALID_REQUEST, "a double quote is not closed");
        return sbx_hint(err, "write a quote inside quotes as \"\"; a backslash does not escape it");
    }
    *rest = c + strspn(c, blanks);
    return sbx_names_add(words, sbx_buf_take(&word), err);
}

static void unescape(json_t *value)
{
    for (size_t i = 0; i < json_array_size(value); i++)
        unescape(json_array_get(value, i));
    SBX_AUTO_BUF struct sbx_buf text = {0};
    for (const char *c = json_string_value(value); c && *c; c++) {
        const char *letter = *c == '\\' && c[1] ? strchr(escape_letters, c[1]) : NULL;
        sbx_buf_add(&text, letter ? &escaped[letter - escape_letters] : c, 1);
        c += letter != NULL;
    }
    json_string_set(value, sbx_buf_text(&text));
}

/* A shell command of several words keeps its own quotes: they are the shell's, not ours. */
static void restore_quotes(const char *line, const struct sbx_names *words, json_t *command)
{
    size_t first = words->count;
    for (size_t length = 0; first > 1 && length <= json_string_length(command);)
        length += strlen(words->items[--first]) + 1;
    SBX_AUTO_NAMES struct sbx_names skipped = {0};
    while (skipped.count < first && read_word(&line, &skipped, NULL) == 0)
        continue;
    if (words->count - first > 1)
        json_string_set(command, line);
}

/* As part of a name, they would have `ui wait --gone` pass at once. */
static int check_curly_quote(const struct sbx_names *words, const char *rest, struct sbx_error *err)
{
    const char *flag = words->items[words->count - 1];
    if (!sbx_starts_with(flag, "--") || !flag[2] || !sbx_starts_with(rest, curly_quote))
        return 0;
    sbx_fail(err, SBX_INVALID_REQUEST, "the value of %s is in curly quotes, which do not quote",
             flag);
    return sbx_hint(err, "use straight ones; around them, if they are meant");
}

static int parse_line(const char *line, const struct sbx_op **op, json_t **out,
                      struct sbx_error *err)
{
    static const struct sbx_param escapes = {"escapes", .type = {SBX_BOOL}};
    SBX_AUTO_NAMES struct sbx_names words = {0};
    line += strspn(line, blanks);
    for (const char *rest = line; *rest || !words.count;)
        if (read_word(&rest, &words, err) < 0 ||
            (strstr(line, "--gone") && check_curly_quote(&words, rest, err) < 0))
            return -1;
    if (sbx_equal(words.items[0], "sbx")) {
        sbx_fail(err, SBX_INVALID_REQUEST, "a line of a test does not start with the word sbx");
        return sbx_hint(err, "leave it out");
    }
    SBX_AUTO_JSON json_t *given = json_object();
    if (sbx_op_find(words.items[0], op, err) < 0 ||
        sbx_parse_argv(*op, (const struct sbx_param *[]){&escapes, NULL}, words.items + 1,
                       words.count - 1, given, err) < 0)
        return -1;
    for (const struct sbx_param *const *param = (*op)->params; param && *param; param++)
        if ((*param)->traits & SBX_COMMAND_WORDS && json_object_get(given, (*param)->name))
            restore_quotes(line, &words, json_object_get(given, (*param)->name));

    bool has_escapes = json_object_del(given, escapes.name) == 0;
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(given, name, value)
        if (has_escapes)
            unescape(value);
    return sbx_json_give(SBX_TAKE(given), out, err);
}

int sbx_script_parse_line(const char *line, const struct sbx_op **op, json_t **out,
                          struct sbx_error *err)
{
    if (parse_line(line, op, out, err) == 0)
        return 0;
    return strstr(line, no_break_space)
               ? sbx_hint(err, "the line has a no-break space, which does not part words")
               : -1;
}

static bool has_line_break(const json_t *value)
{
    bool found = json_is_string(value) && strpbrk(json_string_value(value), "\r\n");
    for (size_t i = 0; i < json_array_size(value); i++)
        found |= has_line_break(json_array_get(value, i));
    return found;
}

static void add_word(struct sbx_buf *out, const char *word, bool with_escapes)
{
    const char *quote =
        !*word || strpbrk(word, " \t\"\r\n") || sbx_starts_with(word, curly_quote) ? "\"" : "";
    sbx_buf_printf(out, " %s", quote);
    for (; *word; word++) {
        const char *special = with_escapes ? strchr(escaped, *word) : NULL;
        if (special)
            sbx_buf_printf(out, "\\%c", escape_letters[special - escaped]);
        else
            sbx_buf_add(out, *word == '"' ? "\"\"" : word, *word == '"' ? 2 : 1);
    }
    sbx_buf_add_text(out, quote);
}

static void add_argument(struct sbx_buf *out, const struct sbx_param *param, const json_t *value,
                         bool with_escapes)
{
    for (size_t i = 0; i < json_array_size(value); i++)
        add_argument(out, param, json_array_get(value, i), with_escapes);
    SBX_AUTO_FREE char *label = sbx_param_label(param);
    if (!value || json_is_array(value) || json_is_null(value) || !label)
        return;
    if (!sbx_param_is_bare(param))
        sbx_buf_printf(out, " %s%s", label, json_is_false(value) ? "=false" : "");
    if (json_is_string(value))
        add_word(out, json_string_value(value), with_escapes);
    else if (json_is_integer(value))
        sbx_buf_printf(out, " %lld%s", (long long)json_integer_value(value),
                       param->type.kind == SBX_DURATION ? "ms" : "");
}

static const json_t *unless_default(const struct sbx_param *param, const json_t *args)
{
    const json_t *value = json_object_get(args, param->name);
    SBX_AUTO_JSON json_t *fallback = NULL;
    if (param->fallback && !sbx_param_is_bare(param))
        sbx_value_from_text(&param->type, param->fallback, &fallback, NULL);
    return json_equal(value, fallback) ? NULL : value;
}

/* Whether the words without a flag must follow all flags, and *dashes whether after `--`. */
static bool bare_words_go_last(const struct sbx_op *op, const json_t *args, bool *dashes)
{
    bool last = false;
    for (const struct sbx_param *const *param = op->params; *param; param++) {
        const json_t *value = json_object_get(args, (*param)->name);
        *dashes |= (*param)->traits & SBX_AFTER_DASHES && value;
        *dashes |=
            (*param)->traits & SBX_POSITIONAL && sbx_starts_with(json_string_value(value), "-");
        last |= (*param)->traits & SBX_COMMAND_WORDS && value;
    }
    return last || *dashes;
}

void sbx_script_add_line(struct sbx_buf *out, const struct sbx_op *op, const json_t *args)
{
    bool with_escapes = false;
    for (const struct sbx_param *const *param = op->params; *param; param++)
        with_escapes |= has_line_break(json_object_get(args, (*param)->name));
    SBX_AUTO_BUF struct sbx_buf flags = {0};
    SBX_AUTO_BUF struct sbx_buf bare = {0};
    for (const struct sbx_param *const *param = op->params; *param; param++)
        add_argument(sbx_param_is_bare(*param) ? &bare : &flags, *param,
                     unless_default(*param, args), with_escapes);
    if (with_escapes)
        sbx_buf_add_text(&flags, " --escapes");

    bool dashes = false;
    if (bare_words_go_last(op, args, &dashes))
        sbx_buf_printf(out, "%s%s%s%s\n", op->name, sbx_buf_text(&flags), dashes ? " --" : "",
                       sbx_buf_text(&bare));
    else
        sbx_buf_printf(out, "%s%s%s\n", op->name, sbx_buf_text(&bare), sbx_buf_text(&flags));
    out->failed |= flags.failed || bare.failed;
}
