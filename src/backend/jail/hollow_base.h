/* A hollow jail whose root is an overlay of given folders, and writable all over. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Where its writes are in the jail's memory, if they go there. */
#define SBX_HOLLOW_BASE_UPPER "root-upper"

enum {
    SBX_HOLLOW_MOST_LOWERS = 33 /* an image, and the most layers that can lie on it */
};

/* The folders are the jail's user's. */
struct sbx_hollow_base {
    const char *lowers[SBX_HOLLOW_MOST_LOWERS]; /* from the top down */
    size_t lower_count;
    const char *upper; /* with `work`; if NULL, writes go to memory */
    const char *work;
    bool is_for_another; /* we are root, and the jail's user is: */
    unsigned uid;
    unsigned gid;
};

/* In the init: mounts it on SBX_HOLLOW_ROOT. False, with errno, on failure. */
bool sbx_hollow_mount_base(const struct sbx_hollow_base *base);
