#include "workspace/system.h"

#include <unistd.h>

#include "base/file_tree.h"

const bool sbx_can_mount = true;

int sbx_make_own_folder(const char *path, uint64_t mode,
                        const struct sbx_workspace_request *request, struct sbx_error *err)
{
    if (mkdir(path, (mode & SBX_PERMISSIONS) | S_IRWXU) < 0)
        return sbx_fail_os(err, "create the folder %s", path);
    return request->uid && lchown(path, request->uid, request->gid) < 0
               ? sbx_fail_os(err, "hand %s to the sandbox's user", path)
               : 0;
}

int sbx_lock_log(const char *path, int64_t deadline, struct sbx_file_lock **out,
                 struct sbx_error *err)
{
    return sbx_file_lock(path, SBX_LOCK_EXCLUSIVE, deadline, out, err);
}

int sbx_cut_file(const char *path, uint64_t size, struct sbx_error *err)
{
    return truncate(path, (off_t)size) < 0 ? sbx_fail_os(err, "repair %s", path) : 0;
}
