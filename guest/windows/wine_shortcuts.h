/* The guest's half of wire/wine_shortcuts.h. */
#pragma once

#include "base/error.h"

/* False in a checkpoint, in a pod and on Windows. */
bool has_wine_shortcuts(void);

/* Once the boot's processes all run, as each writes down the name of the zone that it found. */
int remove_wine_shortcuts(struct sbx_error *err);
