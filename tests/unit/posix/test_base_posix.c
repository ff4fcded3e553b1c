#include "unit/support.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/huddle.h"
#include "base/ipc.h"
#include "base/path.h"
#include "base/posix/fd.h"
#include "base/system.h"
#include "base/text.h"
#include "base/thread.h"

enum {
    NOBODY = 65534
};

static void nesting_deeper_than_any_path_is_removed(void **state)
{
    struct sbx_error err;
    SBX_AUTO_FD int folder = open(*state, O_RDONLY);
    for (int depth = 0; depth < 3000; depth++) {
        SBX_AUTO_FD int parent = folder;
        assert_int_equal(mkdirat(parent, "deep", 0700), 0);
        folder = openat(parent, "deep", O_RDONLY);
    }
    assert_ok(sbx_remove_tree(*state, &err));
    assert_false(sbx_exists(*state));
}

static void folders_without_access_are_removed(void **state)
{
    struct sbx_error err = {0};
    uid_t user = geteuid();
    assert_int_equal(chdir(*state), 0);
    /* Modes mean nothing to root. */
    assert_true(user != 0 || (chown(".", NOBODY, NOBODY) == 0 && seteuid(NOBODY) == 0));
    bool made = mkdir("a", 0700) == 0 && mkdir("a/b", 0700) == 0 && mkdir("a/b/c", 0) == 0 &&
                chmod("a/b", 0500) == 0 && chmod("a", 0) == 0;
    int status = sbx_remove_tree("a", &err);
    assert_true(seteuid(user) == 0 && made);
    assert_ok(status);
    assert_false(sbx_exists("a"));
}

static void links_are_not_followed(void **state)
{
    struct sbx_error err;
    struct sbx_file_info info;
    SBX_AUTO_STREAM struct sbx_stream *file = NULL;
    SBX_AUTO_FILE_LOCK struct sbx_file_lock *lock = NULL;
    assert_int_equal(chdir(*state), 0);
    write_text(".", "outside/file", "kept");
    assert_true(mkdir("tree", 0700) == 0 && symlink("../outside", "tree/folder") == 0 &&
                symlink("../outside/file", "tree/file") == 0 && symlink("outside", "link") == 0);

    assert_ok(sbx_file_info("link", &info, &err));
    assert_int_equal(info.kind, SBX_LINK);
    for (enum sbx_open_mode mode = SBX_OPEN_NEW; mode <= SBX_OPEN_APPEND; mode++)
        assert_int_equal(sbx_file_open("tree/file", mode, &file, &err), -1);
    assert_int_equal(sbx_file_try_lock("tree/file", SBX_LOCK_SHARED, &lock, &err), -1);
    assert_ok(sbx_remove_tree("tree", &err));
    assert_ok(sbx_remove_tree("link", &err));
    assert_false(sbx_exists("tree") || sbx_exists("link"));
    assert_file_holds(".", "outside/file", "kept");
}

static void a_fifo_is_refused_without_waiting(void **state)
{
    struct sbx_error err;
    struct sbx_mapping mapping;
    SBX_AUTO_BUF struct sbx_buf text = {0};
    SBX_AUTO_STREAM struct sbx_stream *file = NULL;
    SBX_AUTO_FREE char *path = sbx_path_join(*state, "fifo");
    assert_int_equal(mkfifo(path, 0600), 0);
    assert_fails(sbx_read_file(path, 10, &text, &err), SBX_INVALID_REQUEST, "ordinary");
    assert_fails(sbx_file_map(path, &mapping, &err), SBX_INVALID_REQUEST, "ordinary");
    assert_int_equal(sbx_file_open(path, SBX_OPEN_APPEND, &file, &err), -1);
}

static void a_listener_is_private_however_long_its_path(void **state)
{
    for (int length = 1; length < 250; length++) {
        struct sbx_error err;
        struct sbx_listener *listener = NULL;
        SBX_AUTO_STREAM struct sbx_stream *client = NULL;
        SBX_AUTO_STREAM struct sbx_stream *server = NULL;
        SBX_AUTO_FREE char *folder = sbx_format("%s/%0*d", (char *)*state, length, 0);
        assert_ok(sbx_make_folders(folder, &err));
        assert_ok(sbx_listen(folder, &listener, &err));
        assert_ok(sbx_connect(folder, &client, &err));
        assert_ok(sbx_accept(listener, &server, &err));
        sbx_listener_close(listener);

        struct stat status;
        SBX_AUTO_FREE char *path = sbx_path_join(folder, "control");
        assert_int_equal(stat(path, &status), 0);
        assert_int_equal(status.st_mode, S_IFSOCK | 0600);
    }
}

