#include "windows/desktop.h"

#include <wchar.h>

#include "base/clock.h"
#include "base/text.h"
#include "windows/methods.h"

enum {
    MOST_WINDOWS = 1000,
    LONGEST_TITLE = 1024,
    WINDOW_EXPECTED_FOR_MS = 10000,
};

const char hidden_desktop_hint[] =
    "restore the sandbox's window, unlock the host, and answer any prompt in the sandbox; "
    "`sbx exec` works without a desktop";

static struct sbx_mutex mutex;
static struct expectation {
    struct family *family;
    int64_t until;
} expected;

void window_list_free(struct window_list *windows)
{
    free(windows->items);
    *windows = (struct window_list){0};
}

int check_input_desktop(struct sbx_error *err)
{
    wchar_t ours[64] = L"";
    wchar_t shown[64] = L"";
    HDESK input = OpenInputDesktop(0, FALSE, DESKTOP_READOBJECTS);
    if (input) {
        GetUserObjectInformationW(GetThreadDesktop(GetCurrentThreadId()), UOI_NAME, ours,
                                  sizeof ours, NULL);
        GetUserObjectInformationW(input, UOI_NAME, shown, sizeof shown, NULL);
        CloseDesktop(input);
    }
    if (input && wcscmp(ours, shown) == 0)
        return 0;
    sbx_fail(err, SBX_UNSUPPORTED,
             "the sandbox's desktop is not showing, so it can give no picture and take no input");
    return sbx_hint(err, "%s", hidden_desktop_hint);
}

DWORD window_pid(HWND window)
{
    DWORD pid = 0;
    GetWindowThreadProcessId(window, &pid);
    return pid;
}

char *window_title(HWND window)
{
    wchar_t title[LONGEST_TITLE] = L"";
    InternalGetWindowText(window, title, SBX_COUNT(title));
    return sbx_narrow(title);
}

static char *window_class(HWND window)
{
    wchar_t name[256] = L"";
    GetClassNameW(window, name, SBX_COUNT(name));
    return sbx_narrow(name);
}

static bool is_shown(HWND window)
{
    static const char *const furniture[] = {"Shell_TrayWnd", "Progman", "tooltips_class32",
                                            "SysShadow", NULL};
    RECT bounds;
    if (!IsWindowVisible(window) || !GetWindowRect(window, &bounds) ||
        bounds.right - bounds.left <= 1 || bounds.bottom - bounds.top <= 1)
        return false;
    SBX_AUTO_FREE char *class = window_class(window);
    return !sbx_matches_one_of(class, furniture);
}

static BOOL CALLBACK collect(HWND window, LPARAM pointer)
{
    struct window_list *windows = (struct window_list *)pointer;
    if (is_shown(window))
        windows->items[windows->count++] = window;
    return windows->count < MOST_WINDOWS;
}

static struct window_list all_windows(void)
{
    struct window_list windows = {malloc(MOST_WINDOWS * sizeof(HWND))};
    if (windows.items)
        EnumWindows(collect, (LPARAM)&windows);
    return windows;
}

typedef bool window_test(HWND window, const void *argument);

static void keep_if(struct window_list *windows, window_test *test, const void *argument)
{
    size_t kept = 0;
    for (size_t i = 0; i < windows->count; i++)
        if (test(windows->items[i], argument))
            windows->items[kept++] = windows->items[i];
    windows->count = kept;
}

static bool is_of_family(HWND window, const void *family)
{
    return family_has(family, window_pid(window));
}

static bool is_of_process(HWND window, const void *pid)
{
    return window_pid(window) == *(const int64_t *)pid;
}

static bool has_title(HWND window, const void *wanted)
{
    SBX_AUTO_FREE char *title = window_title(window);
    return sbx_equal(title, wanted);
}

static bool has_in_title(HWND window, const void *wanted)
{
    SBX_AUTO_FREE char *title = window_title(window);
    return contains_any_case(title, wanted);
}

