#include "unit/snapshots.h"

#include "analysis/exclusions.h"
#include "report/system_changes.h"

#define VERSION "\\Microsoft\\Windows\\CurrentVersion\\"
#define SERVICES "HKLM\\System\\CurrentControlSet\\Services\\"

/* Takes `diff`. */
static void expect(json_t *diff, const char *expected)
{
    SBX_AUTO_JSON json_t *owned = diff;
    SBX_AUTO_BUF struct sbx_buf text = {0};
    size_t index = 0;
    const json_t *item = NULL;
    json_array_foreach(json_object_get(diff, "changes"), index, item)
        sbx_buf_printf(&text, "%s %s %s; ", sbx_json_text(item, "change"),
                       sbx_json_text(item, "kind"), sbx_json_text(item, "path"));
    json_array_foreach(json_object_get(diff, "noise"), index, item)
        sbx_buf_printf(&text, "%d %s; ", (int)sbx_json_int(item, "count", 0),
                       sbx_json_text(item, "rule"));
    assert_string_equal(sbx_buf_text(&text), expected);
}

static void expect_change(const char *const *before, const char *const *after, const char *expected)
{
    expect(diff_of(before, after, &sbx_wine_noise, NULL), expected);
}

static void order_and_case_are_no_change(void **state)
{
    (void)state;
    expect_change(LINES("C:\\a=1", "C:\\b\\c=2", "HKLM\\x=1"),
                  LINES("HKLM\\X=1", "C:\\B\\c=2", "C:\\a=1"), "");
}

static void a_file_changes_by_size_stamp_or_contents(void **state)
{
    (void)state;
    expect_change(LINES("C:\\a=1,1"), LINES("C:\\a=2,1"), "modified file C:\\a; ");
    expect_change(LINES("C:\\a=1,1"), LINES("C:\\a=1,2"), "modified file C:\\a; ");
    expect_change(LINES("C:\\a=1,1,7"), LINES("C:\\a=1,1,8"), "modified file C:\\a; ");
    expect_change(LINES("C:\\a=1,1,7"), LINES("C:\\a=1,2,0"), "modified file C:\\a; ");
    expect_change(LINES("C:\\a=1,1,7"), LINES("C:\\a=1,2,7"), "");
    expect_change(LINES("C:\\a"), LINES("C:\\a\\b"),
                  "removed file C:\\a; added file C:\\a; added file C:\\a\\b; ");
}

static void what_cannot_be_read_is_not_called_gone(void **state)
{
    (void)state;
    expect_change(LINES("C:\\a\\b"), LINES("C:\\a\\!"), "modified file C:\\a; ");
    expect_change(LINES("C:\\a\\!"), LINES("C:\\a\\!"), "");
}

static void entries_have_their_kinds(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"HKCU\\Software" VERSION "Run\\a=b", "autorun"},
        {"HKLM\\SOFTWARE\\WOW6432Node" VERSION "RunOnce\\a=b", "autorun"},
        {"HKCU\\Software" VERSION "Running\\a=b", "registry"},
        {"HKLM\\Software\\Microsoft\\Windows NT\\CurrentVersion\\Winlogon\\Shell=b", "autorun"},
        {"HKLM\\Software\\Microsoft\\Windows NT\\CurrentVersion\\Winlogon\\Other=b", "registry"},
        {"C:\\ProgramData\\Microsoft\\Windows\\Start Menu\\Programs\\StartUp\\a.lnk", "autorun"},
        {"C:\\Windows\\System32\\Tasks\\Acme\\Update", "task"},
        {"HKCU\\Environment\\Path=b", "env"},
        {SERVICES "Acme\\", "service"},
        {SERVICES "Acme\\Parameters\\", "registry"},
        {"HKLM\\Software\\Wow6432Node" VERSION "Uninstall\\Acme\\", "program"},
    };
    for (size_t i = 0; i < SBX_COUNT(cases); i++) {
        SBX_AUTO_JSON json_t *diff =
            diff_of(LINES(NULL), LINES(cases[i][0]), &sbx_windows_noise, NULL);
        const json_t *changes = json_object_get(diff, "changes");
        assert_string_equal(
            sbx_json_text(json_array_get(changes, json_array_size(changes) - 1), "kind"),
            cases[i][1]);
    }
}

static void a_service_changes_with_its_values(void **state)
{
    (void)state;
    expect_change(LINES(SERVICES "A\\Start=3"), LINES(SERVICES "A\\Start=2"),
                  "modified service " SERVICES "A; modified registry " SERVICES "A\\Start; ");
    expect_change(LINES(SERVICES "Schedule\\Start=3"), LINES(SERVICES "Schedule\\Start=2"),
                  "1 Wine's own state; ");
}

