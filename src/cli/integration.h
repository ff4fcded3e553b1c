/* The files that make sbx at home on a system. Packages hold them, and `sbx help` prints them. */
#pragma once

#include "base/buf.h"

/* sbx(1), in roff. */
void sbx_add_man_page(struct sbx_buf *out);

/* False if there are none for that shell. */
bool sbx_add_completions(struct sbx_buf *out, const char *shell);

/* Lets the sbx that is running make user namespaces, where AppArmor restricts them. */
void sbx_add_apparmor_profile(struct sbx_buf *out);
