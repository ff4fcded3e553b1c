/* Mount plans. Overlays are tested end to end, where the kernel makes them. */
#include "unit/workspaces.h"

#include <unistd.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/text.h"
#include "workspace/guarded.h"
#include "workspace/workspace.h"

static void mounts_follow_the_repository(void **state)
{
    static const char *const files[][2] = {
        {"main/.git/HEAD", "ref: refs/heads/main\n"},
        {"main/.git/config", ""},
        {"main/.git/objects/file", ""},
        {"main/.git/refs/file", ""},
        {"main/.git/worktrees/w/HEAD", ""},
        {"main/.git/worktrees/w/commondir", "../..\n"},
        {"main/.git/worktrees/w/gitdir", "../../../../tree/.git\n"},
        {"main/sub/.vscode/tasks.json", ""},
        {"main/.env", ""},
        {"tree/.git", "gitdir: ../main/.git/worktrees/w\n"},
        {"stranger/.git", "gitdir: ../main/.git\n"},
    };
    static const char *const cases[][3] = {
        {"main", "{'workspace_mode': 'copy'}", "W/main "},
        {"main", "{'workspace_mode': 'read-only'}", "R/main "},
        {"main", "{'workspace_mode': 'direct'}",
         "W/main R/main/sub/.vscode W/main/.git R/main/.git/config "},
        {"main/sub", "{'workspace_mode': 'copy', 'deny_names': ['.env']}",
         "R/main W/main/sub W/main/.git H/main/.env "},
        {"main/sub", "{'workspace_mode': 'copy', 'roots': []}", "W/main/sub "},
        {"tree", "{'workspace_mode': 'read-only', 'roots': []}", "R/tree R/main/.git "},
        {"stranger", "{'workspace_mode': 'copy', 'roots': []}", "W/stranger "},
    };
    for (size_t i = 0; i < SBX_COUNT(files); i++)
        write_text(*state, files[i][0], files[i][1]);
    for (size_t i = 0; i < SBX_COUNT(cases); i++) {
        struct sbx_error err;
        SBX_AUTO_WORKSPACE struct sbx_workspace *workspace = NULL;
        SBX_AUTO_BUF struct sbx_buf text = {0};
        assert_ok(prepare(*state, cases[i][0], cases[i][1], &workspace, &err));
        for (size_t m = 0; m < workspace->mount_count; m++)
            sbx_buf_printf(&text, "%c%s ", "WWRH"[workspace->mounts[m].kind],
                           workspace -> mounts[m].at + strlen(*state));
        assert_string_equal(text.data, cases[i][2]);
    }
}

static void a_large_copy_must_be_asked_for(void **state)
{
    struct sbx_error err;
    SBX_AUTO_WORKSPACE struct sbx_workspace *workspace = NULL;
    SBX_AUTO_FREE char *file = sbx_path_join(*state, "p/large");
    write_text(*state, "p/large", "");
    assert_int_equal(truncate(file, (off_t)3 << 30), 0);
    assert_fails(prepare(*state, "p", "{'workspace_mode': 'copy'}", &workspace, &err),
                 SBX_INVALID_REQUEST, "over 2 GiB");
    assert_false(has(*state, "state/workspace"));
}

static void guarded_paths_are_known_in_any_spelling(void **state)
{
    (void)state;
    static const char *const git[] = {".git", ".GIT", ".git. ", "GIT~1", ".git::$INDEX_ALLOCATION"};
    static const char *const guarded[] = {".sbx.yaml", "a/.VSCode", "a/.cargo/config.toml",
                                          "my.code-workspace", "bare/HEAD"};
    static const char *const plain[] = {".gitignore", "config.toml", "a.vscode", "src/head", "git"};
    for (size_t i = 0; i < SBX_COUNT(git); i++) {
        assert_true(sbx_is_git_name(git[i]));
        assert_non_null(sbx_guarded_as(guarded[i]));
        assert_false(sbx_is_git_name(plain[i]) || sbx_guarded_as(plain[i]));
    }
}

static void overlay_failures_are_explained(void **state)
{
    (void)state;
    assert_non_null(strstr(sbx_explain_overlay_failure(BYTES("\0: Invalid cross-device link")),
                           "rename a folder"));
    assert_non_null(strstr(sbx_explain_overlay_failure(BYTES("EOVERFLOW")), "another user"));
    assert_null(sbx_explain_overlay_failure(BYTES("No such file")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        test_in_folder(mounts_follow_the_repository),
        test_in_folder(a_large_copy_must_be_asked_for),
        cmocka_unit_test(guarded_paths_are_known_in_any_spelling),
        cmocka_unit_test(overlay_failures_are_explained),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
