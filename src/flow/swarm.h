/* The changes of a sandbox's children, taken together. Only what a child did itself can overlap,
 * not what it was born with or what git ignores. */
#pragma once

#include "flow/apply.h"

/* For a parent, sets overlaps[]{path, sandboxes[]} in `result`: the paths that several of its
 * children have changed. For a child, those that it shares with its siblings. */
int sbx_add_overlaps(const struct sbx_context *context, const char *id, json_t *result,
                     struct sbx_error *err);

/* Applies the changes of the children that `chosen` names, or with NULL of those that are running,
 * but for the paths that overlap or conflict. Sets what sbx_apply() does, with `sandbox` in each
 * change, and conflicts[]{path, reason, sandboxes[]}. */
int sbx_apply_children(const struct sbx_context *context, const char *parent, const json_t *chosen,
                       struct sbx_apply_request request, json_t *result, struct sbx_error *err);
