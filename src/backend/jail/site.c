#include "backend/jail/site.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "backend/jail/hollow.h"
#include "base/posix/fd.h"

bool sbx_is_folder_fd(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 && S_ISDIR(status.st_mode);
}

bool sbx_mount_on(int tree, int spot)
{
    return tree >= 0 && spot >= 0 &&
           move_mount(tree, "", spot, "", MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_EMPTY_PATH) == 0;
}

static bool locate(int fd, dev_t *device, uint64_t *mount_id)
{
    struct statx status;
    if (fd < 0 || statx(fd, "", AT_EMPTY_PATH, STATX_MNT_ID, &status) < 0)
        return false;
    *device = makedev(status.stx_dev_major, status.stx_dev_minor);
    *mount_id = status.stx_mnt_id;
    return true;
}

static bool make_as_we_are(int folder, const char *name, mode_t mode)
{
    return (S_ISDIR(mode) ? mkdirat(folder, name, mode) : mknodat(folder, name, mode, 0)) == 0;
}

bool sbx_site_make(const struct sbx_site *self, int folder, const char *name, mode_t mode)
{
    return make_as_we_are(folder, name, mode) &&
           (!self->is_for_another ||
            fchownat(folder, name, self->uid, self->gid, AT_SYMLINK_NOFOLLOW) == 0);
}

static void leave_folder(struct sbx_site *self)
{
    if (self->folder.writable != self->folder.fd)
        sbx_close_fd(&self->folder.writable);
    sbx_close_fd(&self->folder.fd);
    self->folder.writable = -1;
    self->folder.path = NULL;
}

bool sbx_site_open(struct sbx_site *self, int memory)
{
    dev_t device = 0;
    uint64_t mount_id = 0;
    self->folder.fd = self->folder.writable = -1;
    self->root = open(SBX_HOLLOW_ROOT, O_PATH | O_CLOEXEC);
    return locate(self->root, &device, &self->root_mount) &&
           locate(memory, &self->memory, &mount_id);
}

void sbx_site_close(struct sbx_site *self)
{
    leave_folder(self);
    sbx_close_fd(&self->root);
}

static bool enter(struct sbx_site *self, const char *target, size_t length);

/* Makes the last folder in the first `length` bytes of `target`, which `path` ends with. */
static bool make_folder(struct sbx_site *self, const char *target, size_t length, const char *path)
{
    const char *name = strrchr(path, '/') + 1;
    return enter(self, target, length - strlen(name) - 1) &&
           sbx_site_make(self, self->folder.writable, name, S_IFDIR | 0755);
}

/* Every mount goes into the folder in hand, so none can cover that folder itself. */
static bool enter(struct sbx_site *self, const char *target, size_t length)
{
    if (self->folder.path && self->folder.length == length &&
        memcmp(self->folder.path, target, length) == 0)
        return true;
    char frame[PATH_MAX];
    if (snprintf(frame, sizeof frame, SBX_HOLLOW_FRAME "/.%.*s", (int)length, target) >= PATH_MAX) {
        errno = ENAMETOOLONG;
        return false;
    }
    const char *path = frame + sizeof SBX_HOLLOW_FRAME;
    SBX_AUTO_FD int fd = sbx_open_plainly(self->root, path, O_PATH);
    if (fd < 0 && errno == ENOENT && length && make_folder(self, target, length, path))
        fd = sbx_open_plainly(self->root, path, O_PATH);
    leave_folder(self);
    dev_t device = 0;
    if (!locate(fd, &device, &self->folder.mount))
        return false;
    self->folder.is_in_memory = device == self->memory;
    self->folder.writable = self->folder.is_in_memory && self->folder.mount == self->root_mount
                                ? sbx_open_plainly(AT_FDCWD, frame, O_PATH)
                                : fd;
    self->folder.fd = sbx_take_fd(&fd);
    self->folder.path = target;
    self->folder.length = length;
    return self->folder.writable >= 0;
}

const char *sbx_site_approach(struct sbx_site *self, const char *target)
{
    const char *slash = strrchr(target, '/');
    return enter(self, target, (size_t)(slash - target)) ? slash + 1 : NULL;
}

int sbx_site_reach(struct sbx_site *self, const char *target, mode_t mode)
{
    const char *name = sbx_site_approach(self, target);
    return name && (sbx_site_make(self, self->folder.writable, name, mode) || errno == EEXIST)
               ? sbx_open_plainly(self->folder.fd, name, O_PATH)
               : -1;
}

int sbx_site_create(struct sbx_site *self, const char *target)
{
    const char *name = sbx_site_approach(self, target);
    SBX_AUTO_FD int file =
        name && self->folder.is_in_memory
            ? openat(self->folder.writable, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644)
            : -1;
    return file >= 0 && (!self->is_for_another || fchown(file, self->uid, self->gid) == 0)
               ? sbx_take_fd(&file)
               : -1;
}

bool sbx_site_attach(struct sbx_site *self, int tree, const char *target)
{
    SBX_AUTO_FD int owned = tree;
    const char *name = tree < 0 ? NULL : sbx_site_approach(self, target);
    if (!name)
        return false;
    mode_t mode = sbx_is_folder_fd(tree) ? S_IFDIR | 0755 : S_IFREG | 0644;
    /* The usual case, in fewer steps: a new spot that nobody else can reach, or will ever see. */
    if (self->folder.is_in_memory && make_as_we_are(self->folder.writable, name, mode))
        return move_mount(tree, "", self->folder.fd, name, MOVE_MOUNT_F_EMPTY_PATH) == 0;
    SBX_AUTO_FD int spot = sbx_site_reach(self, target, mode);
    return sbx_mount_on(tree, spot);
}

bool sbx_site_is_in_memory(const struct sbx_site *self, int spot)
{
    dev_t device = 0;
    uint64_t mount_id = 0;
    return self->folder.is_in_memory && locate(spot, &device, &mount_id) &&
           mount_id == self->folder.mount;
}
