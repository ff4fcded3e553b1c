/* Reading the controls that are windows. */
#include "hook/hook.h"

#include <wchar.h>

#define FORMS_PREFIX L"WindowsForms10."

/* Whole names only: these controls' messages carry pointers, and mean other things to others. */
static const struct {
    const wchar_t *name;
    enum kind kind;
} classes[] = {
    {L"Button", KIND_BUTTON},
    {L"Static", KIND_STATIC},
    {L"SysLink", KIND_LINK},
    {L"Edit", KIND_EDIT},
    {L"RichEdit", KIND_EDIT},
    {L"RichEdit20A", KIND_EDIT},
    {L"RichEdit20W", KIND_EDIT},
    {L"RichEdit50W", KIND_EDIT},
    {L"ComboBox", KIND_COMBO_BOX},
    {L"ComboBoxEx32", KIND_COMBO_BOX_EX},
    {L"ListBox", KIND_LIST_BOX},
    {L"SysListView32", KIND_LIST_VIEW},
    {L"SysHeader32", KIND_HEADER},
    {L"SysTreeView32", KIND_TREE_VIEW},
    {L"SysTabControl32", KIND_TAB},
    {L"ToolbarWindow32", KIND_TOOL_BAR},
    {L"msctls_statusbar32", KIND_STATUS_BAR},
    {L"msctls_progress32", KIND_PROGRESS_BAR},
    {L"msctls_trackbar32", KIND_SLIDER},
    {L"msctls_updown32", KIND_SPINNER},
    {L"ScrollBar", KIND_SCROLL_BAR},
    {L"#32768", KIND_POPUP_MENU},
    /* Delphi's, and so Inno Setup's */
    {L"TComboBox", KIND_COMBO_BOX},
    {L"TNewComboBox", KIND_COMBO_BOX},
    {L"TListBox", KIND_LIST_BOX},
    {L"TListView", KIND_LIST_VIEW},
    {L"TTreeView", KIND_TREE_VIEW},
    {L"TPageControl", KIND_TAB},
    {L"TStatusBar", KIND_STATUS_BAR},
    {L"TProgressBar", KIND_PROGRESS_BAR},
    {L"TNewProgressBar", KIND_PROGRESS_BAR},
    {L"TTrackBar", KIND_SLIDER},
};

static const struct {
    enum sbx_control_type type;
    unsigned actions;
    bool takes_label; /* its own text is not its name */
} kinds[KIND_COUNT] = {
    [KIND_BUTTON] = {SBX_UI_BUTTON, SBX_UI_INVOKE | SBX_UI_FOCUS},
    [KIND_STATIC] = {SBX_UI_TEXT},
    [KIND_LINK] = {SBX_UI_HYPERLINK, SBX_UI_INVOKE | SBX_UI_FOCUS},
    [KIND_EDIT] = {SBX_UI_EDIT, SBX_UI_SET | SBX_UI_FOCUS, true},
    [KIND_COMBO_BOX] = {SBX_UI_COMBO_BOX, SBX_UI_SELECT | SBX_UI_FOCUS, true},
    [KIND_COMBO_BOX_EX] = {SBX_UI_COMBO_BOX, SBX_UI_SELECT | SBX_UI_FOCUS, true},
    [KIND_LIST_BOX] = {SBX_UI_LIST, SBX_UI_SELECT | SBX_UI_FOCUS, true},
    [KIND_LIST_VIEW] = {SBX_UI_LIST, SBX_UI_SELECT | SBX_UI_FOCUS, true},
    [KIND_HEADER] = {SBX_UI_HEADER},
    [KIND_TREE_VIEW] = {SBX_UI_TREE, SBX_UI_SELECT | SBX_UI_FOCUS, true},
    [KIND_TAB] = {SBX_UI_TAB, SBX_UI_SELECT | SBX_UI_FOCUS},
    [KIND_TOOL_BAR] = {SBX_UI_TOOL_BAR},
    [KIND_STATUS_BAR] = {SBX_UI_STATUS_BAR},
    [KIND_PROGRESS_BAR] = {SBX_UI_PROGRESS_BAR, 0, true},
    [KIND_SLIDER] = {SBX_UI_SLIDER, SBX_UI_SET | SBX_UI_FOCUS, true},
    [KIND_SPINNER] = {SBX_UI_SPINNER, SBX_UI_SET, true},
    [KIND_SCROLL_BAR] = {SBX_UI_SCROLL_BAR},
    [KIND_OTHER] = {SBX_UI_PANE, SBX_UI_FOCUS},
};

static bool is_forms_class(const wchar_t *class)
{
    return wcsncmp(class, FORMS_PREFIX, wcslen(FORMS_PREFIX)) == 0;
}

