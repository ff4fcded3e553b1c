#include "unit/json_text.h"

#include "base/clock.h"
#include "report/report.h"

static void expect(const char *result_text, const char *part)
{
    SBX_AUTO_JSON json_t *result = json_of(result_text);
    SBX_AUTO_BUF struct sbx_buf page = {0};
    sbx_render_markdown(result, "/out", &page);
    if (!strstr(sbx_buf_text(&page), part))
        fail_msg("no \"%s\" in:\n%s", part, sbx_buf_text(&page));
}

static void a_guests_words_make_no_markup(void **state)
{
    (void)state;
    expect("{'reason': '<img src=x> [a](b) *c* `d`'}",
           "\n\\<img src=x\\> \\[a\\](b) \\*c\\* \\`d\\`\n");
    expect("{'reason': 'http://a www.b c@d'}", "\nhttp\\://a www\\.b c\\@d\n");
    expect("{'reason': '1. one'}", "\n1\\. one\n");
    expect("{'system': '![a](b)\\n# c'}", "** !\\[a\\](b)\\\\n\\# c (the");
    expect("{'flow': 'run', 'windows': [{'title': 'a|b\\n# c', 'pid': 8}]}", "\\# c | 8 |\n");
    expect("{'flow': 'run', 'windows': [{'title': 'a|b\\n# c', 'pid': 8}]}", "\n| a\\|b\\");
}

static void a_long_number_costs_no_more_than_other_text(void **state)
{
    (void)state;
    SBX_AUTO_BUF struct sbx_buf digits = {0};
    SBX_AUTO_BUF struct sbx_buf page = {0};
    add_repeated(&digits, "0123456789", 50000);
    SBX_AUTO_JSON json_t *result = json_pack("{s:s}", "reason", digits.data);
    int64_t deadline = sbx_deadline_in(5000);
    sbx_render_markdown(result, "/out", &page);
    assert_true(page.size > digits.size && sbx_time_left(deadline));
}

static void output_cannot_close_its_fence(void **state)
{
    (void)state;
    expect("{'process': {'stdout': 'a\\r\\n````\\r\\n# b'}}", "\n`````text\na\n````\n# b\n`````\n");
}

static void links_are_relative_and_encoded(void **state)
{
    (void)state;
    expect("{'files': ['/out/files/a (é).txt']}", "](files/a%20%28%C3%A9%29.txt)\n");
    expect("{'screenshots': ['/out/a.png', '/out/b.png']}", "\n![b.png](b.png)\n");
}

static void it_says_what_the_app_ran_on(void **state)
{
    (void)state;
    expect("{'system': 'Wine 8.0', 'backend': 'wine', 'clean_machine': true}",
           "Wine 8.0 (the wine backend), a clean machine");
    expect("{}", "**not a clean machine**");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_guests_words_make_no_markup),
        cmocka_unit_test(a_long_number_costs_no_more_than_other_text),
        cmocka_unit_test(output_cannot_close_its_fence),
        cmocka_unit_test(links_are_relative_and_encoded),
        cmocka_unit_test(it_says_what_the_app_ran_on),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
