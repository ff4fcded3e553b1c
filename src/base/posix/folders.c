/* Apart from the rest of system.h, because the static guest cannot link the user database. */
#include <pwd.h>
#include <unistd.h>

#include "base/hosted.h"
#include "base/path.h"
#include "base/system.h"
#include "base/text.h"

static char *home_folder(void)
{
    char *home = sbx_environment("HOME");
    struct passwd entry;
    struct passwd *found = NULL;
    char strings[4096];
    if (!home && getpwuid_r(getuid(), &entry, strings, sizeof strings, &found) == 0 && found)
        home = sbx_copy(found->pw_dir);
    return home;
}

static char *xdg_folder(const char *variable, const char *under_home)
{
    SBX_AUTO_FREE char *base = sbx_environment(variable);
    if (base && sbx_path_is_absolute(base))
        return sbx_path_join(base, "sbx");
    SBX_AUTO_FREE char *home = home_folder();
    return sbx_path_join(home, under_home);
}

char *sbx_known_folder(enum sbx_known_folder which)
{
    switch (which) {
    case SBX_FOLDER_HOME:
        return home_folder();
    case SBX_FOLDER_CONFIG:
        return xdg_folder("XDG_CONFIG_HOME", ".config/sbx");
    case SBX_FOLDER_STATE:
        return xdg_folder("XDG_STATE_HOME", ".local/state/sbx");
    case SBX_FOLDER_CACHE:
        return xdg_folder("XDG_CACHE_HOME", ".cache/sbx");
    case SBX_FOLDER_GUEST:
        break;
    }
    SBX_AUTO_FREE char *executable = sbx_own_executable();
    return sbx_guest_folder_of(executable);
}

char *sbx_guest_folder_of(const char *executable)
{
    SBX_AUTO_FREE char *folder = sbx_path_parent(executable);
    if (executable && sbx_ends_with_any_case(executable, "/" SBX_WHOLE_PROGRAM))
        return sbx_path_join(folder, "guest");
    SBX_AUTO_FREE char *prefix = sbx_path_parent(folder);
    return sbx_path_join(prefix, "lib/sbx/guest");
}

char *sbx_whole_program_of(const char *front)
{
    SBX_AUTO_FREE char *bin = sbx_path_parent(front);
    SBX_AUTO_FREE char *prefix = sbx_path_parent(bin);
    return sbx_path_join(prefix, SBX_WHOLE_PROGRAM);
}

static bool is_front_of(const char *front, const char *whole)
{
    SBX_AUTO_FREE char *its_whole = sbx_whole_program_of(front);
    return sbx_equal(sbx_path_name(front), "sbx") && sbx_equal(its_whole, whole);
}

bool sbx_is_same_sbx(const char *one, const char *other)
{
    return sbx_equal(one, other) || is_front_of(one, other) || is_front_of(other, one);
}
