/* Copies of a workspace, their changes and applying them, on each kind of host. */
#include "unit/workspaces.h"

#include "workspace/journal.h"

#define COPY "{'workspace_mode': 'copy'}"

static void a_copy_follows_the_host_and_keeps_only_changes(void **state)
{
    static const char *const names[] = {"both", "gone/file", "host", "own", "same/file", ".env"};
    struct sbx_error err;
    SBX_AUTO_WORKSPACE struct sbx_workspace *workspace = NULL;
    SBX_AUTO_FREE char *host = sbx_path_join(*state, "p");
    for (size_t i = 0; i < SBX_COUNT(names); i++)
        write_text(host, names[i], "old");
    assert_ok(prepare(*state, "p", "{'workspace_mode': 'copy', 'deny_names': ['.env']}", &workspace,
                      &err));
    const char *own = workspace->mounts[0].source;
    assert_false(has(own, ".env"));
    assert_changes(workspace, "");

    write_text(own, "both", "sandbox's");
    write_text(own, "own", "sandbox's");
    write_text(own, "new/file", "");
    remove_in(own, "gone/file");
    write_text(host, "both", "host's");
    write_text(host, "host", "host's");
    write_text(host, "fresh/file", "host's");
    const char *expected = "m:both r:gone/file a:new/file m:own ";
    assert_changes(workspace, expected);

    assert_ok(sbx_workspace_refresh(workspace, true, &err));
    assert_file_holds(own, "both", "sandbox's");
    assert_file_holds(own, "host", "host's");
    assert_file_holds(own, "fresh/file", "host's");
    remove_in(host, "fresh");
    assert_ok(sbx_workspace_refresh(workspace, true, &err));
    assert_false(has(own, "fresh"));

    assert_ok(sbx_workspace_finish(workspace, &err));
    assert_false(has(own, "same") || has(own, "host"));
    SBX_AUTO_FREE char *run = sbx_path_join(*state, "state");
    SBX_AUTO_WORKSPACE struct sbx_workspace *ended = NULL;
    assert_ok(sbx_workspace_open(run, &ended, &err));
    assert_changes(ended, expected);
}

static void apply_writes_all_but_what_is_guarded(void **state)
{
    struct sbx_error err;
    SBX_AUTO_WORKSPACE struct sbx_workspace *workspace = NULL;
    SBX_AUTO_FREE char *host = sbx_path_join(*state, "p");
    static const char *const names[] = {"README", "file", "folder/inner", "a/edited", "gone/file"};
    for (size_t i = 0; i < SBX_COUNT(names); i++)
        write_text(host, names[i], "old\n");
    assert_ok(prepare(*state, "p", COPY, &workspace, &err));
    const char *own = workspace->mounts[0].source;
    static const char *const removed[] = {"README", "file", "folder", "gone"};
    static const char *const written[] = {"ReadMe",   "file/inner", "folder",     "a/edited",
                                          "n/ü/deep", ".VSCode/x",  ".git/config"};
    for (size_t i = 0; i < SBX_COUNT(removed); i++)
        remove_in(own, removed[i]);
    for (size_t i = 0; i < SBX_COUNT(written); i++)
        write_text(own, written[i], "newer\n");

    SBX_AUTO_JSON json_t *review = json_object();
    assert_ok(sbx_workspace_review(workspace, true, true, NULL, review, &err));
    assert_non_null(
        strstr(sbx_json_text(review, "patch"), "+++ b/a/edited\n@@ -1,1 +1,1 @@\n-old\n"));
    assert_ok(apply(workspace, NULL, &err));
    for (size_t i = 0; i < SBX_COUNT(written) - 2; i++)
        assert_file_holds(host, written[i], "newer\n");
    assert_false(has(host, "gone") || has(host, ".VSCode") || has(host, ".git"));
    assert_changes(workspace, "a:.VSCode/x ");
    assert_ok(apply(workspace, "['.VSCode']", &err));
    assert_changes(workspace, "");
}

