#include "wire/wine_registry.h"

#include <string.h>

#include "wire/snapshot.h"

enum {
    TYPE_STRING = 1,
    TYPE_BINARY = 3,
    TYPE_DWORD = 4,
};

/* Wine 10 keeps the control set under its number, and makes the name that all use a link. */
#define CURRENT_SET "System\\\\CurrentControlSet"
#define NUMBERED_SET "System\\\\ControlSet001"

struct parser {
    const char *at;
    const char *end;
    size_t top;         /* the depth of what the saved key holds */
    size_t levels;      /* how far below the saved key the current one is */
    struct sbx_buf key; /* these three are UTF-16 */
    struct sbx_buf name;
    struct sbx_buf data;
    struct sbx_buf *out;
    const char *link; /* the line of CURRENT_SET, if that is one */
};

static void parser_free(struct parser *parser)
{
    sbx_buf_free(&parser->key);
    sbx_buf_free(&parser->name);
    sbx_buf_free(&parser->data);
}

static bool accept(struct parser *parser, const char *word)
{
    size_t length = strlen(word);
    bool found = (size_t)(parser->end - parser->at) >= length && !memcmp(parser->at, word, length);
    parser->at += found ? length : 0;
    return found;
}

static const char *end_of_line(const struct parser *parser)
{
    const char *end = memchr(parser->at, '\n', (size_t)(parser->end - parser->at));
    return end ? end : parser->end;
}

static void skip_line(struct parser *parser)
{
    parser->at = end_of_line(parser);
    accept(parser, "\n");
}

static const char *find_link(struct parser parser)
{
    for (const char *key = NULL; parser.at < parser.end; skip_line(&parser)) {
        const char *line = parser.at;
        if (*line == '[')
            key = accept(&parser, "[" CURRENT_SET "]") ? line : NULL;
        else if (key && accept(&parser, "#link"))
            return key;
    }
    return NULL;
}

static unsigned digit_ahead(const struct parser *parser)
{
    unsigned c = parser->at < parser->end ? (uint8_t)*parser->at : 0;
    return c - '0' < 10 ? c - '0' : c - 'a' < 6 ? c - 'a' + 10 : UINT8_MAX;
}

static uint32_t read_number(struct parser *parser, unsigned base, int most_digits)
{
    uint32_t number = 0;
    for (; most_digits && digit_ahead(parser) < base; most_digits--, parser->at++)
        number = number * base + digit_ahead(parser);
    return number;
}

static uint32_t read_escape(struct parser *parser)
{
    static const char letters[] = "abtnvfre";
    static const char meanings[] = "\a\b\t\n\v\f\r\x1B";
    if (accept(parser, "x"))
        return read_number(parser, 16, 4);
    if (digit_ahead(parser) < 8)
        return read_number(parser, 8, 3);
    const char *letter = memchr(letters, *parser->at, sizeof letters - 1);
    parser->at++;
    return (uint8_t)(letter ? meanings[letter - letters] : parser->at[-1]);
}

/* Up to and past `closer`, as UTF-16. */
static bool read_string(struct parser *parser, char closer, struct sbx_buf *out)
{
    const char *end = end_of_line(parser);
    sbx_buf_truncate(out, 0);
    uint8_t *units = sbx_buf_extend(out, 2 * (size_t)(end - parser->at));
    size_t size = 0;
    while (units && parser->at < end && *parser->at != closer) {
        uint32_t unit = (uint8_t)*parser->at++;
        if (unit == '\\' && parser->at < end)
            unit = read_escape(parser);
        units[size++] = (uint8_t)unit;
        units[size++] = (uint8_t)(unit >> 8);
    }
    sbx_buf_truncate(out, size);
    return units && parser->at < end && *parser->at++ == closer;
}

static size_t end_of_part(const struct sbx_buf *path, size_t start)
{
    while (start < path->size && (path->data[start] != '\\' || path->data[start + 1]))
        start += 2;
    return start;
}

/* As read_string(), with the numbered control set under the link's name. */
static bool read_path(struct parser *parser, struct sbx_buf *path)
{
    const char *start = parser->at;
    if (!parser->link || !(accept(parser, NUMBERED_SET "]") || accept(parser, NUMBERED_SET "\\")))
        return read_string(parser, ']', path);
    const char *rest = start + strlen(NUMBERED_SET);
    SBX_AUTO_BUF struct sbx_buf line = {0};
    sbx_buf_add_text(&line, CURRENT_SET);
    sbx_buf_add(&line, rest, (size_t)(end_of_line(parser) - rest));
    return !line.failed &&
           read_string(&(struct parser){line.data, line.data + line.size}, ']', path);
}

