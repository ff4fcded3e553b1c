#include "windows/framebuffer.h"

#include "base/fs.h"

static RECT bounds;
static const uint32_t *pixels;

int framebuffer_open(const json_t *description, struct sbx_error *err)
{
    struct sbx_mapping file = {0};
    if (!description)
        return 0;
    if (sbx_file_map(sbx_json_text(description, "path"), &file, err) < 0)
        return -1;
    bounds.right = (LONG)sbx_json_int(description, "width", 0);
    bounds.bottom = (LONG)sbx_json_int(description, "height", 0);
    size_t size = (size_t)bounds.right * (size_t)bounds.bottom * sizeof *pixels;
    if (file.size < size)
        return sbx_fail(err, SBX_INTERNAL, "the X server's picture is smaller than its screen");
    pixels = (const uint32_t *)(file.data + file.size - size); /* after a header and a palette */
    return 0;
}

const uint32_t *framebuffer_pixels(RECT area)
{
    if (!pixels || !EqualRect(&area, &bounds))
        return NULL;
    /* A question, so that the server first draws what it has been sent. */
    HDC screen = GetDC(NULL);
    GetPixel(screen, 0, 0);
    ReleaseDC(NULL, screen);
    return pixels;
}
