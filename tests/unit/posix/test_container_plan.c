/* What a sandbox on the appcontainer backend is given, and what is refused. */
#include "unit/posix/container_double.h"

#define READ SBX_ACCESS_READ
#define WRITE SBX_ACCESS_WRITE

static const char *variable_of(const struct sandbox *box, const char *name)
{
    return sbx_json_string(json_object_get(box->machine->greeting, "env"), name);
}

static bool has_file(const char *folder, const char *name)
{
    SBX_AUTO_FREE char *path = sbx_path_join(folder, name);
    return sbx_exists(path);
}

static void each_mode_gives_its_own_access(void **state)
{
    (void)state;
    struct sbx_error err;
    struct sandbox box = {0};
    assert_ok(start(&box, "'workspace_mode': 'direct'", &err));
    assert_true(may(&box, WRITE, "Users/me/app/main.js") && may(&box, SBX_ACCESS_PASS, "Users/me"));
    assert_false(may(&box, READ, "Users/me/data") || may(&box, SBX_ACCESS_PASS, "Users"));
    assert_int_equal(json_array_size(box.spec.unenforced), 1);
    stop(&box);

    assert_ok(start(&box, "'workspace_mode': 'read-only'", &err));
    assert_true(may(&box, READ, "Users/me/app/main.js") && !may(&box, WRITE, "Users/me/app"));
    assert_true(may(&box, WRITE, variable_of(&box, "TEMP")));
    stop(&box);

    assert_ok(start(&box, "", &err));
    assert_true(may(&box, WRITE, folder_of(&box)) && has_file(folder_of(&box), "main.js"));
    SBX_AUTO_FREE char *earlier = sbx_copy(folder_of(&box));
    SBX_AUTO_FREE char *ledgers = sbx_path_parent(earlier);
    assert_false(may(&box, READ, "Users/me/app") || may(&box, READ, ledgers));
    stop(&box);
    assert_ok(start(&box, "", &err));
    assert_false(may(&box, READ, earlier));
    stop(&box);
}

static void what_cannot_be_enforced_is_refused_before_any_change(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"'workspace': '/'", "a whole drive"},
        {"'workspace': '^/Users/me'", "your whole profile"},
        {"'workspace': '^/Users/other'", "a whole profile"},
        {"'ro': ['^/Users']", "your whole profile"},
        {"'rw': ['^/Users/me/AppData']", "every program's settings"},
        {"'rw': ['^/Windows']", "Windows itself"},
        {"'rw': ['^/Users/me/AppData/Local/sbx/appcontainer']", "sbx's own state"},
        {"'disk_mib': 5", "disk cannot be limited"},
        {"'workspace_mode': 'overlay'", "no overlays"},
        {"'workspace_mode': 'direct', 'ro': ['^/Users/me/app/main.js']",
         "cannot be kept read-only"},
        {"'workspace_mode': 'direct', 'deny_names': ['*.js']", "cannot be hidden"},
        {"'ro': ['^/Users/me/data'], 'deny': ['^/Users/me/data/table.csv']", "cannot be hidden"},
        {"'ro': ['^/Users/me/data/table.csv'], 'deny': ['^/Users/me/data']", "cannot be hidden"},
        {"'ro': ['^/Users/me/app/main.js']", "cannot be kept read-only"},
        {"'workspace_mode': 'read-only', 'rw': ['^/Users/me/app']", "host's workspace writable"},
        {"'rw': ['^/Users/me/app/main.js'], 'deny_names': ['*.js']", "cannot be hidden"},
        {"'deny': ['^/Program Files/sbx']", "every AppContainer"},
        {"'inject': [{'from': '^/Users/me/data/table.csv', 'to': '^/Windows/x'}]", "cannot inject"},
    };
    for (size_t i = 0; i < SBX_COUNT(cases); i++) {
        struct sbx_error err;
        struct sandbox box = {0};
        assert_int_equal(start(&box, cases[i][0], &err), -1);
        if (!strstr(err.message, cases[i][1]))
            fail_msg("%s: %s", cases[i][0], err.message);
        stop(&box);
        assert_string_equal(windows->calls, "");
    }
}

static void denied_files_stay_out_of_sight(void **state)
{
    (void)state;
    struct sbx_error err;
    struct sandbox box = {0};
    write_text(root, "Users/me/app/.env", "");
    assert_ok(start(&box, "'workspace_mode': 'read-only', 'deny_names': ['.env']", &err));
    assert_true(has_file(folder_of(&box), "main.js") && may(&box, READ, folder_of(&box)));
    assert_false(has_file(folder_of(&box), ".env") || may(&box, READ, "Users/me/app/.env") ||
                 may(&box, WRITE, folder_of(&box)));
    stop(&box);

    assert_ok(start(&box, "'ro': ['^/Users/me/data'], 'deny': ['^/Users/me/data/later']", &err));
    assert_ok(sbx_container_before_command(box.machine, &err));
    assert_ok(sbx_container_after_command(box.machine, &err));
    write_text(root, "Users/me/data/later", "");
    assert_fails(sbx_container_before_command(box.machine, &err), SBX_UNSUPPORTED, "is denied");
    stop(&box);
}

