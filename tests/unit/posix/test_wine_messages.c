#include "unit/json_text.h"

#include "backend/wine/messages.h"

#define LINES(...) ((const char *[]){__VA_ARGS__, NULL})

static void expect(const char *const *lines, const char *expected)
{
    SBX_AUTO_JSON json_t *problems = json_array();
    for (; *lines; lines++)
        sbx_wine_read_line(*lines, problems);
    assert_json(problems, expected);
}

static void names_what_is_lacking(void **state)
{
    (void)state;
    expect(LINES("00bc:00c0:err:module:import_dll Library a b.dll (which is needed by "
                 "L\"C:\\\\my (1)\\\\app.exe\") not found"),
           "[{'kind': 'missing_dll', 'name': 'a b.dll', 'needed_by': 'app.exe', 'pid': 188}]");
    expect(LINES("wine: Call from 7BC2BA20 to unimplemented function a.b.dll.Open, aborting"),
           "[{'kind': 'unimplemented', 'name': 'a.b.dll!Open', 'pid': 0}]");
    expect(LINES("0020:0024:err:mscoree:CLRRuntimeInfo_GetRuntimeHost Wine Mono is not installed"),
           "[{'kind': 'runtime', 'name': '.NET Framework', 'pid': 32}]");
}

static void finds_crashes_and_their_process(void **state)
{
    (void)state;
    expect(LINES("00b8:00bc:err:virtual:virtual_setup_exception stack overflow 2000 bytes addr 0x1",
                 "wine: Unhandled exception 0xe0001234 in thread d4 at address 7B013D7E (thread "
                 "00d4), starting debugger...",
                 "00d0:00d4:err:seh:start_debugger Couldn't start debugger L\"none\" (2)"),
           "[{'kind': 'crash', 'code': '0xC00000FD', 'name': 'stack overflow', 'module': null,"
           "  'offset': null, 'pid': 184},"
           " {'kind': 'crash', 'code': '0xE0001234', 'name': 'unhandled exception', 'module': null,"
           "  'offset': null, 'pid': 208}]");
}

static void passes_over_noise_and_bounds_a_flood(void **state)
{
    (void)state;
    expect(LINES("", "_XSERVTransmkdir: Owner of /tmp/.X11-unix should be set to root",
                 "00d0:00d4:err:seh:start_debugger alone",
                 "wine: Call from 1 to unimplemented function nameless, aborting"),
           "[]");
    SBX_AUTO_JSON json_t *problems = json_array();
    for (int i = 0; i < 2000; i++)
        sbx_wine_read_line("Could not find Wine Gecko. HTML rendering is off.", problems);
    assert_int_equal(json_array_size(problems), 1000);
    sbx_wine_read_line("wine: Unhandled exception 0xe0001234 in d4, starting debugger...",
                       problems);
    assert_string_equal(sbx_json_text(json_array_get(problems, 1000), "kind"), "crash");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_what_is_lacking),
        cmocka_unit_test(finds_crashes_and_their_process),
        cmocka_unit_test(passes_over_noise_and_bounds_a_flood),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
