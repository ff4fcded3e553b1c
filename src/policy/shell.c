#include "policy/shell.h"

#include <string.h>

#include "base/text.h"

enum {
    DEEPEST = 24,
    MOST_DOCUMENTS = 8, /* that begin on one line */
};

static const struct grammar {
    char escape;
    const char *quotes;
    const char *blanks;
    const char *separators;
    const char *openers;
} grammars[] = {
    [SBX_SH] = {'\\', "\"'", " \t\r", "\n;&|", "("},
    [SBX_CMD] = {'^', "\"", " \t\r", "\n&|", "("},
    [SBX_POWERSHELL] = {'`', "\"'", " \t\r,", "\n;&|", "({"},
};

struct parser {
    const char *at;
    enum sbx_dialect dialect;
    int depth;
    bool gave_up;
    size_t document_count;
    struct document { /* a here-document whose text follows the current line */
        struct sbx_shell_command *command;
        char end[64];
        bool is_literal;
    } documents[MOST_DOCUMENTS];
};

static struct sbx_shell_command *read_commands(struct parser *parser, char closer);

void sbx_shell_free(struct sbx_shell_command **first)
{
    while (*first) {
        SBX_AUTO_FREE struct sbx_shell_command *command = *first;
        *first = command->next;
        sbx_shell_free(&command->inner);
        sbx_names_free(&command->words);
        sbx_names_free(&command->written);
        sbx_names_free(&command->read);
        sbx_buf_free(&command->input);
    }
}

static bool is_at(const struct parser *parser, const char *characters)
{
    return *parser->at && strchr(characters, *parser->at);
}

static bool skip(struct parser *parser, const char *text)
{
    bool is_there = sbx_starts_with(parser->at, text);
    parser->at += is_there ? strlen(text) : 0;
    return is_there;
}

static void give_up(struct parser *parser)
{
    parser->gave_up = true;
    parser->at += strlen(parser->at);
}

static void read_inner(struct parser *parser, struct sbx_shell_command *command, char closer)
{
    struct sbx_shell_command *first = read_commands(parser, closer);
    struct sbx_shell_command **link = &first;
    while (*link)
        link = &(*link)->next;
    *link = command->inner;
    command->inner = first;
}

static void skip_brackets(struct parser *parser, int open)
{
    for (; open && *parser->at; parser->at++)
        open += (*parser->at == '(') - (*parser->at == ')');
}

/* False if no substitution starts here. */
static bool read_substitution(struct parser *parser, struct sbx_shell_command *command,
                              struct sbx_buf *word)
{
    if (parser->dialect == SBX_SH && skip(parser, "$(("))
        skip_brackets(parser, 2);
    else if (parser->dialect != SBX_CMD && skip(parser, "$("))
        read_inner(parser, command, ')');
    else if (parser->dialect == SBX_SH && skip(parser, "`"))
        read_inner(parser, command, '`');
    else
        return false;
    sbx_buf_add_text(word, SBX_SUBSTITUTED);
    return true;
}

static void read_quoted(struct parser *parser, char quote, struct sbx_shell_command *command,
                        struct sbx_buf *word)
{
    bool expands = quote != '\'' && parser->dialect != SBX_CMD;
    while (*parser->at && *parser->at != quote) {
        if (expands && read_substitution(parser, command, word))
            continue;
        bool escapes = expands && *parser->at == grammars[parser->dialect].escape &&
                       parser->at[1] && strchr("\"$`\\", parser->at[1]);
        parser->at += escapes;
        sbx_buf_add_char(word, *parser->at++);
    }
    parser->at += *parser->at != '\0';
}

static bool ends_word(const struct parser *parser, char closer)
{
    const struct grammar *grammar = &grammars[parser->dialect];
    return !*parser->at || *parser->at == closer || is_at(parser, grammar->blanks) ||
           is_at(parser, grammar->separators) || is_at(parser, "<>") ||
           (parser->dialect == SBX_SH && is_at(parser, "()"));
}

static void copy_through(struct parser *parser, const char *end, struct sbx_buf *word)
{
    size_t length = strcspn(parser->at, end);
    length += parser->at[length] != '\0';
    sbx_buf_add(word, parser->at, length);
    parser->at += length;
}

