/* What only Windows' names and modes bring to a workspace. */
#include "unit/workspaces.h"

#include "base/win32/win32.h"

static void another_spelling_replaces_nothing(void **state)
{
    struct sbx_error err;
    SBX_AUTO_WORKSPACE struct sbx_workspace *workspace = NULL;
    write_text(*state, "p/keep", "");
    assert_ok(prepare(*state, "p", "{'workspace_mode': 'auto'}", &workspace, &err));
    assert_string_equal(workspace->mode, "copy");
    write_text(*state, "p/notes", "host's");
    write_text(workspace->mounts[0].source, "NOTES", "sandbox's");
    write_text(workspace->mounts[0].source, "added", "");
    assert_fails(apply(workspace, NULL, &err), SBX_CONFLICT, "NOTES under another spelling");
    assert_file_holds(*state, "p/notes", "host's");
    assert_false(has(*state, "p/added"));
}

static void streams_and_reserved_names_stay_behind(void **state)
{
    struct sbx_error err;
    SBX_AUTO_WORKSPACE struct sbx_workspace *workspace = NULL;
    write_text(*state, "p/file", "old");
    SBX_AUTO_FREE char *original = sbx_path_join(*state, "p/file");
    SBX_AUTO_FREE wchar_t *wide = sbx_wide_path(original);
    assert_true(SetFileAttributesW(wide, FILE_ATTRIBUTE_READONLY));
    assert_ok(prepare(*state, "p", "{'workspace_mode': 'copy'}", &workspace, &err));
    const char *own = workspace->mounts[0].source;
    write_text(own, "file", "newer");
    write_text(own, "file:Zone.Identifier", "hidden");
    write_text(own, "bare/head", "");
    SBX_AUTO_FREE char *device = sbx_format("\\\\?\\%s\\aux.c", own);
    SBX_AUTO_FREE wchar_t *wide_device = sbx_wide(device);
    assert_true(CloseHandle(CreateFileW(wide_device, GENERIC_WRITE, 0, NULL, CREATE_NEW, 0, NULL)));

    SBX_AUTO_JSON json_t *result = json_object();
    SBX_AUTO_NAMES struct sbx_names names = {0};
    SBX_AUTO_FREE char *host = sbx_path_join(*state, "p");
    assert_ok(sbx_workspace_apply(workspace, &(struct sbx_apply_request){0}, result, &err));
    const json_t *dropped = json_array_get(json_object_get(result, "dropped"), 0);
    assert_string_equal(sbx_json_text(dropped, "path"), "aux.c");
    assert_ok(sbx_list_folder(host, &names, &err));
    assert_int_equal(names.count, 1);
    assert_file_holds(host, "file", "newer");
    assert_false(has(host, "file:Zone.Identifier"));
}

static void a_locked_file_is_named_and_is_no_change(void **state)
{
    struct sbx_error err;
    SBX_AUTO_WORKSPACE struct sbx_workspace *workspace = NULL;
    write_text(*state, "p/index.db", "busy");
    SBX_AUTO_FREE char *path = sbx_path_join(*state, "p/index.db");
    SBX_AUTO_FREE wchar_t *wide = sbx_wide_path(path);
    SBX_AUTO_HANDLE HANDLE lock = CreateFileW(wide, GENERIC_WRITE, 0, NULL, OPEN_EXISTING, 0, NULL);
    assert_ok(prepare(*state, "p", "{'workspace_mode': 'copy'}", &workspace, &err));
    assert_non_null(strstr(workspace->reason, "cannot be read: index.db."));
    assert_changes(workspace, "");
}

static void what_must_not_be_written_or_read_is_planned(void **state)
{
    static const char *const files[] = {"main/.git/HEAD", "main/.git/objects/file",
                                        "main/sub/.vscode/tasks.json", "main/sub/.env"};
    static const char *const cases[][3] = {
        {"main", "{'workspace_mode': 'copy', 'deny_names': ['.env']}", "W\\main "},
        {"main", "{'workspace_mode': 'read-only', 'deny_names': ['.env']}",
         "R\\main H\\main\\sub\\.env "},
        {"main", "{'workspace_mode': 'direct'}", "W\\main R\\main\\sub\\.vscode R\\main\\.git "},
        {"main/sub", "{'workspace_mode': 'copy'}", "R\\main W\\main\\sub R\\main\\.git "},
    };
    struct sbx_error err;
    SBX_AUTO_WORKSPACE struct sbx_workspace *workspace = NULL;
    SetEnvironmentVariableW(L"PATH", NULL); /* git would take these for no repository */
    for (size_t i = 0; i < SBX_COUNT(files); i++)
        write_text(*state, files[i], "");
    for (size_t i = 0; i < SBX_COUNT(cases); i++) {
        SBX_AUTO_BUF struct sbx_buf text = {0};
        assert_ok(prepare(*state, cases[i][0], cases[i][1], &workspace, &err));
        for (const struct sbx_mount *mount = workspace->mounts;
             mount < workspace->mounts + workspace->mount_count; mount++)
            sbx_buf_printf(&text, "%c%s ", "WWRH"[mount->kind], mount -> at + strlen(*state));
        assert_string_equal(text.data, cases[i][2]);
        sbx_workspace_close(&workspace);
    }
    assert_fails(prepare(*state, "main", "{'workspace_mode': 'overlay'}", &workspace, &err),
                 SBX_UNSUPPORTED, "cannot have an overlay");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        test_in_folder(another_spelling_replaces_nothing),
        test_in_folder(streams_and_reserved_names_stay_behind),
        test_in_folder(a_locked_file_is_named_and_is_no_change),
        test_in_folder(what_must_not_be_written_or_read_is_planned),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
