#include "unit/support.h"

#include "base/text.h"
#include "flow/denials.h"

/* These letters share bytes with the curly quotes. */
static void a_path_is_named_whole_in_any_script(void **state)
{
    (void)state;
    static const char *const lines[] = {
        "touch: cannot touch '/opt/проект/À': Read-only file system",
        "mkdir: cannot create directory ‘/opt/проект/À’: Read-only file system",
    };
    SBX_AUTO_JSON json_t *status = json_pack("{s:{s:s}}", "workspace", "path", "/project");
    for (size_t i = 0; i < SBX_COUNT(lines); i++) {
        SBX_AUTO_JSON json_t *notes = json_array();
        sbx_explain_denials(&(struct sbx_failure){status, NULL, lines[i], strlen(lines[i])}, notes);
        assert_int_equal(json_array_size(notes), 1);
        const char *note = json_string_value(json_array_get(notes, 0));
        assert_true(sbx_starts_with(note, "/opt/проект/À is read-only"));
        assert_non_null(strstr(note, "--rw /opt/проект allows"));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_path_is_named_whole_in_any_script),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
