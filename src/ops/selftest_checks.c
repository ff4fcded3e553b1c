#include "ops/selftest_checks.h"

#include <string.h>

#include "base/text.h"

enum {
    LONGEST_SHOWN = 500
};

#define STEPS SBX_STEPS

#define HELLO "C:\\apps\\hello.exe"
#define WINFORMS "C:\\apps\\winforms\\"
#define WPF "C:\\apps\\wpf\\"
#define UI "ui --pid $pid "
#define APPEARS "ui --pid $pid wait --timeout 60"
#define SUCCEEDS "{'exit_code': 0}"
#define PASSES "{'verdict': 'pass', 'screenshots': ['*.png']}"

const struct sbx_selftest_check sbx_selftest_checks[] = {
    {"start",
     STEPS({"status", "{'state': 'running', 'network': 'off', 'guest': {'healthy': true}}"})},
    {"copy in and out", STEPS({"push hello.exe"}, {"pull " HELLO, NULL, SBX_PROVE_COPY})},
    {"exec", STEPS({"exec --cmd --env WHO=Zoë echo %WHO%& echo oh 1>&2& exit 7",
                    "{'exit_code': 7, 'stdout': 'Zoë*', 'stderr': 'oh*'}"},
                   {"exec -- absent.exe", "{'exit_code': 127}"})},
    {"time-out", STEPS({"exec --timeout 1 -- " HELLO, "{'timed_out': true}"})},
    {"launch and windows", STEPS({"launch " HELLO}, {APPEARS}, {"proc $pid", "{'running': true}"},
                                 {"windows", "{'windows': [{'title': 'Hello'}]}"})},
    {"Win32 controls",
     STEPS({UI "tree", "{'controls': [{'children': [{'type': 'Edit', 'name': 'Name'}]}]}"},
           {UI "set --id 101 --value Ada"}, {UI "click --name Greet"},
           {UI "expect --id 103 --value \"Hello, Ada!\""})},
    {"screenshot",
     STEPS({"shot --pid $pid", NULL, SBX_PROVE_CHANGED}, {UI "set --id 101 --value Grace"},
           {"shot --pid $pid", NULL, SBX_PROVE_CHANGED})},
    {"keyboard",
     STEPS({UI "set --id 101 --value \"\""}, {UI "focus --id 101"}, {"type --pid $pid Zoë世x"},
           {"type --pid $pid --keys {BACKSPACE}"}, {UI "expect --id 101 --value Zoë世"})},
    {"mouse", STEPS({UI "set --id 101 --value Mouse"}, {UI "read --name Greet"}, {"click $x $y"},
                    {UI "expect --id 103 --value \"Hello, Mouse!\""})},
    {"32-bit program",
     STEPS({"push hello32.exe"}, {"launch C:\\apps\\hello32.exe"}, {APPEARS},
           {UI "click --name Greet"}, {UI "expect --id 103 --value \"Hello, stranger!\""})},
    {"snapshot and diff",
     STEPS({"snapshot before"}, {"push greet.sbx"},
           {"exec -- reg add HKCU\\Software\\SbxSelftest /v Mark /d 1 /f", SUCCEEDS},
           {"snapshot after"},
           {"diff before after",
            "{'changes': [{'kind': 'file', 'change': 'added', 'path': '*greet.sbx'},"
            " {'kind': 'registry', 'change': 'added', 'path': '*SbxSelftest*Mark'}]}"})},
    {"crash", STEPS({"errors", "{'crashes': []}"}, {"exec -- " HELLO " --crash"},
                    {"errors", "{'crashes': [{'process': 'hello.exe', 'code': '0xC0000005'}]}"})},
    {"crash location", STEPS({"errors", "{'crashes': [{'module': 'hello.exe', 'offset': '0x*'}]}"}),
     SBX_NEEDS_OBSERVER},
    {"WinForms",
     STEPS({"push winforms"}, {"exec -- " WINFORMS "build.cmd", SUCCEEDS},
           {"launch " WINFORMS "Greeter.exe"}, {APPEARS}, {UI "set --id NameBox --value Ada"},
           {UI "click --name Greet --type Button"},
           {UI "expect --id Greeting --value \"Hello, Ada!\""}),
     SBX_NEEDS_WINDOWS},
    {"WinForms choices",
     STEPS({UI "toggle --id Loud"}, {UI "select --id Word --value Welcome"},
           {UI "click --id Greet"}, {UI "expect --id Greeting --value \"WELCOME, ADA!\""}),
     SBX_NEEDS_WINDOWS},
    {"WinForms menu",
     STEPS({UI "select --value Edit/Clear"}, {UI "expect --id Greeting --value Cleared"}),
     SBX_NEEDS_WINDOWS},
    {"modal dialog",
     STEPS({UI "click --id About"}, {UI "click --window \"About the greeter\" --type Button"},
           {UI "wait --name \"About the greeter\" --gone"}),
     SBX_NEEDS_WINDOWS},
    {"WPF",
     STEPS({"push wpf"}, {"exec -- " WPF "build.cmd", SUCCEEDS}, {"launch " WPF "Greeter.exe"},
           {APPEARS}, {UI "set --id NameBox --value Ada"}, {UI "click --id Greet"},
           {UI "expect --id Greeting --value \"Hello, Ada!\""}),
     SBX_NEEDS_WINDOWS},
    {"WPF long list",
     STEPS({UI "select --id Guests --value \"Guest 900\""},
           {UI "expect --id NameBox --value \"Guest 900\""}),
     SBX_NEEDS_WINDOWS},
    {".NET exception",
     STEPS({"exec --timeout 60 -- " WINFORMS "Greeter.exe --crash"},
           {"errors", "{'crashes': [{'code': '0xE0434352', 'stack': '*Greeter.Fail*'}]}"}),
     SBX_NEEDS_WINDOWS},
    {"exception dialog",
     STEPS({"launch " WINFORMS "Greeter.exe"}, {APPEARS}, {UI "click --id Fail"},
           {UI "wait --name \"Asked to fail\""},
           {"errors", "{'crashes': [{'exception': 'Asked to fail*'}]}"}),
     SBX_NEEDS_WINDOWS},
    {"hang", STEPS({"errors", "{'hung': []}"}, {"launch " HELLO " --args --hang"},
                   {"ui tree", "{'controls': [{'state': ['hung']}]}"},
                   {"errors", "{'hung': [{'title': 'Hello*'}]}"})},

    {"run with a .sbx test", STEPS({"run hello.exe --test greet.sbx", PASSES})},
    {"run with a .cmd test",
     STEPS({"run hello.exe --test test.cmd", "{'verdict': 'pass', 'files': ['*note.txt']}"})},
    {"run with a .ps1 test", STEPS({"run hello.exe --test test.ps1", PASSES}),
     SBX_NEEDS_POWERSHELL},
    {"run of a crash",
     STEPS({"run hello.exe --args --crash", "{'verdict': 'fail', 'cause': 'crash'}"})},
    {"missing runtime", STEPS({"run hello-needs-runtime.exe --timeout 60",
                               "{'verdict': 'fail', 'missing': [{'name': 'vcruntime140.dll'}]}"})},
    {"install-test", STEPS({"install-test clean.msi --test installers/greet.sbx",
                            "{'verdict': 'pass', 'added': [{'path': '*hello.exe'}], 'leftovers': "
                            "[], 'damaged': []}"})},
    {"detonate",
     STEPS({"detonate imitation.exe",
            "{'verdict': 'observed', 'findings': [{'rule': 'autorun'}, {'rule': 'service'}],"
            " 'processes': [{'command_line': '*rem SbxImitation'}],"
            " 'lookups': [{'name': 'imitation.invalid'}]}"}),
     SBX_NEEDS_OBSERVER},
    {"job on the desktop", STEPS({"job --workspace installers --timeout 60 --cmd copy greet.sbx "
                                  "made.txt& echo oh 1>&2& exit 7",
                                  "{'exit_code': 7, 'stderr': 'oh*', 'changes': [{'change': "
                                  "'added', 'path': 'made.txt'}]}"})},
    {"network firewall", STEPS({"run hello.exe --wait 0 --network firewall",
                                "{'verdict': 'pass', 'network': 'firewall'}"})},
    {"network on",
     STEPS({"run hello.exe --wait 0 --network on", "{'verdict': 'pass', 'network': 'on'}"})},
    {NULL},
};

