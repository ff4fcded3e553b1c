/* One frame of a sandbox's screen. Unlike `sbx shot`, it leaves no file among the evidence. */
#include <zlib.h>

#include "base/text.h"
#include "ops/table.h"
#include "report/png.h"
#include "view/actions.h"

static int capture(const struct sbx_view_request *request, struct sbx_image *image,
                   struct sbx_error *err)
{
    SBX_AUTO_SESSION struct sbx_session *session = NULL;
    SBX_AUTO_CALL struct sbx_call *call = NULL;
    if (sbx_open_sandbox(request->context, request->args, &session, err) < 0 ||
        sbx_session_call(session, "screenshot", NULL, &call, err) < 0)
        return -1;
    struct sbx_call_stream pixels = sbx_call_as_stream(call);
    return sbx_pixels_decode(&pixels.stream, image, err) < 0 ? -1
                                                             : sbx_call_finish(call, NULL, err);
}

/* Most frames are the last one again, and those need not be compressed or sent. */
int sbx_view_screen(const struct sbx_view_request *request, json_t **answer, struct sbx_error *err)
{
    (void)answer;
    SBX_AUTO_IMAGE struct sbx_image image = {0};
    SBX_AUTO_BUF struct sbx_buf png = {0};
    if (capture(request, &image, err) < 0)
        return -1;
    char id[40];
    snprintf(id, sizeof id, "%dx%d-%08lx", image.width, image.height,
             crc32_z(0, image.rgb, (size_t)image.width * (size_t)image.height * 3));
    if (sbx_equal(id, sbx_json_string(request->args, "seen")))
        return sbx_exchange_respond(request->exchange, 204, NULL, "", 0, err);
    if (sbx_png_encode(&image, &png, err) < 0)
        return -1;
    sbx_exchange_add_field(request->exchange, "Picture-Id", id);
    return sbx_exchange_respond(request->exchange, 200, "image/png", png.data, png.size, err);
}
