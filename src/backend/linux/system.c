/* What every Linux sandbox has, whatever its policy. */
#include <sys/stat.h>

#include "backend/linux/sight.h"
#include "base/fs.h"
#include "base/path.h"
#include "base/text.h"

enum {
    LARGEST_COPY = 32 << 10
};

static const char *const installed[] = {
    "/usr",
    "/bin",
    "/sbin",
    "/lib",
    "/lib32",
    "/lib64",
    "/libx32",
    "/nix/store",
    "/sys/devices/system/cpu",
    "/etc/ssl/certs",
    "/etc/ssl/openssl.cnf",
    "/etc/pki/ca-trust",
    "/etc/pki/tls/certs",
    "/etc/maven/m2.conf",
    "/etc/maven/logging",
};

/* What programs need of /etc. The rest names the host, its users and their servers. */
static const char *const in_etc[] = {
    "alternatives", "crypto-policies", "debian_version", "fonts",     "java-*",   "ld.so.cache",
    "localtime",    "mime.types",      "os-release",     "protocols", "services", NULL,
};

/* Settings, with tokens in them, that `npm config --global` keeps among the programs. */
static const char *const private_files[] = {"/usr/etc/npmrc", "/usr/local/etc/npmrc"};

/* An image has its own. */
static const struct sbx_place made_up[] = {
    {SBX_PLACE_SCRATCH, "/tmp"},
    {SBX_PLACE_SCRATCH, "/var/tmp"},
    {SBX_PLACE_LINK, "/etc/mtab", "/proc/self/mounts"},
    {SBX_PLACE_TEXT, "/etc/group", "root:x:0:\nuser:x:1000:\nnogroup:x:65534:\n"},
    {SBX_PLACE_TEXT, "/etc/nsswitch.conf", "hosts: files dns\n"},
};

static const struct sbx_place devices_and_names[] = {
    {SBX_PLACE_SCRATCH, "/dev/shm"},
    {SBX_PLACE_DEVICE, "/dev/full"},
    {SBX_PLACE_DEVICE, "/dev/null"},
    {SBX_PLACE_DEVICE, "/dev/random"},
    {SBX_PLACE_DEVICE, "/dev/tty"},
    {SBX_PLACE_DEVICE, "/dev/urandom"},
    {SBX_PLACE_DEVICE, "/dev/zero"},
    {SBX_PLACE_TERMINALS, "/dev/pts"},
    {SBX_PLACE_LINK, "/dev/ptmx", "pts/ptmx"},
    {SBX_PLACE_LINK, "/dev/fd", "/proc/self/fd"},
    {SBX_PLACE_LINK, "/dev/stdin", "/proc/self/fd/0"},
    {SBX_PLACE_LINK, "/dev/stdout", "/proc/self/fd/1"},
    {SBX_PLACE_LINK, "/dev/stderr", "/proc/self/fd/2"},
    {SBX_PLACE_TEXT, "/etc/hosts", "127.0.0.1 localhost sandbox\n::1 localhost\n"},
    {SBX_PLACE_TEXT, "/etc/resolv.conf", "nameserver 10.0.2.3\n"}, /* slirp4netns' forwarder */
};

/* A mount costs more than such a copy, and is as deaf to the file being replaced. */
static bool is_small_public_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_mode & S_IROTH &&
           status.st_size <= LARGEST_COPY;
}

static void show(struct sbx_sight *sight, const char *path)
{
    SBX_AUTO_FREE char *resolved = sbx_sight_follow(sight, path);
    if (!resolved || sbx_root_shows(&sight->root, resolved))
        return;
    /* In a folder of another place, such as the home, a copy could be written to. */
    bool copies = sbx_starts_with(resolved, "/etc/") && !sbx_root_find(&sight->root, resolved) &&
                  is_small_public_file(resolved);
    sbx_root_add(&sight->root,
                 (struct sbx_place){copies ? SBX_PLACE_COPY : SBX_PLACE_SYSTEM, resolved});
}

static void add_etc(struct sbx_sight *sight)
{
    SBX_AUTO_NAMES struct sbx_names names = {0};
    sbx_list_folder("/etc", &names, NULL);
    for (size_t i = 0; i < names.count; i++) {
        if (!sbx_matches_one_of(names.items[i], in_etc))
            continue;
        SBX_AUTO_FREE char *path = sbx_path_join("/etc", names.items[i]);
        show(sight, path);
    }
    SBX_AUTO_FREE char *users = sbx_format("root:x:0:0::/:/bin/sh\nuser:x:1000:1000::%s:/bin/sh\n"
                                           "nobody:x:65534:65534::/:/bin/false\n",
                                           sight->home);
    sight->root.failed |= !users;
    sbx_sight_add_unless_shown(sight, (struct sbx_place){SBX_PLACE_TEXT, "/etc/passwd", users});
}

void sbx_sight_add_devices_and_names(struct sbx_sight *sight)
{
    for (size_t i = 0; i < SBX_COUNT(devices_and_names); i++)
        sbx_sight_add_unless_shown(sight, devices_and_names[i]);
}

void sbx_sight_add_system(struct sbx_sight *sight)
{
    for (size_t i = 0; i < SBX_COUNT(installed); i++)
        show(sight, installed[i]);
    for (size_t i = 0; i < SBX_COUNT(made_up); i++)
        sbx_sight_add_unless_shown(sight, made_up[i]);
    sbx_sight_add_devices_and_names(sight);
    for (size_t i = 0; i < SBX_COUNT(private_files); i++) {
        SBX_AUTO_FREE char *path = NULL;
        if (sbx_path_resolve(private_files[i], &path, NULL) == 0)
            sbx_root_add(&sight->root, (struct sbx_place){SBX_PLACE_EMPTY, path});
    }
    add_etc(sight);
}