static void install_tools(void)
{
    static const char *const files[] = {
        "Users/me/node/node.exe",        "Users/me/node/npm",
        "Users/me/node/npm.cmd",         "Users/me/node/node_modules/x",
        "Users/me/Downloads/jq.exe",     "Users/me/Downloads/tax.pdf",
        "Users/me/.cargo/bin/cargo.exe", "Users/me/.cargo/credentials.toml",
        "Users/me/.rustup/toolchains/x", "Users/me/WindowsApps/python.exe",
        "Users/me/odd/odd.exe",          "Program Files/Git/cmd/git.exe",
        "Users/me/app/bin/make.exe"};
    SBX_AUTO_BUF struct sbx_buf path = {0};
    for (size_t i = 0; i < SBX_COUNT(files); i++) {
        write_text(root, files[i], "");
        SBX_AUTO_FREE char *folder = sbx_path_parent(files[i]);
        if (sbx_ends_with_any_case(files[i], ".exe"))
            sbx_buf_printf(&path, "\"%s/%s\";.;;", root, folder);
    }
    setenv("PATH", path.data, true);
}

static void tools_come_without_what_lies_beside_them(void **state)
{
    (void)state;
    struct sbx_error err;
    struct sandbox box = {0};
    install_tools();
    assert_ok(start(&box, "", &err));
    const json_t *tools = json_object_get(box.machine->facts, "tools");
    assert_new_string(sbx_path_join(root, "Users/me/node/npm.cmd"), sbx_json_text(tools, "npm"));
    assert_true(may(&box, READ, "Users/me/node/node_modules/x") &&
                may(&box, READ, "Users/me/Downloads/jq.exe") &&
                may(&box, READ, "Users/me/.rustup/toolchains/x"));
    assert_false(may(&box, WRITE, "Users/me/node") ||
                 may(&box, READ, "Users/me/Downloads/tax.pdf") ||
                 may(&box, READ, "Users/me/.cargo/credentials.toml") ||
                 may(&box, READ, "Users/me/odd/odd.exe") || may(&box, READ, "Users/me/app/bin"));
    assert_null(strstr(windows->calls, "Program Files"));
    assert_new_string(
        sbx_format("%s/Users/me/node;%s/Users/me/Downloads;%s/Users/me/.cargo/bin;%s/Program "
                   "Files/Git/cmd;%s/bin;%s/Windows/System32;%s/Windows;%s/Windows/System32/"
                   "WindowsPowerShell/v1.0",
                   root, root, root, root, folder_of(&box), root, root, root),
        variable_of(&box, "PATH"));
    stop(&box);

    assert_ok(start(&box, "'tools': ['git'], 'tools_alone': true, 'mirror_env': 'full'", &err));
    assert_false(may(&box, READ, "Users/me/node/node.exe"));
    assert_int_equal(json_array_size(box.spec.unenforced), 1);
    stop(&box);
    assert_ok(start(&box, "'mirror_env': 'full', 'deny': ['^/Users/me/Downloads/tax.pdf']", &err));
    assert_true(may(&box, READ, "Users/me/odd/odd.exe") && !may(&box, READ, "Users/me/Downloads"));
    stop(&box);
}

static void a_tool_that_cannot_be_granted_is_explained_when_it_matters(void **state)
{
    (void)state;
    struct sbx_error err;
    struct sandbox box = {0};
    install_tools();
    windows->closed = "*/node";
    assert_ok(start(&box, "", &err));
    SBX_AUTO_JSON json_t *notes = json_array();
    sbx_container_explain_failure(box.machine->facts, NULL, "1 test failed", notes);
    assert_int_equal(json_array_size(notes), 0);
    sbx_container_explain_failure(box.machine->facts, NULL, "the sandbox has no program npm",
                                  notes);
    assert_true(
        sbx_matches_any_case(json_string_value(json_array_get(notes, 0)), "*icacls*/node*"));
    stop(&box);
    assert_fails(start(&box, "'ro': ['^/Users/me/node']", &err), SBX_DENIED, "permissions");
    stop(&box);
}

