#include "unit/support.h"

#include "backend/jail/cgroup.h"
#include "backend/linux/sight.h"
#include "base/text.h"
#include "policy/git_settings.h"

static const char mounts[] =
    "30 1 0:9 / /proc rw - proc proc rw\n"
    "31 1 0:1 / /cg/cpuset rw shared:4 - cgroup cgroup rw,cpuset\n"
    "32 1 0:2 /docker/1 /cg/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct\n"
    "33 1 0:3 / /cg/unified rw - cgroup2 cgroup2 rw,nsdelegate\n";

static void expect_group(const char *memberships, const char *controller, const char *expected,
                         int expected_version)
{
    int version = 0;
    SBX_AUTO_FREE char *found = sbx_cgroup_locate(memberships, mounts, controller, &version);
    assert_string_equal(found ? found : "nowhere", expected);
    assert_int_equal(version, expected_version);
}

static void finds_its_own_control_group(void **state)
{
    (void)state;
    const char *hybrid = "3:cpuset:/\n2:cpu,cpuacct:/docker/1/a:b\n1:pids:/\n0::/user.slice/x\n";
    expect_group(hybrid, "cpu", "/cg/cpu,cpuacct/a:b", 1);
    expect_group(hybrid, "memory", "/cg/unified/user.slice/x", 2);
    expect_group(hybrid, "pids", "nowhere", 1);
    expect_group("0::/\n", "cpu", "/cg/unified", 2);
    expect_group("2:cpu,cpuacct:/docker/12\n", "cpu", "nowhere", 1);
    expect_group("0::/../outside\n", "cpu", "nowhere", 2);
}

static char *name_copy(void *context, const char *path, bool is_settings)
{
    (void)context;
    return sbx_format("%s(%s)", is_settings ? "settings" : "list", path);
}

static void expect_settings(const char *text, const char *expected)
{
    SBX_AUTO_BUF struct sbx_buf out = {0};
    sbx_filter_git_settings(text, name_copy, NULL, &out);
    assert_string_equal(sbx_buf_text(&out), expected);
}

static void keeps_only_harmless_git_settings(void **state)
{
    (void)state;
    expect_settings("[user] name = A \"B; \\\"C\\\"\"  # d\n\tsigningKey = k\n",
                    "[user]\n\tname = \"A B; \\\"C\\\"\"\n");
    expect_settings("[alias]\nx = \"token \\\n[user] name = token\"\n[pull]\nrebase",
                    "[pull]\n\trebase = \"true\"\n");
    expect_settings(
        "[url \"https://token@a/]\"]\nname = x\n[user \"x\"]\nname = y\n; [user]\nname=z", "");
    expect_settings("[includeIf \"gitdir:~/a b/\"]\npath = p\n[core]\nexcludesFile = e",
                    "[includeIf \"gitdir:~/a b/\"]\n\tpath = \"settings(p)\"\n"
                    "[core]\n\texcludesFile = \"list(e)\"\n");
    expect_settings("name = x\n=\n[\n[user\\", "");
    expect_settings("[filter \"lfs\nclean = x", "");
}

static void orders_places_for_building(void **state)
{
    (void)state;
    struct sbx_root root = {0};
    sbx_root_add(&root, (struct sbx_place){SBX_PLACE_DENIED, "/a"});
    sbx_root_add(&root, (struct sbx_place){SBX_PLACE_SHARED, "/a/b"});
    sbx_root_add(&root, (struct sbx_place){SBX_PLACE_SEALED, "/home/me/tool"});
    sbx_root_add(&root, (struct sbx_place){SBX_PLACE_SCRATCH, "/home/me"});
    sbx_root_add(&root, (struct sbx_place){SBX_PLACE_LINK, "/home/me/link", "tool"});
    assert_string_equal(root.places[1].target, "/home/me");
    assert_int_equal(root.places[root.count - 1].kind, SBX_PLACE_DENIED);
    assert_true(sbx_root_shows(&root, "/home/me/tool/bin"));
    assert_false(sbx_root_shows(&root, "/home/me/tools"));
    assert_false(sbx_root_shows(&root, "/home/me/link"));
    assert_false(sbx_root_shows(&root, "/a/b"));
    sbx_root_free(&root);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_its_own_control_group),
        cmocka_unit_test(keeps_only_harmless_git_settings),
        cmocka_unit_test(orders_places_for_building),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
