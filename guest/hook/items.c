/* Reading the items of lists, trees, tabs and bars. */
#include "hook/hook.h"

#include <stdlib.h>
#include <wchar.h>

#define COLUMN_SEPARATOR L" | "

enum {
    MOST_COLUMNS = 30,
    CHECKED_IMAGE = INDEXTOSTATEIMAGEMASK(2),
};

_Static_assert((SBX_UI_LONGEST_NAME + ARRAYSIZE(COLUMN_SEPARATOR)) * MOST_COLUMNS <=
                   SBX_UI_LONGEST_VALUE,
               "a row's cells must fit the walk's text");

/* A control may point to its own copy instead of filling the buffer. */
static void keep_text(wchar_t *name, const wchar_t *text)
{
    if (text != name)
        lstrcpynW(name, text && text != LPSTR_TEXTCALLBACKW ? text : L"", SBX_UI_LONGEST_NAME);
}

/* For the messages that are not told the size of the buffer. */
static void read_unbounded(HWND window, UINT message, WPARAM which, LRESULT length, wchar_t *name)
{
    wchar_t *text = length > 0 ? calloc((size_t)length + 8, sizeof *text) : NULL;
    if (text)
        SendMessageW(window, message, which, (LPARAM)text);
    keep_text(name, text);
    free(text);
}

static void read_box_text(HWND window, enum kind kind, int index, wchar_t *name)
{
    bool is_list = kind == KIND_LIST_BOX;
    DWORD style = style_of(window);
    bool is_drawn = style & (LBS_OWNERDRAWFIXED | LBS_OWNERDRAWVARIABLE);
    name[0] = L'\0';
    if (kind == KIND_COMBO_BOX_EX) {
        COMBOBOXEXITEMW item = {CBEIF_TEXT, index, name, SBX_UI_LONGEST_NAME};
        SendMessageW(window, CBEM_GETITEMW, 0, (LPARAM)&item);
        keep_text(name, item.pszText);
    } else if (!is_drawn || style & (is_list ? LBS_HASSTRINGS : CBS_HASSTRINGS)) {
        LRESULT length = SendMessageW(window, is_list ? LB_GETTEXTLEN : CB_GETLBTEXTLEN, index, 0);
        read_unbounded(window, is_list ? LB_GETTEXT : CB_GETLBTEXT, index, length, name);
    }
}

static void read_cell(HWND window, int index, int column, wchar_t *text)
{
    LVITEMW item = {.iSubItem = column, .pszText = text, .cchTextMax = SBX_UI_LONGEST_NAME};
    text[0] = L'\0';
    SendMessageW(window, LVM_GETITEMTEXTW, index, (LPARAM)&item);
    keep_text(text, item.pszText);
}

static void read_tab_text(HWND window, int index, wchar_t *name)
{
    TCITEMW item = {TCIF_TEXT, .pszText = name, .cchTextMax = SBX_UI_LONGEST_NAME};
    SendMessageW(window, TCM_GETITEMW, index, (LPARAM)&item);
    keep_text(name, item.pszText);
    drop_mnemonics(name);
}

static TVITEMW read_tree_item(HWND window, HTREEITEM handle, wchar_t *name)
{
    TVITEMW item = {TVIF_TEXT | TVIF_STATE | TVIF_CHILDREN, handle, .stateMask = ~0U,
                    .pszText = name, .cchTextMax = SBX_UI_LONGEST_NAME};
    SendMessageW(window, TVM_GETITEMW, 0, (LPARAM)&item);
    keep_text(name, item.pszText);
    return item;
}

static int first_selected_in_list_box(HWND window)
{
    int index = -1;
    if (!(style_of(window) & (LBS_MULTIPLESEL | LBS_EXTENDEDSEL)))
        return ask(window, LB_GETCURSEL);
    SendMessageW(window, LB_GETSELITEMS, 1, (LPARAM)&index);
    return index;
}