static void variables_files_and_limits_are_the_policys(void **state)
{
    (void)state;
    struct sbx_error err;
    struct sandbox box = {.spec.memory_mb = 5000};
    setenv("GITHUB_TOKEN", "private", true);
    assert_ok(
        start(&box,
              "'env': {'TEMP': 'mine'}, 'secrets': {'KEY': 'k'}, 'pids': 7, 'cpu_millis': 500,"
              "'inject': [{'from': '^/Users/me/data/table.csv', 'to': '~/.config/t.csv'},"
              " {'from': '^/Users/me/data/table.csv', 'to': '^/Users/me/app/t.csv'}]",
              &err));
    assert_null(variable_of(&box, "GITHUB_TOKEN"));
    assert_string_equal(variable_of(&box, "TEMP"), "mine");
    assert_string_equal(variable_of(&box, "KEY"), "k");
    assert_true(has_file(variable_of(&box, "USERPROFILE"), ".config/t.csv") &&
                has_file(folder_of(&box), "t.csv") && !has_file(root, "Users/me/app/t.csv"));
    assert_true(last_limits.memory == 5000ULL << 20 && last_limits.processes == 8 &&
                last_limits.cpu_rate == 1250);
    stop(&box);
}

static void assert_in_home(const struct sandbox *box, const char *name, const char *expected)
{
    SBX_AUTO_FREE char *path = sbx_path_join(variable_of(box, "HOME"), name);
    SBX_AUTO_BUF struct sbx_buf text = {0};
    assert_int_equal(sbx_read_file(path, SIZE_MAX, &text, NULL), 0);
    assert_string_equal(sbx_buf_text(&text), expected);
}

static void git_knows_the_user_but_none_of_the_credentials(void **state)
{
    (void)state;
    struct sbx_error err;
    struct sandbox box = {0};
    unsetenv("GIT_CONFIG_GLOBAL");
    set_path_variable("XDG_CONFIG_HOME", "Users/me/.config");
    write_text(
        root, "Users/me/.gitconfig",
        "[user]\r\nname = Me\r\n[http]\r\nextraHeader = token\r\n[include]\r\npath = more\r\n");
    write_text(root, "Users/me/more", "[user]\nemail = me@a.test\n[credential]\nhelper = store\n");
    assert_ok(start(&box, "", &err));
    assert_in_home(&box, ".gitconfig",
                   "[user]\n\tname = \"Me\"\n[include]\n\tpath = \"~/.config/git/named/1\"\n");
    assert_in_home(&box, ".config/git/named/1", "[user]\n\temail = \"me@a.test\"\n");
    assert_false(may(&box, READ, "Users/me/.gitconfig"));
    stop(&box);
}

static void each_known_failure_has_its_explanation(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"{'exit_code': 3221225794}", "", "*Win32k on*"},
        {"{'timed_out': true, 'processes': [{'image': 'C:/n/Node.exe'}]}", "", "*libuv*"},
        {"{}", "bash: *** fatal error - NtCreateDirectoryObject(\\BaseNamedObjects\\msys-2.0S5)",
         "Git Bash*"},
        {"{}", "Error: EPERM: operation not permitted, lstat 'C:\\'\r",
         "*administrator must run once*"},
        {"{}", "Error: EPERM: operation not permitted, realpath 'C:\\a'", "*GetFinalPathName*"},
        {"{}", "fatal: could not open '/dev/null' for reading and writing: Permission denied",
         "*NUL*"},
        {"{}", "connect ETIMEDOUT 127.0.0.1:5432", "*loopback*"},
        {"{}", "npm error code ENOTFOUND\nnpm error getaddrinfo ENOTFOUND x", "*--network on*"},
        {"{}", "Not enough quota is available to process this command.", "*--pids*"},
        {"{}", "Access is denied.", "*--ro PATH*"},
        {"{'timed_out': true}", "JavaScript heap out of memory", NULL},
    };
    SBX_AUTO_JSON json_t *status = json_of("{'network': 'off', 'policy': {'pids': 3}}");
    for (size_t i = 0; i < SBX_COUNT(cases); i++) {
        SBX_AUTO_JSON json_t *ending = json_of(cases[i][0]);
        SBX_AUTO_JSON json_t *notes = json_array();
        sbx_container_explain_failure(status, ending, cases[i][1], notes);
        assert_int_equal(json_array_size(notes), cases[i][2] != NULL);
        if (cases[i][2] &&
            !sbx_matches_any_case(json_string_value(json_array_get(notes, 0)), cases[i][2]))
            fail_msg("%s", json_string_value(json_array_get(notes, 0)));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        test_on_windows(each_mode_gives_its_own_access),
        test_on_windows(what_cannot_be_enforced_is_refused_before_any_change),
        test_on_windows(denied_files_stay_out_of_sight),
        test_on_windows(tools_come_without_what_lies_beside_them),
        test_on_windows(a_tool_that_cannot_be_granted_is_explained_when_it_matters),
        test_on_windows(variables_files_and_limits_are_the_policys),
        test_on_windows(git_knows_the_user_but_none_of_the_credentials),
        cmocka_unit_test(each_known_failure_has_its_explanation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
