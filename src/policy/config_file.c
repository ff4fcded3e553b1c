#include "policy/config_file.h"

#include <string.h>
#include <yaml.h>

#include "base/text.h"

enum {
    DEEPEST = 4
};

struct parser {
    yaml_parser_t yaml;
    yaml_event_t event;
    json_t *entries;
    struct sbx_error *err;
};

static void parser_free(struct parser *parser)
{
    yaml_event_delete(&parser->event);
    yaml_parser_delete(&parser->yaml);
    json_decref(parser->entries);
}

static int fail_here(struct parser *parser, const char *problem)
{
    return sbx_fail(parser->err, SBX_INVALID_REQUEST, "line %zu: %s",
                    parser->event.start_mark.line + 1, problem);
}

static const char *scalar(const struct parser *parser)
{
    return (const char *)parser->event.data.scalar.value;
}

/* Text from a web page or a word processor. As a pattern to deny, it would silently match nothing.
 */
static int check_pasted(struct parser *parser)
{
    static const char no_break_space[] = "\xC2\xA0";
    const char *text = scalar(parser);
    bool is_curly = sbx_starts_with(text, "“") || sbx_starts_with(text, "‘");
    bool has_odd_space = sbx_starts_with(text, no_break_space) ||
                         sbx_ends_with_any_case(text, no_break_space) ||
                         (strstr(text, no_break_space) && !strpbrk(text, "/\\"));
    if (parser->event.data.scalar.style != YAML_PLAIN_SCALAR_STYLE || (!is_curly && !has_odd_space))
        return 0;
    fail_here(parser, is_curly ? "curly quotes do not quote" : "it has a no-break space");
    return sbx_hint(parser->err,
                    "type it again; or if it is meant, put the value in single quotes");
}

static int advance(struct parser *parser)
{
    yaml_event_delete(&parser->event);
    if (!yaml_parser_parse(&parser->yaml, &parser->event)) {
        const char *problem = parser->yaml.problem ? parser->yaml.problem : "not YAML";
        sbx_fail(parser->err, SBX_INVALID_REQUEST, "line %zu: %s",
                 parser->yaml.problem_mark.line + 1, problem);
        return sbx_hint(parser->err, "indent with spaces, and put a Windows path in single quotes");
    }
    if (parser->event.type == YAML_ALIAS_EVENT)
        return fail_here(parser, "aliases are not supported");
    if (parser->event.type == YAML_SCALAR_EVENT &&
        strlen(scalar(parser)) != parser->event.data.scalar.length)
        return fail_here(parser, "text cannot hold NUL");
    return parser->event.type == YAML_SCALAR_EVENT ? check_pasted(parser) : 0;
}

static bool at_nothing(const struct parser *parser)
{
    static const char *const nulls[] = {"", "~", "null", NULL};
    return parser->event.type == YAML_SCALAR_EVENT &&
           parser->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
           sbx_matches_one_of(scalar(parser), nulls);
}

static int read_list(struct parser *parser, json_t *list)
{
    while (advance(parser) == 0) {
        if (parser->event.type == YAML_SEQUENCE_END_EVENT)
            return 0;
        if (parser->event.type != YAML_SCALAR_EVENT)
            return fail_here(parser, "a list can hold only plain values");
        json_array_append_new(list, sbx_json_from_text(scalar(parser)));
    }
    return -1;
}

static int read_mapping(struct parser *parser, const char *prefix, int depth)
{
    if (depth > DEEPEST)
        return fail_here(parser, "no setting lies this deep");
    while (advance(parser) == 0) {
        if (parser->event.type == YAML_MAPPING_END_EVENT)
            return 0;
        if (parser->event.type != YAML_SCALAR_EVENT)
            return fail_here(parser, "expected the name of a setting");
        SBX_AUTO_FREE char *key = sbx_format("%s%s%s", prefix, depth ? "." : "", scalar(parser));
        int line = (int)parser->event.start_mark.line + 1;
        if (!key)
            return sbx_fail_memory(parser->err);
        if (advance(parser) < 0)
            return -1;
        if (parser->event.type == YAML_MAPPING_START_EVENT) {
            if (read_mapping(parser, key, depth + 1) < 0)
                return -1;
        } else if (!at_nothing(parser)) {
            bool is_list = parser->event.type == YAML_SEQUENCE_START_EVENT;
            SBX_AUTO_JSON json_t *value =
                is_list ? json_array() : sbx_json_from_text(scalar(parser));
            if (is_list && read_list(parser, value) < 0)
                return -1;
            json_t *entry = json_pack("{s:s, s:i, s:O}", "key", key, "line", line, "value", value);
            if (json_array_append_new(parser->entries, entry) < 0)
                return sbx_fail_memory(parser->err);
        }
    }
    return -1;
}

int sbx_yaml_flatten(const char *text, size_t size, json_t **out, struct sbx_error *err)
{
    SBX_AUTO(parser_free) struct parser parser = {.entries = json_array(), .err = err};
    if (!yaml_parser_initialize(&parser.yaml))
        return sbx_fail_memory(err);
    yaml_parser_set_input_string(&parser.yaml, (const unsigned char *)text, size);
    do {
        if (advance(&parser) < 0)
            return -1;
        yaml_event_type_t type = parser.event.type;
        if (type == YAML_MAPPING_START_EVENT && read_mapping(&parser, "", 0) < 0)
            return -1;
        if (type == YAML_SEQUENCE_START_EVENT ||
            (type == YAML_SCALAR_EVENT && !at_nothing(&parser)))
            return fail_here(&parser, "expected `name: value`, with a space after the colon");
    } while (parser.event.type != YAML_STREAM_END_EVENT);
    return sbx_json_give(SBX_TAKE(parser.entries), out, err);
}
