/* What a path on a command line stands for. By its text alone: links are not followed. */
#pragma once

#include "policy/risk.h"

/* Adds the path, absolute and with slashes. False if it depends on a variable, or on a `folder`
 * that is NULL; what it adds then is only the end. */
bool sbx_locate(const struct sbx_scene *scene, const char *folder, const char *word,
                struct sbx_buf *out);

/* These take such a path. */

/* A drive, the root, a home or a system folder, or all that is in one. */
bool sbx_is_root(const struct sbx_scene *scene, const char *path);
bool sbx_is_disk(const char *path);
bool sbx_is_shell_profile(const char *path);
bool sbx_is_agent_setting(const char *path);
/* Whether a change at or below it is made on the host itself. With NULL, whether any can be. */
bool sbx_reaches_host(const struct sbx_scene *scene, const char *path);
