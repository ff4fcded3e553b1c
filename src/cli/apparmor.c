#include <ctype.h>
#include <string.h>

#include "base/path.h"
#include "base/system.h"
#include "cli/integration.h"

#define PACKAGED "sbx \"/usr/bin"

extern const char sbx_apparmor_profile[]; /* the .deb's */

void sbx_add_apparmor_profile(struct sbx_buf *out)
{
    SBX_AUTO_FREE char *executable = sbx_own_executable();
    SBX_AUTO_FREE char *folder = sbx_path_parent(executable);
    const char *packaged = strstr(sbx_apparmor_profile, PACKAGED);
    sbx_buf_add(out, sbx_apparmor_profile, (size_t)(packaged - sbx_apparmor_profile));
    sbx_buf_add_text(out, "sbx-local \"");
    /* AppArmor reads the path as a pattern. */
    for (const unsigned char *c = (const unsigned char *)folder; c && *c; c++)
        sbx_buf_printf(out, isalnum(*c) || strchr("/._-", *c) ? "%c" : "\\%03o", *c);
    sbx_buf_add_text(out, packaged + strlen(PACKAGED));
}