static void read_word(struct parser *parser, char closer, struct sbx_shell_command *command,
                      struct sbx_buf *word)
{
    const struct grammar *grammar = &grammars[parser->dialect];
    if (parser->dialect == SBX_SH && (skip(parser, "<(") || skip(parser, ">("))) {
        read_inner(parser, command, ')');
        sbx_buf_add_text(word, SBX_SUBSTITUTED);
    }
    while (!ends_word(parser, closer)) {
        if (read_substitution(parser, command, word))
            continue;
        if (sbx_starts_with(parser->at, "${")) {
            copy_through(parser, "}", word);
        } else if (parser->dialect == SBX_SH && skip(parser, "$'")) {
            read_quoted(parser, '\'', command, word);
        } else if (is_at(parser, grammar->quotes)) {
            read_quoted(parser, *parser->at++, command, word);
        } else if (parser->dialect == SBX_POWERSHELL && is_at(parser, grammar->openers)) {
            read_inner(parser, command, *parser->at++ == '(' ? ')' : '}');
            sbx_buf_add_text(word, SBX_SUBSTITUTED);
        } else {
            bool is_escaped = *parser->at == grammar->escape && parser->at[1];
            parser->at += is_escaped;
            if (*parser->at++ != '\n')
                sbx_buf_add_char(word, parser->at[-1]);
        }
    }
}

static void keep_word(struct parser *parser, struct sbx_buf *word, struct sbx_names *list)
{
    sbx_buf_add_text(word, "");
    if (word->failed || sbx_names_add(list, sbx_copy(sbx_buf_text(word)), NULL) < 0)
        give_up(parser);
}

static void expect_document(struct parser *parser, struct sbx_shell_command *command,
                            const char *end, bool is_literal)
{
    if (parser->document_count == MOST_DOCUMENTS || strlen(end) >= sizeof parser->documents->end) {
        give_up(parser);
        return;
    }
    struct document *document = &parser->documents[parser->document_count++];
    *document = (struct document){command, .is_literal = is_literal};
    snprintf(document->end, sizeof document->end, "%s", end);
}

static void read_document(struct parser *parser, const struct document *document)
{
    SBX_AUTO_BUF struct sbx_buf text = {0};
    while (*parser->at) {
        const char *line = parser->at + strspn(parser->at, "\t");
        size_t length = strcspn(line, "\r\n");
        if (length == strlen(document->end) && sbx_starts_with(line, document->end)) {
            parser->at = line + length;
            break;
        }
        copy_through(parser, "\n", &text);
    }
    struct parser inside = {sbx_buf_text(&text), SBX_SH, parser->depth};
    if (document->is_literal)
        sbx_buf_add_text(&document->command->input, inside.at);
    else
        read_quoted(&inside, '\0', document->command, &document->command->input);
    parser->gave_up |= inside.gave_up || text.failed || document->command->input.failed;
}

/* False if none starts here. */
static bool read_redirection(struct parser *parser, char closer, struct sbx_shell_command *command)
{
    const char *sign = parser->at + (is_at(parser, "0123456789&*") ? 1 : 0);
    if ((*sign != '<' && *sign != '>') || sign[1] == '(')
        return false;
    size_t length = strspn(sign, *sign == '<' ? "<" : ">");
    parser->at = sign + length;
    parser->at += is_at(parser, "&|-");
    parser->at += strspn(parser->at, grammars[parser->dialect].blanks);

    SBX_AUTO_BUF struct sbx_buf word = {0};
    bool is_quoted = is_at(parser, "\"'\\");
    read_word(parser, closer, command, &word);
    if (*sign == '>' || length == 1 || parser->dialect != SBX_SH)
        keep_word(parser, &word, *sign == '>' ? &command->written : &command->read);
    else if (length == 2)
        expect_document(parser, command, sbx_buf_text(&word), is_quoted);
    else
        sbx_buf_add_text(&command->input, sbx_buf_text(&word));
    return true;
}

static void read_joint(struct parser *parser, struct sbx_shell_command *command)
{
    if (skip(parser, "&&")) {
        command->joint = SBX_IF_SUCCESSFUL;
    } else if (skip(parser, "||")) {
        command->joint = SBX_THEN;
    } else if (skip(parser, "|&") || skip(parser, "|")) {
        command->joint = SBX_PIPED;
    } else if (*parser->at++ == '\n') {
        for (size_t i = 0; i < parser->document_count; i++)
            read_document(parser, &parser->documents[i]);
        parser->document_count = 0;
    }
    if (command->joint != SBX_THEN && !parser->document_count)
        parser->at += strspn(parser->at, " \t\r\n");
}

