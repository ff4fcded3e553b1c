/* The parts of sbx-hook.dll. All of it runs on the thread whose windows it touches. */
#pragma once

#include <stdbool.h>

#include "hook/exchange.h"
#include "hook/markup.h"

#include <commctrl.h>

/* Which messages a window understands. */
enum kind {
    KIND_OTHER,
    KIND_BUTTON,
    KIND_STATIC,
    KIND_LINK,
    KIND_EDIT,
    KIND_COMBO_BOX,
    KIND_COMBO_BOX_EX,
    KIND_LIST_BOX,
    KIND_LIST_VIEW,
    KIND_HEADER,
    KIND_TREE_VIEW,
    KIND_TAB,
    KIND_TOOL_BAR,
    KIND_STATUS_BAR,
    KIND_PROGRESS_BAR,
    KIND_SLIDER,
    KIND_SPINNER,
    KIND_SCROLL_BAR,
    KIND_POPUP_MENU,
    KIND_COUNT
};

enum kind kind_of(HWND window);

/* A control while it is being read. */
struct node {
    struct hook_record record;
    wchar_t name[SBX_UI_LONGEST_NAME];
    wchar_t id[128];
    const wchar_t *value;
};

/* Goes over controls, either to write them down or to find one again. */
struct walk {
    struct hook_exchange *exchange;
    const struct hook_record *wanted;
    struct hook_record found; /* its window is 0 until then */
    unsigned count;
    bool stopped;
    struct node node; /* here rather than on the app's stack */
    wchar_t text[SBX_UI_LONGEST_VALUE + 2];
};

/* Starts the walk's node afresh, as a child of `parent` that shares its window. */
struct node *begin_item(struct walk *walk, const struct hook_record *parent,
                        enum sbx_control_type type, int index);
void emit(struct walk *walk);

void read_window(struct walk *walk, HWND window);
/* The name of the selected item, in the walk's text. */
const wchar_t *selection_of(struct walk *walk, HWND window, enum kind kind);
int count_items(HWND window, enum kind kind);
void read_items(struct walk *walk, const struct hook_record *parent, enum kind kind);
void read_menu_bar(struct walk *walk, const struct hook_record *window);
void read_popup_menu(struct walk *walk, HWND popup);

void act(struct walk *walk);

uint64_t identity_of(const wchar_t *name, uint64_t salt);

static inline HWND window_of(const struct hook_record *record)
{
    return LongToHandle((LONG)record->window);
}

static inline DWORD style_of(HWND window)
{
    return (DWORD)GetWindowLongW(window, GWL_STYLE);
}

/* For the many messages that take no argument and return a number. */
static inline int ask(HWND window, UINT message)
{
    return (int)SendMessageW(window, message, 0, 0);
}

static inline HWND plain_combo_box(HWND window, enum kind kind)
{
    return kind == KIND_COMBO_BOX_EX ? (HWND)SendMessageW(window, CBEM_GETCOMBOCONTROL, 0, 0)
                                     : window;
}
