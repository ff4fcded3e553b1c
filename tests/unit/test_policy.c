#include "unit/json_text.h"

#include "base/path.h"
#include "policy/config.h"
#include "policy/config_file.h"
#include "policy/roots.h"
#include "sandbox/placement.h"

static void expect_read(struct sbx_type type, const char *given, const char *expected)
{
    struct sbx_error err;
    SBX_AUTO_JSON json_t *json = json_of(given);
    SBX_AUTO_JSON json_t *value = NULL;
    if (!expected) {
        assert_fails(sbx_value_from_json(&type, json, &value, &err), SBX_INVALID_REQUEST,
                     "expected");
        return;
    }
    assert_ok(sbx_value_from_json(&type, json, &value, &err));
    assert_json(value, expected);
}

static void values_are_read_by_their_type(void **state)
{
    (void)state;
    struct sbx_type digit = {SBX_INTEGER, .least = 1, .most = 9};
    struct sbx_type network = {SBX_CHOICE, sbx_network_choices};
    expect_read(digit, "'9'", "9");
    expect_read(digit, "10", NULL);
    expect_read(digit, "1.5", NULL);
    expect_read(network, "'Restricted_Egress'", "'allowlist'");
    expect_read(network, "true", NULL);
    expect_read((struct sbx_type){SBX_BOOL}, "'Yes'", "true");
    expect_read((struct sbx_type){SBX_BOOL}, "1", NULL);
    expect_read((struct sbx_type){SBX_DURATION}, "1.5", "1500");
    expect_read((struct sbx_type){SBX_DURATION}, "-1", NULL);
    expect_read((struct sbx_type){SBX_MINUTES}, "'0.5'", "30000");
    expect_read((struct sbx_type){SBX_MINUTES}, "'90s'", "90000");
    expect_read((struct sbx_type){SBX_TEXT}, "['a']", NULL);
}

static void yaml_is_flattened_or_refused_by_line(void **state)
{
    (void)state;
    struct sbx_error err;
    SBX_AUTO_JSON json_t *entries = NULL;
    assert_ok(sbx_yaml_flatten(BYTES("# c\na:\n  b: off\n  none:\nc: [1, x]\n"), &entries, &err));
    assert_json(entries, "[{'key': 'a.b', 'line': 3, 'value': 'off'},"
                         " {'key': 'c', 'line': 5, 'value': ['1', 'x']}]");
    static const char *const bad[] = {
        "\nhome:/x",
        "a: &x 1\nb: *x",
        "\n- a",
        "\na: \"\\0\"",
        "\na: [[1]]",
        "\n[a]: 1",
        "\na: {a: {a: {a: {a: {a: {a: 1}}}}}}",
    };
    for (size_t i = 0; i < SBX_COUNT(bad); i++)
        assert_fails(sbx_yaml_flatten(bad[i], strlen(bad[i]), &entries, &err), SBX_INVALID_REQUEST,
                     "line 2");
}

static int read_config(const char *folder, const char *text, enum sbx_trust trust,
                       struct sbx_config *config, struct sbx_error *err)
{
    SBX_AUTO_FREE char *path = sbx_path_join(folder, "config.yaml");
    write_text(folder, "config.yaml", text);
    return sbx_config_read_file(config, path, trust, err);
}

static void the_users_file_sets_anything_once(void **state)
{
    struct sbx_error err;
    SBX_AUTO_CONFIG struct sbx_config config = {0};
    assert_ok(read_config(*state, "version: 1\nCache: here\nallowed-roots: [a, b;c]",
                          SBX_TRUST_USER, &config, &err));
    assert_new_string(sbx_path_join(*state, "here"), sbx_config_text(&config, SBX_SET_CACHE));
    assert_int_equal(json_array_size(config.values[SBX_SET_ALLOWED_ROOTS]), 3);
    assert_fails(read_config(*state, "debug: off\nDEBUG: info", SBX_TRUST_USER, &config, &err),
                 SBX_INVALID_REQUEST, "line 2: DEBUG: it is set twice");
    assert_fails(read_config(*state, "version: 2", SBX_TRUST_USER, &config, &err), SBX_UNSUPPORTED,
                 "version 1");
}

