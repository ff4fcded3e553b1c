/* For code that is POSIX-only anyway. */
#pragma once

#include "base/file_tree.h"

/* An ordinary file, for reading. */
int sbx_open_in(const struct sbx_folder *folder, const char *name);
