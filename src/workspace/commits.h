/* Commits come back as they would from a stranger's server: a confined git packs them into a
 * bundle, and the host's git checks every object in it before it takes any. */
#pragma once

#include "workspace/changes.h"
#include "workspace/git.h"

/* [{ref, commit}]: the sandbox's branches, tags and HEAD that lead to something which no ref of the
 * host does, under the names that they would get there. */
int sbx_find_commits(const struct sbx_workspace_store *store, const struct sbx_cancel *cancel,
                     json_t **commits, struct sbx_error *err);

const struct sbx_part *sbx_part_with_git(const struct sbx_workspace_store *store);
/* One a line. */
int sbx_list_host_tips(const struct sbx_git *git, struct sbx_buf *tips, struct sbx_error *err);

/* Makes and checks the bundle, writing nothing to the host's repository. */
int sbx_bundle_commits(const struct sbx_workspace_store *store, const json_t *commits,
                       const struct sbx_apply_request *request, struct sbx_error *err);
int sbx_import_commits(const struct sbx_workspace_store *store, const json_t *commits,
                       struct sbx_error *err);
