/* libyaml reads the file and says where things are; the new lines go in as text. */
#include <string.h>
#include <yaml.h>

#include "base/text.h"
#include "clients/syntax.h"

enum {
    INDENT = 2
};

/* Positions are libyaml's, which count characters. */
struct mapping {
    bool found;
    bool in_braces;
    bool has_members;
    size_t start; /* of its brace or its first key */
    size_t column;
};

struct reader {
    const char *text;
    const struct sbx_edit_entry *entry;
    yaml_parser_t yaml;
    yaml_event_t event;
    struct mapping root, table;
    size_t table_key_end;
    bool has_end_marker;
    bool present;
    struct sbx_error *err;
};

static void reader_free(struct reader *reader)
{
    yaml_event_delete(&reader->event);
    yaml_parser_delete(&reader->yaml);
}

static size_t offset_of(const char *text, size_t characters)
{
    size_t offset = 0;
    for (size_t size = strlen(text); characters && offset < size; characters--)
        sbx_utf8_next(text, size, &offset);
    return offset;
}

static int fail_at(const struct reader *reader, size_t position, const char *problem)
{
    return sbx_fail_on_line(reader->err, reader->text,
                            reader->text + offset_of(reader->text, position), problem);
}

static int fail(const struct reader *reader, const char *problem)
{
    return fail_at(reader, reader->event.start_mark.index, problem);
}

static int advance(struct reader *reader)
{
    yaml_event_delete(&reader->event);
    if (yaml_parser_parse(&reader->yaml, &reader->event))
        return 0;
    return fail_at(reader, reader->yaml.problem_mark.index,
                   reader->yaml.problem ? reader->yaml.problem : "this is not YAML");
}

/* Leaves the reader on the node's last event, as do those below. */
static int skip_node(struct reader *reader)
{
    for (int depth = 0;;) {
        yaml_event_type_t type = reader->event.type;
        depth += type == YAML_MAPPING_START_EVENT || type == YAML_SEQUENCE_START_EVENT;
        depth -= type == YAML_MAPPING_END_EVENT || type == YAML_SEQUENCE_END_EVENT;
        if (depth <= 0)
            return 0;
        if (depth > SBX_DEEPEST_NESTING)
            return fail(reader, "it is nested too deeply");
        if (advance(reader) < 0)
            return -1;
    }
}

static int read_mapping(struct reader *reader, enum sbx_place place);

static int read_member(struct reader *reader, enum sbx_place place)
{
    const yaml_event_t *event = &reader->event;
    const char *key = event->type == YAML_SCALAR_EVENT ? (char *)event->data.scalar.value : NULL;
    if (!key || sbx_equal(key, "<<") || strlen(key) != event->data.scalar.length)
        return fail(reader, "a merged or computed key could hide the entry");
    enum sbx_place inner = sbx_place_of_key(reader->entry, place, key);
    reader->present |= inner == SBX_AT_ENTRY;
    if (inner == SBX_AT_TABLE && reader->table.found)
        return fail(reader, "the servers are listed a second time");
    if (inner == SBX_AT_TABLE)
        reader->table_key_end = event->end_mark.index;
    if (advance(reader) < 0)
        return -1;
    return inner == SBX_AT_TABLE ? read_mapping(reader, inner) : skip_node(reader);
}

/* Nothing at all counts as a mapping that has no members yet. */
static int read_mapping(struct reader *reader, enum sbx_place place)
{
    const yaml_event_t *event = &reader->event;
    struct mapping *mapping = place == SBX_AT_ROOT ? &reader->root : &reader->table;
    *mapping = (struct mapping){.found = true, .column = reader->root.column + INDENT};
    if (event->type == YAML_SCALAR_EVENT && event->start_mark.index == event->end_mark.index)
        return 0;
    if (event->type != YAML_MAPPING_START_EVENT)
        return fail(reader, "expected `name: value` lines");
    if (event->data.mapping_start.anchor || event->data.mapping_start.tag)
        return fail(reader, "an entry here would also appear wherever its anchor or tag is used");
    mapping->in_braces = event->data.mapping_start.style == YAML_FLOW_MAPPING_STYLE;
    mapping->start = event->start_mark.index;
    mapping->column = event->start_mark.column;
    while (advance(reader) == 0) {
        if (event->type == YAML_MAPPING_END_EVENT)
            return 0;
        mapping->has_members = true;
        if (read_member(reader, place) < 0)
            break;
    }
    return -1;
}

