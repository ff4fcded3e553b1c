#include "analysis/script_errors.h"
#include "base/text.h"
#include "unit/support.h"

static void arguments_stay_text(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {NULL, ""},
        {"  -Dir \"C:\\a b\\\\\" -Force ", " -Dir 'C:\\a b\\' -Force"},
        {"$x;y it's ’ \"\" -5 -a;b", " '$x;y' 'it''s' '’’' '' '-5' '-a;b'"},
        {"-On:$False -To:$home $true", " -On:$False -To:'$home' '$true'"},
        {"a\\\"b \"c\"\"d\" \\\\e", " 'a\"b' 'c\"d' '\\\\e'"},
    };
    for (size_t i = 0; i < SBX_COUNT(cases); i++) {
        SBX_AUTO_FREE char *code = sbx_watched_script("C:\\o'k.ps1", cases[i][0]);
        SBX_AUTO_FREE char *call = sbx_format("; & 'C:\\o''k.ps1'%s; if ", cases[i][1]);
        assert_non_null(strstr(code, call));
    }
}

static void only_what_windows_may_have_is_lacked(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"x\nsbx: PowerShell found no command Get-A\r\nmore", "Get-A"},
        {"b: The term 'b' is not recognized as a name of a cmdlet", "b"},
        {"The term 'C:\\Windows\\System32\\c.exe' is not recognized",
         "C:\\Windows\\System32\\c.exe"},
        {"The term '.\\own.exe' is not recognized\nThe term 'd' is not recognized", "d"},
        {"sbx: PowerShell found no command C:\\Acme\\own.exe\n", "none"},
        {"The term 'e' has ended. The term '", "none"},
    };
    for (size_t i = 0; i < SBX_COUNT(cases); i++) {
        SBX_AUTO_FREE char *name = sbx_lacked_command(cases[i][0]);
        assert_string_equal(name ? name : "none", cases[i][1]);
    }
}

/* Read again from each of them, this would take minutes. */
static void a_flood_of_complaints_is_read_once(void **state)
{
    (void)state;
    SBX_AUTO_BUF struct sbx_buf errors = {0};
    add_repeated(&errors, "sbx: PowerShell found no command ", 200000);
    sbx_buf_add_text(&errors, "/\nThe term 'last' is not");
    assert_new_string(sbx_lacked_command(errors.data), "last");
}

static void a_gist_is_one_short_line(void **state)
{
    (void)state;
    SBX_AUTO_BUF struct sbx_buf gist = {0};
    sbx_buf_add_gist(&gist, " \r\n");
    assert_int_equal(gist.size, 0);
    sbx_buf_add_gist(&gist, "Copy-Item: a.ps1:1\r\n     |  ~~~~\r\n     | Cannot find it.\r\n");
    assert_string_equal(gist.data, "Copy-Item: a.ps1:1 Cannot find it.");
    SBX_AUTO_FREE char *flood = sbx_format("%09000d", 0);
    sbx_buf_add_gist(&gist, flood);
    assert_true(gist.size < 500 && sbx_ends_with_any_case(gist.data, "0…"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arguments_stay_text),
        cmocka_unit_test(only_what_windows_may_have_is_lacked),
        cmocka_unit_test(a_flood_of_complaints_is_read_once),
        cmocka_unit_test(a_gist_is_one_short_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
