/* The host's half of wire/wine_shortcuts.h. */
#pragma once

#include "base/buf.h"

enum {
    SBX_SHORTCUTS_VERSION = 1 /* raise it when they change, so that the prefix is built again */
};

/* Lines for the end of `registry`, a prefix's system.reg. None if Wine found no time zone. */
void sbx_wine_add_shortcuts(const char *registry, struct sbx_buf *out);
