/* The first resort of sbx_replace_file(). */
#pragma once

#include "base/buf.h"

/* Makes a new file that has no name until it is whole, so that a kill leaves no draft. False, with
 * nothing made, for whatever reason. */
bool sbx_create_whole_file(const char *path, const struct sbx_buf *contents);
