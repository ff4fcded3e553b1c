#include "base/posix/file_tree.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/fs.h>
#include <string.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/sendfile.h>
#include <sys/xattr.h>
#include <time.h>
#include <unistd.h>

#include "base/file_tree_system.h"
#include "base/posix/fd.h"
#include "base/text.h"

enum {
    CHUNK = 32 << 10,
    BILLION = 1000000000,
    READING = O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC
};

const bool sbx_has_windows_names = false;
const size_t sbx_most_flushed_singly = 200;

int sbx_fail_too_deep(void)
{
    errno = ENAMETOOLONG;
    return -1;
}

static uint64_t nanoseconds(struct timespec time)
{
    return (uint64_t)time.tv_sec * BILLION + (uint64_t)time.tv_nsec;
}

uint64_t sbx_stamp_clock(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return nanoseconds(now);
}

void sbx_folder_close(struct sbx_folder *folder)
{
    int saved = errno;
    if (folder->below)
        sbx_folder_close(folder->below);
    free(SBX_TAKE(folder->below));
    if (folder->fd >= 0 && folder->mode_to_restore)
        fchmod(folder->fd, folder->mode_to_restore & ~S_IFMT);
    errno = saved;
    sbx_close_fd(&folder->fd);
}

/* To an entry of this type. Returns the mode to restore, or 0 if nothing needed lending. */
static mode_t lend_access(int parent, const char *name, mode_t type)
{
    mode_t needed = type == S_IFDIR ? S_IRUSR | S_IXUSR : S_IRUSR;
    struct stat status;
    if (fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) < 0 ||
        (status.st_mode & S_IFMT) != type || (status.st_mode & needed) == needed || geteuid() == 0)
        return 0;
    return fchmodat(parent, name, (status.st_mode & ~S_IFMT) | needed, AT_SYMLINK_NOFOLLOW) == 0
               ? status.st_mode
               : 0;
}

static int open_folder(int parent, const char *name, bool is_ours, struct sbx_folder *out)
{
    mode_t lent = is_ours ? lend_access(parent, name, S_IFDIR) : 0;
    *out = (struct sbx_folder){openat(parent, name, READING | O_DIRECTORY), is_ours, lent};
    return out->fd < 0 ? -1 : 0;
}

int sbx_folder_open(const char *path, bool is_ours, struct sbx_folder *out)
{
    /* Under a disk limit ours is a link, to where a live sandbox's files are. */
    char followed[PATH_MAX + 1];
    snprintf(followed, sizeof followed, "%s/", path);
    return open_folder(AT_FDCWD, is_ours ? followed : path, is_ours, out);
}

bool sbx_has_opaque_mark(const struct sbx_folder *layer)
{
    char value = 0;
    return fgetxattr(layer->fd, SBX_OPAQUE_MARK, &value, 1) == 1 && value == 'y';
}

const struct sbx_folder *sbx_layer_with(const struct sbx_folder *stack, const char *name)
{
    struct stat status;
    while (stack->below && fstatat(stack->fd, name, &status, AT_SYMLINK_NOFOLLOW) < 0 &&
           errno == ENOENT)
        stack = stack->below;
    return stack;
}

static int fail_and_close(struct sbx_folder *folder)
{
    sbx_folder_close(folder);
    return -1;
}

int sbx_folder_enter(const struct sbx_folder *parent, const char *name, struct sbx_folder *out)
{
    *out = SBX_NO_FOLDER;
    for (const struct sbx_folder *layer = parent; layer && layer->fd >= 0; layer = layer->below) {
        struct sbx_folder inner;
        if (open_folder(layer->fd, name, layer->is_ours, &inner) < 0) {
            if (errno == ENOENT)
                continue;
            if (errno != ENOTDIR && errno != ELOOP)
                return fail_and_close(out);
            out->ends_on_other = out->fd >= 0;
            return 0;
        }
        inner.is_sealed = layer->is_sealed;
        if (sbx_folder_append(out, inner) < 0)
            return fail_and_close(out);
        if (layer->below && sbx_has_opaque_mark(&inner))
            break;
    }
    return 0;
}

int sbx_folder_reopen(const struct sbx_folder *folder, struct sbx_folder *out)
{
    *out = SBX_NO_FOLDER;
    for (const struct sbx_folder *layer = folder; layer && layer->fd >= 0; layer = layer->below) {
        struct sbx_folder same = {fcntl(layer->fd, F_DUPFD_CLOEXEC, 0), layer->is_ours,
                                  .is_sealed = layer->is_sealed,
                                  .ends_on_other = layer->ends_on_other};
        if (same.fd < 0 || sbx_folder_append(out, same) < 0)
            return fail_and_close(out);
    }
    return 0;
}