/* A key that only holds keys has no line of its own, so each part that is new makes an entry. */
static bool read_key(struct parser *parser)
{
    struct sbx_buf *path = &parser->name;
    if (!read_path(parser, path))
        return false;
    bool known = true;
    parser->levels = 0;
    for (size_t start = 0; start < path->size; parser->levels++) {
        size_t end = end_of_part(path, start);
        known = known && start < parser->key.size && end_of_part(&parser->key, start) == end &&
                !memcmp(path->data + start, parser->key.data + start, end - start);
        size_t depth = parser->top + parser->levels;
        if (!known && depth <= SBX_SNAPSHOT_DEEPEST)
            sbx_buf_add_named_entry(
                parser->out,
                (struct sbx_entry){SBX_ENTRY_KEY, depth == SBX_SNAPSHOT_DEEPEST, depth},
                (struct sbx_utf16){path->data + start, end - start});
        start = end + 2;
    }
    struct sbx_buf spare = parser->key;
    parser->key = *path;
    *path = spare;
    return true;
}

static void read_bytes(struct parser *parser)
{
    while (digit_ahead(parser) < 16) {
        sbx_buf_add_char(&parser->data, (char)read_number(parser, 16, 2));
        if (accept(parser, ","))
            accept(parser, "\\\n  ");
    }
}

/* "text", str(2):"text", dword:0000002a, hex:01,02 or hex(b):01,02 */
static bool read_data(struct parser *parser, uint32_t *type)
{
    sbx_buf_truncate(&parser->data, 0);
    bool is_hex = accept(parser, "hex");
    *type = is_hex ? TYPE_BINARY : TYPE_STRING;
    if (accept(parser, "dword:")) {
        *type = TYPE_DWORD;
        sbx_buf_add_number(&parser->data, read_number(parser, 16, 8), 4);
        return true;
    }
    if (accept(parser, is_hex ? "(" : "str(")) {
        *type = read_number(parser, 16, 8);
        accept(parser, ")");
    }
    accept(parser, ":");
    if (is_hex) {
        read_bytes(parser);
        return true;
    }
    bool whole = accept(parser, "\"") && read_string(parser, '"', &parser->data);
    sbx_buf_add_number(&parser->data, 0, 2); /* the last NUL is not written */
    return whole;
}

static bool read_value(struct parser *parser, bool has_name)
{
    uint32_t type = 0;
    sbx_buf_truncate(&parser->name, 0);
    if ((has_name && !read_string(parser, '"', &parser->name)) || !accept(parser, "=") ||
        !read_data(parser, &type) || parser->data.failed || parser->at != end_of_line(parser))
        return false;
    if (parser->top + parser->levels <= SBX_SNAPSHOT_DEEPEST)
        sbx_buf_add_value_entry(parser->out, parser->top + parser->levels,
                                (struct sbx_utf16){parser->name.data, parser->name.size}, type,
                                (const uint8_t *)parser->data.data, parser->data.size);
    return true;
}

static bool read_line(struct parser *parser)
{
    bool understood = accept(parser, "[")    ? read_key(parser)
                      : accept(parser, "\"") ? read_value(parser, true)
                      : accept(parser, "@")  ? read_value(parser, false)
                                             : strchr("#;\n", *parser->at) != NULL;
    skip_line(parser);
    return understood;
}

bool sbx_read_wine_registry(const char *text, size_t size, size_t depth, struct sbx_buf *out)
{
    SBX_AUTO(parser_free) struct parser parser = {text, text + size, depth, .out = out};
    size_t size_before = out->size;
    bool understood = accept(&parser, "WINE REGISTRY Version 2\n");
    parser.link = find_link(parser);
    for (bool in_link = false; understood && parser.at < parser.end;) {
        if (*parser.at == '[')
            in_link = parser.at == parser.link;
        if (in_link)
            skip_line(&parser);
        else
            understood = read_line(&parser);
    }
    if (!understood)
        sbx_buf_truncate(out, size_before);
    return understood;
}
