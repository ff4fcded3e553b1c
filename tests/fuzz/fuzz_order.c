/* What a caller sends on a server's channel. Its limits open no address and loosen no setting, and
 * its calls speak for nobody else. */
#include "unit/support.h"

#include <assert.h>

#include "base/text.h"
#include "net/rules.h"
#include "server/channel.h"
#include "server/limits.h"

static void check_limits(json_t *limits)
{
    SBX_AUTO_CONFIG struct sbx_config config = {0};
    SBX_AUTO_JSON json_t *operators = json_string("blocked.test");
    config.values[SBX_SET_BLOCK] = json_pack("[O]", operators);
    if (sbx_apply_limits(&config, SBX_NETWORK_ON, limits, &(struct sbx_error){0}) < 0)
        return;
    assert(sbx_json_holds(config.values[SBX_SET_BLOCK], operators));
    size_t index = 0;
    const json_t *host = NULL;
    json_array_foreach(config.values[SBX_SET_ALLOW], index, host) {
        struct sbx_host_pattern pattern;
        if (sbx_parse_host_pattern(json_string_value(host), &pattern))
            assert(!pattern.endpoint.is_address &&
                   (pattern.is_wildcard || !sbx_is_localhost(&pattern.endpoint)));
    }
    for (enum sbx_setting_id id = SBX_SET_WORKDIR + 1; id < SBX_SETTINGS; id++)
        assert(!config.values[id] ||
               sbx_equal(sbx_config_text(&config, id), sbx_settings[id].tightest));
}

static void check_calls(const json_t *params)
{
    SBX_AUTO_JSON json_t *command = NULL;
    SBX_AUTO_JSON json_t *note = NULL;
    SBX_AUTO_JSON json_t *stop = NULL;
    struct sbx_error err;
    if (sbx_channel_filter("exec", params, "caller", &command, &err) == 0)
        assert(!json_object_get(command, "can_ask") &&
               sbx_equal(sbx_json_string(command, "by"), "caller"));
    if (sbx_channel_filter("note", params, "caller", &note, &err) == 0)
        assert(sbx_equal(sbx_json_string(note, "by"), "caller"));
    if (sbx_channel_filter("stop", params, "caller", &stop, &err) == 0)
        assert(sbx_ends_with_any_case(sbx_json_text(stop, "reason"), "(says caller)"));
}

/* What is not a JSON object is tried as a host. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SBX_AUTO_JSON json_t *sent = json_loadb((const char *)data, size, JSON_ALLOW_NUL, NULL);
    SBX_AUTO_JSON json_t *one_host =
        json_pack("{s:[o]}", "allow", sbx_json_from_bytes((const char *)data, size));
    check_limits(json_is_object(sent) ? sent : one_host);
    if (json_is_object(sent))
        check_calls(sent);
    return 0;
}
