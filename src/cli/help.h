/* Help and the reference page, made from the tables of operations and settings. */
#pragma once

#include "ops/op.h"

/* `topic` is a command, "settings", "reference" (Markdown, for docs/), NULL for the overview,
 * or a file of cli/integration.h: "man", "bash", "zsh", "fish", "apparmor". */
int sbx_help(const char *topic, struct sbx_buf *out, struct sbx_error *err);
