#include "unit/support.h"

#include "base/text.h"
#include "clients/edit.h"

#define JSON_AT_ROOT "  \"t\": {\n    \"e\": {\n      \"k\": 1\n    }\n  }"
#define JSON_IN_TABLE "    \"e\": {\n      \"k\": 1\n    }"
#define TOML_ENTRY "[t.e]\nk = 1\n"
#define YAML_AT_ROOT "t:\n  e:\n    k: 1\n"

struct example {
    enum sbx_syntax syntax;
    const char *before;
    const char *outcome;
};

static int add(enum sbx_syntax syntax, const void *bytes, size_t size, bool *present,
               struct sbx_buf *out, struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *value = json_pack("{s:i}", "k", 1);
    return sbx_add_entry(bytes, size, &(struct sbx_edit_entry){syntax, "t", "e", value}, present,
                         out, err);
}

static const struct example additions[] = {
    {SBX_JSON, "", "{\n" JSON_AT_ROOT "\n}\n"},
    {SBX_JSON, "// é\n// only", "// é\n// only\n{\n" JSON_AT_ROOT "\n}\n"},
    {SBX_JSON, "{}", "{\n" JSON_AT_ROOT "\n}"},
    {SBX_JSON, "{\"t\":{}}", "{\"t\":{\n" JSON_IN_TABLE "\n  }}"},
    {SBX_JSON, "{\n  \"e\": \"😀 // }\" // why \n}\n",
     "{\n  \"e\": \"😀 // }\", // why \n" JSON_AT_ROOT "\n}\n"},
    {SBX_JSON, "{\n  \"t\": {\n    \"a\": [1,],\n    /* \"e\": {} */\n  },\n}",
     "{\n  \"t\": {\n    \"a\": [1,],\n    /* \"e\": {} */\n" JSON_IN_TABLE "\n  },\n}"},
    {SBX_JSON, "{\n\t\"a\": {\"t\": {\"e\": 1}}\n}",
     "{\n\t\"a\": {\"t\": {\"e\": 1}},\n\t\"t\": {\n\t\t\"e\": {\n\t\t\t\"k\": 1\n\t\t}\n\t}\n}"},
    {SBX_JSON, "{\"\\ud83d\": 123456789012345678901234567890\n}",
     "{\"\\ud83d\": 123456789012345678901234567890,\n" JSON_AT_ROOT "\n}"},

    {SBX_TOML, "", TOML_ENTRY},
    {SBX_TOML, "# [t.e]\nt.a.x = 1979-05-27 07:32:00Z",
     "# [t.e]\nt.a.x = 1979-05-27 07:32:00Z\n\n" TOML_ENTRY},
    {SBX_TOML, "a = '''\n[t.e]\n\\''''\nb = \"\"\"\\\"\"\"\n[t.e]\"\"\"\n",
     "a = '''\n[t.e]\n\\''''\nb = \"\"\"\\\"\"\"\n[t.e]\"\"\"\n\n" TOML_ENTRY},
    {SBX_TOML, "[t]\n[\"t.e\"]\nt.e = [ # é\n  {e = ''},\n]\n[[a.t]]\n",
     "[t]\n[\"t.e\"]\nt.e = [ # é\n  {e = ''},\n]\n[[a.t]]\n\n" TOML_ENTRY},

    {SBX_YAML, "", YAML_AT_ROOT},
    {SBX_YAML, "---\n# none", "---\n# none\n" YAML_AT_ROOT},
    {SBX_YAML, "a: |\n  t:\n    e: 1\n", "a: |\n  t:\n    e: 1\n" YAML_AT_ROOT},
    {SBX_YAML, "# é😀\na: |\n  text", "# é😀\n" YAML_AT_ROOT "a: |\n  text"},
    {SBX_YAML, "a: 1\n...\n", YAML_AT_ROOT "a: 1\n...\n"},
    {SBX_YAML, "é: 😀\nt: # ours\n    # first\n    a: {e: 1}\nz: 1\n",
     "é: 😀\nt: # ours\n    e:\n      k: 1\n    # first\n    a: {e: 1}\nz: 1\n"},
    {SBX_YAML, "a: 1\nt:", "a: 1\n" YAML_AT_ROOT},
    {SBX_YAML, "t: {}\n", "t: {e: {\"k\": 1}}\n"},
    {SBX_YAML, "{a: 1}\n", "{t: {e: {\"k\": 1}}, a: 1}\n"},
};

