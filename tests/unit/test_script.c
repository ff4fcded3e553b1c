#include "base/text.h"
#include "ops/script.h"
#include "ops/table.h"
#include "unit/support.h"

static void lines_become_arguments(void **state)
{
    (void)state;
    static const struct {
        const char *line;
        const char *arguments;
    } cases[] = {
        {"pull C:\\new\\table.txt", "{\"guest_path\":\"C:\\\\new\\\\table.txt\"}"},
        {"\tpull  \"C:\\a b\\\"   x", "{\"guest_path\":\"C:\\\\a b\\\\\",\"name\":\"x\"}"},
        {"launch a --args \"say \"\"hi\"\"\"", "{\"exe\":\"a\",\"args\":\"say \\\"hi\\\"\"}"},
        {"launch a --args \"\"", "{\"exe\":\"a\",\"args\":\"\"}"},
        {"launch a --args=\"# x\"", "{\"exe\":\"a\",\"args\":\"# x\"}"},
        {"launch a --args 1\\n2\\\\n\\q --escapes", "{\"exe\":\"a\",\"args\":\"1\\n2\\\\n\\\\q\"}"},
        {"exec \"echo a > b\"", "{\"command\":\"echo a > b\"}"},
        {"exec --cwd C:\\ type \"a  b\" \"\"",
         "{\"cwd\":\"C:\\\\\",\"command\":\"type \\\"a  b\\\" \\\"\\\"\"}"},
        {"exec -- a \"b c\"", "{\"argv\":[\"a\",\"b c\"]}"},
    };
    for (size_t i = 0; i < SBX_COUNT(cases); i++) {
        struct sbx_error err;
        const struct sbx_op *op = NULL;
        SBX_AUTO_JSON json_t *given = NULL;
        assert_ok(sbx_script_parse_line(cases[i].line, &op, &given, &err));
        SBX_AUTO_FREE char *written = json_dumps(given, JSON_COMPACT);
        assert_string_equal(written, cases[i].arguments);
    }
}

static void typos_are_named(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"pull \"C:\\a", "not closed"}, {"sbx pull a", "the word sbx"},
        {"pul a", "did you mean pull"}, {"launch a --arg x", "did you mean --args"},
        {"\"\"", "no command"},         {"ui wait --gone --name “Error”", "curly quotes"},
    };
    for (size_t i = 0; i < SBX_COUNT(cases); i++) {
        struct sbx_error err;
        const struct sbx_op *op = NULL;
        json_t *given = NULL;
        assert_fails(sbx_script_parse_line(cases[i][0], &op, &given, &err), SBX_INVALID_REQUEST,
                     cases[i][1]);
    }
}

static json_t *awkward_text(uint64_t *seed)
{
    static const char *const pieces[] = {"a", " ",  "\"", "\\", "n", "\n", "\r", "\t",
                                         "-", "--", "#",  "=",  "é", "日", "“"};
    SBX_AUTO_BUF struct sbx_buf text = {0};
    for (uint32_t count = 1 + next_random(seed) % 6; count; count--)
        sbx_buf_add_text(&text, pieces[next_random(seed) % SBX_COUNT(pieces)]);
    return json_string(text.data);
}

static void any_text_survives_being_written_and_read(void **state)
{
    (void)state;
    uint64_t seed = 3;
    for (int round = 0; round < 3000; round++) {
        const struct sbx_op *op = round % 2 ? &sbx_op_launch : &sbx_op_exec;
        json_t *first = awkward_text(&seed);
        json_t *second = awkward_text(&seed);
        SBX_AUTO_JSON json_t *args =
            round % 2 ? json_pack("{s:o, s:o}", "exe", first, "args", second)
                      : json_pack("{s:[o, s], s:o}", "argv", first, "", "cwd", second);
        SBX_AUTO_BUF struct sbx_buf line = {0};
        sbx_script_add_line(&line, op, args);
        assert_int_equal(strcspn(line.data, "\r\n"), line.size - 1);
        sbx_buf_truncate(&line, line.size - 1);

        struct sbx_error err;
        const struct sbx_op *read_op = NULL;
        SBX_AUTO_JSON json_t *read = NULL;
        assert_ok(sbx_script_parse_line(line.data, &read_op, &read, &err));
        assert_ptr_equal(read_op, op);
        if (!json_equal(read, args))
            fail_msg("changed: %s", line.data);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lines_become_arguments),
        cmocka_unit_test(typos_are_named),
        cmocka_unit_test(any_text_survives_being_written_and_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
