/* The folders outside its workspace that a Linux sandbox keeps in a checkpoint or a fork: its home
 * folder, /tmp and /var/tmp. They are in memory until they have layers, and overlays from then on.
 * On an image, it keeps its whole root instead. */
#pragma once

#include "backend/jail/hollow.h"
#include "backend/linux/sight.h"

enum {
    SBX_KEPT_FOLDERS = 3
};

/* Starts zeroed, and must last as long as the plan. */
struct sbx_kept {
    struct sbx_names layers[SBX_KEPT_FOLDERS];
};

void sbx_kept_free(struct sbx_kept *kept);

/* Gives the plan's places the layers of the sandbox's origin. */
int sbx_kept_plan(const struct sbx_boot *boot, struct sbx_sight *sight, struct sbx_kept *kept,
                  struct sbx_error *err);

/* Refuses if the disk has no room for what is in the jail's `memory`. */
int sbx_kept_check_room(const struct sbx_boot *boot, int memory, struct sbx_error *err);
/* When the jail has gone. */
int sbx_kept_seal(const struct sbx_boot *boot, const struct sbx_sight *sight, int memory,
                  json_t *origin, struct sbx_error *err);

/* What is left of the disk limit beside the origin's layers, in MiB; 0 if there is no limit. */
int64_t sbx_kept_disk_allowance(const char *home, const struct sbx_spec *spec);
