/* Whatever path a program gives libsbx, it finds only what the result holds there. */
#include "unit/support.h"

#include <assert.h>

#include "base/text.h"
#include "lib/library.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SBX_AUTO_FREE char *path = sbx_format("%.*s", (int)size, (const char *)data);
    sbx_result *result = sbx_result_new(NULL, json_pack("{s:[i, {s:s}]}", "a", 7, "b", "c"));
    assert(sbx_result_count(result, "%s", path) == (sbx_equal(path, "a") ? 2 : 0));
    if (sbx_result_number(result, 0, "%s", path))
        assert(sbx_starts_with(path, "a.") && !path[2 + strspn(path + 2, "-0")]);
    if (sbx_result_text(result, "%s", path))
        assert(sbx_matches_any_case(path, "a.*1.b"));
    sbx_result_free(result);
    return 0;
}