bool sbx_folder_try_turn(struct sbx_folder *folder)
{
    return flock(folder->fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

bool sbx_folder_is_writable(const struct sbx_folder *folder)
{
    return faccessat(folder->fd, ".", W_OK | X_OK, AT_EACCESS) == 0;
}

int sbx_folder_list_some(const struct sbx_folder *folder,
                         bool (*wants)(const json_t *, const char *name), const json_t *patterns,
                         struct sbx_names *names)
{
    if (folder->fd < 0)
        return 0;
    if (lseek(folder->fd, 0, SEEK_SET) < 0)
        return -1;
    SBX_AUTO_FREE char *entries = malloc(CHUNK);
    ssize_t size = -1;
    while (entries && (size = getdents64(folder->fd, entries, CHUNK)) > 0) {
        for (ssize_t at = 0; at < size;) {
            const struct dirent64 *entry = (void *)(entries + at);
            at += entry->d_reclen;
            if (wants && entry->d_type != DT_DIR && entry->d_type != DT_UNKNOWN &&
                !wants(patterns, entry->d_name))
                continue;
            if (!sbx_equal(entry->d_name, ".") && !sbx_equal(entry->d_name, "..") &&
                sbx_names_add(names, sbx_copy(entry->d_name), NULL) < 0)
                return -1;
        }
    }
    if (size < 0 && errno != ENOENT) /* which is a folder removed since it was opened */
        return -1;
    if (folder->below)
        return sbx_folder_list_some(folder->below, wants, patterns, names);
    sbx_sort_without_repeats(names);
    return 0;
}

int sbx_stamp_of(const struct sbx_folder *folder, const char *name, struct sbx_stamp *out)
{
    struct stat status;
    *out = (struct sbx_stamp){0};
    if (folder->fd < 0)
        return 0;
    const struct sbx_folder *layer = folder;
    while (fstatat(layer->fd, name, &status, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH) < 0)
        if (errno != ENOENT || !(layer = layer->below))
            return errno == ENOENT ? 0 : -1;
    bool is_overlays_deletion = folder->is_ours && S_ISCHR(status.st_mode) && !status.st_rdev;
    if (!is_overlays_deletion)
        *out = (struct sbx_stamp){status.st_mode, (uint64_t)status.st_size, status.st_ino,
                                  nanoseconds(status.st_mtim),
                                  layer->is_sealed ? 0 : nanoseconds(status.st_ctim)};
    return 0;
}

int sbx_stamp_of_namesake(const struct sbx_folder *folder, const char *name, struct sbx_stamp *out)
{
    return sbx_stamp_of(folder, name, out);
}

int sbx_glance_at(const struct sbx_folder *folder, const char *name, const char *path,
                  struct sbx_stamp *out)
{
    (void)path;
    return sbx_stamp_of(folder, name, out);
}

int sbx_open_in(const struct sbx_folder *folder, const char *name)
{
    folder = sbx_layer_with(folder, name);
    SBX_AUTO_FD int fd = openat(folder->fd, name, READING);
    if (fd < 0 && errno == EACCES && folder->is_ours) {
        mode_t lent = lend_access(folder->fd, name, S_IFREG);
        fd = openat(folder->fd, name, READING);
        if (lent && fd >= 0)
            fchmod(fd, lent & ~S_IFMT);
    }
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0)
        return -1;
    errno = EINVAL;
    return S_ISREG(status.st_mode) ? sbx_take_fd(&fd) : -1;
}

int sbx_open_stream_in(const struct sbx_folder *folder, const char *name, struct sbx_stream **out)
{
    int fd = sbx_open_in(folder, name);
    return fd < 0 ? -1 : sbx_stream_from_fd(fd, out, NULL);
}

static int create_in(const struct sbx_folder *folder, const char *name, uint64_t mode)
{
    SBX_AUTO_FD int fd = openat(folder->fd, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    /* A file system that has no modes refuses. */
    return fd < 0 || (fchmod(fd, mode & SBX_PERMISSIONS) < 0 && errno != EPERM && errno != ENOTSUP)
               ? -1
               : sbx_take_fd(&fd);
}

int sbx_create_stream_in(const struct sbx_folder *folder, const char *name, uint64_t mode,
                         struct sbx_stream **out)
{
    int fd = create_in(folder, name, mode);
    return fd < 0 ? -1 : sbx_stream_from_fd(fd, out, NULL);
}

int sbx_read_in(const struct sbx_folder *folder, const char *name, size_t limit,
                struct sbx_buf *out)
{
    char chunk[CHUNK];
    folder = sbx_layer_with(folder, name);
    ssize_t count = readlinkat(folder->fd, name, chunk, sizeof chunk);
    SBX_AUTO_FD int fd = count < 0 ? sbx_open_in(folder, name) : -1;
    if (count > 0)
        sbx_buf_add(out, chunk, (size_t)count);
    for (size_t total = 0; fd >= 0 && (count = read(fd, chunk, sizeof chunk)) > 0;) {
        errno = EFBIG;
        if ((total += (size_t)count) > limit)
            return -1;
        sbx_buf_add(out, chunk, (size_t)count);
    }
    return count < 0 || out->failed ? -1 : 0;
}

bool sbx_same_contents(const struct sbx_folder *a, const struct sbx_folder *b, const char *name)
{
    char first[CHUNK];
    char second[CHUNK];
    a = sbx_layer_with(a, name);
    b = sbx_layer_with(b, name);
    ssize_t count = readlinkat(a->fd, name, first, sizeof first);
    if (count >= 0)
        return readlinkat(b->fd, name, second, sizeof second) == count &&
               memcmp(first, second, (size_t)count) == 0;
    SBX_AUTO_FD int one = sbx_open_in(a, name);
    SBX_AUTO_FD int other = sbx_open_in(b, name);
    do {
        count = read(one, first, sizeof first);
        if (count < 0 || read(other, second, sizeof second) != count ||
            memcmp(first, second, (size_t)count) != 0)
            return false;
    } while (count);
    return true;
}

static int copy_link(const struct sbx_folder *from, const char *name, const struct sbx_folder *to,
                     const char *new_name)
{
    char target[PATH_MAX + 1] = "";
    return readlinkat(from->fd, name, target, PATH_MAX) < 0 ? -1
                                                            : symlinkat(target, to->fd, new_name);
}

/* No more than `size` bytes, so that a file which keeps growing cannot hold us. */
static int copy_bytes(int source, int copy, uint64_t size)
{
    if (!size || ioctl(copy, FICLONE, source) == 0)
        return 0;
    ssize_t count = 0;
    while (size && (count = sendfile(copy, source, NULL, size)) > 0)
        size -= (uint64_t)count;
    return count < 0 ? -1 : 0;
}

int sbx_copy_entry(const struct sbx_folder *from, const char *name, const struct sbx_stamp *stamp,
                   const struct sbx_folder *to, const char *new_name)
{
    if (S_ISLNK(stamp->mode))
        return copy_link(sbx_layer_with(from, name), name, to, new_name);
    SBX_AUTO_FD int source = sbx_open_in(from, name);
    SBX_AUTO_FD int copy = source < 0 ? -1 : create_in(to, new_name, stamp->mode);
    return copy < 0 ? -1 : copy_bytes(source, copy, stamp->size);
}

int sbx_make_folder_in(const struct sbx_folder *folder, const char *name, uint64_t mode)
{
    return mkdirat(folder->fd, name, (mode & SBX_PERMISSIONS) | S_IRWXU);
}

int sbx_make_link_in(const struct sbx_folder *folder, const char *name, const char *target)
{
    return symlinkat(target, folder->fd, name);
}

static struct timespec timespec_of(uint64_t nanoseconds)
{
    return (struct timespec){(time_t)(nanoseconds / BILLION), (long)(nanoseconds % BILLION)};
}

int sbx_set_stream_modified(struct sbx_stream *file, uint64_t modified)
{
    struct timespec time = timespec_of(modified);
    return futimens(sbx_fd_of_stream(file), (struct timespec[]){time, time});
}

int sbx_set_modified(const struct sbx_folder *folder, const char *name, uint64_t modified)
{
    struct timespec time = timespec_of(modified);
    return utimensat(folder->fd, name, (struct timespec[]){time, time}, AT_SYMLINK_NOFOLLOW);
}

int sbx_move_entry(const struct sbx_folder *from, const char *name, const struct sbx_folder *to,
                   const char *new_name, bool replaces)
{
    (void)replaces;
    return renameat(from->fd, name, to->fd, new_name);
}

int sbx_remove_entry(const struct sbx_folder *folder, const char *name, bool is_folder)
{
    return unlinkat(folder->fd, name, is_folder ? AT_REMOVEDIR : 0);
}

int sbx_remove_tree_in(const struct sbx_folder *folder, const char *name, struct sbx_error *err)
{
    SBX_AUTO_FREE char *path = sbx_format("/proc/self/fd/%d/%s", folder->fd, name);
    return sbx_exists(path) ? sbx_remove_tree(path, err) : 0;
}

void sbx_flush_entry(const struct sbx_folder *folder, const char *name)
{
    SBX_AUTO_FD int fd = sbx_open_in(folder, name);
    if (fd >= 0)
        fsync(fd);
}

void sbx_flush_disk(const struct sbx_folder *folder)
{
    syncfs(folder->fd);
}

void sbx_match_owner(const struct sbx_folder *folder, const char *name,
                     const struct sbx_folder *model_folder, const char *model)
{
    int flags = AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH;
    struct stat status;
    /* Root of a user namespace may not be able to, and then the file stays its own. */
    if (geteuid() == 0 && fstatat(model_folder->fd, model, &status, flags) == 0 &&
        fchownat(folder->fd, name, status.st_uid, status.st_gid, flags) < 0)
        errno = 0;
}

bool sbx_have_same_owner(const char *path, const char *other)
{
    struct stat first;
    struct stat second;
    return lstat(path, &first) == 0 && stat(other, &second) == 0 && first.st_uid == second.st_uid;
}
