/* The provider for Win32 controls: turns sbx-hook.dll's records into controls, and back. */
#include <string.h>

#include "base/text.h"
#include "windows/input.h"
#include "windows/ui/link.h"
#include "windows/ui/provider.h"
#include "windows/ui/records.h"

static int fail_unreadable(struct sbx_error *err)
{
    return sbx_fail(err, SBX_UNSUPPORTED, "the app does not let its controls be read");
}

static char *key_of(const struct hook_record *record)
{
    if (record->part == HOOK_WINDOW)
        return key_of_window(LongToHandle((LONG)record->window));
    return sbx_format("%x %x %llx %llx", record->window, record->type,
                      (unsigned long long)record->handle, (unsigned long long)record->identity);
}

/* The hook counts pixels as its app does, and Windows enlarges those of one that is not DPI-aware.
 */
static int enlargement_percent(HWND window)
{
    int own = (int)GetDpiForWindow(window);
    int real = (int)GetDpiForWindow(GetDesktopWindow());
    return own && real ? MulDiv(100, real, own) : 100;
}

static void enlarge(struct sbx_control *control, int percent)
{
    int *numbers[] = {&control->bounds.x, &control->bounds.y, &control->bounds.width,
                      &control->bounds.height};
    for (size_t i = 0; i < SBX_COUNT(numbers); i++)
        *numbers[i] = MulDiv(*numbers[i], percent, 100);
}

static int add_control(const struct record_copy *copy, unsigned depth, DWORD pid,
                       struct sbx_controls *out, struct sbx_error *err)
{
    const struct hook_record *record = &copy->record;
    const RECT *bounds = &record->bounds;
    struct sbx_control control = {
        .type = record->type,
        .depth = depth,
        .state = record->state,
        .actions = record->actions,
        .name = sbx_narrow(copy->name),
        .id = sbx_narrow(copy->id),
        .value = sbx_narrow(copy->value),
        .bounds = {bounds->left, bounds->top, (int)((int64_t)bounds->right - bounds->left),
                   (int)((int64_t)bounds->bottom - bounds->top)},
        .pid = pid,
        .key = key_of(record),
        .provider = &ui_provider_win32,
        .native = malloc(sizeof *record),
    };
    if (control.native)
        memcpy(control.native, record, sizeof *record);
    if (record->has_label && out->count)
        out->items[out->count - 1].is_label = true;
    if (sbx_controls_add(out, control, err) < 0 || !control.native)
        return fail_unreadable(err);
    return 0;
}

static int read_below(HWND window, unsigned depth, struct sbx_patience patience,
                      struct sbx_controls *out, struct sbx_error *err);

/* A child that another thread made, which may have gone since. */
static int read_foreign(HWND parent, HWND child, unsigned depth, struct sbx_patience patience,
                        struct sbx_controls *out, struct sbx_error *err)
{
    if (!IsChild(parent, child) || depth == 0 || depth > SBX_UI_DEEPEST)
        return 0;
    return read_below(child, depth, patience, out, err) < 0 && err->code != SBX_NOT_FOUND ? -1 : 0;
}

static int read_below(HWND window, unsigned depth, struct sbx_patience patience,
                      struct sbx_controls *out, struct sbx_error *err)
{
    AUTO_LINK struct link link = {0};
    AUTO_REQUEST struct request request = {0};
    if (link_open(window, patience, &link, err) < 0 || request_open(&request, HOOK_READ, err) < 0)
        return -1;
    if (!link.hook)
        return fail_unreadable(err);
    struct hook_exchange *exchange = request.exchange;
    exchange->target.window = (uint32_t)HandleToLong(window);
    if (link_read(&link, &request, patience, err) < 0)
        return -1;

