/* JSON as editors' settings have it, with comments and trailing commas. */
#include <string.h>

#include "base/text.h"
#include "clients/syntax.h"

struct object {
    const char *first_key; /* NULL if it is empty */
    const char *last_value_end;
    bool has_trailing_comma;
    const char *close; /* NULL until it has been read */
};

struct reader {
    const char *text;
    const char *at;
    const struct sbx_edit_entry *entry;
    struct object root, table;
    bool present;
    struct sbx_error *err;
};

static int fail(const struct reader *reader, const char *problem)
{
    return sbx_fail_on_line(reader->err, reader->text, reader->at, problem);
}

/* Stops at a comment that never ends, which no caller accepts. */
static void skip_blanks(struct reader *reader)
{
    for (;;) {
        const char *end = NULL;
        reader->at += strspn(reader->at, " \t\n");
        if (sbx_starts_with(reader->at, "//"))
            reader->at += strcspn(reader->at, "\n");
        else if (sbx_starts_with(reader->at, "/*") && (end = strstr(reader->at + 2, "*/")))
            reader->at = end + 2;
        else
            return;
    }
}

static bool take(struct reader *reader, char wanted)
{
    skip_blanks(reader);
    if (*reader->at != wanted)
        return false;
    reader->at++;
    return true;
}

static int read_string(struct reader *reader)
{
    for (reader->at++; *reader->at != '"'; reader->at++) {
        if ((uint8_t)*reader->at < ' ')
            return fail(reader, "a string does not end");
        if (*reader->at != '\\')
            continue;
        char escape = *++reader->at;
        if (escape == 'u' ? strspn(reader->at + 1, "0123456789abcdefABCDEF") < 4
                          : !escape || !strchr("\"\\/bfnrt", escape))
            return fail(reader, "a backslash in a string must be doubled");
    }
    reader->at++;
    return 0;
}

static int read_word(struct reader *reader)
{
    size_t length = strspn(reader->at, "+-.0123456789Eaeflnrstu");
    SBX_AUTO_JSON json_t *value =
        json_loadb(reader->at, length, JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL, NULL);
    if (!value)
        return fail(reader, "expected a JSON value");
    reader->at += length;
    return 0;
}

static int read_value(struct reader *reader, enum sbx_place place, int depth);

static int read_array(struct reader *reader, int depth)
{
    for (bool more = true; !take(reader, ']'); more = take(reader, ',')) {
        if (!more)
            return fail(reader, "expected , or ]");
        if (read_value(reader, SBX_ELSEWHERE, depth) < 0)
            return -1;
    }
    return 0;
}

static int read_object(struct reader *reader, enum sbx_place place, int depth)
{
    struct object object = {0};
    while (!take(reader, '}')) {
        const char *key = reader->at;
        if (object.first_key && !object.has_trailing_comma)
            return fail(reader, "expected , or }");
        if (*key != '"')
            return fail(reader, "expected a name in double quotes");
        if (read_string(reader) < 0)
            return -1;
        enum sbx_place inner = sbx_place_of_quoted_key(reader->entry, place, key, reader->at);
        if (!take(reader, ':'))
            return fail(reader, "expected :");
        if (read_value(reader, inner, depth) < 0)
            return -1;
        object.first_key = object.first_key ? object.first_key : key;
        object.last_value_end = reader->at;
        object.has_trailing_comma = take(reader, ',');
    }
    object.close = reader->at - 1;
    if (place <= SBX_AT_TABLE)
        *(place == SBX_AT_ROOT ? &reader->root : &reader->table) = object;
    return 0;
}

static int read_value(struct reader *reader, enum sbx_place place, int depth)
{
    reader->present |= place == SBX_AT_ENTRY;
    if (depth > SBX_DEEPEST_NESTING)
        return fail(reader, "it is nested too deeply");
    if (place == SBX_AT_TABLE && reader->table.close)
        return fail(reader, "the servers are listed a second time");
    if (take(reader, '{'))
        return read_object(reader, place, depth + 1);
    if (place <= SBX_AT_TABLE)
        return fail(reader, "expected {");
    if (take(reader, '['))
        return read_array(reader, depth + 1);
    return *reader->at == '"' ? read_string(reader) : read_word(reader);
}

/* One level of indentation, as the file has it. */
static char *find_indent(const struct reader *reader)
{
    const char *key = reader->root.first_key;
    const char *start = key;
    while (start && (start[-1] == ' ' || start[-1] == '\t'))
        start--;
    return start != key && start[-1] == '\n' ? sbx_format("%.*s", (int)(key - start), start)
                                             : sbx_copy("  ");
}

static void add_line_start(struct sbx_buf *out, const char *indent, size_t depth)
{
    sbx_buf_add_char(out, '\n');
    while (depth--)
        sbx_buf_add_text(out, indent);
}

/* The members of `object`, each on lines of its own, without the braces around them. */
static void add_inside(struct sbx_buf *out, const json_t *object, const char *indent, size_t depth)
{
    SBX_AUTO_BUF struct sbx_buf dump = {0};
    sbx_buf_add_json(&dump, object, JSON_INDENT(1));
    out->failed |= dump.failed;
    const char *line = strchr(sbx_buf_text(&dump), '\n');
    while (line && line[1] == ' ') {
        size_t level = strspn(++line, " ");
        size_t length = strcspn(line, "\n");
        add_line_start(out, indent, depth + level);
        sbx_buf_add(out, line + level, length - level);
        line = strchr(line, '\n');
    }
}

int sbx_plan_json(const char *text, const struct sbx_edit_entry *entry, struct sbx_edit_plan *plan,
                  struct sbx_error *err)
{
    struct reader reader = {text, text, entry, .err = err};
    skip_blanks(&reader);
    if (*reader.at && read_value(&reader, SBX_AT_ROOT, 0) < 0)
        return -1;
    skip_blanks(&reader);
    if (*reader.at)
        return fail(&reader, "expected the end of the file");
    if ((plan->present = reader.present))
        return 0;

    SBX_AUTO_JSON json_t *whole = json_pack("{s:{s:O}}", entry->table, entry->name, entry->value);
    SBX_AUTO_FREE char *indent = find_indent(&reader);
    if (!whole || !indent)
        return sbx_fail_memory(err);
    if (!reader.root.close) {
        plan->at = strlen(text);
        sbx_buf_add_text(&plan->text, plan->at && text[plan->at - 1] != '\n' ? "\n{" : "{");
        add_inside(&plan->text, whole, indent, 0);
        sbx_buf_add_text(&plan->text, "\n}\n");
        return 0;
    }

    size_t depth = reader.table.close ? 1 : 0;
    const struct object *parent = depth ? &reader.table : &reader.root;
    /* After the last member and any comment that follows it. */
    const char *end = parent->close;
    while (strchr(" \t\n", end[-1]))
        end--;
    const char *line_end = memchr(end, '\n', (size_t)(parent->close - end));
    plan->at = (size_t)((line_end ? line_end : parent->close) - text);
    add_inside(&plan->text, depth ? json_object_get(whole, entry->table) : whole, indent, depth);
    if (!line_end)
        add_line_start(&plan->text, indent, depth);
    if (parent->first_key && !parent->has_trailing_comma)
        plan->comma_at = (size_t)(parent->last_value_end - text);
    return 0;
}