bool contains_any_case(const char *text, const char *part)
{
    SBX_AUTO_FREE wchar_t *wide_text = sbx_wide(text);
    SBX_AUTO_FREE wchar_t *wide_part = sbx_wide(part);
    return wide_text && wide_part && wcsstr(CharLowerW(wide_text), CharLowerW(wide_part));
}

struct window_list windows_of_family(const struct family *family)
{
    struct window_list windows = all_windows();
    keep_if(&windows, is_of_family, family);
    return windows;
}

struct window_list windows_selected(const json_t *params)
{
    struct window_list windows = all_windows();
    int64_t pid = sbx_json_int(params, "pid", 0);
    struct family *family = NULL;
    if (pid && family_find(params, &family, NULL) == 0 && family_root(family) == pid)
        keep_if(&windows, is_of_family, family);
    else if (pid)
        keep_if(&windows, is_of_process, &pid);

    const char *title = sbx_json_string(params, "window");
    bool exact = false;
    for (size_t i = 0; title && i < windows.count; i++)
        exact |= has_title(windows.items[i], title);
    if (title)
        keep_if(&windows, exact ? has_title : has_in_title, title);
    return windows;
}

bool selects_windows(const json_t *params)
{
    return sbx_json_string(params, "window") || sbx_json_int(params, "pid", 0);
}

int fail_no_window(const json_t *params, struct sbx_error *err)
{
    if (sbx_json_string(params, "window"))
        sbx_fail(err, SBX_NOT_FOUND, "no window has \"%s\" in its title",
                 sbx_json_text(params, "window"));
    else if (sbx_json_int(params, "pid", 0))
        sbx_fail(err, SBX_NOT_FOUND, "process %lld has no window",
                 (long long)sbx_json_int(params, "pid", 0));
    else
        sbx_fail(err, SBX_NOT_FOUND, "the sandbox shows no window");

    AUTO_WINDOW_LIST struct window_list windows = all_windows();
    SBX_AUTO_BUF struct sbx_buf titles = {0};
    for (size_t i = 0; i < windows.count; i++) {
        SBX_AUTO_FREE char *title = window_title(windows.items[i]);
        sbx_buf_printf(&titles, "%s\"%s\"", i ? ", " : "the windows are ", title);
    }
    return sbx_hint(err, "%s", titles.size ? titles.data : "start a program with `sbx launch`");
}

json_t *describe_bounds(RECT bounds)
{
    return json_pack("{s:i, s:i, s:i, s:i}", "x", (int)bounds.left, "y", (int)bounds.top, "width",
                     (int)(bounds.right - bounds.left), "height",
                     (int)(bounds.bottom - bounds.top));
}

json_t *describe_windows(const struct window_list *windows)
{
    json_t *list = json_array();
    for (size_t i = 0; i < windows->count; i++) {
        HWND window = windows->items[i];
        SBX_AUTO_FREE char *title = window_title(window);
        SBX_AUTO_FREE char *class = window_class(window);
        RECT bounds = {0};
        GetWindowRect(window, &bounds);
        json_array_append_new(list, json_pack("{s:s?, s:i, s:s?, s:o, s:b}", "title", title, "pid",
                                              (int)window_pid(window), "class", class, "bounds",
                                              describe_bounds(bounds), "active",
                                              window == GetForegroundWindow()));
    }
    return list;
}

bool window_responds(HWND window, int64_t deadline)
{
    DWORD_PTR ignored = 0;
    UINT timeout = SBX_MAX(sbx_timeout_until(deadline), 1);
    return SendMessageTimeoutW(window, WM_NULL, 0, 0, SMTO_NORMAL, timeout, &ignored) ||
           !IsWindow(window);
}

static BOOL CALLBACK find_unpainted(HWND window, LPARAM found)
{
    *(bool *)found = IsWindowVisible(window) && GetUpdateRect(window, NULL, FALSE);
    return !*(bool *)found;
}

static bool needs_painting(HWND window)
{
    bool found = false;
    if (find_unpainted(window, (LPARAM)&found))
        EnumChildWindows(window, find_unpainted, (LPARAM)&found);
    return found;
}

