#include "mcp/picture.h"

#include "base/fs.h"
#include "report/png.h"

enum {
    LARGEST_FILE = 256 << 20,
    LARGEST_INLINE_PNG = 450 << 10 /* base64 adds a third, and clients stop at 1 MB */
};

bool sbx_view_to_desktop(struct sbx_view_axis axis, int64_t position, int64_t *out)
{
    if (position < 0 || position >= axis.shown)
        return false;
    *out = axis.origin + (2 * position + 1) * axis.covered / (2 * axis.shown);
    return true;
}

/* Lengths are counted in units of 1/(from * to) of a side, in which every edge is a whole number.
 */
static uint64_t overlap(int old_pixel, int new_pixel, int from, int to)
{
    return (uint64_t)(SBX_MIN((old_pixel + 1) * to, (new_pixel + 1) * from) -
                      SBX_MAX(old_pixel * to, new_pixel * from));
}

static void blend_pixel(const struct sbx_image *from, struct sbx_image *to, int x, int y)
{
    uint64_t sums[3] = {0};
    for (int row = y * from->height / to->height; row * to->height < (y + 1) * from->height;
         row++) {
        for (int column = x * from->width / to->width; column * to->width < (x + 1) * from->width;
             column++) {
            uint64_t area = overlap(row, y, from->height, to->height) *
                            overlap(column, x, from->width, to->width);
            for (int channel = 0; channel < 3; channel++)
                sums[channel] += area * from->rgb[(row * from->width + column) * 3 + channel];
        }
    }
    uint64_t whole = (uint64_t)from->width * (uint64_t)from->height;
    for (int channel = 0; channel < 3; channel++)
        to->rgb[(y * to->width + x) * 3 + channel] = (uint8_t)((sums[channel] + whole / 2) / whole);
}

int sbx_image_shrink(const struct sbx_image *image, int width, int height, struct sbx_image *out,
                     struct sbx_error *err)
{
    struct sbx_image small = {width, height, malloc((size_t)width * (size_t)height * 3)};
    if (!small.rgb)
        return sbx_fail_memory(err);
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++)
            blend_pixel(image, &small, x, y);
    *out = small;
    return 0;
}

static json_t *base64(const struct sbx_buf *bytes)
{
    SBX_AUTO_BUF struct sbx_buf text = {0};
    sbx_buf_add_base64(&text, bytes->data, bytes->size);
    return text.failed ? NULL : json_stringn_nocheck(sbx_buf_text(&text), text.size);
}

int sbx_picture_load(const char *path, int longest_side, json_t **content, struct sbx_view *view,
                     struct sbx_error *err)
{
    SBX_AUTO_BUF struct sbx_buf png = {0};
    SBX_AUTO_IMAGE struct sbx_image image = {0};
    if (sbx_read_file(path, LARGEST_FILE, &png, err) < 0 || sbx_png_decode(&png, &image, err) < 0)
        return -1;

    int width = image.width;
    int height = image.height;
    int full = SBX_MAX(width, height);
    for (int side = full; side > longest_side || png.size > LARGEST_INLINE_PNG;) {
        side = side > longest_side ? longest_side : side * 3 / 4;
        width = SBX_MAX(1, (image.width * side + full / 2) / full);
        height = SBX_MAX(1, (image.height * side + full / 2) / full);
        SBX_AUTO_IMAGE struct sbx_image small = {0};
        sbx_buf_truncate(&png, 0);
        if (sbx_image_shrink(&image, width, height, &small, err) < 0 ||
            sbx_png_encode(&small, &png, err) < 0)
            return -1;
    }
    *view = (struct sbx_view){{0, image.width, width}, {0, image.height, height}};
    return sbx_json_give(json_pack("{s:s, s:s, s:o}", "type", "image", "mimeType", "image/png",
                                   "data", base64(&png)),
                         content, err);
}
