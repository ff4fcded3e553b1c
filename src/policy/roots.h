/* Which of the host's files may go into a sandbox. */
#pragma once

#include "base/json.h"

/* Absolute: ~ is the home folder, and a relative path starts at `base`, or at the current folder if
 * that is NULL. */
char *sbx_host_path(const char *text, const char *base);

/* `roots` is an array of folders, or NULL to allow any. Both sides are judged with their links
 * resolved, and a path that does not exist by its nearest parent that does, so that a refusal
 * says nothing about what is outside. */
bool sbx_roots_allow(const json_t *roots, const char *path);

/* For paths that are resolved already. No folders hold nothing. */
bool sbx_lies_in_any(const char *path, const json_t *folders);
