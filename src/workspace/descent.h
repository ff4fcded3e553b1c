/* Forks start with the same changes, and each can apply them. What one has applied must then be no
 * conflict for the others, so a change is also judged by the versions that it descends from: the
 * sandbox's files at its birth and at each sealing.
 *
 * The family's first sandbox keeps applied.ledger in its store. An entry there says that a version
 * of a file, or one that descends from it, went to the host, and what the host had then. */
#pragma once

#include "workspace/scan.h"

/* For a visit to the store's files; does nothing if it has no layers. */
int sbx_descent_begin(const struct sbx_workspace_store *store, struct sbx_visit *visit,
                      struct sbx_error *err);
void sbx_descent_free(struct sbx_descent **descent);

/* `host` and `own` are the folders that hold the change's path. */

/* Whether the host has this from a relative, or has what the relative made of it. */
bool sbx_is_delivered(const struct sbx_visit *visit, const struct sbx_folder *own,
                      const struct sbx_change *change);
/* Whether the host has just what the sandbox once had, so that replacing it loses nothing. */
bool sbx_host_has_ancestor(const struct sbx_visit *visit, const struct sbx_folder *host,
                           const struct sbx_change *change);
/* Whether the sandbox was born with this change. */
bool sbx_is_inherited(const struct sbx_visit *visit, const struct sbx_folder *own,
                      const struct sbx_change *change);

/* When a path has been applied, and the host has `stamp` there. */
void sbx_note_delivery(const struct sbx_visit *visit, const char *path,
                       const struct sbx_stamp *stamp);
int sbx_save_deliveries(const struct sbx_visit *visit, struct sbx_error *err);

/* Whether an overlay's layers decide what is at this path, rather than leave it to the host. */
bool sbx_layers_decide(const struct sbx_folder *layers, const char *path);
