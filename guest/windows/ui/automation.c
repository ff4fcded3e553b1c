/* The provider that asks UI Automation, through a worker, and leaves to window messages what that
 * cannot read or reads worse. */
#include <string.h>

#include "base/clock.h"
#include "uia/exchange.h"
#include "windows/input.h"
#include "windows/ui/link.h"
#include "windows/ui/provider.h"
#include "windows/ui/worker.h"

enum {
    LONGEST_READ_MS = 10000,
    MOST_TRIES = 3,
    SHUNNED_FOR_MS = 60000,
    FALLBACK_PATIENCE_MS = 1000,
};

/* A control's `native`, with the key that the worker knows it by. */
struct element {
    HWND window;
    char key[];
};

/* The last window that took too long, or each look would wait for it again. */
static struct sbx_mutex mutex;
static HWND shunned;
static int64_t shunned_until;

/* By the registry, because starting COM would be noticed. Wine's own, where it has one, can be
 * created but finds no children. */
bool has_ui_automation(void)
{
    wchar_t path[MAX_PATH];
    DWORD size = sizeof path;
    if (RegGetValueW(HKEY_CLASSES_ROOT,
                     L"CLSID\\{e22ad333-b25f-460c-83d0-0581107395c9}\\InprocServer32", NULL,
                     RRF_RT_REG_SZ, NULL, path, &size) != ERROR_SUCCESS)
        return false;
    SBX_AUTO_FREE char *server = sbx_narrow(path);
    return !sbx_version_of_wine() || !sbx_ends_with_any_case(server, "uiautomationcore.dll");
}

static int add_row(json_t *row, HWND window, struct sbx_controls *out, struct sbx_error *err)
{
    struct sbx_control control = {.provider = &ui_provider_automation, .pid = window_pid(window)};
    const char *key = NULL;
    const char *name = NULL;
    const char *id = NULL;
    json_t *value = NULL;
    if (json_unpack(row, UIA_ROW, &control.type, &control.depth, &control.state, &control.actions,
                    &key, &name, &id, &value, &control.bounds.x, &control.bounds.y,
                    &control.bounds.width, &control.bounds.height) < 0 ||
        control.type >= SBX_UI_TYPE_COUNT)
        return sbx_fail(err, SBX_INTERNAL, "sbx-uia.exe is not of this version");
    struct element *element = malloc(sizeof *element + strlen(key) + 1);
    if (!element)
        return sbx_fail_memory(err);
    element->window = window;
    memcpy(element->key, key, strlen(key) + 1);
    control.native = element;
    control.key = control.depth ? sbx_copy(key) : key_of_window(window);
    control.name = sbx_copy(name);
    control.id = sbx_copy(id);
    control.value = sbx_copy(json_string_value(value));
    if (!IsWindowEnabled(window)) /* then everything calls itself disabled */
        control.state = (control.state & ~SBX_UI_DISABLED) | SBX_UI_BLOCKED;
    if (!control.depth && IsIconic(window))
        control.state |= SBX_UI_MINIMIZED;

    struct sbx_control *before = out->count ? &out->items[out->count - 1] : NULL;
    if (before && before->type == SBX_UI_TEXT && control.type != SBX_UI_TEXT && control.depth)
        before->is_label = *name && sbx_equal(before->name, name);
    return sbx_controls_add(out, control, err);
}

static bool is_shunned(HWND window)
{
    SBX_LOCKED(&mutex);
    return window == shunned && sbx_now() < shunned_until;
}

static int read_elements(HWND window, struct sbx_cancel *cancel, struct sbx_controls *out,
                         struct sbx_error *err)
{
    AUTO_WORKER_CALL struct worker_call call = {0};
    SBX_AUTO_JSON json_t *reply = NULL;
    if (is_shunned(window))
        return sbx_fail(err, SBX_TIMEOUT, "UI Automation took too long");
    if (worker_call_start("read", json_pack("{s:i}", "window", (int)HandleToLong(window)), cancel,
                          &call, err) < 0)
        return -1;
    for (int64_t deadline = sbx_deadline_in(LONGEST_READ_MS); !reply && sbx_now() < deadline;)
        if (worker_call_poll(&call, &reply, err) < 0)
            return -1;
    if (!reply) {
        SBX_LOCKED(&mutex);
        shunned = window;
        shunned_until = sbx_deadline_in(SHUNNED_FOR_MS);
        return sbx_fail(err, SBX_TIMEOUT, "UI Automation took too long");
    }
    size_t index = 0;
    json_t *row = NULL;
    json_array_foreach(json_object_get(reply, "controls"), index, row)
        if (add_row(row, window, out, err) < 0)
            return -1;
    return 0;
}

static bool shows_anything(const struct sbx_controls *controls, size_t window)
{
    for (size_t i = window + 1; i < controls->count; i++) {
        const struct sbx_control *control = &controls->items[i];
        if (control->type != SBX_UI_PANE || control->actions & ~SBX_UI_FOCUS)
            return true;
    }
    return false;
}

/* UI Automation shows a Win32 menu's items only while it is open, and then in another window. */
static int add_menu_bar(HWND window, struct sbx_patience patience, struct sbx_controls *out,
                        struct sbx_error *err)
{
    SBX_AUTO_CONTROLS struct sbx_controls all = {0};
    if (!GetMenu(window))
        return 0;
    if (ui_provider_win32.read(window, patience, &all, err) < 0)
        return err->code == SBX_UNSUPPORTED ? 0 : -1;
    SBX_EACH_CONTROL(control, &all) {
        if (control->type != SBX_UI_MENU_BAR && control->type != SBX_UI_MENU_ITEM)
            continue;
        struct sbx_control moved = *control;
        *control = (struct sbx_control){0};
        if (sbx_controls_add(out, moved, err) < 0)
            return -1;
    }
    return 0;
}

