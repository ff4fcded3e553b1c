/* An image's name that is taken is plain enough for a command line, and reads back as itself. */
#include "unit/support.h"

#include <assert.h>

#include "base/text.h"
#include "policy/image.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SBX_AUTO_BUF struct sbx_buf text = {0};
    SBX_AUTO_JSON json_t *image = NULL;
    SBX_AUTO_JSON json_t *again = NULL;
    sbx_buf_add(&text, data, size);
    if (sbx_image_parse(sbx_buf_text(&text), &image, NULL) < 0)
        return 0;
    const char *name = sbx_json_text(image, "name");
    assert(*name != '-' && !strpbrk(name, " \t\r\n\\\"'$?#%") && !strstr(name, "/../"));
    assert(sbx_image_parse(name, &again, NULL) == 0 && json_equal(image, again));
    return 0;
}
