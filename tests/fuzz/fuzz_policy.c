/* A line for `sbx create`, then one for its child, and then a third text as a rule of isolation, a
 * server's URL and a guest's path. Nothing boots. A child is never looser than its parent. */
#include "unit/support.h"

#include <assert.h>

#include "base/text.h"
#include "ops/script.h"
#include "policy/inherit.h"
#include "policy/isolation.h"
#include "policy/noise.h"
#include "policy/servers.h"
#include "policy/traffic.h"

static const struct sbx_config no_settings;

static json_t *options_of(const char *words)
{
    SBX_AUTO_FREE char *line = sbx_format("create %s", words);
    SBX_AUTO_JSON json_t *given = NULL;
    const struct sbx_op *op = NULL;
    json_t *options = NULL;
    struct sbx_error err;
    if (sbx_script_parse_line(line, &op, &given, &err) == 0)
        sbx_op_validate(op, &(struct sbx_context){.audience = SBX_FOR_LOCAL}, given, &options,
                        &err);
    return options;
}

static void assert_within(const json_t *fewer, const json_t *more, const char *key)
{
    const json_t *items = json_object_get(fewer, key);
    for (size_t i = 0; i < json_array_size(items); i++)
        assert(sbx_json_holds(json_object_get(more, key), json_array_get(items, i)));
}

static void check_policy(const json_t *parents, const json_t *childs)
{
    static const char *const limits[] = {"cpu_millis", "memory_mib", "disk_mib", "pids"};
    struct sbx_error err;
    SBX_AUTO_JSON json_t *parent = NULL;
    if (sbx_policy_resolve(&(struct sbx_policy_request){&no_settings, parents, true}, &parent,
                           &err) < 0)
        return;
    SBX_AUTO_JSON json_t *child = json_deep_copy(parent);
    if (sbx_policy_tighten(&(struct sbx_policy_request){&no_settings, childs, true}, child, &err) <
        0)
        return;
    for (size_t i = 0; i < SBX_COUNT(limits); i++) {
        int64_t most = sbx_json_int(parent, limits[i], 0);
        int64_t own = sbx_json_int(child, limits[i], 0);
        assert(!most || (own && own <= most));
    }
    assert_within(parent, child, "deny");
    assert_within(parent, child, "deny_names");
    assert_within(child, parent, "rw");
    assert_within(child, parent, "inject");
}

static void check_traffic(const json_t *parents, const json_t *childs)
{
    struct sbx_error err;
    enum sbx_network most = sbx_network_from_name(sbx_json_string(parents, "network"));
    SBX_AUTO_JSON json_t *traffic = json_object();
    SBX_AUTO_JSON json_t *plan =
        json_pack("{s:s, s:O}", "network", sbx_network_name(most), "traffic", traffic);
    if (sbx_traffic_resolve(&(struct sbx_traffic_request){&no_settings, parents, most, true},
                            traffic, &err) < 0 ||
        sbx_traffic_tighten(&(struct sbx_policy_request){&no_settings, childs, true}, plan, &err) <
            0)
        return;
    enum sbx_network own = sbx_network_from_name(sbx_json_string(plan, "network"));
    assert(own <= most);
    if (own >= SBX_NETWORK_ALLOWLIST)
        assert_within(traffic, json_object_get(plan, "traffic"), "block");
}

static void check_notations(const json_t *declared, const char *text)
{
    struct sbx_error err;
    SBX_AUTO_CONFIG struct sbx_config config = {0};
    sbx_config_set(&config, SBX_SET_MICROVM_WHEN, json_pack("[s]", text));
    sbx_isolation_rule(&config, declared, SBX_NETWORK_ON, &(const char *){NULL}, &err);
    sbx_noise_rule_for(&sbx_windows_noise, text, false);

    struct sbx_remote server;
    struct sbx_remote again;
    SBX_AUTO_JSON json_t *entry = json_pack("{s:s, s:s}", "url", text, "token", text);
    if (sbx_remote_from_json(entry, &server, &err) < 0)
        return;
    sbx_json_set_text(entry, "url", server.address);
    int status = sbx_remote_from_json(entry, &again, &err);
    assert(status == 0 && sbx_equal(server.address, again.address));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SBX_AUTO_BUF struct sbx_buf text = {0};
    sbx_buf_add_valid(&text, (const char *)data, size);
    sbx_buf_add_text(&text, "\n\n");
    char *rest = text.data;
    SBX_AUTO_JSON json_t *parents = options_of(strsep(&rest, "\n"));
    SBX_AUTO_JSON json_t *childs = rest ? options_of(strsep(&rest, "\n")) : NULL;
    if (parents && childs) {
        check_policy(parents, childs);
        check_traffic(parents, childs);
    }
    if (rest)
        check_notations(parents, strsep(&rest, "\n"));
    return 0;
}