static void a_conflict_stops_everything(void **state)
{
    struct sbx_error err;
    SBX_AUTO_WORKSPACE struct sbx_workspace *workspace = NULL;
    write_text(*state, "p/both", "old");
    assert_ok(prepare(*state, "p", COPY, &workspace, &err));
    write_text(workspace->mounts[0].source, "added", "");
    write_text(workspace->mounts[0].source, "both", "sandbox's");
    write_text(*state, "p/both", "host's");
    assert_fails(apply(workspace, NULL, &err), SBX_CONFLICT, "the host changed both");
    assert_false(has(*state, "p/added"));
    assert_file_holds(*state, "p/both", "host's");
}

/* Leaves what a kill would, once the new files have been built. */
static void interrupt_apply(struct sbx_workspace *workspace)
{
    struct sbx_error err;
    SBX_AUTO_VISIT struct sbx_visit visit = SBX_NO_VISIT;
    SBX_AUTO_CHANGES struct sbx_changes changes = {0};
    SBX_AUTO_JOURNAL struct sbx_journal journal = {0};
    assert_ok(sbx_scan(workspace->store, &visit, &changes, &err));
    for (size_t i = 0; i < changes.count; i++)
        changes.items[i].flags |= SBX_IS_TAKEN;
    assert_ok(sbx_journal_stage(&journal, workspace->store->folder, &visit, &changes));
    journal.count = 0;
}

static void an_interrupted_apply_leaves_nothing(void **state)
{
    struct sbx_error err;
    SBX_AUTO_WORKSPACE struct sbx_workspace *workspace = NULL;
    SBX_AUTO_FREE char *host = sbx_path_join(*state, "p");
    SBX_AUTO_FREE char *run = sbx_path_join(*state, "state");
    SBX_AUTO_NAMES struct sbx_names before = {0};
    SBX_AUTO_NAMES struct sbx_names after = {0};
    write_text(host, "file", "old");
    assert_ok(prepare(*state, "p", COPY, &workspace, &err));
    write_text(workspace->mounts[0].source, "file", "newer");
    write_text(workspace->mounts[0].source, "new/file", "");
    interrupt_apply(workspace);
    assert_ok(sbx_list_folder(host, &before, &err));
    assert_ok(sbx_workspace_recover(run, &err));
    assert_ok(sbx_list_folder(host, &after, &err));
    assert_int_equal(before.count, 3);
    assert_int_equal(after.count, 1);
    assert_file_holds(host, "file", "old");
}

static void a_torn_ledger_is_repaired(void **state)
{
    struct sbx_error err;
    SBX_AUTO_WORKSPACE struct sbx_workspace *workspace = NULL;
    SBX_AUTO_STREAM struct sbx_stream *ledger = NULL;
    SBX_AUTO_FREE char *path = sbx_path_join(*state, "state/workspace/files.ledger");
    write_text(*state, "p/file", "old");
    assert_ok(prepare(*state, "p", COPY, &workspace, &err));
    assert_ok(sbx_file_open(path, SBX_OPEN_APPEND, &ledger, &err));
    assert_ok(ledger->write(ledger, BYTES("\7\0\0\0cut"), &err));
    remove_in(workspace->mounts[0].source, "file");
    assert_ok(apply(workspace, NULL, &err));
    assert_false(has(*state, "p/file"));
    assert_changes(workspace, "");
}

static void applies_take_turns(void **state)
{
    SBX_AUTO_FOLDER struct sbx_folder first = SBX_NO_FOLDER;
    SBX_AUTO_FOLDER struct sbx_folder second = SBX_NO_FOLDER;
    assert_int_equal(sbx_folder_open(*state, false, &first), 0);
    assert_int_equal(sbx_folder_open(*state, false, &second), 0);
    assert_true(sbx_folder_try_turn(&first));
    assert_false(sbx_folder_try_turn(&second));
    sbx_folder_close(&first);
    assert_true(sbx_folder_try_turn(&second));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        test_in_folder(a_copy_follows_the_host_and_keeps_only_changes),
        test_in_folder(apply_writes_all_but_what_is_guarded),
        test_in_folder(a_conflict_stops_everything),
        test_in_folder(an_interrupted_apply_leaves_nothing),
        test_in_folder(a_torn_ledger_is_repaired),
        test_in_folder(applies_take_turns),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
