/* For code that is POSIX-only anyway. */
#pragma once

#include "base/file_tree.h"

/* The extended attribute, set to "y", of an overlay's folder that hides those below it. */
#define SBX_OPAQUE_MARK "user.overlay.opaque"
/* Of this layer alone. */
bool sbx_has_opaque_mark(const struct sbx_folder *layer);
/* The topmost layer that mentions the name, or else the lowest. */
const struct sbx_folder *sbx_layer_with(const struct sbx_folder *stack, const char *name);

/* An ordinary file, for reading. */
int sbx_open_in(const struct sbx_folder *folder, const char *name);
