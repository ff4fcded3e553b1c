/* Whatever a command prints, it gives rise to a few sentences at most. */
#include "unit/support.h"

#include <assert.h>

#include "backend/appcontainer/container.h"
#include "base/text.h"
#include "flow/denials.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SBX_AUTO_JSON json_t *status =
        json_pack("{s:s, s:{s:s, s:s}, s:{s:[s], s:i, s:i}, s:[{s:s, s:s}]}", "network", "off",
                  "workspace", "path", "/a/b", "mode", "overlay", "policy", "ro", "/c", "pids", 1,
                  "disk_mib", 1, "denied", "path", "/a/b/.env", "rule", "deny");
    SBX_AUTO_JSON json_t *notes = json_array();
    sbx_explain_denials(&(struct sbx_failure){status, NULL, (const char *)data, size, true}, notes);
    assert(json_array_size(notes) <= 10);
    SBX_AUTO_FREE char *text = sbx_format("%.*s", (int)size, (const char *)data);
    sbx_container_explain_failure(status, NULL, text, notes);
    assert(json_array_size(notes) <= 20);
    for (size_t i = 0; i < json_array_size(notes); i++)
        assert(json_string_length(json_array_get(notes, i)));
    return 0;
}