static bool is_win32_popup(HWND window)
{
    char class[32] = "";
    GetClassNameA(window, class, sizeof class);
    return sbx_equal(class, "#32768") || sbx_equal(class, "ComboLBox");
}

static int automation_read(HWND window, struct sbx_patience patience, struct sbx_controls *out,
                           struct sbx_error *err)
{
    if (is_win32_popup(window))
        return ui_provider_win32.read(window, patience, out, err);
    if (link_await_response(&(struct link){window}, patience, err) < 0)
        return -1;
    size_t first = out->count;
    bool was_read = false;
    /* One element that goes while the cache is filled fails all of it. */
    for (int tries = 0; tries < MOST_TRIES; tries++)
        if ((was_read = read_elements(window, patience.cancel, out, err) == 0) ||
            err->code != SBX_NOT_FOUND)
            break;
    bool is_absent = !was_read && err->code == SBX_UNSUPPORTED;
    patience.deadline = sbx_deadline_in(FALLBACK_PATIENCE_MS);
    if (was_read && shows_anything(out, first))
        return add_menu_bar(window, patience, out, err);

    sbx_controls_truncate(out, first);
    if (ui_provider_win32.read(window, patience, out, err) < 0)
        return -1;
    /* It may hold what messages cannot show, and must not pass for a window without it. */
    if (!was_read && !is_absent && out->count > first)
        out->items[first].state |= SBX_UI_TRUNCATED;
    return 0;
}

static size_t count_windows(DWORD pid)
{
    AUTO_WINDOW_LIST struct window_list windows = windows_selected(NULL);
    size_t count = 0;
    for (size_t i = 0; i < windows.count; i++)
        count += window_pid(windows.items[i]) == pid;
    return count;
}

/* The call of a button that opens a modal dialog returns only when that closes, and until then the
 * worker is of no use. So a dialog ends the wait, with no reply, and the worker with it. */
static int call_app(const struct link *link, json_t *request, struct sbx_patience patience,
                    json_t **reply, struct sbx_error *err)
{
    AUTO_WORKER_CALL struct worker_call call = {0};
    size_t windows_before = count_windows(link->pid);
    int64_t last_chance = SBX_MAX(patience.deadline, sbx_deadline_in(LONGEST_READ_MS));
    if (worker_call_start("act", request, patience.cancel, &call, err) < 0)
        return -1;
    while (!*reply) {
        bool had_reached_app = call.has_reached_app;
        /* A button that closes its window may be gone before it can answer. */
        if (worker_call_poll(&call, reply, err) < 0)
            return call.has_reached_app && !IsWindow(link->window) ? 0 : -1;
        if (!*reply && had_reached_app &&
            (!IsWindowEnabled(link->window) || count_windows(link->pid) > windows_before))
            return 0;
        if (!*reply && sbx_now() >= (had_reached_app ? patience.deadline : last_chance)) {
            SBX_AUTO_FREE char *title = window_title(link->window);
            fail_hung(title, err);
            return had_reached_app ? sbx_fail_within(err, "after the action") : -1;
        }
    }
    return 0;
}

static bool is_in_popup(const struct sbx_control *control)
{
    const struct sbx_control *parent = sbx_control_parent(control);
    return control->type == SBX_UI_MENU_ITEM || (parent && parent->type == SBX_UI_COMBO_BOX);
}

static bool is_same_thread(HWND a, HWND b)
{
    return GetWindowThreadProcessId(a, NULL) == GetWindowThreadProcessId(b, NULL);
}

static int automation_act(const struct sbx_control *control, enum sbx_control_action action,
                          const char *value, struct sbx_patience patience, struct ui_outcome *out,
                          struct sbx_error *err)
{
    const struct element *element = control->native;
    HWND window = element->window;
    AUTO_LINK struct link link = {0};
    *out = (struct ui_outcome){UI_STALE};
    /* Changing the active window would close the menu. */
    bool stays =
        is_in_popup(control) && !IsIconic(window) && is_same_thread(window, GetForegroundWindow());
    if (link_open(window, patience, &link, err) < 0 ||
        (!stays && activate(window, patience, err) < 0))
        return err->code == SBX_NOT_FOUND ? 0 : -1;

    SBX_AUTO_JSON json_t *reply = NULL;
    json_t *request = json_pack("{s:i, s:s, s:i, s:s*}", "window", (int)HandleToLong(window), "key",
                                element->key, "action", action, "value", value);
    if (call_app(&link, request, patience, &reply, err) < 0) {
        /* A crash says more than the broken call that it caused. */
        if (err->code != SBX_TIMEOUT && link_settle(&link, patience, err) < 0)
            return -1;
        return err->code == SBX_NOT_FOUND ? 0 : -1;
    }
    out->kind = UI_DONE;
    if (json_object_get(reply, "x")) {
        out->point = (POINT){(LONG)sbx_json_int(reply, "x", 0), (LONG)sbx_json_int(reply, "y", 0)};
        HWND front = GetAncestor(WindowFromPoint(out->point), GA_ROOT);
        bool is_clear = is_in_popup(control) ? is_same_thread(front, window) : front == window;
        out->kind = is_clear ? UI_CLICK : UI_COVERED;
    }
    return link_settle(&link, patience, err) < 0 ? sbx_fail_within(err, "after the action") : 0;
}

const struct ui_provider ui_provider_automation = {.read = automation_read, .act = automation_act};
