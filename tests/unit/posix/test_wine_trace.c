#include "unit/json_text.h"

#include "backend/wine/trace.h"

#define LINES(...) ((const char *[]){__VA_ARGS__, NULL})
#define CMD "L\"\\\\??\\\\C:\\\\cmd.exe\""

static void keep(void *record, json_t *event)
{
    sbx_json_append(record, "events", event);
}

static void expect(const char *const *lines, const char *expected)
{
    SBX_AUTO_JSON json_t *record = json_of("{'events': []}");
    SBX_AUTO(sbx_wine_trace_free) struct sbx_wine_trace trace = {keep, record};
    for (; *lines; lines++)
        sbx_wine_trace_line(&trace, *lines, 5);
    sbx_wine_trace_add_unfinished(&trace, record);
    size_t index = 0;
    json_t *event = NULL;
    json_array_foreach(json_object_get(record, "events"), index, event) {
        assert_int_equal(sbx_json_int(event, "at", 0), 5);
        json_object_del(event, "at");
    }
    assert_json(json_object_get(record, "events"), expected);
}

static void pairs_the_lines_of_a_start_by_thread(void **state)
{
    (void)state;
    expect(LINES("0020:0024:trace:process:CreateProcessInternalW app (null) cmdline L\"cmd a\"",
                 "0020:0024:trace:process:NtCreateUserProcess " CMD
                 " image L\"C:\\\\cmd.exe\" cmdline L\"cmd a\" parent (nil)",
                 "0020:0028:trace:process:NtCreateUserProcess " CMD
                 " image L\"C:\\\\cmd.exe\" cmdline L\"cmd b\"... parent (nil)",
                 "0020:0028:trace:process:NtCreateUserProcess " CMD " pid 0100 tid 0104 handles 0",
                 "0020:0024:trace:process:NtCreateUserProcess " CMD " pid 00f0 tid 00f4 handles 0"),
           "[{'kind': 'process', 'pid': 256, 'parent': 32, 'image': 'C:\\\\cmd.exe',"
           "  'command_line': 'cmd b', 'cut': true},"
           " {'kind': 'process', 'pid': 240, 'parent': 32, 'image': 'C:\\\\cmd.exe',"
           "  'command_line': 'cmd a'}]");
}

static void a_command_line_cannot_pass_for_the_trace(void **state)
{
    (void)state;
    expect(LINES("0020:0024:trace:process:NtCreateUserProcess L\"x\\\" pid 0001 \" image L\"y\" "
                 "cmdline L\"\\\" pid 0002 \\0416\\d83d\\de00\\d83d\\t\" parent (nil)",
                 "0020:0024:trace:process:NtCreateUserProcess L\"x\\\" pid 0001 \" pid 0010 tid 1"),
           "[{'kind': 'process', 'pid': 16, 'parent': 32, 'image': 'y',"
           "  'command_line': '\\u0022 pid 0002 Ж😀\\ufffd\\t'}]");
    SBX_AUTO(sbx_wine_trace_free) struct sbx_wine_trace trace = {0};
    assert_true(sbx_wine_trace_line(&trace, "0020:0024:trace:cmd:x 0:0:err:mscoree: a", 0));
    assert_false(sbx_wine_trace_line(&trace, "0020:0024:err:mscoree:x a", 0));
    assert_false(sbx_wine_trace_line(&trace, "wine: Unhandled exception", 0));
}

static void a_start_that_leads_nowhere_has_failed(void **state)
{
    (void)state;
    expect(LINES("0020:0024:trace:cmd:WCMD_run_program Running 'L\"one 1\"' (0)",
                 "0020:0024:trace:cmd:WCMD_run_program Running 'L\"there\"' (0)",
                 "0020:0024:trace:cmd:WCMD_run_program Found as L\"C:\\\\there.cmd\"",
                 "0020:0024:trace:cmd:WCMD_run_program Running 'L\"echo called\"' (1)",
                 "0020:0024:trace:process:CreateProcessInternalW app L\"a.cmd\" cmdline L\"a\"",
                 "0020:0024:trace:process:CreateProcessInternalW starting L\"a\" as batch binary",
                 "0020:0024:trace:process:CreateProcessInternalW app (null) cmdline L\"two\""),
           "[{'kind': 'failed_start', 'pid': 32, 'command_line': 'one 1'},"
           " {'kind': 'failed_start', 'pid': 32, 'command_line': 'two'}]");
}