enum kind kind_of(HWND window)
{
    wchar_t whole[128] = L"";
    GetClassNameW(window, whole, ARRAYSIZE(whole));
    wchar_t *class = whole;
    if (is_forms_class(class)) { /* WindowsForms10.BUTTON.app.0.2bf8098 */
        class += wcslen(FORMS_PREFIX);
        class[wcscspn(class, L".")] = L'\0';
    }
    for (size_t i = 0; i < ARRAYSIZE(classes); i++)
        if (_wcsicmp(class, classes[i].name) == 0)
            return classes[i].kind;

    /* A class built on one of the basic controls still answers as that control. */
    int code = style_of(window) & WS_CHILD ? ask(window, WM_GETDLGCODE) : 0;
    return code & DLGC_BUTTON      ? KIND_BUTTON
           : code & DLGC_HASSETSEL ? KIND_EDIT
           : code & DLGC_STATIC    ? KIND_STATIC
                                   : KIND_OTHER;
}

static void read_id(HWND window, struct node *node)
{
    wchar_t class[128] = L"";
    GetClassNameW(window, class, ARRAYSIZE(class));
    if (is_forms_class(class)) {
        SendMessageW(window, RegisterWindowMessageW(L"WM_GETCONTROLNAME"), ARRAYSIZE(node->id),
                     (LPARAM)node->id);
        return;
    }
    /* Some toolkits use the handle, which differs on every run. */
    int id = style_of(window) & WS_CHILD ? GetDlgCtrlID(window) : 0;
    if (id > 0 && id != 0xFFFF && id != HandleToLong(window))
        wsprintfW(node->id, L"%d", id);
}

static void describe_button(HWND window, struct node *node)
{
    struct hook_record *record = &node->record;
    switch (style_of(window) & BS_TYPEMASK) {
    case BS_GROUPBOX:
        record->type = SBX_UI_GROUP;
        record->actions = 0;
        return;
    case BS_CHECKBOX:
    case BS_AUTOCHECKBOX:
    case BS_3STATE:
    case BS_AUTO3STATE:
        record->type = SBX_UI_CHECK_BOX;
        record->actions |= SBX_UI_TOGGLE | SBX_UI_SET;
        break;
    case BS_RADIOBUTTON:
    case BS_AUTORADIOBUTTON:
        record->type = SBX_UI_RADIO_BUTTON;
        record->actions |= SBX_UI_SELECT;
        break;
    default:
        return;
    }
    int check = ask(window, BM_GETCHECK);
    record->state |= check == BST_CHECKED ? SBX_UI_CHECKED : check ? SBX_UI_MIXED : 0;
    node->value = check == BST_CHECKED ? L"on" : check ? L"mixed" : L"off";
}

static void describe_static(HWND window, struct node *node)
{
    DWORD shape = style_of(window) & SS_TYPEMASK;
    if (shape > SS_RIGHT && shape != SS_SIMPLE && shape != SS_LEFTNOWORDWRAP &&
        shape != SS_OWNERDRAW) {
        node->record.type = SBX_UI_IMAGE;
        node->name[0] = L'\0';
    } else if (!(style_of(window) & SS_NOPREFIX)) {
        drop_mnemonics(node->name);
    }
}

static void describe_edit(struct walk *walk, HWND edit)
{
    struct node *node = &walk->node;
    if (style_of(edit) & ES_READONLY) {
        node->record.state |= SBX_UI_READ_ONLY;
        node->record.actions &= ~SBX_UI_SET;
    }
    if (style_of(edit) & ES_PASSWORD || ask(edit, EM_GETPASSWORDCHAR)) {
        node->record.state |= SBX_UI_PASSWORD;
        return;
    }
    GetWindowTextW(edit, walk->text, ARRAYSIZE(walk->text));
    node->value = walk->text;
}

static void describe_combo_box(struct walk *walk, HWND window, enum kind kind)
{
    struct hook_record *record = &walk->node.record;
    HWND combo = plain_combo_box(window, kind);
    if ((style_of(window) & CBS_DROPDOWNLIST) == CBS_DROPDOWNLIST) {
        walk->node.value = selection_of(walk, window, kind);
    } else {
        record->actions |= SBX_UI_SET;
        GetWindowTextW(window, walk->text, ARRAYSIZE(walk->text));
        walk->node.value = walk->text;
    }
    if ((style_of(combo) & CBS_DROPDOWNLIST) != CBS_SIMPLE) {
        record->actions |= SBX_UI_EXPAND | SBX_UI_COLLAPSE;
        record->state |= ask(combo, CB_GETDROPPEDSTATE) ? SBX_UI_EXPANDED : SBX_UI_COLLAPSED;
    }
    if (IsChild(window, GetFocus()))
        record->state |= SBX_UI_FOCUSED;
}