    size_t first = out->count;
    size_t size = *(volatile uint32_t *)&exchange->size;
    struct sbx_reader reader = {(const uint8_t *)exchange->data, SBX_MIN(size, HOOK_DATA_SIZE)};
    while (reader.position < reader.size &&
           (out->count < SBX_UI_MOST_CONTROLS || out->count == first)) {
        AUTO_RECORD_COPY struct record_copy copy = {0};
        if (!record_read(&reader, &copy))
            return fail_unreadable(err);
        const struct hook_record *record = &copy.record;
        unsigned at = depth + (out->count == first ? 0 : SBX_MAX(record->depth, 1));
        if ((record->part == HOOK_FOREIGN_WINDOW
                 ? read_foreign(window, LongToHandle((LONG)record->window), at, patience, out, err)
                 : add_control(&copy, at, link.pid, out, err)) < 0)
            return -1;
    }
    if (out->count > first && (exchange->truncated || reader.position < reader.size))
        out->items[first].state |= SBX_UI_TRUNCATED;
    return 0;
}

static int win32_read(HWND window, struct sbx_patience patience, struct sbx_controls *out,
                      struct sbx_error *err)
{
    size_t first = out->count;
    if (read_below(window, 0, patience, out, err) < 0)
        return -1;
    for (int percent = enlargement_percent(window); first < out->count; first++)
        enlarge(&out->items[first], percent);
    return 0;
}

/* With \r\n for every kind of line end, as an edit control needs. */
static int write_text(const char *text, struct hook_exchange *exchange, struct sbx_error *err)
{
    SBX_AUTO_FREE wchar_t *wide = sbx_wide(text);
    if (!wide)
        return sbx_fail_memory(err);
    if (wcslen(wide) >= SBX_COUNT(exchange->data) / 2)
        return sbx_fail(err, SBX_INVALID_REQUEST, "the value is too long");
    wchar_t *to = exchange->data;
    for (const wchar_t *from = wide; *from; from++) {
        if (*from == L'\n' && (from == wide || from[-1] != L'\r'))
            *to++ = L'\r';
        *to++ = *from;
    }
    return 0;
}

static bool is_covered(const struct hook_record *record, POINT point)
{
    HWND own = GetAncestor(LongToHandle((LONG)record->window), GA_ROOT);
    HWND front = GetAncestor(WindowFromPoint(point), GA_ROOT);
    /* A submenu is a window of its own, but of the same thread. */
    return record->part == HOOK_MENU
               ? GetWindowThreadProcessId(front, NULL) != GetWindowThreadProcessId(own, NULL)
               : front != own;
}

static int win32_act(const struct sbx_control *control, enum sbx_control_action action,
                     const char *value, struct sbx_patience patience, struct ui_outcome *out,
                     struct sbx_error *err)
{
    const struct hook_record *record = control->native;
    AUTO_LINK struct link link = {0};
    AUTO_REQUEST struct request request = {0};
    *out = (struct ui_outcome){UI_STALE};
    HWND window = LongToHandle((LONG)record->window);
    if (link_open(window, patience, &link, err) < 0 ||
        activate(GetAncestor(window, GA_ROOT), patience, err) < 0)
        return err->code == SBX_NOT_FOUND ? 0 : -1;
    if (request_open(&request, HOOK_ACT, err) < 0 ||
        (value && write_text(value, request.exchange, err) < 0))
        return -1;
    request.exchange->action = action;
    request.exchange->target = *record;

    enum hook_outcome outcome = HOOK_STALE;
    if (link.hook && link_act(&link, &request, patience, &outcome, err) < 0)
        return -1;
    if (outcome == HOOK_REFUSED)
        return sbx_fail(err, SBX_FAILED, "%.*s", (int)sizeof request.exchange->refusal,
                        request.exchange->refusal);
    out->kind = outcome == HOOK_DONE ? UI_DONE : outcome == HOOK_CLICK_AT ? UI_CLICK : UI_STALE;
    int percent = enlargement_percent(window);
    out->point = (POINT){MulDiv(request.exchange->point.x, percent, 100),
                         MulDiv(request.exchange->point.y, percent, 100)};
    if (out->kind == UI_CLICK && is_covered(record, out->point))
        out->kind = UI_COVERED;
    return 0;
}

const struct ui_provider ui_provider_win32 = {.read = win32_read, .act = win32_act};
