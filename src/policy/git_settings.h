/* git's settings hold tokens in URLs and headers, and helpers to run, so a sandbox gets copies with
 * only what makes commits the user's own. Conditional includes are kept, for git to decide on. */
#pragma once

#include "base/buf.h"

struct sbx_git_sharing {
    const char *host_home; /* these two may be NULL */
    const char *system_file;
    const char *named_files; /* the sandbox's folder for the files that the settings name */
    /* `path` is in that folder, or starts with ~/. */
    void (*add_file)(void *context, const char *path, const char *text);
    void *context;
};

void sbx_share_git_settings(const struct sbx_git_sharing *sharing);
/* To be passed on with them. Ends with NULL. */
extern const char *const sbx_git_identity_variables[];

/* Adds to `out` the settings in the text of a git config file that a sandbox may have. A file
 * that it names gets the name that `copy_file` returns, which is freed; NULL leaves it out. */
void sbx_filter_git_settings(const char *text,
                             char *(*copy_file)(void *context, const char *path, bool is_settings),
                             void *context, struct sbx_buf *out);
