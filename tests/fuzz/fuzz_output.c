/* Whatever a program, PowerShell, Windows Installer or Wine prints, what is made of it is text. */
#include "unit/support.h"

#include <assert.h>

#include "analysis/installer.h"
#include "analysis/output_text.h"
#include "analysis/script_errors.h"
#include "backend/wine/messages.h"
#include "base/text.h"
#include "policy/mask.h"

static void check_masking(const char *bytes, size_t size)
{
    SBX_AUTO_JSON json_t *secrets = json_pack("{s:s, s:s}", "A", "abab", "B", "babc");
    SBX_AUTO(sbx_masker_free) struct sbx_masker masker = {secrets};
    SBX_AUTO_BUF struct sbx_buf masked = {0};
    sbx_masker_add(&masker, bytes, size / 2, &masked);
    sbx_masker_add(&masker, bytes + size / 2, size - size / 2, &masked);
    sbx_masker_end(&masker, &masked);
    assert(!memmem(sbx_buf_text(&masked), masked.size, "abab", 4));
    assert(!memmem(sbx_buf_text(&masked), masked.size, "babc", 4));
}

static void check_powershell(const char *errors)
{
    SBX_AUTO_FREE char *lacked = sbx_lacked_command(errors);
    SBX_AUTO_BUF struct sbx_buf gist = {0};
    assert(!lacked || strstr(errors, lacked));
    sbx_buf_add_gist(&gist, errors);
    assert(sbx_utf8_valid(gist.data, gist.size) && !strchr(sbx_buf_text(&gist), '\n'));
}

static void check_wine(const char *line)
{
    SBX_AUTO_JSON json_t *problems = json_array();
    sbx_wine_read_line(line, problems);
    assert(json_array_size(problems) <= 1);
    assert(!json_array_size(problems) || sbx_json_string(json_array_get(problems, 0), "kind"));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SBX_AUTO_BUF struct sbx_buf bytes = {0};
    SBX_AUTO_BUF struct sbx_buf text = {0};
    sbx_buf_add(&bytes, data, size);
    sbx_buf_add_output(&text, (const char *)data, size);
    assert(sbx_utf8_valid(text.data, text.size));
    check_masking(sbx_buf_text(&bytes), size);
    check_powershell(sbx_buf_text(&text));
    check_wine(sbx_buf_text(&bytes));
    json_decref(sbx_msi_log_errors((const char *)data, size));
    sbx_installer_kind_of(data, size);
    return 0;
}
