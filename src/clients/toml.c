/* Enough of TOML to know every key that a file defines, and that a new table can follow its end. */
#include <string.h>

#include "base/text.h"
#include "clients/syntax.h"

#define WORD_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-"

struct reader {
    const char *text;
    const char *at;
    const struct sbx_edit_entry *entry;
    bool present;
    const char *sealed; /* where the table was defined in a way that nothing can add to */
    struct sbx_error *err;
};

static int fail(const struct reader *reader, const char *problem)
{
    return sbx_fail_on_line(reader->err, reader->text, reader->at, problem);
}

static void skip_to_line_end(struct reader *reader)
{
    reader->at += strspn(reader->at, " \t");
    if (*reader->at == '#')
        reader->at += strcspn(reader->at, "\n");
}

static void skip_blank_lines(struct reader *reader)
{
    for (skip_to_line_end(reader); *reader->at == '\n'; skip_to_line_end(reader))
        reader->at++;
}

static bool take(struct reader *reader, const char *wanted)
{
    reader->at += strspn(reader->at, " \t");
    if (!sbx_starts_with(reader->at, wanted))
        return false;
    reader->at += strlen(wanted);
    return true;
}

static int read_string(struct reader *reader)
{
    const char quote[] = {*reader->at, '\0'};
    size_t quotes = strspn(reader->at, quote) >= 3 ? 3 : 1;
    for (const char *at = reader->at + quotes; *at && (*at != '\n' || quotes == 3); at++) {
        size_t run = strspn(at, quote);
        if (run >= quotes) {
            /* A long string may end with two quotes of its own. */
            reader->at = at + (quotes == 3 ? SBX_MIN(run, 5) : 1);
            return 0;
        }
        at += *at == '\\' && *quote == '"' && at[1];
    }
    return fail(reader, "a string does not end");
}

/* Follows a dotted key from *place. */
static int read_key(struct reader *reader, enum sbx_place *place)
{
    do {
        const char *start = reader->at += strspn(reader->at, " \t");
        bool quoted = *start == '"' || *start == '\'';
        if (quoted && read_string(reader) < 0)
            return -1;
        if (!quoted && (reader->at += strspn(start, WORD_CHARACTERS)) == start)
            return fail(reader, "expected a key");
        SBX_AUTO_FREE char *key =
            sbx_format("%.*s", (int)(reader->at - start) - 2 * quoted, start + quoted);
        if (!key)
            return sbx_fail_memory(reader->err);
        *place = *start == '"' ? sbx_place_of_quoted_key(reader->entry, *place, start, reader->at)
                               : sbx_place_of_key(reader->entry, *place, key);
        reader->present |= *place == SBX_AT_ENTRY;
    } while (take(reader, "."));
    return 0;
}

/* A number, a date or a truth value. */
static int read_word(struct reader *reader)
{
    static const char *const forms[] = {"#*", "+*", "-*", "true", "false", "inf", "nan", NULL};
    size_t length = strspn(reader->at, WORD_CHARACTERS "+.: ");
    while (length && reader->at[length - 1] == ' ')
        length--;
    SBX_AUTO_FREE char *word = sbx_format("%.*s", (int)length, reader->at);
    if (!word || !sbx_matches_one_of(word, forms))
        return fail(reader, "expected a TOML value");
    reader->at += length;
    return 0;
}

static int read_pair(struct reader *reader, enum sbx_place place, int depth);

static int read_value(struct reader *reader, enum sbx_place place, int depth)
{
    if (depth > SBX_DEEPEST_NESTING)
        return fail(reader, "it is nested too deeply");
    const char *close = take(reader, "[") ? "]" : take(reader, "{") ? "}" : NULL;
    if (!close)
        return *reader->at == '"' || *reader->at == '\'' ? read_string(reader) : read_word(reader);
    for (bool more = true;; more = take(reader, ",")) {
        skip_blank_lines(reader);
        if (take(reader, close))
            return 0;
        if (!more)
            return fail(reader, *close == ']' ? "expected , or ]" : "expected , or }");
        if ((*close == ']' ? read_value(reader, SBX_ELSEWHERE, depth + 1)
                           : read_pair(reader, place, depth + 1)) < 0)
            return -1;
        skip_blank_lines(reader);
    }
}

static int read_pair(struct reader *reader, enum sbx_place place, int depth)
{
    if (read_key(reader, &place) < 0)
        return -1;
    if (place == SBX_AT_TABLE)
        reader->sealed = reader->at;
    return take(reader, "=") ? read_value(reader, place, depth) : fail(reader, "expected =");
}

/* After its first bracket. */
static int read_header(struct reader *reader, enum sbx_place *place)
{
    bool is_array = take(reader, "[");
    *place = SBX_AT_ROOT;
    if (read_key(reader, place) < 0)
        return -1;
    if (is_array && *place == SBX_AT_TABLE)
        reader->sealed = reader->at;
    return take(reader, is_array ? "]]" : "]") ? 0 : fail(reader, "expected ]");
}

int sbx_plan_toml(const char *text, const struct sbx_edit_entry *entry, struct sbx_edit_plan *plan,
                  struct sbx_error *err)
{
    struct reader reader = {text, text, entry, .err = err};
    enum sbx_place place = SBX_AT_ROOT;
    for (skip_blank_lines(&reader); *reader.at; skip_blank_lines(&reader)) {
        if ((take(&reader, "[") ? read_header(&reader, &place) : read_pair(&reader, place, 0)) < 0)
            return -1;
        skip_to_line_end(&reader);
        if (*reader.at && *reader.at != '\n')
            return fail(&reader, "expected the end of the line");
    }
    if ((plan->present = reader.present))
        return 0;
    if (reader.sealed)
        return sbx_fail_on_line(err, text, reader.sealed,
                                "the servers are written in a form that no [table] can add to");

    plan->at = strlen(text);
    if (plan->at)
        sbx_buf_add_text(&plan->text, text[plan->at - 1] == '\n' ? "\n" : "\n\n");
    sbx_buf_printf(&plan->text, "[%s.%s]\n", entry->table, entry->name);
    sbx_buf_add_members(&plan->text, entry->value, 0, " = ");
    return 0;
}
