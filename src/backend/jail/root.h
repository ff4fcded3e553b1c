/* What a hollow jail's root is to hold, as a list. */
#pragma once

#include <sys/types.h>

#include "base/fs.h"

enum sbx_place_kind {
    SBX_PLACE_SCRATCH, /* an empty, writable folder in memory */
    SBX_PLACE_SYSTEM,  /* the host's, read-only */
    SBX_PLACE_SEALED,  /* likewise, and the sockets and pipes in it lead nowhere */
    SBX_PLACE_SHARED,  /* the host's, writable */
    SBX_PLACE_OVERLAY, /* the host's, with writes going to `upper` */
    SBX_PLACE_DEVICE,
    SBX_PLACE_TERMINALS,
    SBX_PLACE_LINK,   /* to `source`, unless something has that name */
    SBX_PLACE_TEXT,   /* a file that holds `source` */
    SBX_PLACE_COPY,   /* of the host's file */
    SBX_PLACE_EMPTY,  /* over what is there, if anything: an empty folder or file */
    SBX_PLACE_DENIED, /* likewise, and nobody may open it */
};

enum sbx_place_trait {
    SBX_PLACE_AS_OWNER = 1, /* under root, what the source's owner owns is the jail user's */
    SBX_PLACE_FRESH = 2,    /* sbx_hollow_refresh() shows the host's edits to it */
};

/* Paths are absolute and pass through no link: none is followed. */
struct sbx_place {
    enum sbx_place_kind kind;
    const char *target;
    const char *source;
    uint64_t traits;
    const char *upper; /* with `work`; if NULL, writes go to memory */
    const char *work;
    /* Borrowed. They lie on the source of an overlay or a sealed place, top first. A scratch folder
     * that has them is an overlay on nothing else. */
    struct sbx_names layers;
};

/* Starts zeroed. After a failed allocation it ignores additions and sets `failed`. */
struct sbx_root {
    struct sbx_place *places; /* in the order of building: a folder before what is in it */
    size_t count;
    bool failed;
};

void sbx_root_free(struct sbx_root *root);
/* Copies the strings. A NULL source is the target itself. Of two with one target, the later is on
 * top, and what hides is on top of everything. */
void sbx_root_add(struct sbx_root *root, struct sbx_place place);
/* The topmost entry that `path` lies in, among those that are mounted; NULL if there is none. */
const struct sbx_place *sbx_root_find(const struct sbx_root *root, const char *path);
/* Whether the host's file with this path can be seen at the same path. */
bool sbx_root_shows(const struct sbx_root *root, const char *path);
