/* Answers each line with itself and its console's size. Exits with 4 at the end
 * of its input, and with 1 if it has no console. */
#include <stdio.h>
#include <string.h>
#include <windows.h>

int wmain(void)
{
    char line[100] = "ready";
    CONSOLE_SCREEN_BUFFER_INFO info;
    do {
        if (!GetConsoleScreenBufferInfo(GetStdHandle(STD_OUTPUT_HANDLE), &info))
            return 1;
        char answer[200];
        int size = snprintf(answer, sizeof answer, "<%.*s,%dx%d>\r\n", (int)strcspn(line, "\n"),
                            line, info.dwSize.Y, info.dwSize.X);
        /* In one piece, or the console may move its cursor in between. */
        WriteFile(GetStdHandle(STD_OUTPUT_HANDLE), answer, (DWORD)size, &(DWORD){0}, NULL);
    } while (fgets(line, sizeof line, stdin));
    return 4;
}
