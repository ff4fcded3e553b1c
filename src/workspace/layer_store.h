/* Sealed layers: folders that took a sandbox's writes, and that nothing changes any more. Any
 * number of sandboxes and checkpoints can lie on one, as SBX_HOME/layers/ID.
 *
 * Each user has a holding, a JSON file {schema, parts: {PART: [ID…]}} with the top layer first. A
 * layer's references are counted from the holdings and never stored, so no kill leaves a count
 * wrong. */
#pragma once

#include "base/file_tree.h"

#define SBX_LAYERS_FOLDER "layers"
#define SBX_CHECKPOINTS_FOLDER "checkpoints"
/* The holding of a live sandbox's folder, or of a workspace's. */
#define SBX_HOLDING_FILE "layers.json"

enum {
    SBX_LAYERS_SCHEMA = 1,
    SBX_MOST_LAYERS = 32 /* of one part; they are flattened long before */
};

/* A holding without layers. */
json_t *sbx_holding_new(void);
int sbx_holding_read(const char *file, json_t **out, struct sbx_error *err);
/* SBX_NOT_FOUND if one of its layers has gone. */
int sbx_holding_write(const char *home, const char *file, const json_t *holding,
                      struct sbx_error *err);

/* NULL if the part has no layers. `holding` may be NULL too. */
json_t *sbx_holding_part(const json_t *holding, const char *part);
/* Copies `stack`; NULL removes the part. */
int sbx_holding_set_part(json_t *holding, const char *part, const json_t *stack,
                         struct sbx_error *err);
/* Makes the new layer at `path` the part's only one. */
int sbx_seal_alone(json_t *holding, const char *part, const char *path, struct sbx_error *err);
/* The resolved paths of the part's layers, top first. */
int sbx_holding_paths(const char *home, const json_t *holding, const char *part,
                      struct sbx_names *paths, struct sbx_error *err);

/* Puts the part's layers below `stack`, which may be no folder yet. */
int sbx_holding_open(const char *home, const json_t *holding, const char *part,
                     struct sbx_folder *stack, struct sbx_error *err);

/* Keeps the collector away from layers that no holding names yet. */
int sbx_layers_lock(const char *home, struct sbx_file_lock **lock, struct sbx_error *err);
/* The path for a new layer, whose name is its id. */
char *sbx_layer_new_path(const char *home);
/* Removes the layers that nothing holds, and adds their ids to `removed` unless that is NULL. */
int sbx_layers_collect(const char *home, json_t *removed, struct sbx_error *err);