static void a_folder_is_not_a_program(void **state)
{
    struct sbx_error err;
    assert_fails(sbx_spawn((const char *[]){*state, NULL}, NULL, 0, NULL, &err), SBX_NOT_FOUND,
                 "program");
}

static void a_child_inherits_no_ignored_signal(void **state)
{
    (void)state;
    struct sbx_error err;
    int pid = 0;
    int status = 0;
    signal(SIGUSR1, SIG_IGN);
    assert_ok(sbx_spawn((const char *[]){"sh", "-c", "kill -USR1 $$", NULL}, (int[]){-1, -1, -1}, 3,
                        &pid, &err));
    assert_int_equal(waitpid(pid, &status, 0), pid);
    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGUSR1);
}

static void an_installations_two_programs_are_the_same_sbx(void **state)
{
    (void)state;
    assert_true(sbx_is_same_sbx("/usr/bin/sbx", "/usr/lib/sbx/sbx"));
    assert_true(sbx_is_same_sbx("/usr/lib/sbx/sbx", "/usr/bin/sbx"));
    assert_true(sbx_is_same_sbx("/usr/bin/sandbox-mcp", "/usr/bin/sandbox-mcp"));
    assert_false(sbx_is_same_sbx("/usr/bin/bash", "/usr/lib/sbx/sbx"));
    assert_false(sbx_is_same_sbx("/opt/bin/sbx", "/usr/lib/sbx/sbx"));
}

static void paths_resolve_as_the_c_library_has_them(void **state)
{
    write_text(*state, "a/a/f", "");
    SBX_AUTO_FD int folder = open(*state, O_RDONLY);
    assert_int_equal(symlinkat("a/a", folder, "l") | symlinkat("..", folder, "a/l") |
                         symlinkat("gone", folder, "a/f") | symlinkat("f", folder, "f") |
                         mkdirat(folder, "...", 0700),
                     0);
    uint64_t seed = 7;
    int found = 0;
    for (int round = 0; round < 20000; round++) {
        SBX_AUTO_FREE char *rest = random_text(&seed, "aalf..///", 7);
        SBX_AUTO_FREE char *path = sbx_format("%s/%s", (char *)*state, rest);
        SBX_AUTO_FREE char *resolved = NULL;
        SBX_AUTO_FREE char *expected = realpath(path, NULL);
        struct sbx_error err;
        if (expected) {
            assert_ok(sbx_path_resolve(path, &resolved, &err));
            assert_string_equal(resolved, expected);
            found++;
        } else {
            const char *why = strerror(errno);
            assert_int_equal(sbx_path_resolve(path, &resolved, &err), -1);
            assert_non_null(strstr(err.message, why));
        }
    }
    assert_in_range(found, 1000, 19000);
}

static int processors(void)
{
    cpu_set_t set;
    return sched_getaffinity(0, sizeof set, &set) == 0 ? CPU_COUNT(&set) : -1;
}

static struct sbx_mutex gate;

static void count_after_the_gate(void *count)
{
    SBX_LOCKED(&gate);
    *(int *)count = processors();
}

static void a_huddle_holds_no_program_and_ends_for_every_thread(void **state)
{
    (void)state;
    struct sbx_error err;
    int usual = processors();
    sbx_huddle();
    assert_int_equal(processors(), 1);

    SBX_AUTO_FREE char *script = sbx_format("test $(env -i nproc) = %d", usual);
    int pid = 0;
    int status = -1;
    assert_ok(
        sbx_spawn((const char *[]){"sh", "-c", script, NULL}, (int[]){-1, -1, -1}, 3, &pid, &err));
    assert_int_equal(waitpid(pid, &status, 0), pid);
    assert_int_equal(status, 0);

    struct sbx_thread *thread = NULL;
    int threads_count = 0;
    sbx_lock(&gate);
    assert_ok(sbx_thread_start(count_after_the_gate, &threads_count, &thread, &err));
    sbx_disperse();
    sbx_unlock(&gate);
    sbx_thread_join(thread);
    assert_int_equal(threads_count, usual);
    assert_int_equal(processors(), usual);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        test_in_folder(nesting_deeper_than_any_path_is_removed),
        test_in_folder(folders_without_access_are_removed),
        test_in_folder(links_are_not_followed),
        test_in_folder(a_fifo_is_refused_without_waiting),
        test_in_folder(a_listener_is_private_however_long_its_path),
        test_in_folder(a_folder_is_not_a_program),
        cmocka_unit_test(a_child_inherits_no_ignored_signal),
        cmocka_unit_test(an_installations_two_programs_are_the_same_sbx),
        test_in_folder(paths_resolve_as_the_c_library_has_them),
        cmocka_unit_test(a_huddle_holds_no_program_and_ends_for_every_thread),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
