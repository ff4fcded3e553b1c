/* A Wine sandbox's layers lie on the base prefix, and hold its registry as Wine's own files. */
#pragma once

#include "backend/wine/prefix.h"

/* sbx_prefix_name() for the Wine that is installed now. */
char *sbx_wine_name_base(void);

/* Those that the sandbox starts with. Fails if they were made on another base. */
int sbx_wine_find_layers(const struct sbx_boot *boot, const struct sbx_prefix *prefix,
                         struct sbx_names *layers, struct sbx_error *err);

int sbx_wine_check_seal(const struct sbx_boot *boot, const struct sbx_prefix *prefix,
                        struct sbx_error *err);
/* Has sbx-wine-init end every process. False unless Wine's server left in good order. */
bool sbx_wine_halt(int init);
/* When the jail has gone. */
int sbx_wine_seal(const struct sbx_boot *boot, json_t *origin, struct sbx_error *err);
