#include "base/clock.h"
#include "windows/desktop.h"
#include "windows/framebuffer.h"
#include "windows/methods.h"
#include "wire/pixels.h"

enum {
    PAINT_WAIT_MS = 250
};

/* From the screen, because PrintWindow() succeeds under Wine and gives black. */
static int capture(RECT area, struct sbx_buf *encoded, struct sbx_error *err)
{
    int width = area.right - area.left;
    int height = area.bottom - area.top;
    const uint32_t *shown = framebuffer_pixels(area);
    if (shown) {
        sbx_pixels_encode(shown, width, height, encoded);
        return encoded->failed ? sbx_fail_memory(err) : 0;
    }
    BITMAPINFO format = {.bmiHeader = {sizeof format.bmiHeader, width, -height, 1, 32, BI_RGB}};
    void *pixels = NULL;
    HDC screen = GetDC(NULL);
    HDC memory = CreateCompatibleDC(screen);
    HBITMAP bitmap = CreateDIBSection(screen, &format, DIB_RGB_COLORS, &pixels, NULL, 0);
    int status = 0;
    if (bitmap && SelectObject(memory, bitmap) &&
        BitBlt(memory, 0, 0, width, height, screen, area.left, area.top, SRCCOPY | CAPTUREBLT)) {
        GdiFlush();
        sbx_pixels_encode(pixels, width, height, encoded);
    } else {
        sbx_fail_os(err, "capture the screen");
        status = sbx_hint(err, "%s", hidden_desktop_hint);
    }
    DeleteDC(memory);
    DeleteObject(bitmap);
    ReleaseDC(NULL, screen);
    return encoded->failed ? sbx_fail_memory(err) : status;
}

int guest_screenshot(struct sbx_call *call, const json_t *params, json_t **result,
                     struct sbx_error *err)
{
    if (check_input_desktop(err) < 0)
        return -1;
    RECT area = {0, 0, GetSystemMetrics(SM_CXSCREEN), GetSystemMetrics(SM_CYSCREEN)};
    AUTO_WINDOW_LIST struct window_list windows = windows_selected(params);
    if (selects_windows(params)) {
        if (windows.count == 0)
            return fail_no_window(params, err);
        RECT bounds = {0};
        GetWindowRect(windows.items[0], &bounds);
        if (IsIconic(windows.items[0]) || !IntersectRect(&area, &area, &bounds))
            return sbx_fail(err, SBX_CONFLICT, "that window is minimised or off the screen");
        /* Or the picture would be of whatever covers it. */
        SetWindowPos(windows.items[0], HWND_TOP, 0, 0, 0, 0,
                     SWP_NOMOVE | SWP_NOSIZE | SWP_NOACTIVATE | SWP_ASYNCWINDOWPOS);
    }
    await_painting(&windows, sbx_deadline_in(PAINT_WAIT_MS));

    SBX_AUTO_BUF struct sbx_buf encoded = {0};
    if (capture(area, &encoded, err) < 0 ||
        sbx_call_write(call, 0, encoded.data, encoded.size, err) < 0)
        return -1;
    return sbx_json_give(json_pack("{s:o}", "bounds", describe_bounds(area)), result, err);
}
