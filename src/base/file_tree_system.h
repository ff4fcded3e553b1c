/* Between file_tree.c and its half for each system. */
#pragma once

#include "base/file_tree.h"

int sbx_folder_reopen(const struct sbx_folder *folder, struct sbx_folder *out);
/* Takes `layer`, also on failure. */
int sbx_folder_append(struct sbx_folder *stack, struct sbx_folder layer);
int sbx_fail_too_deep(void);
void sbx_sort_without_repeats(struct sbx_names *names);
