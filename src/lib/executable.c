/* A supervisor is the sbx executable, and the guest lies beside that, so the library must find it.
 */
#include <string.h>

#include "base/hosted.h"
#include "base/path.h"
#include "base/program.h"
#include "base/system.h"
#include "base/text.h"
#include "lib/library.h"

/* Where sbx is, up to a line's end. Linked statically, this code has no file of its own to start
 * from, so installing rewrites the section (packaging/install-library.cmake). */
__attribute__((section(".sbxpath"))) static const volatile char installed[SBX_PATH_ROOM] =
    SBX_BUILT_EXECUTABLE;

static char *as_installed(void)
{
    SBX_AUTO_BUF struct sbx_buf path = {0};
    for (size_t i = 0; i < sizeof installed && installed[i] && installed[i] != '\n'; i++)
        sbx_buf_add_char(&path, installed[i]);
    return sbx_buf_take(&path);
}

static char *near(const char *file, const char *way)
{
    SBX_AUTO_FREE char *resolved = NULL;
    if (sbx_path_resolve(file, &resolved, NULL) < 0)
        return NULL;
    SBX_AUTO_FREE char *folder = sbx_path_parent(resolved);
    SBX_AUTO_FREE char *there = sbx_path_join(folder, way);
    return sbx_path_join(there, sbx_executable_name);
}

/* Other programs are called sbx too, and they have no guest. Takes `candidate`. */
static bool adopt(char *candidate)
{
    static char *chosen; /* for good */
    SBX_AUTO_FREE char *owned = candidate;
    SBX_AUTO_FREE char *resolved = NULL;
    struct sbx_file_info info;
    if (sbx_path_resolve(candidate, &resolved, NULL) < 0 ||
        sbx_file_info(resolved, &info, NULL) < 0 || info.kind != SBX_FILE)
        return false;
    SBX_AUTO_FREE char *guest = sbx_guest_folder_of(resolved);
    if (!sbx_exists(guest))
        return false;
    chosen = SBX_TAKE(resolved);
    sbx_become_hosted(chosen);
    return true;
}

/* A shared library moves with its installation; a program that has the static one may bring sbx. */
static bool search(void)
{
    SBX_AUTO_FREE char *file = sbx_library_file();
    return adopt(near(file, "")) || adopt(near(file, "../bin")) || adopt(as_installed()) ||
           adopt(sbx_program_on_path("sbx"));
}

int sbx_library_prepare(struct sbx_error *err)
{
    static struct sbx_mutex mutex;
    SBX_LOCKED(&mutex);
    if (sbx_hosted_executable())
        return 0;
    json_object_seed(sbx_random()); /* or jansson would open a file that a child could inherit */
    char *named = sbx_environment("SBX_EXECUTABLE");
    if (named ? adopt(named) : search())
        return 0;
    sbx_fail(err, SBX_UNSUPPORTED, "%s",
             named ? "SBX_EXECUTABLE does not name an sbx that has its guest"
                   : "libsbx cannot find the sbx executable");
    return sbx_hint(err, "install sbx whole, and put it on PATH or its path in SBX_EXECUTABLE");
}
