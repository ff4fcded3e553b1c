#include "backend/jail/hollow_base.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "backend/jail/hollow.h"
#include "base/posix/fd.h"

#define UPPER_IN_MEMORY SBX_HOLLOW_MEMORY "/" SBX_HOLLOW_BASE_UPPER
#define WORK_IN_MEMORY SBX_HOLLOW_MEMORY "/root-work"

/* What gets mounted on. In the topmost layer, these hide any link that the others have there. */
static const struct {
    const char *path;
    mode_t mode;
} frame[] = {
    {SBX_HOLLOW_FRAME "/dev", S_IFDIR | 0755},
    {SBX_HOLLOW_FRAME "/etc", S_IFDIR | 0755},
    {SBX_HOLLOW_FRAME "/etc/hosts", S_IFREG | 0644},
    {SBX_HOLLOW_FRAME "/etc/resolv.conf", S_IFREG},
    {SBX_HOLLOW_FRAME "/run", S_IFDIR | 0755},
    {SBX_HOLLOW_FRAME "/run/sbx", S_IFDIR | 0755},
    {SBX_HOLLOW_FRAME "/sys", S_IFDIR | 0755},
    {SBX_HOLLOW_FRAME "/tmp", S_IFDIR | 01777},
    {UPPER_IN_MEMORY, S_IFDIR | 0755},
    {WORK_IN_MEMORY, S_IFDIR | 0700},
};

struct options {
    char text[1024];
    int size;
    int fds[SBX_HOLLOW_MOST_LOWERS + 2];
    size_t count;
};

static void close_folders(struct options *options)
{
    while (options->count)
        sbx_close_fd(&options->fds[--options->count]);
}

/* Through a descriptor, since a path may hold commas and colons. */
static bool add_folder(struct options *options, const char *before, const char *path)
{
    int fd = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    options->fds[options->count++] = fd;
    options->size +=
        snprintf(options->text + options->size, sizeof options->text - (size_t)options->size,
                 "%s/proc/self/fd/%d", before, fd);
    return fd >= 0;
}

static bool make_frame(const struct sbx_hollow_base *base)
{
    for (size_t i = 0; i < SBX_COUNT(frame); i++) {
        const char *path = frame[i].path;
        mode_t mode = frame[i].mode;
        if (((S_ISDIR(mode) ? mkdir(path, 0) : mknod(path, mode, 0)) < 0 && errno != EEXIST) ||
            chmod(path, mode & ~S_IFMT) < 0 ||
            (base->is_for_another && chown(path, base->uid, base->gid) < 0))
            return false;
    }
    return true;
}

static bool mount_overlay(const struct sbx_hollow_base *base, const char *upper, const char *work)
{
    SBX_AUTO(close_folders) struct options options = {.size = 0};
    options.size = snprintf(options.text, sizeof options.text,
                            "userxattr,volatile,lowerdir=" SBX_HOLLOW_FRAME);
    bool opened = true;
    for (size_t i = 0; opened && i < base->lower_count; i++)
        opened = add_folder(&options, ":", base->lowers[i]);
    return opened && add_folder(&options, ",upperdir=", upper) &&
           add_folder(&options, ",workdir=", work) &&
           mount("sbx", SBX_HOLLOW_ROOT, "overlay", MS_NOSUID | MS_NODEV, options.text) == 0;
}

bool sbx_hollow_mount_base(const struct sbx_hollow_base *base)
{
    if (!make_frame(base))
        return false;
    if (base->upper && mount_overlay(base, base->upper, base->work))
        return true;
    /* NFS or another overlay cannot hold the changes; memory can. */
    return (!base->upper || errno == EINVAL) &&
           mount_overlay(base, UPPER_IN_MEMORY, WORK_IN_MEMORY);
}
