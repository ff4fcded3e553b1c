/* The small notations of arguments and settings, and the Windows command lines that sbx reads. */
#include "unit/support.h"

#include <assert.h>

#include "analysis/exclusions.h"
#include "analysis/installed.h"
#include "base/batch.h"
#include "base/clock.h"
#include "base/text.h"
#include "http/url.h"
#include "mcp/roots.h"
#include "net/upstream.h"
#include "policy/traffic.h"
#include "wire/powershell.h"
#include "wire/selector.h"

static void check_values(const char *text)
{
    for (enum sbx_value_kind kind = SBX_TEXT; kind <= SBX_CHOICE; kind++) {
        SBX_AUTO_JSON json_t *value = NULL;
        struct sbx_type type = {kind, sbx_switch_choices, 0, 100};
        sbx_value_from_text(&type, text, &value, &(struct sbx_error){0});
        assert(json_integer_value(value) >= 0);
        assert(kind != SBX_INTEGER || json_integer_value(value) <= type.most);
    }
    struct sbx_authority authority;
    assert(!sbx_parse_authority(text, &authority) || authority.port <= UINT16_MAX);
    struct sbx_upstream upstream = {0};
    sbx_parse_upstream(text, &upstream);
    free(upstream.credentials);
    sbx_parse_timestamp(text, &(int64_t){0});
    sbx_parse_ref(text, &(int64_t){0});
    free(sbx_mcp_path_from_uri(text));
}

static void check_lists(const char *text)
{
    SBX_AUTO_JSON json_t *options = json_pack("{s:[s]}", "publish", text);
    SBX_AUTO_JSON json_t *traffic = json_object();
    struct sbx_traffic_request request = {&(struct sbx_config){0}, options, SBX_NETWORK_ON, true};
    struct sbx_error err;
    if (sbx_traffic_resolve(&request, traffic, &err) == 0) {
        const json_t *published = json_array_get(json_object_get(traffic, "publish"), 0);
        assert(sbx_json_int(published, "port", 0) > 0);
        assert(sbx_json_int(published, "port", 0) <= UINT16_MAX);
    }
    sbx_check_exclusions(json_object_get(options, "publish"), &err);
}

static void check_command_lines(const char *text)
{
    SBX_AUTO_BUF struct sbx_buf line = {0};
    SBX_AUTO_JSON json_t *command = sbx_split_command(text, NULL);
    assert(sbx_json_string(command, "program"));
    free(sbx_pwsh_command_line(text));
    if (sbx_buf_add_batch_argument(&line, text, &(struct sbx_error){0}) == 0)
        assert(!strpbrk(sbx_buf_text(&line), "\r\n"));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SBX_AUTO_BUF struct sbx_buf text = {0};
    sbx_buf_add_valid(&text, (const char *)data, size);
    check_values(sbx_buf_text(&text));
    check_lists(sbx_buf_text(&text));
    check_command_lines(sbx_buf_text(&text));
    return 0;
}