static int percent_done(HWND bar)
{
    PBRANGE range = {0};
    SendMessageW(bar, PBM_GETRANGE, 0, (LPARAM)&range);
    int64_t span = (int64_t)range.iHigh - range.iLow;
    return span ? (int)(((int64_t)ask(bar, PBM_GETPOS) - range.iLow) * 100 / span) : 0;
}

static void describe_number(struct walk *walk, int number)
{
    wsprintfW(walk->text, L"%d", number);
    walk->node.value = walk->text;
}

static void describe(struct walk *walk, HWND window, enum kind kind)
{
    struct node *node = &walk->node;
    switch (kind) {
    case KIND_BUTTON:
        drop_mnemonics(node->name);
        describe_button(window, node);
        break;
    case KIND_STATIC:
        describe_static(window, node);
        break;
    case KIND_LINK:
        drop_tags(node->name);
        break;
    case KIND_EDIT:
        describe_edit(walk, window);
        break;
    case KIND_COMBO_BOX:
    case KIND_COMBO_BOX_EX:
        describe_combo_box(walk, window, kind);
        break;
    case KIND_PROGRESS_BAR:
        describe_number(walk, percent_done(window));
        break;
    case KIND_SLIDER:
        describe_number(walk, ask(window, TBM_GETPOS));
        break;
    case KIND_SPINNER:
        describe_number(walk, ask(window, UDM_GETPOS32));
        break;
    case KIND_STATUS_BAR: /* its text is its first part's */
        node->name[0] = L'\0';
        break;
    default:
        node->value = selection_of(walk, window, kind);
        break;
    }
    if (count_items(window, kind) > SBX_UI_MOST_ITEMS)
        node->record.state |= SBX_UI_TRUNCATED;
}

static unsigned state_of(HWND window)
{
    unsigned state = (window == GetFocus() ? SBX_UI_FOCUSED : 0) |
                     (style_of(window) & WS_MINIMIZE ? SBX_UI_MINIMIZED : 0);
    for (; window && style_of(window) & WS_CHILD; window = GetParent(window))
        state |= IsWindowEnabled(window) ? 0 : SBX_UI_DISABLED;
    return state | (window && !IsWindowEnabled(window) ? SBX_UI_BLOCKED : 0);
}

/* `label` is the text just before the window, or NULL. Returns the window's type. */
static enum sbx_control_type read_at(struct walk *walk, HWND window, unsigned depth, HWND label);

static void read_children(struct walk *walk, HWND parent, unsigned depth)
{
    HWND label = NULL;
    HWND child = GetWindow(parent, GW_CHILD);
    for (; child && !walk->stopped; child = GetWindow(child, GW_HWNDNEXT)) {
        if (depth > SBX_UI_DEEPEST)
            walk->exchange->truncated = true;
        else if (style_of(child) & WS_VISIBLE)
            label = read_at(walk, child, depth, label) == SBX_UI_TEXT ? child : NULL;
    }
}

static enum sbx_control_type read_at(struct walk *walk, HWND window, unsigned depth, HWND label)
{
    struct node *node = begin_item(walk, &(struct hook_record){0}, SBX_UI_PANE, 0);
    struct hook_record *record = &node->record;
    bool is_ours = GetWindowThreadProcessId(window, NULL) == GetCurrentThreadId();
    *record = (struct hook_record){.window = (uint32_t)HandleToLong(window),
                                   .part = is_ours ? HOOK_WINDOW : HOOK_FOREIGN_WINDOW,
                                   .depth = depth};
    if (!is_ours) {
        emit(walk);
        return SBX_UI_PANE;
    }

    enum kind kind = kind_of(window);
    bool has_frame =
        !(style_of(window) & WS_CHILD) || (style_of(window) & WS_CAPTION) == WS_CAPTION;
    record->type = kind == KIND_OTHER && has_frame ? SBX_UI_WINDOW : kinds[kind].type;
    record->actions = kinds[kind].actions;
    record->state = state_of(window);
    record->has_label = kinds[kind].takes_label && label;
    GetWindowRect(window, &record->bounds);
    read_id(window, node);
    if (record->has_label || !kinds[kind].takes_label)
        GetWindowTextW(record->has_label ? label : window, node->name, ARRAYSIZE(node->name));
    if (record->has_label && !(style_of(label) & SS_NOPREFIX))
        drop_mnemonics(node->name);
    describe(walk, window, kind);
    emit(walk);

    struct hook_record self = *record;
    read_menu_bar(walk, &self);
    read_items(walk, &self, kind);
    if (self.type != SBX_UI_COMBO_BOX && !walk->wanted)
        read_children(walk, window, depth + 1);
    return self.type;
}

void read_window(struct walk *walk, HWND window)
{
    if (!IsWindowVisible(window))
        return;
    if (kind_of(window) == KIND_POPUP_MENU)
        read_popup_menu(walk, window);
    else
        read_at(walk, window, 0, NULL);
}
