#include "report/markup.h"
#include "unit/support.h"

static void markup_becomes_text(void **state)
{
    (void)state;
    static const char hostile[] = "<a b=\"c\">&'\0\x1b\xEF\xBF\xBF\xFF\n日";
    SBX_AUTO_BUF struct sbx_buf out = {0};
    sbx_buf_add_markup_text(&out, hostile, sizeof hostile - 1);
    assert_string_equal(out.data, "&#60;a b=&#34;c&#34;&#62;&#38;&#39;\\x00\\x1B\uFFFD\uFFFD\n日");
}

static void links_are_relative_and_encoded(void **state)
{
    (void)state;
    SBX_AUTO_BUF struct sbx_buf out = {0};
    sbx_buf_add_link_target(&out, "/runs/out", "/runs/out/files/a (1)#é.txt");
    assert_string_equal(out.data, "files/a%20%281%29%23%C3%A9.txt");
    assert_string_equal(sbx_path_below("/runs/out/", "/runs/out/a.png"), "a.png");
    assert_string_equal(sbx_path_below("/runs/out", "/runs/outer/a.png"), "/runs/outer/a.png");
}

static void base64_pads_each_length(void **state)
{
    (void)state;
    static const char *const expected[] = {"", "+w==", "+/8=", "+/9h", "+/9hYg=="};
    for (size_t size = 0; size < SBX_COUNT(expected); size++) {
        SBX_AUTO_BUF struct sbx_buf out = {0};
        sbx_buf_add_base64(&out, "\373\377ab", size);
        assert_string_equal(sbx_buf_text(&out), expected[size]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(markup_becomes_text),
        cmocka_unit_test(links_are_relative_and_encoded),
        cmocka_unit_test(base64_pads_each_length),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
