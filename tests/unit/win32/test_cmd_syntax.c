#include "unit/support.h"

#include "windows/cmd_syntax.h"

/* Read again from each of its lines, this would take minutes. */
static void a_line_that_goes_on_is_read_once(void **state)
{
    (void)state;
    SBX_AUTO_BUF struct sbx_buf text = {0};
    add_repeated(&text, "a^\n", 500000);
    sbx_buf_add_text(&text, "b\nc ^\nd && e\n");
    assert_int_equal(first_line_with_condition(text.data), 500002);
}

static void the_program_comes_after_any_calls(void **state)
{
    (void)state;
    assert_new_string(first_program(" @CALL call \"a b.cmd\" c"), "a b.cmd");
    assert_new_string(first_program("caller&b"), "caller");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_line_that_goes_on_is_read_once),
        cmocka_unit_test(the_program_comes_after_any_calls),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
