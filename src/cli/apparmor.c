#include <ctype.h>
#include <string.h>

#include "base/path.h"
#include "base/system.h"
#include "cli/integration.h"

#define PACKAGED "sbx \"/usr"

extern const char sbx_apparmor_profile[]; /* the .deb's */

void sbx_add_apparmor_profile(struct sbx_buf *out)
{
    SBX_AUTO_FREE char *guest = sbx_known_folder(SBX_FOLDER_GUEST);
    SBX_AUTO_FREE char *ours = sbx_path_parent(guest);
    SBX_AUTO_FREE char *lib = sbx_path_parent(ours);
    SBX_AUTO_FREE char *prefix = sbx_path_parent(lib);
    const char *packaged = strstr(sbx_apparmor_profile, PACKAGED);
    sbx_buf_add(out, sbx_apparmor_profile, (size_t)(packaged - sbx_apparmor_profile));
    sbx_buf_add_text(out, "sbx-local \"");
    /* AppArmor reads the path as a pattern. */
    for (const unsigned char *c = (const unsigned char *)prefix; c && *c; c++)
        sbx_buf_printf(out, isalnum(*c) || strchr("/._-", *c) ? "%c" : "\\%03o", *c);
    sbx_buf_add_text(out, packaged + strlen(PACKAGED));
}