static void a_repository_never_loosens_the_network(void **state)
{
    for (enum sbx_network users = 0; users < SBX_NETWORK_MODES; users++) {
        for (enum sbx_network wanted = 0; wanted < SBX_NETWORK_MODES; wanted++) {
            SBX_AUTO_CONFIG struct sbx_config config = {0};
            SBX_AUTO_FREE char *text = sbx_format("network: %s", sbx_network_name(wanted));
            config.values[SBX_SET_NETWORK] = json_string(sbx_network_name(users));
            int status =
                read_config(*state, text, SBX_TRUST_REPOSITORY, &config, &(struct sbx_error){0});
            enum sbx_network in_force = SBX_NETWORK_MODES;
            assert_true(sbx_config_network(&config, &in_force));
            assert_int_equal(in_force, SBX_MIN(users, wanted));
            assert_int_equal(status, wanted > users ? -1 : 0);
        }
    }
}

static void a_repository_is_refused_all_else_by_name(void **state)
{
    static const char *const switches[] = {"enable", "disable", "default"};
    SBX_AUTO_BUF struct sbx_buf accepted = {0};
    for (size_t i = 0; i < SBX_SETTINGS * SBX_COUNT(switches); i++) {
        size_t id = i / SBX_COUNT(switches);
        if (id == SBX_SET_NETWORK || id == SBX_SET_WORKDIR || id == SBX_SET_DENY ||
            id == SBX_SET_BLOCK || id == SBX_SET_RISK_HIGH || id == SBX_SET_RISK_CRITICAL)
            continue;
        struct sbx_error err;
        SBX_AUTO_CONFIG struct sbx_config config = {0};
        const char *key = sbx_settings[id].key;
        SBX_AUTO_FREE char *text = sbx_format("%s: %s", key, switches[i % SBX_COUNT(switches)]);
        if (read_config(*state, text, SBX_TRUST_REPOSITORY, &config, &err) == 0)
            sbx_buf_add_item(&accepted, ", ", text + strlen("windows_sandbox."));
        else
            assert_fails(-1, SBX_DENIED, key);
    }
    assert_string_equal(sbx_buf_text(&accepted),
                        "networking: disable, vgpu: disable, clipboard: disable, "
                        "protected_client: enable, audio_input: disable, video_input: disable, "
                        "printer_redirection: disable");
}

static bool allows(const json_t *roots, const char *folder, const char *name)
{
    SBX_AUTO_FREE char *path = sbx_path_join(folder, name);
    return sbx_roots_allow(roots, path);
}

static void roots_are_whole_folders(void **state)
{
    write_text(*state, "in/a", "");
    write_text(*state, "inn/a", "");
    SBX_AUTO_FREE char *root = sbx_path_join(*state, "in");
    SBX_AUTO_JSON json_t *roots = json_pack("[s]", root);
    SBX_AUTO_JSON json_t *none = json_array();
    assert_true(allows(roots, *state, "in/a") && allows(roots, *state, "in/absent/b"));
    assert_false(allows(roots, *state, "inn/a") || allows(roots, *state, "in/../inn/a"));
    assert_false(allows(none, *state, "in/a"));
    assert_true(allows(NULL, *state, "inn/a"));
}

static void a_child_of_a_virtual_machine_is_one_too(void **state)
{
    (void)state;
    struct sbx_error err;
    SBX_AUTO_JSON json_t *class = json_string("kata");
    struct sbx_config config = {.values[SBX_SET_KUBERNETES_MICROVM_CLASS] = class};
    struct sbx_backend cluster = {"cluster", .is_elsewhere = true};
    SBX_AUTO_JSON json_t *plan = json_of("{'network': 'off'}");
    SBX_AUTO_JSON json_t *parents = json_of("{'isolation': 'microvm'}");
    SBX_AUTO_JSON json_t *childs = json_of("{'isolation': 'container'}");
    assert_ok(sbx_place(&config, &cluster, parents, plan, &err));
    assert_ok(sbx_place_child(&config, &cluster, childs, plan, &err));
    assert_string_equal(sbx_json_text(json_object_get(plan, "cluster"), "runtime_class"), "kata");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_child_of_a_virtual_machine_is_one_too),
        cmocka_unit_test(values_are_read_by_their_type),
        cmocka_unit_test(yaml_is_flattened_or_refused_by_line),
        test_in_folder(the_users_file_sets_anything_once),
        test_in_folder(a_repository_never_loosens_the_network),
        test_in_folder(a_repository_is_refused_all_else_by_name),
        test_in_folder(roots_are_whole_folders),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
