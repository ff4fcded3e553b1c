#include "backend/wine/doctor.h"

#include <glob.h>

#include "backend/jail/slirp.h"
#include "backend/wine/prefix.h"
#include "base/clock.h"
#include "base/path.h"
#include "base/system.h"
#include "base/text.h"

enum {
    TRIAL_TIMEOUT_MS = 20000
};

static int check_x_server(struct sbx_error *err)
{
    if (sbx_exists("/usr/bin/Xvfb"))
        return 0;
    sbx_fail(err, SBX_UNSUPPORTED, "Xvfb is not installed");
    return sbx_hint(err, "run `sudo apt-get install xvfb`");
}

int sbx_wine_check_guest(struct sbx_error *err)
{
    static const char *const names[] = {"sbx-guest.exe", "sbx-wine-init"};
    SBX_AUTO_FREE char *folder = sbx_known_folder(SBX_FOLDER_GUEST);
    for (size_t i = 0; i < SBX_COUNT(names); i++) {
        SBX_AUTO_FREE char *path = sbx_path_join(folder, names[i]);
        if (!sbx_exists(path)) {
            sbx_fail(err, SBX_INTERNAL, "%s is missing", path);
            return sbx_hint(err, "keep sbx's bin and lib folders together, or run `make` again");
        }
    }
    return 0;
}

int sbx_wine_check_programs(struct sbx_error *err)
{
    struct sbx_wine wine;
    return sbx_wine_find(&wine, err) < 0 || check_x_server(err) < 0 ? -1
                                                                    : sbx_wine_check_guest(err);
}

void sbx_wine_note_unused_settings(struct sbx_spec *spec)
{
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach((json_t *)spec->windows_sandbox, key, value)
        json_array_append_new(spec->notes, sbx_json_format("%s has no effect on Wine.", key));
}

static int check_32_bit(struct sbx_error *err)
{
    glob_t found = {0};
    bool present =
        glob("/usr/lib*/{,*-linux-gnu/}wine/i386-windows/ntdll.dll", GLOB_BRACE, NULL, &found) == 0;
    globfree(&found);
    if (present)
        return 0;
    sbx_fail(err, SBX_UNSUPPORTED, "Wine cannot run 32-bit programs");
    return sbx_hint(err, "run `sudo dpkg --add-architecture i386 && sudo apt-get update && "
                         "sudo apt-get install wine32:i386`");
}

/* For real: settings alone do not tell whether namespaces and overlays work. */
static int try_jail(struct sbx_error *err)
{
    SBX_AUTO_FREE char *folder =
        sbx_format("/tmp/sbx-doctor-%016llx", (unsigned long long)sbx_random());
    SBX_AUTO_FREE char *base = sbx_path_join(folder, "base");
    struct sbx_jail_plan plan = {
        .base = base,
        .scratch = folder,
        .arguments =
            (const char *[]){"--bind", SBX_JAIL_WRITABLE, "/trial", "touch", "/trial/file", NULL},
    };
    if (sbx_make_folder(folder, err) < 0)
        return -1;
    int status = sbx_jail_make_folder(base, err) < 0
                     ? -1
                     : sbx_jail_run(plan, sbx_deadline_in(TRIAL_TIMEOUT_MS), NULL, NULL, err);
    sbx_remove_tree(folder, NULL);
    return status;
}

static const struct {
    const char *name;
    int (*check)(struct sbx_error *err);
    const char *when_well;
    enum sbx_check_status otherwise;
} table[] = {
    {"programs", sbx_wine_check_programs, "Wine, Xvfb and sbx's guest are installed",
     SBX_CHECK_FAILED},
    {"32-bit", check_32_bit, "Wine has its 32-bit half", SBX_CHECK_WARNING},
    {"confinement", try_jail, "a trial ran in namespaces, on an overlay, under seccomp",
     SBX_CHECK_FAILED},
    {"network", sbx_slirp_probe, "slirp4netns and /dev/net/tun are there for --network on",
     SBX_CHECK_WARNING},
};

void sbx_wine_diagnose(const char *cache, json_t *checks)
{
    for (size_t i = 0; i < SBX_COUNT(table); i++) {
        struct sbx_error err;
        if (table[i].check(&err) == 0)
            sbx_add_check(checks, table[i].name, SBX_CHECK_OK, table[i].when_well, NULL);
        else
            sbx_add_check(checks, table[i].name, table[i].otherwise, err.message, err.hint);
    }
    struct sbx_wine wine;
    SBX_AUTO_FREE char *prefix =
        sbx_wine_find(&wine, NULL) == 0 ? sbx_prefix_path(&wine, cache) : NULL;
    if (prefix)
        sbx_add_check(checks, "base prefix", SBX_CHECK_OK,
                      sbx_exists(prefix) ? prefix : "the first start will build it (about 1 GB)",
                      NULL);
}
