/* The first few of many paths, for a sentence. */
#pragma once

#include "base/buf.h"

/* Starts zeroed. */
struct sbx_shortlist {
    struct sbx_buf text;
    size_t count;
};

#define SBX_AUTO_SHORTLIST SBX_AUTO(sbx_shortlist_free)
void sbx_shortlist_free(struct sbx_shortlist *list);
void sbx_shortlist_add(struct sbx_shortlist *list, const char *path);
/* "a, b and 7 more". Once, after the last has been added. */
const char *sbx_shortlist_finish(struct sbx_shortlist *list);
