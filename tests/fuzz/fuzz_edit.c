/* An edit only inserts, and another parser finds the old document plus the entry. */
#include "unit/support.h"

#include <assert.h>
#include <yaml.h>

#include "base/text.h"
#include "clients/edit.h"

static void check_bytes_kept(const uint8_t *before, size_t size, const struct sbx_buf *after)
{
    size_t kept = 0;
    for (size_t i = 0; i < after->size && kept < size; i++)
        kept += (uint8_t)after->data[i] == before[kept];
    assert(kept == size);
}

static void check_json(const struct sbx_buf *before, const struct sbx_buf *after, json_t *value)
{
    SBX_AUTO_JSON json_t *expected = json_loads(before->data, 0, NULL);
    SBX_AUTO_JSON json_t *found = json_loads(after->data, 0, NULL);
    SBX_AUTO_JSON json_t *addition = json_pack("{s:{s:O}}", "t", "e", value);
    json_object_update_recursive(expected, addition);
    assert(!expected || json_equal(expected, found));
}

/* The scalars that are not empty, each with its depth. */
static json_t *yaml_scalars(const struct sbx_buf *text)
{
    json_t *scalars = json_array();
    yaml_parser_t parser;
    yaml_event_t event;
    yaml_parser_initialize(&parser);
    yaml_parser_set_encoding(&parser, YAML_UTF8_ENCODING);
    yaml_parser_set_input_string(&parser, (const unsigned char *)text->data, text->size);
    for (int depth = 0; yaml_parser_parse(&parser, &event) && event.type != YAML_NO_EVENT;) {
        depth += event.type == YAML_MAPPING_START_EVENT || event.type == YAML_SEQUENCE_START_EVENT;
        depth -= event.type == YAML_MAPPING_END_EVENT || event.type == YAML_SEQUENCE_END_EVENT;
        if (event.type == YAML_SCALAR_EVENT && event.data.scalar.length)
            json_array_append_new(scalars,
                                  sbx_json_format("%d %s", depth, (char *)event.data.scalar.value));
        yaml_event_delete(&event);
    }
    yaml_parser_delete(&parser);
    return scalars;
}

static void check_yaml(const struct sbx_buf *before, const struct sbx_buf *after)
{
    SBX_AUTO_JSON json_t *old = yaml_scalars(before);
    SBX_AUTO_JSON json_t *new = yaml_scalars(after);
    size_t kept = 0;
    for (size_t i = 0; i < json_array_size(new); i++)
        kept += (size_t)json_equal(json_array_get(new, i), json_array_get(old, kept));
    assert(kept == json_array_size(old) && json_array_size(new) <= kept + 4);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SBX_AUTO_JSON json_t *value = json_pack("{s:i}", "k", 1);
    for (enum sbx_syntax syntax = SBX_JSON; syntax <= SBX_YAML; syntax++) {
        SBX_AUTO_BUF struct sbx_buf bytes = {0};
        SBX_AUTO_BUF struct sbx_buf before = {0};
        SBX_AUTO_BUF struct sbx_buf after = {0};
        struct sbx_edit_entry entry = {syntax, "t", "e", value};
        bool present = false;
        if (sbx_add_entry(data, size, &entry, &present, &bytes, NULL) < 0 || present) {
            assert(bytes.size == 0);
            continue;
        }
        check_bytes_kept(data, size, &bytes);
        sbx_decode_text(data, size, &before, NULL);
        sbx_decode_text(bytes.data, bytes.size, &after, NULL);
        if (syntax == SBX_JSON)
            check_json(&before, &after, value);
        if (syntax == SBX_YAML)
            check_yaml(&before, &after);
    }
    return 0;
}