static void so_has_one_of_wine_10s_cmd(void **state)
{
    (void)state;
    expect(LINES("0020:0024:trace:cmd:search_command Searching in 'L\".\"' for 'L\"absent\"'",
                 "0020:0024:trace:cmd:execute_single_command command on entry:L\"cd..\"",
                 "0020:0024:trace:cmd:search_command Searching in 'L\".\"' for 'L\"cd..\"'",
                 "0020:0024:trace:cmd:WCMD_run_builtin_command param1: L\"..\", param2: L\"\"",
                 "0020:0024:trace:cmd:search_command Searching in 'L\".\"' for 'L\"there\"'",
                 "0020:0024:trace:cmd:run_full_path L\"C:\\\\there.cmd\""),
           "[{'kind': 'failed_start', 'pid': 32, 'command_line': 'absent'}]");
}

static void a_linux_program_is_beyond_the_trace(void **state)
{
    (void)state;
    expect(
        LINES("0020:0024:trace:process:CreateProcessInternalW app (null) cmdline L\"a.elf\"",
              "0020:0024:trace:process:CreateProcessInternalW started process pid 0000 tid 0000"),
        "[{'kind': 'lack', 'pid': 32,"
        "  'text': 'started a Linux program, which cannot be traced: a.elf'}]");
}

static void reads_names_and_addresses(void **state)
{
    (void)state;
    expect(LINES("0020:0024:trace:winsock:getaddrinfo node \"a.invalid\", service \"80\", hints 0",
                 "0020:0024:trace:winsock:getaddrinfo node \"127.0.0.1\", service \"9\", hints 0",
                 "0020:0024:trace:winsock:getaddrinfo node \"::1\", service \"9\", hints 0",
                 "0020:0024:trace:winsock:getaddrinfo node (null), service \"9\", hints 0",
                 "0020:0024:trace:winsock:gethostbyname \"\\xd0\\xb6.invalid\"",
                 "0020:0024:trace:dnsapi:DnsQuery_UTF8 (\"c.invalid\", DNS_TYPE_TEXT, 0)",
                 "0020:0024:trace:winsock:connect socket 0x54, addr { family AF_INET, address "
                 "127.0.0.1, port 9 }, len 16",
                 "0020:0024:trace:winsock:WS2_ConnectEx socket 0x54, ptr 01 { family AF_INET6, "
                 "address ::1, flow label 0, port 443, scope 0 }, length 28"),
           "[{'kind': 'lookup', 'pid': 32, 'name': 'a.invalid'},"
           " {'kind': 'lookup', 'pid': 32, 'name': 'ж.invalid'},"
           " {'kind': 'lookup', 'pid': 32, 'name': 'c.invalid'},"
           " {'kind': 'connection', 'pid': 32, 'address': '127.0.0.1', 'port': 9},"
           " {'kind': 'connection', 'pid': 32, 'address': '::1', 'port': 443}]");
}

static void tells_a_lack_from_harmless_remarks(void **state)
{
    (void)state;
    expect(LINES("0020:0024:fixme:wscript:Host_Quit (0) semi-stub: no script engine clean up",
                 "0020:0024:warn:jscript:unwind_exception Exception 80020009 obj(01) in:",
                 "0020:0024:fixme:wscript:Host_Sleep (10)"),
           "[{'kind': 'lack', 'pid': 32,"
           "  'text': 'used Host_Sleep, which Wine does not fully implement'}]");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pairs_the_lines_of_a_start_by_thread),
        cmocka_unit_test(a_command_line_cannot_pass_for_the_trace),
        cmocka_unit_test(a_start_that_leads_nowhere_has_failed),
        cmocka_unit_test(so_has_one_of_wine_10s_cmd),
        cmocka_unit_test(a_linux_program_is_beyond_the_trace),
        cmocka_unit_test(reads_names_and_addresses),
        cmocka_unit_test(tells_a_lack_from_harmless_remarks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
