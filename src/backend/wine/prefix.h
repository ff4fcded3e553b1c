/* The base prefix: a clean Windows tree that every sandbox overlays. It lives in the cache, as
 * wine/KEY/, where the key changes with its name and with its shortcuts. */
#pragma once

#include "backend/backend.h"
#include "backend/wine/install.h"
#include "base/fs.h"
#include "base/sha256.h"

/* Starts zeroed. */
struct sbx_prefix {
    char *name;
    char *path;
    char version[40];
    struct sbx_file_lock *in_use; /* keeps `sbx gc` away */
};

void sbx_prefix_release(struct sbx_prefix *prefix);

/* Builds it if need be, or waits for whoever is building it. */
int sbx_prefix_acquire(const struct sbx_wine *wine, const struct sbx_boot *boot,
                       struct sbx_prefix *prefix, struct sbx_error *err);
/* Changes with Wine, with our recipe and with the user. Checkpoints lie on any prefix of this name,
 * as each has a registry of its own. */
char *sbx_prefix_name(const struct sbx_wine *wine);
/* Where it is or will be. */
char *sbx_prefix_path(const struct sbx_wine *wine, const char *cache);

/* The same for every prefix that this sbx would build, with any Wine and for any user. */
struct sbx_sha256 sbx_prefix_recipe(void);

/* Entries of struct sbx_backend. */
int sbx_prefix_make(const struct sbx_boot *boot, json_t **result, struct sbx_error *err);
int sbx_prefix_prune(const char *cache, json_t *removed, struct sbx_error *err);
