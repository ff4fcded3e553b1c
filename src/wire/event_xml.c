/* Windows writes a small part of XML: elements, attributes, text, and references to characters.
 * Anything else is refused, so there is no entity to expand. */
#include "wire/event_xml.h"

#include <string.h>

#include "base/clock.h"
#include "base/text.h"

#define SPACE " \t\r\n"

enum {
    DEEPEST = 16,
    MOST_VALUES = 1024,
    LAST_CHARACTER = 0x10FFFF,
};

struct span {
    const char *start;
    size_t size;
};

struct element {
    struct span name; /* without its prefix */
    const char *attributes;
    const char *content;
    bool has_children;
};

struct parser {
    const char *at;
    struct element open[DEEPEST];
    size_t depth;
    json_t *event;
};

static bool is(struct span span, const char *text)
{
    return span.size == strlen(text) && memcmp(span.start, text, span.size) == 0;
}

static int64_t number_of(struct span digits, int base)
{
    static const char alphabet[] = "0123456789abcdef";
    int64_t number = digits.size ? 0 : -1;
    for (size_t i = 0; i < digits.size; i++) {
        char c = digits.start[i];
        const char *digit = memchr(alphabet, c >= 'A' && c <= 'F' ? c - 'A' + 'a' : c, base);
        if (!digit || number > (INT64_MAX - (digit - alphabet)) / base)
            return -1;
        number = number * base + (digit - alphabet);
    }
    return number;
}

int64_t sbx_event_number(const char *text, int base)
{
    if (!text)
        return -1;
    size_t prefix = sbx_starts_with_any_case(text, "0x") ? 2 : 0;
    return number_of((struct span){text + prefix, strlen(text) - prefix}, prefix ? 16 : base);
}

/* What stands between & and ; as a character, or -1. */
static int64_t character_of(struct span name)
{
    static const struct {
        const char *name;
        char character;
    } named[] = {{"amp", '&'}, {"lt", '<'}, {"gt", '>'}, {"quot", '"'}, {"apos", '\''}};
    for (size_t i = 0; i < SBX_COUNT(named); i++)
        if (is(name, named[i].name))
            return named[i].character;
    if (name.size < 2 || name.start[0] != '#')
        return -1;
    size_t prefix = name.start[1] == 'x' ? 2 : 1;
    int64_t code =
        number_of((struct span){name.start + prefix, name.size - prefix}, prefix == 2 ? 16 : 10);
    bool is_surrogate = code >= 0xD800 && code <= 0xDFFF;
    return code == 0 || code > LAST_CHARACTER || is_surrogate ? SBX_REPLACEMENT_CHARACTER : code;
}

static json_t *text_of(struct span raw)
{
    enum {
        LONGEST_REFERENCE = 12
    };
    SBX_AUTO_BUF struct sbx_buf text = {0};
    for (size_t i = 0; i < raw.size; i++) {
        const char *at = raw.start + i;
        const char *end =
            *at == '&' ? memchr(at, ';', SBX_MIN(raw.size - i, LONGEST_REFERENCE)) : NULL;
        int64_t character = end ? character_of((struct span){at + 1, (size_t)(end - at - 1)}) : -1;
        if (character >= 0) {
            sbx_buf_add_utf8(&text, (uint32_t)character);
            i += (size_t)(end - at);
        } else if (at[0] != '\r' || at[1] != '\n') {
            sbx_buf_add_char(&text, *at);
        }
    }
    return sbx_json_from_bytes(sbx_buf_text(&text), text.size);
}

/* "2024-10-31T18:56:48.7286094Z"; 0 if it is not that. */
static int64_t time_of(struct span text)
{
    char start[sizeof "2024-10-31T18:56:48.728"];
    int64_t time = 0;
    snprintf(start, sizeof start, "%.*s", (int)SBX_MIN(text.size, sizeof start),
             text.size ? text.start : "");
    sbx_parse_timestamp(start, &time);
    return time;
}

static struct span take_name(const char **at)
{
    size_t length = strcspn(*at, SPACE "<>/='\"!?");
    const char *colon = memchr(*at, ':', length);
    const char *start = colon ? colon + 1 : *at;
    *at += length;
    return (struct span){start, (size_t)(*at - start)};
}

/* False at the end of the attributes. */
static bool take_attribute(const char **position, struct span *name, struct span *value)
{
    const char *at = *position += strspn(*position, SPACE);
    *name = take_name(&at);
    at += strspn(at, SPACE "=");
    const char *end = name->size && (*at == '"' || *at == '\'') ? strchr(at + 1, *at) : NULL;
    if (!end)
        return false;
    *value = (struct span){at + 1, (size_t)(end - at - 1)};
    *position = end + 1;
    return true;
}

static struct span attribute(const struct element *element, const char *wanted)
{
    struct span name;
    struct span value;
    for (const char *at = element->attributes; take_attribute(&at, &name, &value);)
        if (is(name, wanted))
            return value;
    return (struct span){"", 0};
}

