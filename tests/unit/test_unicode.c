#include "unit/support.h"

#include "base/text.h"

#define REPLACED "\xEF\xBF\xBD"

static void every_character_survives(void **state)
{
    (void)state;
    SBX_AUTO_BUF struct sbx_buf buf = {0};
    for (int32_t character = 0; character <= 0x10FFFF; character++) {
        sbx_buf_truncate(&buf, 0);
        sbx_buf_add_utf8(&buf, (uint32_t)character);
        bool surrogate = character >= 0xD800 && character <= 0xDFFF;
        size_t position = 0;
        assert_true(sbx_utf8_next(buf.data, buf.size, &position) == (surrogate ? -1 : character));
        assert_int_equal(position, surrogate ? 1 : buf.size);
        assert_int_equal(sbx_utf8_whole(buf.data, buf.size), buf.size);
        assert_int_equal(sbx_utf8_whole(buf.data, buf.size - 1), 0);
    }
}

static void invalid_bytes_are_replaced(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"x\x80y", "x" REPLACED "y"},
        {"ü\xC3", "ü" REPLACED},
        {"\xC0\xAF", REPLACED REPLACED},
        {"\xE0\x80\xAF", REPLACED REPLACED REPLACED},
        {"\xE2\x82x", REPLACED REPLACED "x"},
        {"\xF4\x90\x80\x80", REPLACED REPLACED REPLACED REPLACED},
    };
    for (size_t i = 0; i < SBX_COUNT(cases); i++) {
        struct sbx_buf buf = {0};
        assert_false(sbx_utf8_valid(cases[i][0], strlen(cases[i][0])));
        sbx_buf_add_valid(&buf, cases[i][0], strlen(cases[i][0]));
        assert_new_string(sbx_buf_take(&buf), cases[i][1]);
    }
}

static void printable_text_cannot_steer_a_terminal(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        size_t size;
        const char *allowed;
        const char *expected;
    } cases[] = {
        {BYTES("Grüße 日本"), "", "Grüße 日本"},
        {BYTES("\x1B[2J\x7F"), "\n", "\\x1B[2J\\x7F"},
        {BYTES("a\r\n\t"), "", "a\\r\\n\\t"},
        {BYTES("a\r\n\t"), "\n\t", "a\\r\n\t"},
        {BYTES("a\0z"), "\n", "a\\x00z"},
        {BYTES("\xC2\x9B\x9B"), "", "\\x9B" REPLACED},
        {BYTES("\xE2\x80\xAEtxt\xE2\x80\xAC"), "", "\\u202Etxt\\u202C"},
    };
    for (size_t i = 0; i < SBX_COUNT(cases); i++) {
        struct sbx_buf buf = {0};
        sbx_buf_add_printable(&buf, cases[i].text, cases[i].size, cases[i].allowed);
        assert_new_string(sbx_buf_take(&buf), cases[i].expected);
    }
}

struct saved_file {
    const char *bytes;
    size_t size;
    const char *expected;
};

static void files_as_people_save_them(void **state)
{
    (void)state;
    static const struct saved_file cases[] = {
        {BYTES(""), ""},
        {BYTES("x\n\ty\n"), "x\n\ty\n"},
        {BYTES("\xFF\xFE"), ""},
        {BYTES("x\r\ny\rz\n\r\r\n"), "x\ny\nz\n\n\n"},
        {BYTES("\xEF\xBB\xBFü\xEF\xBB\xBF"), "ü\xEF\xBB\xBF"},
        {BYTES("\xFF\xFEx\0\r\0\n\0\xFC\0"), "x\nü"},
        {BYTES("\xFE\xFF\0x\0\r\0\n\0\xFC"), "x\nü"},
        {BYTES("x\0\r\0\n\0\xE5\x65"), "x\n日"},
        {BYTES("\0x\0\r\0\n\x65\xE5"), "x\n日"},
        {BYTES("\xFF\xFE\x3D\xD8\x00\xDE"), "😀"},
    };
    for (size_t i = 0; i < SBX_COUNT(cases); i++) {
        struct sbx_error err;
        SBX_AUTO_BUF struct sbx_buf text = {0};
        assert_ok(sbx_decode_text(cases[i].bytes, cases[i].size, &text, &err));
        assert_string_equal(text.data, cases[i].expected);
    }
}

static void other_files_are_refused_by_line(void **state)
{
    (void)state;
    static const struct saved_file cases[] = {
        {BYTES("x\r\ny\r\ngr\xFCn"), "line 3"}, /* Latin-1 */
        {BYTES("one line\nand\0 a NUL."), "line 2"},
        {BYTES("\xFF\xFE\0\0x\0\0\0"), "line 1"}, /* UTF-32 */
        {BYTES("\xFF\xFE\n\0x"), "line 2"},       /* half a unit */
        {BYTES("\xFF\xFE\x3D\xD8"), "line 1"},    /* lone surrogates */
        {BYTES("\xFF\xFE\x3D\xD8x\0"), "line 1"},
        {BYTES("\xFF\xFE\x00\xDE\x00\xDE"), "line 1"},
    };
    for (size_t i = 0; i < SBX_COUNT(cases); i++) {
        struct sbx_error err;
        SBX_AUTO_BUF struct sbx_buf text = {0};
        assert_fails(sbx_decode_text(cases[i].bytes, cases[i].size, &text, &err),
                     SBX_INVALID_REQUEST, cases[i].expected);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_character_survives),
        cmocka_unit_test(invalid_bytes_are_replaced),
        cmocka_unit_test(printable_text_cannot_steer_a_terminal),
        cmocka_unit_test(files_as_people_save_them),
        cmocka_unit_test(other_files_are_refused_by_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
