/* What a guest sends back of a carried workspace. */
#include "unit/carrying.h"

static int receive(const char *folder, const char *lines, bool from_windows, json_t *result,
                   struct sbx_error *err)
{
    SBX_AUTO_BUF struct sbx_buf bytes = {0};
    add_cargo(&bytes, lines, strlen(lines));
    return receive_cargo(folder, &bytes, from_windows, result, err);
}

static struct sbx_workspace *open_sent(const char *folder)
{
    struct sbx_error err;
    struct sbx_workspace *workspace = NULL;
    SBX_AUTO_FREE char *run = sbx_path_join(folder, "state");
    write_text(folder, "p/kept", "old");
    write_text(folder, "p/dir/file", "old");
    send_project(folder);
    assert_ok(sbx_workspace_open(run, &workspace, &err));
    return workspace;
}

static void no_path_leaves_the_store(void **state)
{
    static const char *const bad[] = {"f../x\ne", "f/x\ne", "fa//b\ne", "da/..\ne",
                                      "r.\ne",    "f\ne",   "xa\ne"};
    struct sbx_error err;
    SBX_AUTO_WORKSPACE struct sbx_workspace *workspace = open_sent(*state);
    for (size_t i = 0; i < SBX_COUNT(bad); i++)
        assert_fails(receive(*state, bad[i], false, NULL, &err), SBX_INTERNAL, "damaged");
    assert_ok(receive(*state, "lup\nfup/x\np../y\ne", false, NULL, &err));
    assert_false(has(*state, "state/workspace/x") || has(*state, "state/workspace/y"));
    assert_changes(workspace, "a:up/x ");
}

static void what_windows_cannot_have_is_named(void **state)
{
    struct sbx_error err;
    SBX_AUTO_WORKSPACE struct sbx_workspace *workspace = open_sent(*state);
    SBX_AUTO_JSON json_t *result = json_object();
    assert_ok(receive(*state, "llink\nfnul\nfa\\b\nfkept:x\nfGIT~1/config\nsbusy\nfnew\ne", true,
                      result, &err));
    assert_non_null(strstr(json_string_value(json_array_get(json_object_get(result, "notes"), 0)),
                           ": link, nul, a\\b, kept:x, GIT~1/config, busy."));
    assert_changes(workspace, "a:new ");
}

static void half_of_the_changes_is_not_applied_unasked(void **state)
{
    struct sbx_error err;
    SBX_AUTO_WORKSPACE struct sbx_workspace *workspace = open_sent(*state);
    assert_int_equal(receive(*state, "rdir/file\nrdir", false, NULL, &err), -1);
    assert_fails(apply(workspace, NULL, &err), SBX_CONFLICT, "did not all come back");
    assert_ok(receive(*state, "rdir/file\nrdir\nfkept\ne", false, NULL, &err));
    assert_ok(apply(workspace, NULL, &err));
    assert_false(has(*state, "p/dir"));
    assert_file_holds(*state, "p/kept", "..");
}

static void contents_are_bounded(void **state)
{
    (void)state;
    struct sbx_error err;
    struct memory_stream from = memory_stream(BYTES("\2\0\0\0..\2\0\0\0..\xFF\xFF\xFF\xFF"));
    struct sbx_cargo_stream cargo = {&from.stream, 3};
    struct sbx_cargo_record record = {SBX_CARGO_FILE, "large"};
    assert_fails(sbx_cargo_read_contents(&cargo, &record, NULL, "", &err), SBX_NO_CAPACITY, "over");
    from.position += 2;
    assert_fails(sbx_cargo_read_contents(&cargo, &record, NULL, "", &err), SBX_INTERNAL, "damaged");
    sbx_buf_free(&from.bytes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        test_in_folder(no_path_leaves_the_store),
        test_in_folder(what_windows_cannot_have_is_named),
        test_in_folder(half_of_the_changes_is_not_applied_unasked),
        cmocka_unit_test(contents_are_bounded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