const wchar_t *selection_of(struct walk *walk, HWND window, enum kind kind)
{
    int index = -1;
    HTREEITEM handle = NULL;
    walk->text[0] = L'\0';
    switch (kind) {
    case KIND_COMBO_BOX:
    case KIND_COMBO_BOX_EX:
    case KIND_LIST_BOX:
        index =
            kind == KIND_LIST_BOX ? first_selected_in_list_box(window) : ask(window, CB_GETCURSEL);
        if (index >= 0)
            read_box_text(window, kind, index, walk->text);
        break;
    case KIND_LIST_VIEW:
        if ((index = ListView_GetNextItem(window, -1, LVNI_SELECTED)) >= 0)
            read_cell(window, index, 0, walk->text);
        break;
    case KIND_TAB:
        if ((index = ask(window, TCM_GETCURSEL)) >= 0)
            read_tab_text(window, index, walk->text);
        break;
    case KIND_TREE_VIEW:
        if ((handle = TreeView_GetSelection(window)))
            read_tree_item(window, handle, walk->text);
        break;
    default:
        return NULL;
    }
    return walk->text;
}

/* Each fills in the walk's node, with bounds in the window's own coordinates, and returns whether
 * the item is one that a person sees. */
typedef bool item_reader(struct walk *walk, HWND window, enum kind kind, int index);

static bool read_combo_item(struct walk *walk, HWND window, enum kind kind, int index)
{
    struct hook_record *record = &walk->node.record;
    HWND combo = plain_combo_box(window, kind);
    read_box_text(window, kind, index, walk->node.name);
    record->identity = identity_of(walk->node.name, 0);
    record->actions = SBX_UI_SELECT;
    if (index == ask(combo, CB_GETCURSEL))
        record->state |= SBX_UI_SELECTED;
    if ((style_of(combo) & CBS_DROPDOWNLIST) != CBS_SIMPLE && !ask(combo, CB_GETDROPPEDSTATE))
        record->state |= SBX_UI_CONCEALED;
    return true;
}

static bool read_list_box_item(struct walk *walk, HWND window, enum kind kind, int index)
{
    struct hook_record *record = &walk->node.record;
    read_box_text(window, kind, index, walk->node.name);
    record->identity = identity_of(walk->node.name, SendMessageW(window, LB_GETITEMDATA, index, 0));
    record->actions = SBX_UI_SELECT;
    if (style_of(window) & (LBS_MULTIPLESEL | LBS_EXTENDEDSEL))
        record->actions |= SBX_UI_TOGGLE;
    if (SendMessageW(window, LB_GETSEL, index, 0) > 0)
        record->state |= SBX_UI_SELECTED;
    SendMessageW(window, LB_GETITEMRECT, index, (LPARAM)&record->bounds);
    return true;
}

static void describe_check(struct hook_record *record, UINT state)
{
    record->actions |= SBX_UI_TOGGLE;
    if ((state & LVIS_STATEIMAGEMASK) == CHECKED_IMAGE)
        record->state |= SBX_UI_CHECKED;
}

static void read_other_columns(struct walk *walk, HWND window, int index)
{
    bool has_columns = (style_of(window) & LVS_TYPEMASK) == LVS_REPORT;
    HWND header = has_columns ? ListView_GetHeader(window) : NULL;
    int columns = header ? ask(header, HDM_GETITEMCOUNT) : 0;
    wchar_t *end = walk->text;
    for (int column = 1; column < columns && column <= MOST_COLUMNS; column++) {
        if (column > 1)
            end += wcslen(lstrcpyW(end, COLUMN_SEPARATOR));
        read_cell(window, index, column, end);
        end += wcslen(end);
        walk->node.value = walk->text;
    }
}

static bool read_list_view_item(struct walk *walk, HWND window, enum kind kind, int index)
{
    (void)kind;
    struct hook_record *record = &walk->node.record;
    read_cell(window, index, 0, walk->node.name);
    read_other_columns(walk, window, index);
    /* Wine gives a deleted item's id to the next. */
    record->identity = identity_of(walk->node.name, ListView_MapIndexToID(window, index));
    record->actions = SBX_UI_SELECT;
    UINT state = ListView_GetItemState(window, index, ~0U);
    if (state & LVIS_SELECTED)
        record->state |= SBX_UI_SELECTED;
    if (ask(window, LVM_GETEXTENDEDLISTVIEWSTYLE) & LVS_EX_CHECKBOXES)
        describe_check(record, state);
    record->bounds.left = LVIR_LABEL;
    SendMessageW(window, LVM_GETITEMRECT, index, (LPARAM)&record->bounds);
    return true;
}

