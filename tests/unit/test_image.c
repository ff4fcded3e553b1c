#include "unit/support.h"

#include "base/text.h"
#include "policy/image.h"

#define DIGEST "sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"

static void names_are_completed_as_docker_does(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"node", "docker.io/library/node:latest"},
        {"docker://node:22-slim", "docker.io/library/node:22-slim"},
        {"docker.io/node", "docker.io/library/node:latest"},
        {"team/a_b.c-d:V1", "docker.io/team/a_b.c-d:V1"},
        {"Registry.Test:5000/a/b/c", "registry.test:5000/a/b/c:latest"},
        {"localhost/a", "localhost/a:latest"},
        {"registry.test/a:1@" DIGEST, "registry.test/a@" DIGEST},
    };
    for (size_t i = 0; i < SBX_COUNT(cases); i++) {
        SBX_AUTO_JSON json_t *image = NULL;
        assert_int_equal(sbx_image_parse(cases[i][0], &image, NULL), 0);
        assert_string_equal(sbx_json_text(image, "name"), cases[i][1]);
    }
}

static void what_is_no_name_is_refused(void **state)
{
    (void)state;
    static const char *const cases[] = {
        "",       "Upper",    "a//b",    "a/",     "/a",  "-x",           "a:",
        "a:-x",   "a:b:c",    "a b",     "../x",   "a@",  "a@sha256:12",  "dir:/tmp/x",
        "a.b:/x", "a.b:1x/y", "u@a.b/c", "a/../b", "a\n", "https://a.b/c"};
    for (size_t i = 0; i < SBX_COUNT(cases); i++) {
        json_t *image = NULL;
        struct sbx_error err;
        if (sbx_image_parse(cases[i], &image, &err) == 0)
            fail_msg("%s was taken", cases[i]);
        assert_int_equal(err.code, SBX_INVALID_REQUEST);
    }
    SBX_AUTO_FREE char *endless = sbx_format("%0300d", 0);
    assert_int_equal(sbx_image_parse(endless, &(json_t *){NULL}, NULL), -1);
}

static void only_listed_registries_lend_the_users_rights(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        bool is_remote;
        const char *access; /* NULL if it is refused */
    } cases[] = {
        {"lent.test/a", true, "user"},         {"lent.test.evil.test/a", true, "public"},
        {"lent.test:81/a", true, "public"},    {"part.test/team/a", true, "user"},
        {"part.test/teams/a", true, "public"}, {"part.test/teams/a", false, "anonymous"},
        {"127.0.0.1:5000/a", true, "user"},    {"127.0.0.1:5001/a", true, NULL},
        {"LOCALHOST/a", true, NULL},           {"localhost:5001/a", false, "anonymous"},
        {"127.evil.test/a", true, "public"},   {"oci:.", true, NULL},
    };
    SBX_AUTO_CONFIG struct sbx_config config = {0};
    config.values[SBX_SET_TRUSTED_REGISTRIES] =
        json_pack("[s, s, s, s]", "lent.test", "part.test/team", "127.0.0.1:5000/", "");
    for (size_t i = 0; i < SBX_COUNT(cases); i++) {
        SBX_AUTO_JSON json_t *image = NULL;
        struct sbx_error err;
        struct sbx_image_request request = {&config, cases[i].text, false, cases[i].is_remote};
        assert_int_equal(sbx_image_choose(&request, &image, &err), cases[i].access ? 0 : -1);
        if (cases[i].access)
            assert_string_equal(sbx_json_text(image, "access"), cases[i].access);
        else
            assert_int_equal(err.code, SBX_DENIED);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_are_completed_as_docker_does),
        cmocka_unit_test(what_is_no_name_is_refused),
        cmocka_unit_test(only_listed_registries_lend_the_users_rights),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
