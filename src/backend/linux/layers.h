/* The folders that take a workspace's writes, where the backend has more to do than mount them. */
#pragma once

#include "backend/jail/jail.h"
#include "workspace/workspace.h"

/* The kernel leaves folders in an overlay's work folder that not even `rm -r` could enter. */
void sbx_layers_unlock(const struct sbx_workspace *workspace);

/* Only a file system can limit space, and only one in memory can be made without root. So with a
 * disk limit the overlays write to the jail's memory. The upper folders are links to there while it
 * lives, and become copies when it has ended. */
int sbx_layers_check_limit(const struct sbx_workspace *workspace, const json_t *policy,
                           struct sbx_error *err);
int sbx_layers_link(const struct sbx_workspace *workspace, const struct sbx_root *root, int memory,
                    struct sbx_error *err);
int sbx_layers_save(const struct sbx_workspace *workspace, const struct sbx_root *root, int memory,
                    struct sbx_error *err);
/* Copies the folder `name` of the jail's memory exactly. */
int sbx_layers_copy_out(int memory, const char *name, const char *to, struct sbx_error *err);

/* Makes an overlay's two folders for the jail's user. What an earlier jail wrote stays. */
int sbx_layers_ready_upper(const char *upper, const char *work, struct sbx_error *err);