static bool holds(const json_t *actual, json_t *expected)
{
    const char *key = NULL;
    json_t *wanted = NULL;
    json_object_foreach(expected, key, wanted)
        if (!holds(json_object_get(actual, key), wanted))
            return false;
    size_t index = 0;
    json_array_foreach(expected, index, wanted) {
        size_t at = 0;
        while (at < json_array_size(actual) && !holds(json_array_get(actual, at), wanted))
            at++;
        if (at == json_array_size(actual))
            return false;
    }
    if (json_is_string(expected))
        return json_is_string(actual) &&
               sbx_matches_any_case(json_string_value(actual), json_string_value(expected));
    return json_object_size(expected) || json_array_size(expected) || json_equal(actual, expected);
}

int sbx_check_result(const json_t *result, const char *expected, struct sbx_error *err)
{
    SBX_AUTO_FREE char *text = sbx_replace_all(sbx_copy(expected), '\'', '"');
    SBX_AUTO_JSON json_t *wanted = text ? json_loads(text, 0, NULL) : NULL;
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(wanted, key, value) {
        const json_t *actual = json_object_get(result, key);
        if (holds(actual, value))
            continue;
        SBX_AUTO_BUF struct sbx_buf found = {0};
        sbx_buf_add_json(&found, actual ? actual : json_null(), JSON_ENCODE_ANY);
        const char *shown = sbx_buf_text(&found);
        return sbx_fail(err, SBX_FAILED, "its %s is %.*s", key,
                        (int)sbx_utf8_whole(shown, SBX_MIN(found.size, LONGEST_SHOWN)), shown);
    }
    return wanted ? 0 : sbx_fail(err, SBX_INTERNAL, "what is expected is not JSON");
}