static int read_stream(struct reader *reader)
{
    const yaml_event_t *event = &reader->event;
    while (advance(reader) == 0) {
        if (event->type == YAML_STREAM_END_EVENT)
            return 0;
        if (event->type == YAML_DOCUMENT_END_EVENT)
            reader->has_end_marker = !event->data.document_end.implicit;
        if (event->type != YAML_DOCUMENT_START_EVENT)
            continue;
        if (reader->root.found)
            return fail(reader, "a second document starts");
        if (advance(reader) < 0 || read_mapping(reader, SBX_AT_ROOT) < 0)
            break;
    }
    return -1;
}

static void add_block(struct sbx_buf *out, const struct sbx_edit_entry *entry, size_t column)
{
    sbx_buf_printf(out, "%*s%s:\n", (int)column, "", entry->name);
    sbx_buf_add_members(out, entry->value, column + INDENT, ": ");
}

static void plan_in_braces(const struct reader *reader, const struct mapping *parent,
                           struct sbx_edit_plan *plan)
{
    bool is_root = parent == &reader->root;
    plan->at = offset_of(reader->text, parent->start + 1);
    if (is_root)
        sbx_buf_printf(&plan->text, "%s: {", reader->entry->table);
    sbx_buf_printf(&plan->text, "%s: ", reader->entry->name);
    sbx_buf_add_json(&plan->text, reader->entry->value, 0);
    sbx_buf_printf(&plan->text, "%s%s", is_root ? "}" : "", parent->has_members ? ", " : "");
}

/* As the first member, since only the start of a block is certain: a comment at its end may belong
 * to what follows, or be part of a text. */
static void plan_in_table(const struct reader *reader, struct sbx_edit_plan *plan)
{
    plan->at = offset_of(reader->text, reader->table_key_end);
    plan->at += strcspn(reader->text + plan->at, "\n");
    if (reader->text[plan->at])
        plan->at++;
    else
        sbx_buf_add_char(&plan->text, '\n');
    add_block(&plan->text, reader->entry, reader->table.column);
}

static void plan_new_table(const struct reader *reader, struct sbx_edit_plan *plan)
{
    const struct mapping *root = &reader->root;
    size_t column = root->has_members ? root->column : 0;
    plan->at = strlen(reader->text);
    bool ends_line = !plan->at || reader->text[plan->at - 1] == '\n';
    /* Ending the last line could add a line end to the value on it. */
    if (root->has_members && (!ends_line || reader->has_end_marker))
        plan->at = offset_of(reader->text, root->start - column);
    else if (!ends_line)
        sbx_buf_add_char(&plan->text, '\n');
    sbx_buf_printf(&plan->text, "%*s%s:\n", (int)column, "", reader->entry->table);
    add_block(&plan->text, reader->entry, column + INDENT);
}

int sbx_plan_yaml(const char *text, const struct sbx_edit_entry *entry, struct sbx_edit_plan *plan,
                  struct sbx_error *err)
{
    SBX_AUTO(reader_free) struct reader reader = {text, entry, .err = err};
    if (!yaml_parser_initialize(&reader.yaml))
        return sbx_fail_memory(err);
    yaml_parser_set_encoding(&reader.yaml, YAML_UTF8_ENCODING);
    yaml_parser_set_input_string(&reader.yaml, (const unsigned char *)text, strlen(text));
    if (read_stream(&reader) < 0)
        return -1;
    if ((plan->present = reader.present))
        return 0;

    const struct mapping *parent = reader.table.found ? &reader.table : &reader.root;
    if (parent->in_braces)
        plan_in_braces(&reader, parent, plan);
    else if (reader.table.found)
        plan_in_table(&reader, plan);
    else
        plan_new_table(&reader, plan);
    return 0;
}