static void noise_is_counted(void **state)
{
    (void)state;
    expect_change(LINES("C:\\windows\\"), LINES("C:\\windows\\Installer\\1.msi"),
                  "2 Windows Installer's records; ");
    expect_change(LINES("HKCU\\Software" VERSION), LINES("HKCU\\Software" VERSION "Run\\a=b"),
                  "added autorun HKCU\\Software" VERSION "Run\\a; "
                  "1 system folders and keys that are made on first use; ");
}

static void a_rule_covers_its_own_place_only(void **state)
{
    (void)state;
    static const char *const noisy[] = {"C:\\Users\\WDAGUtilityAccount\\NTUSER.DAT.LOG1",
                                        "C:\\Windows\\Prefetch",
                                        "C:\\Users\\a\\AppData\\Local\\Temp\\~nsuA.tmp",
                                        "HKLM\\SOFTWARE\\WOW6432Node\\Microsoft\\Tracing",
                                        "HKU\\.Default\\Software\\Classes\\Local Settings"};
    static const char *const telling[] = {
        "C:\\Users\\a\\Acme\\ntuser.dat", "C:\\Windows\\Acme\\a.log",
        "HKLM\\Software\\Acme\\Microsoft\\Input", "C:\\Users\\a\\AppData\\Local\\Temp\\a.exe",
        "C:\\Windows\\System32\\drivers\\etc\\hosts"};
    for (size_t i = 0; i < SBX_COUNT(noisy); i++) {
        assert_non_null(sbx_noise_rule_for(&sbx_windows_noise, noisy[i], false));
        assert_null(sbx_noise_rule_for(&sbx_windows_noise, telling[i], false));
    }
}

static void exclusions_take_any_spelling(void **state)
{
    (void)state;
    const char *const *before = LINES("C:\\", "HKCU\\");
    static const char *const of_folder[] = {"C:\\T", "c:/t/", "%Temp%", "C:\\\\T\\", "*\\t"};
    static const char *const of_key[] = {"HKCU\\C#", "HKEY_CURRENT_USER\\c#\\", "hkcu:\\C#",
                                         "HKCU/C#"};
    for (size_t i = 0; i < SBX_COUNT(of_folder); i++)
        expect(
            diff_of(before, LINES("C:\\T\\a", "C:\\T2", "HKCU\\"), &sbx_wine_noise, of_folder[i]),
            "added file C:\\T2; 2 excluded; ");
    for (size_t i = 0; i < SBX_COUNT(of_key); i++)
        expect(diff_of(before, LINES("C:\\", "HKCU\\C#\\a=1"), &sbx_wine_noise, of_key[i]),
               "2 excluded; ");
    /* A folder that only holds what is excluded goes with it. */
    expect(diff_of(before, LINES("C:\\A\\B\\c.log", "HKCU\\"), &sbx_wine_noise, "*.log"),
           "3 excluded; ");

    struct sbx_error err;
    SBX_AUTO_JSON json_t *relative = json_of("['HKCUX']");
    assert_fails(sbx_check_exclusions(relative, &err), SBX_INVALID_REQUEST, "cannot exclude HKCUX");
}

static void reports_fold_what_came_together(void **state)
{
    (void)state;
    SBX_AUTO_JSON json_t *diff =
        diff_of(LINES("C:\\", "HKCU\\Environment\\Path=a;b"),
                LINES("C:\\A\\1", "C:\\A\\B\\2", "C:\\AB=5", "HKCU\\Environment\\Path=a;b;c"),
                &sbx_wine_noise, NULL);
    SBX_AUTO_BUF struct sbx_buf text = {0};
    SBX_AUTO_JSON json_t *sections = json_array();
    sbx_render_section(
        sbx_add_changes_section(sections, "Changes", json_object_get(diff, "changes"), 0), "",
        SIZE_MAX, &text);
    assert_string_equal(text.data, "Changes\n"
                                   "  modified  env   HKCU\\Environment\\Path  gained ;c\n"
                                   "  added     file  C:\\AB                  5 bytes\n"
                                   "  added     file  C:\\A\\                  2 files: 1, B\\2\n");
}

static void a_broken_tree_is_refused(void **state)
{
    (void)state;
    struct sbx_error err;
    const struct sbx_entry broken[] = {{SBX_ENTRY_FILE, .depth = 1},
                                       {SBX_ENTRY_KEY + 1},
                                       {SBX_ENTRY_FILE, .name = "a\0b", .name_size = 3}};
    for (size_t i = 0; i < SBX_COUNT(broken); i++) {
        SBX_AUTO_SNAPSHOT struct sbx_snapshot snapshot = {0};
        add_entry(&snapshot.bytes, &(struct sbx_entry){SBX_ENTRY_FILE});
        add_entry(&snapshot.bytes, &broken[i]);
        assert_fails(sbx_snapshot_index(&snapshot, 0, &err), SBX_INTERNAL, "damaged at byte 32");
    }
    SBX_AUTO_SNAPSHOT struct sbx_snapshot deep = {0};
    for (size_t depth = 0; depth <= SBX_SNAPSHOT_DEEPEST + 1; depth++)
        add_entry(&deep.bytes, &(struct sbx_entry){SBX_ENTRY_KEY, .depth = depth});
    assert_fails(sbx_snapshot_index(&deep, 0, &err), SBX_INTERNAL, "damaged");
}