/* After a word, sh has brackets only for an array or a function. False if they end the command. */
static bool read_group(struct parser *parser, struct sbx_shell_command *command)
{
    bool is_array = parser->dialect == SBX_SH && command->words.count && parser->at[-2] == '=';
    if (is_array) {
        skip_brackets(parser, 1);
        return true;
    }
    read_inner(parser, command, ')');
    command->names_function = parser->dialect == SBX_SH && command->words.count;
    return !command->names_function;
}

static void read_command(struct parser *parser, char closer, struct sbx_shell_command *command)
{
    const struct grammar *grammar = &grammars[parser->dialect];
    while (*(parser->at += strspn(parser->at, grammar->blanks)) && *parser->at != closer) {
        if ((parser->dialect == SBX_SH && skip(parser, "\\\n")) ||
            read_redirection(parser, closer, command))
            continue;
        if (is_at(parser, grammar->separators)) {
            read_joint(parser, command);
            return;
        }
        if (parser->dialect != SBX_CMD && *parser->at == '#') {
            parser->at += strcspn(parser->at, "\n");
        } else if (parser->dialect != SBX_POWERSHELL && skip(parser, "(")) {
            if (!read_group(parser, command))
                return;
        } else if (parser->dialect == SBX_SH && skip(parser, ")")) {
            sbx_names_free(&command->words); /* they were a pattern of `case` */
            command->words = (struct sbx_names){0};
        } else {
            SBX_AUTO_BUF struct sbx_buf word = {0};
            const char *start = parser->at;
            read_word(parser, closer, command, &word);
            parser->at += parser->at == start;
            keep_word(parser, &word, &command->words);
        }
    }
}

static struct sbx_shell_command *read_commands(struct parser *parser, char closer)
{
    struct sbx_shell_command *first = NULL;
    if (++parser->depth > DEEPEST)
        give_up(parser);
    for (struct sbx_shell_command **link = &first; *parser->at && *parser->at != closer;
         link = &(*link)->next) {
        if (!(*link = calloc(1, sizeof **link))) {
            give_up(parser);
            break;
        }
        read_command(parser, closer, *link);
    }
    parser->at += *parser->at != '\0';
    parser->depth--;
    return first;
}

bool sbx_shell_parse(const char *text, enum sbx_dialect dialect, struct sbx_shell_command **first)
{
    struct parser parser = {text, dialect};
    *first = read_commands(&parser, '\0');
    return !parser.gave_up;
}

bool sbx_split_arguments(const char *tail, struct sbx_names *words)
{
    while (*(tail += strspn(tail, " \t"))) {
        SBX_AUTO_BUF struct sbx_buf word = {0};
        for (bool quoted = false; *tail && (quoted || !strchr(" \t", *tail)); tail++) {
            if (*tail == '"')
                quoted = !quoted;
            else
                sbx_buf_add_char(&word, *(tail += sbx_starts_with(tail, "\\\"")));
        }
        if (word.failed || sbx_names_add(words, sbx_copy(sbx_buf_text(&word)), NULL) < 0)
            return false;
    }
    return true;
}

static void add_quoted(struct sbx_buf *out, const char *word)
{
    bool is_plain = *word && *word != '#' && !strpbrk(word, " \t\n'\"$`&|;<>()*?\\");
    const char *quote = is_plain ? "" : "'";
    sbx_buf_add_text(out, out->size ? " " : "");
    sbx_buf_add_text(out, quote);
    for (size_t length; *word; word += length) {
        length = SBX_MAX(strcspn(word, "'"), 1);
        sbx_buf_add(out, *word == '\'' ? "'\\''" : word, *word == '\'' ? 4 : length);
    }
    sbx_buf_add_text(out, quote);
}

void sbx_buf_add_command(struct sbx_buf *out, const json_t *request)
{
    const json_t *argv = json_object_get(request, "argv");
    sbx_buf_add_text(out, sbx_json_text(request, "line"));
    if (sbx_json_string(request, "program"))
        add_quoted(out, sbx_json_text(request, "program"));
    for (size_t i = 0; i < json_array_size(argv); i++)
        if (json_is_string(json_array_get(argv, i)))
            add_quoted(out, json_string_value(json_array_get(argv, i)));
    if (*sbx_json_text(request, "args"))
        sbx_buf_add_item(out, " ", sbx_json_text(request, "args"));
}