void await_painting(const struct window_list *windows, int64_t deadline)
{
    for (size_t i = 0; i < windows->count; i++) {
        HWND window = windows->items[i];
        /* A sent message is taken before WM_PAINT, so answering is not yet being painted. */
        while (window_responds(window, deadline) && needs_painting(window) && sbx_now() < deadline)
            Sleep(1);
        /* The last painting may still be under way, and reaches the screen when the thread idles.
         */
        window_responds(window, deadline);
        Sleep(1);
        window_responds(window, deadline);
    }
}

int64_t next_look_at_windows(int64_t waiting_since)
{
    int64_t now = sbx_now();
    return now + (now - waiting_since < 1000 ? 4 : 25);
}

void expect_window_from(struct family *family)
{
    SBX_LOCKED(&mutex);
    expected = (struct expectation){family, sbx_deadline_in(WINDOW_EXPECTED_FOR_MS)};
}

void await_expected_window(const json_t *params, struct sbx_patience patience)
{
    if (selects_windows(params))
        return;
    sbx_lock(&mutex);
    struct expectation mine = expected;
    sbx_unlock(&mutex);
    int64_t began = sbx_now();
    while (sbx_now() < mine.until) {
        AUTO_WINDOW_LIST struct window_list windows = windows_of_family(mine.family);
        /* It is visible a moment before it is in front, and both before it takes a message. */
        if (windows.count)
            window_responds(windows.items[0], SBX_MIN(mine.until, patience.deadline));
        if (windows.count ||
            family_wait(mine.family, FAMILY_ENDED, next_look_at_windows(began), patience.cancel))
            break;
        if (sbx_now() >= patience.deadline || sbx_cancel_check(patience.cancel, NULL) < 0)
            return;
    }
    SBX_LOCKED(&mutex);
    if (expected.family == mine.family)
        expected.until = 0;
}

int guest_windows(struct sbx_call *call, const json_t *params, json_t **result,
                  struct sbx_error *err)
{
    (void)call;
    AUTO_WINDOW_LIST struct window_list windows = windows_selected(params);
    return sbx_json_give(json_pack("{s:o}", "windows", describe_windows(&windows)), result, err);
}

/* Whether any hidden window of the family answers, as that of an app in the tray would. */
static int settle_hidden(const json_t *params, int64_t deadline, json_t **result,
                         struct sbx_error *err)
{
    struct family *family = NULL;
    if (family_find(params, &family, err) < 0)
        return -1;
    const HWND parents[] = {NULL, HWND_MESSAGE};
    bool answered = false;
    for (size_t i = 0; i < SBX_COUNT(parents); i++) {
        HWND window = NULL;
        for (int seen = 0; !answered && seen < MOST_WINDOWS &&
                           (window = FindWindowExW(parents[i], window, NULL, NULL));
             seen++)
            answered = is_of_family(window, family) && window_responds(window, deadline) &&
                       IsWindow(window);
    }
    return sbx_json_give(json_pack("{s:i}", "responsive", answered), result, err);
}

int guest_settle(struct sbx_call *call, const json_t *params, json_t **result,
                 struct sbx_error *err)
{
    (void)call;
    int64_t deadline = sbx_deadline_in(sbx_json_int(params, "timeout_ms", 0));
    if (sbx_json_bool(params, "hidden"))
        return settle_hidden(params, deadline, result, err);
    AUTO_WINDOW_LIST struct window_list windows = windows_selected(params);
    struct window_list hung = {windows.items};
    size_t responsive = 0;
    for (size_t i = 0; i < windows.count && !hung.count; i++) {
        if (window_responds(windows.items[i], deadline))
            responsive += IsWindow(windows.items[i]) != 0;
        else
            hung = (struct window_list){&windows.items[i], 1};
    }
    return sbx_json_give(json_pack("{s:I, s:o}", "responsive", (json_int_t)responsive, "hung",
                                   describe_windows(&hung)),
                         result, err);
}