static void set_number(json_t *event, const char *key, struct span digits)
{
    sbx_json_set_int(event, key, SBX_MAX(number_of(digits, 10), 0));
}

static void add_header(json_t *event, const struct element *element, struct span content)
{
    if (is(element->name, "Provider"))
        json_object_set_new(event, "provider", text_of(attribute(element, "Name")));
    else if (is(element->name, "EventID") && number_of(content, 10) >= 0)
        set_number(event, "id", content);
    else if (is(element->name, "EventRecordID"))
        set_number(event, "record", content);
    else if (is(element->name, "Execution"))
        set_number(event, "pid", attribute(element, "ProcessID"));
    else if (is(element->name, "TimeCreated"))
        sbx_json_set_int(event, "time", time_of(attribute(element, "SystemTime")));
}

static void add_value(json_t *event, struct span name, struct span content)
{
    json_t *values = json_object_get(event, "values");
    if (json_array_size(values) == MOST_VALUES)
        return;
    json_t *data = json_object_get(event, "data");
    SBX_AUTO_JSON json_t *key = text_of(name);
    SBX_AUTO_JSON json_t *value = text_of(content);
    json_array_append(values, value);
    if (name.size && !json_object_get(data, json_string_value(key)))
        json_object_set(data, json_string_value(key), value);
}

static void close_element(struct parser *parser, const char *content_end)
{
    const struct element *element = &parser->open[--parser->depth];
    if (parser->depth < 2 || element->has_children)
        return;
    struct span section = parser->open[1].name;
    struct span content = {element->content, (size_t)(content_end - element->content)};
    if (is(section, "System"))
        add_header(parser->event, element, content);
    else if (is(section, "EventData") && is(element->name, "Data"))
        add_value(parser->event, attribute(element, "Name"), content);
    else if (is(section, "UserData"))
        add_value(parser->event, element->name, content);
}

static bool take_start_tag(struct parser *parser)
{
    parser->at++;
    struct element element = {take_name(&parser->at)};
    element.attributes = parser->at;
    for (struct span name, value; take_attribute(&parser->at, &name, &value);)
        continue;
    bool is_empty = *parser->at == '/';
    if (!element.name.size || parser->at[is_empty] != '>' || parser->depth == DEEPEST ||
        (!parser->depth && !is(element.name, "Event")))
        return false;
    element.content = parser->at += is_empty + 1;
    if (parser->depth)
        parser->open[parser->depth - 1].has_children = true;
    parser->open[parser->depth++] = element;
    if (is_empty)
        close_element(parser, element.content);
    return true;
}

static bool take_end_tag(struct parser *parser)
{
    const char *start = parser->at;
    parser->at += 2;
    struct span name = take_name(&parser->at);
    parser->at += strspn(parser->at, SPACE);
    if (!parser->depth || *parser->at != '>')
        return false;
    struct span opened = parser->open[parser->depth - 1].name;
    if (name.size != opened.size || memcmp(name.start, opened.start, name.size) != 0)
        return false;
    parser->at++;
    close_element(parser, start);
    return true;
}

static bool take_document(struct parser *parser)
{
    const char *declaration_end = strstr(parser->at, "?>");
    if (sbx_starts_with(parser->at, "<?xml") && declaration_end)
        parser->at = declaration_end;
    do {
        parser->at += strcspn(parser->at, "<");
        if (!*parser->at || !(parser->at[1] == '/' ? take_end_tag(parser) : take_start_tag(parser)))
            return false;
    } while (parser->depth);
    parser->at += strspn(parser->at, SPACE);
    return !*parser->at;
}

int sbx_event_from_xml(const char *xml, size_t size, json_t **out, struct sbx_error *err)
{
    if (size > SBX_LARGEST_EVENT)
        return sbx_fail(err, SBX_INVALID_REQUEST, "an event is larger than 1 MiB");
    SBX_AUTO_BUF struct sbx_buf text = {0};
    sbx_buf_add(&text, xml, size);
    SBX_AUTO_JSON json_t *event = json_pack("{s:i, s:i, s:i, s:[], s:{}}", "record", 0, "time", 0,
                                            "pid", 0, "values", "data");
    if (text.failed || !event)
        return sbx_fail_memory(err);
    struct parser parser = {sbx_buf_text(&text), .event = event};
    bool well_formed = take_document(&parser);
    size_t read = (size_t)(parser.at - sbx_buf_text(&text));
    if (!well_formed || read != size)
        return sbx_fail(err, SBX_INVALID_REQUEST, "an event's XML is malformed at byte %zu", read);
    if (!json_object_get(event, "provider") || !json_object_get(event, "id"))
        return sbx_fail(err, SBX_INVALID_REQUEST, "an event has no provider or no id");
    return sbx_json_give(SBX_TAKE(event), out, err);
}

const char *sbx_event_text(const json_t *event, const char *name, int position)
{
    const json_t *data = json_object_get(event, "data");
    if (json_object_size(data) || position < 0)
        return sbx_json_string(data, name);
    return json_string_value(json_array_get(json_object_get(event, "values"), (size_t)position));
}
