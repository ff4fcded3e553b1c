/* The appcontainer backend's calls in their order, its journal, and what a kill leaves. */
#include <sys/wait.h>

#include "unit/posix/container_double.h"

#define DIRECT "'workspace_mode': 'direct'"
#define WITH_DATA DIRECT ", 'rw': ['^/Users/me/data']"

static bool was_called(const char *pattern)
{
    return sbx_matches_any_case(windows->calls, pattern);
}

static json_t *collect(void)
{
    struct sbx_error err;
    json_t *result = json_object();
    assert_ok(sbx_container_revoke_grants(&host, NULL, result, &err));
    return result;
}

/* A sandbox's own folders go with their entries. */
static int lasting_entries(void)
{
    int count = 0;
    for (size_t i = 0; i < MOST_ENTRIES; i++)
        count += *windows->entries[i].path && !strstr(windows->entries[i].path, "/live/") &&
                 !strstr(windows->entries[i].path, "/runs/");
    return count;
}

static void the_guest_runs_last_and_grants_are_made_once(void **state)
{
    (void)state;
    struct sbx_error err;
    struct sandbox box = {0};
    assert_ok(start(&box, DIRECT, &err));
    assert_true(
        was_called("*grant /Users/me/app;*create_profile;create_suspended;inspect;resume;"));
    assert_new_string(sbx_path_join(root, "Users/me/app"), folder_of(&box));
    SBX_AUTO_FREE char *first = sbx_copy(sbx_json_text(box.token, "container"));
    stop(&box);
    assert_true(was_called("*resume;end;delete_profile;"));

    *windows->calls = '\0';
    assert_ok(start(&box, DIRECT, &err));
    assert_false(was_called("*/Users/me/app;*") || was_called("*/Users/me;*"));
    assert_true(may(&box, SBX_ACCESS_WRITE, "Users/me/app"));
    assert_string_equal(sbx_json_text(box.token, "container"), first);
    stop(&box);
    assert_ok(start(&box, "'workspace': '^/Users/me/data'", &err));
    assert_string_not_equal(sbx_json_text(box.token, "container"), first);
    stop(&box);
}

static void a_guest_that_is_not_confined_never_runs(void **state)
{
    (void)state;
    static const char *const reports[] = {"{'container': null}", "{'container': 'S-1-15-2-9'}",
                                          "{'in_job': false}", "{'capabilities': null}",
                                          "{'capabilities': ['S-1-15-3-1']}"};
    struct sbx_error err;
    for (size_t i = 0; i < SBX_COUNT(reports); i++) {
        struct sandbox box = {0};
        windows->report = reports[i];
        assert_fails(start(&box, "", &err), SBX_UNSUPPORTED, "never let run");
        stop(&box);
        assert_true(was_called("*inspect;end;delete_profile;") && !was_called("*resume*"));
    }
    struct sandbox online = {.spec.network = SBX_NETWORK_ON};
    windows->report = NULL;
    assert_ok(start(&online, "", &err));
    const json_t *held = json_object_get(online.token, "capabilities");
    assert_string_equal(json_string_value(json_array_get(held, json_array_size(held) - 1)),
                        "S-1-15-3-1");
    stop(&online);
}

static void sandboxes_side_by_side_share_nothing_and_gc_spares_them(void **state)
{
    (void)state;
    struct sbx_error err;
    struct sandbox wide = {0};
    struct sandbox narrow = {0};
    assert_ok(start(&wide, WITH_DATA, &err));
    assert_ok(start(&narrow, DIRECT, &err));
    assert_string_not_equal(sbx_json_text(wide.token, "container"),
                            sbx_json_text(narrow.token, "container"));
    assert_true(may(&wide, SBX_ACCESS_WRITE, "Users/me/data"));
    assert_false(may(&narrow, SBX_ACCESS_READ, "Users/me/data"));
    stop(&wide);

    SBX_AUTO_JSON json_t *done = collect();
    assert_int_equal(json_array_size(json_object_get(done, "grants_revoked")), 1);
    assert_true(was_called("*revoke /Users/me/data;") && windows->profiles == 1);
    assert_true(may(&narrow, SBX_ACCESS_WRITE, "Users/me/app"));
    stop(&narrow);

    windows->closed = "*/app";
    SBX_AUTO_JSON json_t *partly = collect();
    assert_true(json_array_size(json_object_get(partly, "notes")) == 1 && lasting_entries() == 1);
    windows->closed = NULL;
    json_decref(collect());
    assert_int_equal(lasting_entries(), 0);
}

static void a_folder_that_moved_away_does_not_follow_its_successor(void **state)
{
    (void)state;
    struct sbx_error err;
    struct sandbox box = {0};
    assert_ok(start(&box, DIRECT, &err));
    stop(&box);
    for (size_t i = 0; i < MOST_ENTRIES; i++)
        if (sbx_ends_with_any_case(windows->entries[i].path, "/app"))
            *strrchr(windows->entries[i].path, 'p') = 'e';
    assert_ok(start(&box, DIRECT, &err));
    assert_true(may(&box, SBX_ACCESS_WRITE, "Users/me/app"));
    assert_false(may(&box, SBX_ACCESS_READ, "Users/me/ape"));
    stop(&box);
}

/* Whether the kill came before a sandbox's life and a gc were over. */
static bool live_until_killed(int calls)
{
    windows->countdown = calls;
    pid_t child = fork();
    if (child == 0) {
        struct sandbox box = {0};
        int status = start(&box, WITH_DATA, &(struct sbx_error){0});
        stop(&box);
        collect();
        _exit(status);
    }
    int status = 0;
    waitpid(child, &status, 0);
    windows->countdown = 0;
    assert_true(WIFEXITED(status) &&
                (!WEXITSTATUS(status) || WEXITSTATUS(status) == KILLED_STATUS));
    return WEXITSTATUS(status);
}

static void a_kill_in_any_call_is_recovered_from(void **state)
{
    (void)state;
    int calls = 1;
    for (; live_until_killed(calls); calls++) {
        json_decref(collect());
        assert_true(lasting_entries() == 0 && windows->profiles == 0);

        struct sbx_error err;
        struct sandbox box = {0};
        assert_true(live_until_killed(calls));
        assert_ok(start(&box, WITH_DATA, &err));
        assert_true(may(&box, SBX_ACCESS_WRITE, "Users/me/app") &&
                    may(&box, SBX_ACCESS_WRITE, "Users/me/data"));
        stop(&box);
        json_decref(collect());
        assert_true(lasting_entries() == 0 && windows->profiles == 0);
        *windows = (struct windows){0};
    }
    assert_true(calls > 20);
}

static void a_journal_that_cannot_be_read_is_left_alone(void **state)
{
    (void)state;
    struct sbx_error err;
    struct sandbox box = {0};
    write_text(host.journal, "journal.json", "{\"schema\": 2}");
    assert_fails(start(&box, "", &err), SBX_UNSUPPORTED, "newer sbx");
    stop(&box);
    assert_file_holds(host.journal, "journal.json", "{\"schema\": 2}");
    assert_string_equal(windows->calls, "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        test_on_windows(the_guest_runs_last_and_grants_are_made_once),
        test_on_windows(a_guest_that_is_not_confined_never_runs),
        test_on_windows(sandboxes_side_by_side_share_nothing_and_gc_spares_them),
        test_on_windows(a_folder_that_moved_away_does_not_follow_its_successor),
        test_on_windows(a_kill_in_any_call_is_recovered_from),
        test_on_windows(a_journal_that_cannot_be_read_is_left_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
