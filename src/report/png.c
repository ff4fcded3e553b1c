#include "report/png.h"

#include <spng.h>
#include <zlib.h>

static int add_bytes(spng_ctx *encoder, void *out, void *data, size_t size)
{
    (void)encoder;
    sbx_buf_add(out, data, size);
    return 0;
}

int sbx_png_encode(const struct sbx_image *image, struct sbx_buf *out, struct sbx_error *err)
{
    spng_ctx *encoder = spng_ctx_new(SPNG_CTX_ENCODER);
    if (!encoder)
        return sbx_fail_memory(err);
    struct spng_ihdr header = {(uint32_t)image->width, (uint32_t)image->height, 8,
                               SPNG_COLOR_TYPE_TRUECOLOR};
    spng_set_png_stream(encoder, add_bytes, out);
    spng_set_ihdr(encoder, &header);
    /* A desktop is mostly flat colour, which the fastest settings already pack well. */
    spng_set_option(encoder, SPNG_FILTER_CHOICE, SPNG_DISABLE_FILTERING);
    spng_set_option(encoder, SPNG_IMG_COMPRESSION_LEVEL, Z_BEST_SPEED);
    spng_set_option(encoder, SPNG_IMG_MEM_LEVEL, 5); /* a small table is quick to slide */
    size_t size = (size_t)image->width * (size_t)image->height * 3;
    int failure = spng_encode_image(encoder, image->rgb, size, SPNG_FMT_PNG, SPNG_ENCODE_FINALIZE);
    spng_ctx_free(encoder);
    if (failure)
        return sbx_fail(err, SBX_INTERNAL, "cannot make a PNG: %s", spng_strerror(failure));
    return out->failed ? sbx_fail_memory(err) : 0;
}

int sbx_png_decode(const struct sbx_buf *png, struct sbx_image *out, struct sbx_error *err)
{
    spng_ctx *decoder = spng_ctx_new(0);
    if (!decoder)
        return sbx_fail_memory(err);
    spng_set_image_limits(decoder, SBX_LARGEST_IMAGE_SIDE, SBX_LARGEST_IMAGE_SIDE);
    spng_set_png_buffer(decoder, png->data, png->size);
    struct spng_ihdr header = {0};
    int failure = spng_get_ihdr(decoder, &header);
    size_t size = (size_t)header.width * header.height * 3;
    SBX_AUTO_FREE uint8_t *rgb = failure ? NULL : malloc(size);
    if (!failure)
        failure = rgb ? spng_decode_image(decoder, rgb, size, SPNG_FMT_RGB8, 0) : SPNG_EMEM;
    spng_ctx_free(decoder);
    if (failure)
        return sbx_fail(err, SBX_INTERNAL, "cannot read a PNG: %s", spng_strerror(failure));
    *out = (struct sbx_image){(int)header.width, (int)header.height, SBX_TAKE(rgb)};
    return 0;
}
