#include "unit/support.h"

static void additions_make_one_string(void **state)
{
    (void)state;
    SBX_AUTO_BUF struct sbx_buf buf = {0};
    assert_string_equal(sbx_buf_text(&buf), "");
    sbx_buf_add_item(&buf, ", ", "one");
    sbx_buf_add_item(&buf, ", ", "two");
    sbx_buf_add_char(&buf, ' ');
    sbx_buf_printf(&buf, "%zu%500s", (size_t)3, "");
    assert_int_equal(buf.size, 510);
    sbx_buf_truncate(&buf, 10);
    sbx_buf_truncate(&buf, 11);
    assert_new_string(sbx_buf_take(&buf), "one, two 3");
    assert_new_string(sbx_buf_take(&buf), "");
}

static void formatted_text_of_any_length_is_whole(void **state)
{
    (void)state;
    for (int length = 1; length < 1100; length++) {
        SBX_AUTO_BUF struct sbx_buf buf = {0};
        sbx_buf_add_char(&buf, '[');
        sbx_buf_printf(&buf, "%*s", length, "]");
        assert_int_equal(buf.size, length + 1);
        assert_string_equal(buf.data + 1 + strspn(buf.data + 1, " "), "]");
    }
}

static void a_failure_lasts(void **state)
{
    (void)state;
    SBX_AUTO_BUF struct sbx_buf buf = {0};
    sbx_buf_add_text(&buf, "kept");
    assert_null(sbx_buf_extend(&buf, SIZE_MAX - 2));
    sbx_buf_add_text(&buf, "ignored");
    assert_true(buf.failed);
    assert_string_equal(buf.data, "kept");
    assert_null(sbx_buf_take(&buf));
}

static void numbers_are_little_endian(void **state)
{
    (void)state;
    SBX_AUTO_BUF struct sbx_buf buf = {0};
    sbx_buf_add_number(&buf, 0x030201, 2);
    sbx_buf_add_number(&buf, UINT64_MAX - 1, 8);
    assert_memory_equal(buf.data, "\x01\x02\xFE\xFF", 4);
    struct sbx_reader reader = {(const uint8_t *)buf.data, buf.size};
    assert_int_equal(sbx_read_number(&reader, 2), 0x0201);
    assert_int_equal(sbx_read_number(&reader, 8), UINT64_MAX - 1);
    assert_false(reader.failed);
}

static void a_reader_stays_inside(void **state)
{
    (void)state;
    static const struct {
        size_t position;
        size_t size;
    } cases[] = {{0, 5}, {4, 1}, {5, 0}, {1, SIZE_MAX}, {SIZE_MAX, 2}};
    for (size_t i = 0; i < SBX_COUNT(cases); i++) {
        struct sbx_reader reader = {(const uint8_t *)"abcd", 4, cases[i].position};
        assert_null(sbx_read_bytes(&reader, cases[i].size));
        reader.position = 0;
        assert_int_equal(sbx_read_number(&reader, 1), 0);
        assert_true(reader.failed);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(additions_make_one_string),
        cmocka_unit_test(formatted_text_of_any_length_is_whole),
        cmocka_unit_test(a_failure_lasts),
        cmocka_unit_test(numbers_are_little_endian),
        cmocka_unit_test(a_reader_stays_inside),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
