#include "base/win32/win32.h"
#include "lib/library.h"

enum {
    LONGEST_PATH = 32768
};

const char sbx_executable_name[] = "sbx.exe";

char *sbx_library_file(void)
{
    HMODULE module = NULL;
    SBX_AUTO_FREE wchar_t *path = malloc(LONGEST_PATH * sizeof *path);
    return path &&
                   GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS |
                                          GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT,
                                      (const wchar_t *)sbx_executable_name, &module) &&
                   GetModuleFileNameW(module, path, LONGEST_PATH)
               ? sbx_narrow_path(path)
               : NULL;
}

/* Windows has no signal for a write that fails. */
void sbx_library_enter(void)
{
}

void sbx_library_leave(void)
{
}
