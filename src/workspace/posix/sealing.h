/* Makes layers (workspace/layer_store.h). The caller has locked the store, and nothing is running
 * on the folders. */
#pragma once

#include "workspace/layer_store.h"

struct sbx_sealing {
    const char *home;
    json_t *holding;  /* gets the new layers */
    const char *file; /* if set, it has the holding, and is right at every moment */
};

/* Refuses a home whose file system cannot hold layers, and a part that has too many. */
int sbx_sealing_check(const char *home, const json_t *holding, struct sbx_error *err);

/* Moves an overlay's upper folder to the top of the part's layers, whatever its size, and leaves an
 * empty one in its place. */
int sbx_seal_upper(const struct sbx_sealing *sealing, const char *part, const char *upper,
                   struct sbx_error *err);

/* The space that the holding's layers take. */
int64_t sbx_holding_size(const char *home, const json_t *holding);
