#include "base/batch.h"
#include "base/text.h"
#include "unit/support.h"

static char *quoted(const char *argument)
{
    struct sbx_buf line = {0};
    struct sbx_error err;
    assert_ok(sbx_buf_add_batch_argument(&line, argument, &err));
    return sbx_buf_take(&line);
}

static void a_batch_file_is_known_however_it_is_spelt(void **state)
{
    (void)state;
    assert_true(sbx_is_batch_file("C:\\node\\npm.cmd") && sbx_is_batch_file("BUILD.BAT"));
    assert_true(sbx_is_batch_file("npm.cmd. ."));
    assert_false(sbx_is_batch_file("npm.cmd.exe") || sbx_is_batch_file("cmd") ||
                 sbx_is_batch_file("") || sbx_is_batch_file("..."));
}

static void what_cmd_would_obey_is_quoted_or_refused(void **state)
{
    (void)state;
    assert_new_string(quoted("install"), "install");
    assert_new_string(quoted(""), "\"\"");
    assert_new_string(quoted("a&calc"), "\"a&calc\"");
    assert_new_string(quoted("C:\\my files\\"), "\"C:\\my files\\\\\"");
    assert_new_string(sbx_cmd_line("cmd.exe", "a \"b\""),
                      "cmd.exe /d /e:on /v:off /s /c \"a \"b\"\"");
}

static void no_argument_leaves_an_operator_outside_quotes(void **state)
{
    (void)state;
    uint64_t seed = 8;
    for (int round = 0; round < 2000; round++) {
        SBX_AUTO_FREE char *argument = random_text(&seed, "aaa \\&|<>^()!%\"\n", 6);
        SBX_AUTO_BUF struct sbx_buf line = {0};
        bool is_refused = sbx_buf_add_batch_argument(&line, argument, NULL) < 0;
        assert_int_equal(is_refused, strpbrk(argument, "%\"\n") != NULL);
        bool in_quotes = false;
        for (const char *c = sbx_buf_text(&line); *c; c++) {
            in_quotes ^= *c == '"';
            assert_true(in_quotes || !strchr(" &|<>^()", *c));
        }
        assert_false(in_quotes);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_batch_file_is_known_however_it_is_spelt),
        cmocka_unit_test(what_cmd_would_obey_is_quoted_or_refused),
        cmocka_unit_test(no_argument_leaves_an_operator_outside_quotes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
