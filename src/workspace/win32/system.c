#include "workspace/system.h"

#include "base/text.h"
#include "base/win32/win32.h"

const bool sbx_can_mount = false;

int sbx_make_own_folder(const char *path, uint64_t mode,
                        const struct sbx_workspace_request *request, struct sbx_error *err)
{
    (void)mode, (void)request;
    return sbx_make_folder(path, err);
}

/* On a file beside it: a lock here keeps out even its holder's writes. */
int sbx_lock_log(const char *path, int64_t deadline, struct sbx_file_lock **out,
                 struct sbx_error *err)
{
    SBX_AUTO_FREE char *lock = sbx_format("%s.lock", path);
    SBX_AUTO_STREAM struct sbx_stream *log = NULL;
    return sbx_file_open(path, SBX_OPEN_APPEND, &log, err) < 0
               ? -1
               : sbx_file_lock(lock, SBX_LOCK_EXCLUSIVE, deadline, out, err);
}

int sbx_cut_file(const char *path, uint64_t size, struct sbx_error *err)
{
    SBX_AUTO_FREE wchar_t *wide = sbx_wide_path(path);
    SBX_AUTO_HANDLE HANDLE file = CreateFileW(
        wide, GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_WRITE, NULL, OPEN_EXISTING, 0, NULL);
    return file != INVALID_HANDLE_VALUE &&
                   SetFilePointerEx(file, (LARGE_INTEGER){.QuadPart = (LONGLONG)size}, NULL,
                                    FILE_BEGIN) &&
                   SetEndOfFile(file)
               ? 0
               : sbx_fail_os(err, "repair %s", path);
}