static void wines_text_gives_keys_and_values(void **state)
{
    (void)state;
    static const char text[] = "WINE REGISTRY Version 2\n;; All keys\n\n#arch=win64\n\n"
                               "[A\\\\B\\]] 17\n#time=1d\n@=\"\\x00e9a\\xd83d\\xde00\\t\\\"\\\\\"\n"
                               "\"N\\0\"=dword:0000002a\n\"L\"=str(7):\"a\\0b\\0\"\n"
                               "\"H\"=hex:01,\\\n  ff\n\"Q\"=hex(b):01,00,00,00,01,00,00,00\n\n"
                               "[A\\\\B\\]2] 17\n\n[A\\\\C\\\\D] 17\n";
    struct sbx_error err;
    SBX_AUTO_SNAPSHOT struct sbx_snapshot snapshot = {0};
    add_line(&snapshot.bytes, "", "HKLM\\");
    assert_false(sbx_read_wine_registry(BYTES("regf"), 1, &snapshot.bytes));
    assert_false(sbx_read_wine_registry(text, strchr(text, '@') + 5 - text, 1, &snapshot.bytes));
    assert_true(sbx_read_wine_registry(BYTES(text), 1, &snapshot.bytes));
    assert_ok(sbx_snapshot_index(&snapshot, 0, &err));
    assert_int_equal(snapshot.count_of[SBX_ENTRY_KEY], 6);
    assert_int_not_equal(sbx_snapshot_find(&snapshot, "hklm\\a\\c\\d"), SBX_NO_ENTRY);
    assert_int_equal(sbx_snapshot_find(&snapshot, "HKLM\\A\\D"), SBX_NO_ENTRY);
    SBX_AUTO_JSON json_t *values =
        sbx_snapshot_values(&snapshot, sbx_snapshot_find(&snapshot, "HKLM\\A\\B]"));
    assert_json(values,
                "{'': 'éa😀\\t\\\"\\\\', 'n␀': '42', 'l': 'a\\nb', 'h': '01ff', 'q': '4294967297'}");
}

static bool has_key(const char *text, const char *path)
{
    struct sbx_error err;
    SBX_AUTO_SNAPSHOT struct sbx_snapshot snapshot = {0};
    add_line(&snapshot.bytes, "", "HKLM\\");
    assert_true(sbx_read_wine_registry(text, strlen(text), 1, &snapshot.bytes));
    assert_ok(sbx_snapshot_index(&snapshot, 0, &err));
    assert_int_equal(snapshot.count_of[SBX_ENTRY_VALUE], 1);
    return sbx_snapshot_find(&snapshot, path) != SBX_NO_ENTRY;
}

static void a_linked_control_set_goes_by_the_links_name(void **state)
{
    (void)state;
#define SETS                                                                            \
    "WINE REGISTRY Version 2\n[System\\\\ControlSet001\\\\Services\\\\A] 1\n@=\"\"\n\n" \
    "[System\\\\ControlSet0012] 1\n\n[System\\\\CurrentControlSet] 1\n#time=1\n"
    static const char linked[] = SETS "#link\n\"SymbolicLinkValue\"=hex(6):5c,\\\n  00\n\n[Z] 1\n";
    assert_true(has_key(linked, SERVICES "A"));
    assert_false(has_key(linked, "HKLM\\System\\ControlSet001"));
    assert_true(has_key(linked, "HKLM\\System\\ControlSet0012"));
    assert_true(has_key(linked, "HKLM\\Z"));
    assert_false(has_key(SETS "\n[Z] 1\n#link\n", SERVICES "A"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(order_and_case_are_no_change),
        cmocka_unit_test(a_file_changes_by_size_stamp_or_contents),
        cmocka_unit_test(what_cannot_be_read_is_not_called_gone),
        cmocka_unit_test(entries_have_their_kinds),
        cmocka_unit_test(a_service_changes_with_its_values),
        cmocka_unit_test(noise_is_counted),
        cmocka_unit_test(a_rule_covers_its_own_place_only),
        cmocka_unit_test(exclusions_take_any_spelling),
        cmocka_unit_test(reports_fold_what_came_together),
        cmocka_unit_test(a_broken_tree_is_refused),
        cmocka_unit_test(a_linked_control_set_goes_by_the_links_name),
        cmocka_unit_test(wines_text_gives_keys_and_values),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