static void inserts_and_then_finds_the_entry(void **state)
{
    (void)state;
    struct sbx_error err;
    for (const struct example *e = additions; e < additions + SBX_COUNT(additions); e++) {
        SBX_AUTO_BUF struct sbx_buf after = {0};
        SBX_AUTO_BUF struct sbx_buf again = {0};
        bool present = true;
        assert_ok(add(e->syntax, e->before, strlen(e->before), &present, &after, &err));
        assert_false(present);
        assert_string_equal(after.data, e->outcome);
        assert_ok(add(e->syntax, after.data, after.size, &present, &again, &err));
        assert_true(present && !again.size);
    }
}

enum form {
    WITH_BOM = 1,
    WITH_CRLF = 2,
    WIDE = 4,
    BIG_ENDIAN_UNITS = 8,
    FORMS = 16
};

static void add_in_form(struct sbx_buf *out, uint32_t character, unsigned form)
{
    if (!(form & WIDE)) {
        sbx_buf_add_utf8(out, character);
    } else if (character > 0xFFFF) {
        add_in_form(out, 0xD7C0 + (character >> 10), form);
        add_in_form(out, 0xDC00 | (character & 0x3FF), form);
    } else {
        sbx_buf_add_number(
            out, form & BIG_ENDIAN_UNITS ? __builtin_bswap16((uint16_t)character) : character, 2);
    }
}

static void save_in_form(const char *text, unsigned form, struct sbx_buf *out)
{
    if (form & WITH_BOM)
        add_in_form(out, 0xFEFF, form);
    for (size_t position = 0; text[position];) {
        uint32_t character = (uint32_t)sbx_utf8_next(text, strlen(text), &position);
        if (character == '\n' && form & WITH_CRLF)
            add_in_form(out, '\r', form);
        add_in_form(out, character, form);
    }
}

static void keeps_encoding_and_line_ends(void **state)
{
    (void)state;
    struct sbx_error err;
    for (const struct example *e = additions; e < additions + SBX_COUNT(additions); e++) {
        for (unsigned form = 0; form < FORMS && strchr(e->before, '\n'); form++) {
            SBX_AUTO_BUF struct sbx_buf before = {0};
            SBX_AUTO_BUF struct sbx_buf expected = {0};
            SBX_AUTO_BUF struct sbx_buf after = {0};
            bool present = true;
            save_in_form(e->before, form, &before);
            save_in_form(e->outcome, form, &expected);
            assert_ok(add(e->syntax, before.data, before.size, &present, &after, &err));
            assert_int_equal(after.size, expected.size);
            assert_memory_equal(after.data, expected.data, expected.size);
        }
    }
}

static void inserts_any_character_as_utf16(void **state)
{
    (void)state;
    SBX_AUTO_BUF struct sbx_buf out = {0};
    sbx_insert_text(BYTES("\xFE\xFF\0a\0b"), 1, "é😀", &out);
    assert_int_equal(out.size, 12);
    assert_memory_equal(out.data, "\xFE\xFF\0a\0\xE9\xD8\x3D\xDE\0\0b", 12);
}

static void finds_the_entry_however_it_is_spelled(void **state)
{
    (void)state;
    static const struct example examples[] = {
        {SBX_JSON, "{\"\\u0074\": {\"a\": 1, \"\\u0065\": null}}"},
        {SBX_TOML, "[ \"t\" . 'e' ]"},
        {SBX_TOML, "[t.e.env]\nA = 'b'"},
        {SBX_TOML, "[t]\ne = {k = 2}"},
        {SBX_TOML, "t.\"\\u0065\".k = 2"},
        {SBX_TOML, "t = {e = {k = 2}}"},
        {SBX_YAML, "'t':\n  a: 1\n  \"e\":\n"},
        {SBX_YAML, "{t: {e: 2}}"},
    };
    struct sbx_error err;
    for (const struct example *e = examples; e < examples + SBX_COUNT(examples); e++) {
        SBX_AUTO_BUF struct sbx_buf after = {0};
        bool present = false;
        assert_ok(add(e->syntax, e->before, strlen(e->before), &present, &after, &err));
        assert_true(present && !after.size);
    }
}

