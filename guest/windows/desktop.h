/* The top-level windows that a person would see. Nothing here waits on a hung one for longer than
 * it is told to. */
#pragma once

#include "windows/family.h"

/* Front to back. */
struct window_list {
    HWND *items;
    size_t count;
};

#define AUTO_WINDOW_LIST SBX_AUTO(window_list_free)
void window_list_free(struct window_list *windows);

struct window_list windows_of_family(const struct family *family);
/* Those that `window` (a title: the same, or failing that a part, in any case) and `pid` (that
 * process, or what a launcher with that id started) select; with neither, all. */
struct window_list windows_selected(const json_t *params);
/* Whether either of the two is given. */
bool selects_windows(const json_t *params);
/* Fails with SBX_NOT_FOUND, saying what was asked for and what there is. */
int fail_no_window(const json_t *params, struct sbx_error *err);

/* Fails, saying why, unless our desktop is the one on the screen and taking input. */
int check_input_desktop(struct sbx_error *err);
extern const char hidden_desktop_hint[];

/* Folds the case of any script. */
bool contains_any_case(const char *text, const char *part);

DWORD window_pid(HWND window);
/* Sends no message. NULL when out of memory. */
char *window_title(HWND window);
/* {x, y, width, height} */
json_t *describe_bounds(RECT bounds);
/* [{title, pid, class, bounds, active}] */
json_t *describe_windows(const struct window_list *windows);

/* Whether its thread takes a message before the deadline. A window that is gone is not hung. */
bool window_responds(HWND window, int64_t deadline);
/* Waits until the windows have drawn what they were asked to, or the deadline. */
void await_painting(const struct window_list *windows, int64_t deadline);

/* A launch returns before the program has a window. The second waits, for a few seconds from the
 * latest launch, until it has one or has ended, so that what follows does not go to another;
 * unless `window` or `pid` says what is meant. */
void expect_window_from(struct family *family);
void await_expected_window(const json_t *params, struct sbx_patience patience);

/* Wine raises no event when a window appears or changes, so waiting for one means looking again:
 * often at first, then less so. Returns when to look next. */
int64_t next_look_at_windows(int64_t waiting_since);
