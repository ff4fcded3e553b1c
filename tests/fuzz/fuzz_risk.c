/* A command line, for each shell. It is only assessed. */
#include "base/text.h"
#include "policy/risk.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SBX_AUTO_JSON json_t *line = sbx_json_from_bytes((const char *)data, size);
    SBX_AUTO_JSON json_t *request = json_pack("{s:O, s:b, s:s, s:O}", "line", line, "best_shell",
                                              true, "program", "cmd", "args", line);
    for (int shell = 0; shell < 3; shell++) {
        struct sbx_scene scene = {shell > 0, shell > 1, "/home/me/app", true, .home = "/home/me"};
        SBX_AUTO_ASSESSMENT struct sbx_assessment found = sbx_assess(&scene, request);
        const char *gravest = sbx_json_string(json_array_get(found.reasons, 0), "level");
        if (sbx_risk_from_name(gravest) != found.risk)
            abort();
    }
    return 0;
}
