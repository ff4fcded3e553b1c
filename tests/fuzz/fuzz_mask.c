/* Two secrets and a stream, with NULs between them. However the stream is cut, the same comes out,
 * and neither secret does. */
#include "unit/support.h"

#include <assert.h>

#include "base/text.h"
#include "policy/mask.h"

static void mask(const json_t *secrets, const char *text, size_t chunk, struct sbx_buf *out)
{
    SBX_AUTO_MASKER struct sbx_masker masker = {secrets};
    for (size_t at = 0, size = strlen(text); at < size; at += chunk)
        sbx_masker_add(&masker, text + at, SBX_MIN(chunk, size - at), out);
    sbx_masker_end(&masker, out);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SBX_AUTO_BUF struct sbx_buf text = {0};
    sbx_buf_add(&text, data, size);
    sbx_buf_add(&text, BYTES("\0\0"));
    const char *first = text.data;
    const char *second = first + strlen(first) + 1;
    const char *stream = second + strlen(second) + 1;
    SBX_AUTO_JSON json_t *secrets = json_pack("{s:s, s:s}", "A", first, "B", second);
    if (!secrets || !*first || !*second)
        return 0;

    SBX_AUTO_BUF struct sbx_buf whole = {0};
    SBX_AUTO_BUF struct sbx_buf cut = {0};
    mask(secrets, stream, size, &whole);
    mask(secrets, stream, 1 + size % 7, &cut);
    assert(sbx_equal(sbx_buf_text(&whole), sbx_buf_text(&cut)));
    assert(strpbrk(first, SBX_MASK) || !strstr(sbx_buf_text(&whole), first));
    assert(strpbrk(second, SBX_MASK) || !strstr(sbx_buf_text(&whole), second));
    return 0;
}
