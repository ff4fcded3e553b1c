/* A double of git for Windows, to which only names that end in .log are ignored. It lists what the
 * variable GIT_DOUBLE_FILES has, between spaces, and complains without it. */
#include <fcntl.h>
#include <io.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

static int list_files(void)
{
    char *files = getenv("GIT_DOUBLE_FILES");
    if (!files) {
        fputs("fatal: index file corrupt\n", stderr);
        return 128;
    }
    for (const char *name = strtok(files, " "); name; name = strtok(NULL, " "))
        fwrite(name, 1, strlen(name) + 1, stdout);
    return 0;
}

static int check_ignore(void)
{
    static char names[65536];
    size_t size = fread(names, 1, sizeof names - 1, stdin);
    int status = 1;
    for (const char *name = names; name < names + size; name += strlen(name) + 1) {
        if (strstr(name, ".log")) {
            fwrite(name, 1, strlen(name) + 1, stdout);
            status = 0;
        }
    }
    return status;
}

int wmain(int argc, wchar_t **argv)
{
    _setmode(_fileno(stdin), _O_BINARY);
    _setmode(_fileno(stdout), _O_BINARY);
    for (int i = 1; i < argc; i++) {
        if (wcscmp(argv[i], L"-zco") == 0)
            return list_files();
        if (wcscmp(argv[i], L"check-ignore") == 0)
            return check_ignore();
    }
    return 1;
}
