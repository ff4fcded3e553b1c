#include "base/terminal.h"

#include <string.h>

#include "base/win32/win32.h"

enum {
    CANCEL_CHECK_MS = 50
};

struct sbx_terminal_size sbx_terminal_size(void)
{
    CONSOLE_SCREEN_BUFFER_INFO info;
    if (!GetConsoleScreenBufferInfo(GetStdHandle(STD_OUTPUT_HANDLE), &info))
        return (struct sbx_terminal_size){24, 80};
    return (struct sbx_terminal_size){info.srWindow.Bottom - info.srWindow.Top + 1,
                                      info.srWindow.Right - info.srWindow.Left + 1};
}

void sbx_terminal_set_raw(bool raw)
{
    static DWORD before;
    static bool is_raw;
    HANDLE input = GetStdHandle(STD_INPUT_HANDLE);
    if (raw == is_raw || (raw && !GetConsoleMode(input, &before)))
        return;
    is_raw = SetConsoleMode(input, raw ? ENABLE_VIRTUAL_TERMINAL_INPUT : before) && raw;
}

bool sbx_terminal_has_user(void)
{
    return sbx_is_terminal(SBX_STDIN) && sbx_is_terminal(SBX_STDERR);
}

/* Key by key, as the console's own reading of a line cannot be given up. */
bool sbx_terminal_ask(const char *question, const struct sbx_cancel *cancel, struct sbx_buf *line)
{
    HANDLE input = GetStdHandle(STD_INPUT_HANDLE);
    struct sbx_stream *errors = sbx_standard_stream(SBX_STDERR);
    FlushConsoleInputBuffer(input); /* what was typed ahead answers nothing */
    bool is_open = errors->write(errors, question, strlen(question), NULL) == 0;
    WCHAR key = 0;
    while (is_open && key != '\r' && sbx_cancel_check(cancel, NULL) == 0) {
        INPUT_RECORD event = {0};
        if (WaitForSingleObject(input, CANCEL_CHECK_MS) == WAIT_TIMEOUT)
            continue;
        is_open = ReadConsoleInputW(input, &event, 1, &(DWORD){0});
        bool is_press = event.EventType == KEY_EVENT && event.Event.KeyEvent.bKeyDown;
        key = is_press ? event.Event.KeyEvent.uChar.UnicodeChar : 0;
        if (key == '\b' && line->size) {
            sbx_buf_truncate(line, line->size - 1);
            errors->write(errors, "\b \b", 3, NULL);
        } else if (key >= ' ' && key <= '~') {
            sbx_buf_add_char(line, (char)key);
            errors->write(errors, &(char){(char)key}, 1, NULL);
        }
    }
    errors->write(errors, "\n", 1, NULL);
    return key == '\r';
}
