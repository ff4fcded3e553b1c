/* What differs between hosts, beyond base/file_tree.h. */
#pragma once

#include "base/fs.h"
#include "workspace/workspace.h"

/* Without mounts there is no overlay, and no repository of the sandbox's own beside its files. */
extern const bool sbx_can_mount;

/* For the sandbox's version of a folder that has this mode. */
int sbx_make_own_folder(const char *path, uint64_t mode,
                        const struct sbx_workspace_request *request, struct sbx_error *err);

/* Creates the file if need be. The holder of the lock can append to it. */
int sbx_lock_log(const char *path, int64_t deadline, struct sbx_file_lock **out,
                 struct sbx_error *err);
int sbx_cut_file(const char *path, uint64_t size, struct sbx_error *err);
