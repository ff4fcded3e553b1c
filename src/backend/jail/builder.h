/* What hollow.c and builder.c share. */
#pragma once

#include "backend/jail/hollow.h"
#include "backend/jail/idmap.h"
#include "backend/jail/site.h"

struct sbx_builder {
    const struct sbx_root *plan;
    struct sbx_furniture *out;
    struct sbx_site site;
    struct sbx_idmap idmap; /* for when the site is for another user */
    size_t index;           /* of the place in hand */
};

/* In the init's namespaces, with the host's /proc as the current folder. Makes only system calls.
 * False, with errno, on failure. */
bool sbx_builder_run(struct sbx_builder *self);