static void refuses_what_it_does_not_understand(void **state)
{
    (void)state;
    static const struct example examples[] = {
        {SBX_JSON, "[]", "line 1: expected {"},
        {SBX_JSON, "{\n\"t\": []}", "line 2: expected {"},
        {SBX_JSON, "{\"t\": {}, \"t\": {}}", "second time"},
        {SBX_JSON, "{\"a\": 1 \"b\": 2}", "expected , or }"},
        {SBX_JSON, "{\"a\": [1 2]}", "expected , or ]"},
        {SBX_JSON, "{\"a\": \"C:\\users\"}", "must be doubled"},
        {SBX_JSON, "{\"a\": \"b\\", "must be doubled"},
        {SBX_JSON, "{\"a\": \"b\n\"}", "does not end"},
        {SBX_JSON, "{\"a\": tru}", "expected a JSON value"},
        {SBX_JSON, "{a: 1}", "double quotes"},
        {SBX_JSON, "{} /* open", "end of the file"},
        {SBX_JSON, "{\"a\": \"\xE9\"}", "not UTF-8"},
        {SBX_TOML, "\nt = {a = 1}", "line 2: the servers are written"},
        {SBX_TOML, "[[t]]", "the servers are written"},
        {SBX_TOML, "a = \"\"\"open\n", "does not end"},
        {SBX_TOML, "a = [1,\n", "expected a TOML value"},
        {SBX_TOML, "a = word", "expected a TOML value"},
        {SBX_TOML, "a = '' b = 2", "end of the line"},
        {SBX_TOML, "[a", "expected ]"},
        {SBX_TOML, "a: 1", "expected ="},
        {SBX_TOML, "{}", "expected a key"},
        {SBX_YAML, "- a", "expected `name: value`"},
        {SBX_YAML, "é: 1\nt: [a]", "line 2: expected `name: value`"},
        {SBX_YAML, "t:\nt:\n", "second time"},
        {SBX_YAML, "a: 1\n---\nb: 2\n", "second document"},
        {SBX_YAML, "t: &all\n  a: 1\nu: *all\n", "anchor"},
        {SBX_YAML, "a: &more {e: 1}\nt:\n  <<: *more\n", "merged"},
        {SBX_YAML, "a: 'open\n", "end of stream"},
        {SBX_YAML, "---\n...\n", "no safe place"},
    };
    struct sbx_error err;
    for (const struct example *e = examples; e < examples + SBX_COUNT(examples); e++) {
        SBX_AUTO_BUF struct sbx_buf after = {0};
        bool present = false;
        assert_fails(add(e->syntax, e->before, strlen(e->before), &present, &after, &err),
                     SBX_INVALID_REQUEST, e->outcome);
        assert_int_equal(after.size, 0);
    }
}

static void refuses_deep_nesting(void **state)
{
    (void)state;
    static const char *const starts[] = {
        [SBX_JSON] = "{\"a\": ", [SBX_TOML] = "a = ", [SBX_YAML] = "a: "};
    struct sbx_error err;
    for (enum sbx_syntax syntax = SBX_JSON; syntax <= SBX_YAML; syntax++) {
        SBX_AUTO_BUF struct sbx_buf text = {0};
        SBX_AUTO_BUF struct sbx_buf after = {0};
        bool present = false;
        sbx_buf_add_text(&text, starts[syntax]);
        add_repeated(&text, "[", 100000);
        assert_fails(add(syntax, text.data, text.size, &present, &after, &err), SBX_INVALID_REQUEST,
                     "nested too deeply");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(inserts_and_then_finds_the_entry),
        cmocka_unit_test(keeps_encoding_and_line_ends),
        cmocka_unit_test(inserts_any_character_as_utf16),
        cmocka_unit_test(finds_the_entry_however_it_is_spelled),
        cmocka_unit_test(refuses_what_it_does_not_understand),
        cmocka_unit_test(refuses_deep_nesting),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
