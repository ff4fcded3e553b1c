/* Any JSON as a server's backend, status and result. The client takes no path from it, and a server
 * that had sent it would have changed nothing but its own paths. */
#include "unit/support.h"

#include <assert.h>

#include "base/text.h"
#include "sandbox/remote/mirror.h"
#include "sandbox/remote/server_paths.h"
#include "sandbox/remote/traits.h"
#include "sandbox/state.h"

static void check_backend(const json_t *traits)
{
    const struct sbx_backend *backend = NULL;
    if (sbx_backend_from_json(traits, &backend, &(struct sbx_error){0}) < 0)
        return;
    SBX_AUTO_JSON json_t *again = sbx_backend_to_json(backend);
    assert(*sbx_json_text(again, "name") && !strpbrk(backend->name, "./\\ "));
    assert(!backend->start);
}

static void check_status(const json_t *status)
{
    void *home = NULL;
    SBX_AUTO_JSON json_t *record = NULL;
    if (!sbx_json_string(status, "sandbox") || make_scratch_folder(&home) < 0)
        return;
    if (sbx_mirror_open(home, &(struct sbx_remote){.address = "http://a.test"}, status, NULL,
                        &record, &(struct sbx_error){0}) == 0) {
        assert(sbx_is_sandbox_id(sbx_json_text(record, "sandbox")));
        assert(!json_object_get(json_object_get(record, "policy"), "workspace"));
    }
    remove_scratch_folder(&home);
}

static void check_result(json_t *result)
{
    SBX_AUTO_CONFIG struct sbx_config config = {0};
    config.values[SBX_SET_HOME] = json_string("/dev/null/home");
    if (sbx_mirror_adopt_result(&config, result, &(struct sbx_error){0}) < 0)
        return;
    const char *id = sbx_json_string(result, "sandbox");
    assert(!json_object_get(result, "screenshots") && (!id || sbx_is_sandbox_id(id)));
}

static void check_hiding(const json_t *answer)
{
    static const char homes[] = "/s/" SBX_TENANT_HOME_PREFIX;
    SBX_AUTO_JSON json_t *shown = sbx_hide_server_paths(answer, homes);
    SBX_AUTO_FREE char *text = json_dumps(answer, JSON_COMPACT);
    assert(strstr(text, homes) || json_equal(shown, answer));
    assert(!strstr(sbx_json_text(shown, "folder"), homes));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SBX_AUTO_JSON json_t *answer = json_loadb((const char *)data, size, JSON_ALLOW_NUL, NULL);
    if (!json_is_object(answer))
        return 0;
    check_backend(answer);
    check_status(answer);
    check_hiding(answer);
    check_result(answer);
    return 0;
}