static bool read_header_item(struct walk *walk, HWND window, enum kind kind, int index)
{
    (void)kind;
    struct node *node = &walk->node;
    HDITEMW item = {HDI_TEXT, .pszText = node->name, .cchTextMax = ARRAYSIZE(node->name)};
    SendMessageW(window, HDM_GETITEMW, index, (LPARAM)&item);
    keep_text(node->name, item.pszText);
    node->record.identity = identity_of(node->name, 0);
    node->record.actions = style_of(window) & HDS_BUTTONS ? SBX_UI_INVOKE : 0;
    return SendMessageW(window, HDM_GETITEMRECT, index, (LPARAM)&node->record.bounds);
}

static bool read_tab_item(struct walk *walk, HWND window, enum kind kind, int index)
{
    (void)kind;
    struct hook_record *record = &walk->node.record;
    read_tab_text(window, index, walk->node.name);
    record->identity = identity_of(walk->node.name, 0);
    record->actions = SBX_UI_SELECT;
    if (index == ask(window, TCM_GETCURSEL))
        record->state |= SBX_UI_SELECTED;
    SendMessageW(window, TCM_GETITEMRECT, index, (LPARAM)&record->bounds);
    return true;
}

/* A button that shows only a picture is named by its tip. */
static void read_tool_name(struct walk *walk, HWND window, int command)
{
    wchar_t *name = walk->node.name;
    read_unbounded(window, TB_GETBUTTONTEXTW, command,
                   SendMessageW(window, TB_GETBUTTONTEXTW, command, 0), name);
    drop_mnemonics(name);
    HWND tips = (HWND)SendMessageW(window, TB_GETTOOLTIPS, 0, 0);
    if (*name || !tips)
        return;
    TTTOOLINFOW tool = {TTTOOLINFOW_V1_SIZE, .hwnd = window, .uId = command,
                        .lpszText = walk->text};
    SendMessageW(tips, TTM_GETTEXTW, SBX_UI_LONGEST_NAME, (LPARAM)&tool);
    keep_text(name, walk->text);
}

static bool read_tool(struct walk *walk, HWND window, enum kind kind, int index)
{
    (void)kind;
    struct hook_record *record = &walk->node.record;
    TBBUTTON button = {0};
    if (!SendMessageW(window, TB_GETBUTTON, index, (LPARAM)&button) || button.fsStyle & BTNS_SEP ||
        button.fsState & TBSTATE_HIDDEN)
        return false;
    read_tool_name(walk, window, button.idCommand);
    wsprintfW(walk->node.id, L"%d", button.idCommand);
    record->identity = (uint64_t)button.idCommand;
    record->actions = SBX_UI_INVOKE | (button.fsStyle & BTNS_CHECK ? SBX_UI_TOGGLE : 0);
    record->state |= (button.fsState & TBSTATE_ENABLED ? 0 : SBX_UI_DISABLED) |
                     (button.fsState & TBSTATE_CHECKED ? SBX_UI_CHECKED : 0);
    if (button.fsStyle & BTNS_CHECK)
        walk->node.value = button.fsState & TBSTATE_CHECKED ? L"on" : L"off";
    SendMessageW(window, TB_GETITEMRECT, index, (LPARAM)&record->bounds);
    return true;
}

static bool read_status_part(struct walk *walk, HWND window, enum kind kind, int index)
{
    (void)kind;
    LRESULT length = SendMessageW(window, SB_GETTEXTLENGTHW, index, 0);
    if (!(HIWORD(length) & SBT_OWNERDRAW))
        read_unbounded(window, SB_GETTEXTW, index, LOWORD(length), walk->node.name);
    /* Its text changes, so a test needs another way to name it. */
    wsprintfW(walk->node.id, L"StatusBar.Pane%d", index);
    SendMessageW(window, SB_GETRECT, index, (LPARAM)&walk->node.record.bounds);
    return true;
}

