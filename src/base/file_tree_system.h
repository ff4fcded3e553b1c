/* Between file_tree.c and its half for each system. */
#pragma once

#include "base/file_tree.h"

int sbx_folder_reopen(const struct sbx_folder *folder, struct sbx_folder *out);
int sbx_fail_too_deep(void);
void sbx_sort_without_repeats(struct sbx_names *names);
