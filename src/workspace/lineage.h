/* A workspace that starts with another's files, or that has been sealed and goes on.
 *
 * An origin has these parts for `files`, and likewise for `git`:
 *
 *   files          the layers of an overlay, or of the empty workspace
 *   files.copy     instead, a copy of a copy: one layer, which is copied again and never mounted
 *   files.ledger   the ledger, as a file
 *
 * and `workspace`, some keys of the record. The workspace's own holding has the first two, and
 * `birth`: the files as it was given them. */
#pragma once

#include "workspace/layer_store.h"
#include "workspace/store.h"

#define SBX_BIRTH_PART "birth"

struct sbx_part_name {
    char text[24];
};
struct sbx_part_name sbx_copy_part(const struct sbx_part *part);
struct sbx_part_name sbx_ledger_part(const struct sbx_part *part);

/* The folder that sbx keeps this store in. */
char *sbx_home_of_store(const char *store);
/* An empty one if the store has none. */
int sbx_store_holding(const char *store, json_t **out, struct sbx_error *err);
/* The sandbox's side of a part, with any layers below it. */
int sbx_part_open(const struct sbx_part *part, struct sbx_folder *out, struct sbx_error *err);

/* The rest are steps of sbx_workspace_prepare(), which do nothing without an origin. */

/* Sets in a new record what the origin decides, which may include its `mode`. */
int sbx_inherit_record(const struct sbx_workspace_request *request, const char *store,
                       json_t *record, struct sbx_error *err);
/* Part of that: has the store hold the origin's layers. */
int sbx_hold_inherited(const struct sbx_workspace_request *request, const char *store,
                       struct sbx_error *err);
/* Adds to `hidden` what the layers hold under names that their maker was not denied. */
int sbx_find_denied_in_layers(const struct sbx_workspace_request *request, json_t *record,
                              struct sbx_names *hidden, struct sbx_error *err);
/* For a part whose folder is new and empty. */
int sbx_inherit_part(const struct sbx_workspace_request *request, struct sbx_part *part,
                     struct sbx_error *err);
/* Puts the part's layers into its mount. */
int sbx_lay_mount(const struct sbx_workspace_request *request, const struct sbx_part *part,
                  struct sbx_mount *mount, struct sbx_error *err);

/* Copies a copy and its ledger, into a folder that is empty and a file that is not there. */
int sbx_clone_copy(const struct sbx_part *part, const char *from, const char *from_ledger,
                   const char *to, const char *to_ledger, struct sbx_error *err);
int sbx_clone_file(const char *from, const char *to, struct sbx_error *err);