static const struct {
    UINT count_message;
    enum sbx_control_type type;
    item_reader *read;
} lists[KIND_COUNT] = {
    [KIND_COMBO_BOX] = {CB_GETCOUNT, SBX_UI_LIST_ITEM, read_combo_item},
    [KIND_COMBO_BOX_EX] = {CB_GETCOUNT, SBX_UI_LIST_ITEM, read_combo_item},
    [KIND_LIST_BOX] = {LB_GETCOUNT, SBX_UI_LIST_ITEM, read_list_box_item},
    [KIND_LIST_VIEW] = {LVM_GETITEMCOUNT, SBX_UI_LIST_ITEM, read_list_view_item},
    [KIND_HEADER] = {HDM_GETITEMCOUNT, SBX_UI_HEADER_ITEM, read_header_item},
    [KIND_TAB] = {TCM_GETITEMCOUNT, SBX_UI_TAB_ITEM, read_tab_item},
    [KIND_TOOL_BAR] = {TB_BUTTONCOUNT, SBX_UI_BUTTON, read_tool},
    [KIND_STATUS_BAR] = {SB_GETPARTS, SBX_UI_TEXT, read_status_part},
};

int count_items(HWND window, enum kind kind)
{
    return lists[kind].read ? ask(window, lists[kind].count_message) : 0;
}

static void emit_at(struct walk *walk, POINT origin)
{
    RECT *bounds = &walk->node.record.bounds;
    if (!IsRectEmpty(bounds))
        OffsetRect(bounds, origin.x, origin.y);
    emit(walk);
}

/* Only what is expanded: many trees make their children when they are. */
static void read_branch(struct walk *walk, const struct hook_record *parent, HTREEITEM handle,
                        POINT origin)
{
    HWND window = window_of(parent);
    for (; handle && !walk->stopped; handle = TreeView_GetNextSibling(window, handle)) {
        struct node *node = begin_item(walk, parent, SBX_UI_TREE_ITEM, 0);
        struct hook_record *record = &node->record;
        TVITEMW item = read_tree_item(window, handle, node->name);
        bool expanded = item.cChildren && item.state & TVIS_EXPANDED;
        record->handle = (ULONG_PTR)handle;
        /* The handle is an address, which the next item may get. */
        record->identity = identity_of(node->name, record->handle);
        record->actions = SBX_UI_SELECT | (item.cChildren ? SBX_UI_EXPAND | SBX_UI_COLLAPSE : 0);
        record->state |= (item.state & TVIS_SELECTED ? SBX_UI_SELECTED : 0) |
                         (expanded         ? SBX_UI_EXPANDED
                          : item.cChildren ? SBX_UI_COLLAPSED
                                           : 0);
        if (style_of(window) & TVS_CHECKBOXES)
            describe_check(record, item.state);
        if (expanded && record->depth >= SBX_UI_DEEPEST)
            record->state |= SBX_UI_TRUNCATED;
        memcpy(&record->bounds, &handle, sizeof handle);
        if (!SendMessageW(window, TVM_GETITEMRECT, TRUE, (LPARAM)&record->bounds))
            SetRectEmpty(&record->bounds);
        emit_at(walk, origin);

        struct hook_record self = *record;
        if (expanded && self.depth < SBX_UI_DEEPEST)
            read_branch(walk, &self, TreeView_GetChild(window, handle), origin);
    }
}

void read_items(struct walk *walk, const struct hook_record *parent, enum kind kind)
{
    HWND window = window_of(parent);
    POINT origin = {0};
    ClientToScreen(window, &origin);
    if (kind == KIND_TREE_VIEW)
        read_branch(walk, parent, TreeView_GetRoot(window), origin);
    int count = count_items(window, kind);
    for (int i = 0; i < count && i < SBX_UI_MOST_ITEMS && !walk->stopped; i++) {
        begin_item(walk, parent, lists[kind].type, i);
        if (lists[kind].read(walk, window, kind, i))
            emit_at(walk, origin);
    }
}
