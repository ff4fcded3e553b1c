/* Names relative to an open folder, which only Windows' native calls take. */
#pragma once

#include "base/file_tree.h"
#include "base/win32/win32.h"

/* After windows.h */
#include <winternl.h>

/* Each leaves the reason in errno and in GetLastError(), and returns -1. */
int sbx_nt_fail(DWORD error);
int sbx_nt_fail_status(NTSTATUS status);

/* NULL on failure. Opens a reparse point itself, unless it is the host's and stands for no other
 * name, like a file of a cloud drive. The name "" is the folder. */
HANDLE sbx_nt_open(const struct sbx_folder *folder, const char *name, ACCESS_MASK access,
                   ULONG disposition, ULONG options);

/* By a path from sbx_wide_path(), which it spoils: Wine cannot do this relative to a folder. */
bool sbx_nt_describe(wchar_t *path, FILE_NETWORK_OPEN_INFORMATION *out);

/* Adds the folder's names that match `pattern`, as they are spelled on the disk, and gives the
 * attributes of the last. One that is not Unicode is left out. */
int sbx_nt_list(const struct sbx_folder *folder, const char *pattern, struct sbx_names *names,
                DWORD *attributes);

bool sbx_nt_is_link(const struct sbx_folder *folder, HANDLE entry);
