#include "base/terminal.h"

#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/posix/fd.h"

enum {
    CANCEL_CHECK_MS = 50
};

struct sbx_terminal_size sbx_terminal_size(void)
{
    struct winsize size;
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (ioctl(fd, TIOCGWINSZ, &size) == 0 && size.ws_row && size.ws_col)
            return (struct sbx_terminal_size){size.ws_row, size.ws_col};
    return (struct sbx_terminal_size){24, 80};
}

void sbx_terminal_set_raw(bool raw)
{
    static struct termios before;
    static bool is_raw;
    if (raw == is_raw || (raw && tcgetattr(STDIN_FILENO, &before) < 0))
        return;
    struct termios wanted = before;
    if (raw)
        cfmakeraw(&wanted);
    /* Keys typed for the command, and a terminal's answers to it, must not reach the shell. */
    is_raw = tcsetattr(STDIN_FILENO, raw ? TCSADRAIN : TCSAFLUSH, &wanted) == 0 && raw;
}

bool sbx_terminal_has_user(void)
{
    if (!isatty(STDIN_FILENO) || !isatty(STDERR_FILENO))
        return false;
    pid_t in_front = tcgetpgrp(STDIN_FILENO);
    return in_front <= 0 || in_front == getpgrp();
}

bool sbx_terminal_ask(const char *question, const struct sbx_cancel *cancel, struct sbx_buf *line)
{
    struct termios before;
    if (tcgetattr(STDIN_FILENO, &before) < 0)
        return false;
    struct termios cooked = before;
    cooked.c_iflag |= ICRNL;
    cooked.c_oflag |= OPOST;
    cooked.c_lflag |= ICANON | ECHO | ISIG;
    tcsetattr(STDIN_FILENO, TCSAFLUSH, &cooked); /* what was typed ahead answers nothing */
    struct sbx_stream *errors = sbx_standard_stream(SBX_STDERR);
    bool is_open = errors->write(errors, question, strlen(question), NULL) == 0;
    char key = 0;
    while (is_open && key != '\n' && sbx_cancel_check(cancel, NULL) == 0) {
        if (!sbx_wait_readable(STDIN_FILENO, sbx_deadline_in(CANCEL_CHECK_MS)))
            continue;
        is_open = read(STDIN_FILENO, &key, 1) == 1;
        sbx_buf_add(line, &key, is_open && key != '\n');
    }
    if (key != '\n')
        errors->write(errors, "\n", 1, NULL);
    tcsetattr(STDIN_FILENO, TCSADRAIN, &before);
    return key == '\n';
}
