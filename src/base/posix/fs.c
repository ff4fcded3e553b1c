#include "base/fs.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/path.h"
#include "base/posix/fd.h"
#include "base/system.h"
#include "base/text.h"
#include "base/whole_file.h"

const char sbx_path_separators[] = "/";

bool sbx_path_is_absolute(const char *path)
{
    return *path == '/';
}

char *sbx_path_absolute(const char *path)
{
    if (!path || sbx_path_is_absolute(path))
        return sbx_copy(path);
    SBX_AUTO_FREE char *current = sbx_current_folder();
    return sbx_path_join(current, path);
}

static bool is_tidy(const char *path)
{
    if (*path != '/')
        return false;
    for (size_t length; *path; path += 1 + length)
        if ((length = strcspn(path + 1, "/")) <= 2 && strspn(path + 1, ".") >= length)
            return false;
    return true;
}

/* realpath() looks at each folder in turn, from the top. Most paths need only one look. */
static char *resolve(const char *path)
{
    if (is_tidy(path)) {
        SBX_AUTO_FD int fd = sbx_open_plainly(AT_FDCWD, path, O_PATH);
        if (fd >= 0 || errno == ENOENT)
            return fd < 0 ? NULL : strdup(path);
    }
    return realpath(path, NULL);
}

int sbx_path_resolve(const char *path, char **out, struct sbx_error *err)
{
    if (!path)
        return sbx_fail_memory(err);
    char *resolved = resolve(path);
    if (!resolved)
        return sbx_fail_os(err, "find %s", path);
    *out = resolved;
    return 0;
}

int sbx_file_info(const char *path, struct sbx_file_info *out, struct sbx_error *err)
{
    struct stat status;
    if (!path)
        return sbx_fail_memory(err);
    if (lstat(path, &status) < 0)
        return sbx_fail_os(err, "find %s", path);
    *out = (struct sbx_file_info){
        .kind = S_ISREG(status.st_mode)   ? SBX_FILE
                : S_ISDIR(status.st_mode) ? SBX_FOLDER
                : S_ISLNK(status.st_mode) ? SBX_LINK
                                          : SBX_SPECIAL,
        .size = (uint64_t)status.st_size,
        .modified = (int64_t)status.st_mtim.tv_sec * 1000 + status.st_mtim.tv_nsec / 1000000,
        .is_executable = S_ISREG(status.st_mode) && status.st_mode & S_IXUSR,
    };
    return 0;
}

static int open_file(const char *path, int flags, struct stat *status, struct sbx_error *err)
{
    if (!path)
        return sbx_fail_memory(err);
    SBX_AUTO_FD int fd = open(path, flags | O_CLOEXEC | O_NONBLOCK | O_NOCTTY, 0666);
    if (fd < 0 || fstat(fd, status) < 0)
        return sbx_fail_os(err, "%s %s", flags & O_CREAT ? "create" : "open", path);
    if (!S_ISREG(status->st_mode))
        return sbx_fail(err, SBX_INVALID_REQUEST, "%s is not an ordinary file", path);
    return sbx_take_fd(&fd);
}

int sbx_file_open(const char *path, enum sbx_open_mode mode, struct sbx_stream **out,
                  struct sbx_error *err)
{
    static const int flags[] = {
        [SBX_OPEN_READ] = O_RDONLY,
        [SBX_OPEN_NEW] = O_WRONLY | O_CREAT | O_EXCL,
        [SBX_OPEN_REPLACE] = O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW,
        [SBX_OPEN_APPEND] = O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW,
        [SBX_OPEN_PLAIN] = O_RDONLY | O_NOFOLLOW,
    };
    struct stat status;
    int fd = open_file(path, flags[mode], &status, err);
    if (fd < 0)
        return -1;
    return mode == SBX_OPEN_APPEND ? sbx_stream_from_log_fd(fd, out, err)
                                   : sbx_stream_from_fd(fd, out, err);
}

int sbx_mark_as_downloaded(const char *path, struct sbx_error *err)
{
    (void)path, (void)err;
    return 0;
}

int sbx_file_create_like(const char *path, const char *model, struct sbx_stream **out,
                         struct sbx_error *err)
{
    struct stat wanted;
    struct stat made;
    if (!path || !model)
        return sbx_fail_memory(err);
    if (stat(model, &wanted) < 0)
        return sbx_fail_os(err, "find %s", model);
    SBX_AUTO_FD int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return sbx_fail_os(err, "create %s", path);
    /* Only what differs: some file systems refuse to change either. */
    bool alike = fstat(fd, &made) == 0 &&
                 ((made.st_uid == wanted.st_uid && made.st_gid == wanted.st_gid) ||
                  fchown(fd, wanted.st_uid, wanted.st_gid) == 0) &&
                 (made.st_mode == wanted.st_mode || fchmod(fd, wanted.st_mode & 0777) == 0);
    if (alike)
        return sbx_stream_from_fd(sbx_take_fd(&fd), out, err);
    sbx_fail_os(err, "keep the owner and mode of %s", model);
    unlink(path);
    return -1;
}

bool sbx_create_whole_file(const char *path, const struct sbx_buf *contents)
{
    SBX_AUTO_FREE char *folder = sbx_path_parent(path);
    SBX_AUTO_FD int fd = folder ? open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666) : -1;
    char unnamed[32];
    snprintf(unnamed, sizeof unnamed, "/proc/self/fd/%d", fd);
    return fd >= 0 && write(fd, contents->data, contents->size) == (ssize_t)contents->size &&
           linkat(AT_FDCWD, unnamed, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
}

int sbx_file_map(const char *path, struct sbx_mapping *out, struct sbx_error *err)
{
    struct stat status = {0};
    SBX_AUTO_FD int fd = open_file(path, O_RDONLY, &status, err);
    if (fd < 0)
        return -1;
    size_t size = (size_t)status.st_size;
    void *data = size ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0) : NULL;
    if (data == MAP_FAILED)
        return sbx_fail_os(err, "read %s", path);
    *out = (struct sbx_mapping){data, size};
    return 0;
}

void sbx_file_unmap(struct sbx_mapping *mapping)
{
    if (mapping->data)
        munmap((void *)mapping->data, mapping->size);
    *mapping = (struct sbx_mapping){0};
}

int sbx_make_folder(const char *path, struct sbx_error *err)
{
    if (!path)
        return sbx_fail_memory(err);
    return mkdir(path, 0700) < 0 ? sbx_fail_os(err, "create the folder %s", path) : 0;
}

bool sbx_disk_is_nearly_full(const char *folder)
{
    struct statvfs disk;
    return statvfs(folder, &disk) == 0 && (disk.f_bavail * disk.f_frsize < SBX_LEAST_FREE_BYTES ||
                                           (disk.f_files && disk.f_favail < SBX_LEAST_FREE_FILES));
}

int sbx_rename(const char *from, const char *to, struct sbx_error *err)
{
    if (!from || !to)
        return sbx_fail_memory(err);
    return rename(from, to) < 0 ? sbx_fail_os(err, "move %s to %s", from, to) : 0;
}

/* Takes the descriptor. */
static int list_open_folder(int fd, struct sbx_names *out)
{
    DIR *folder = fd < 0 ? NULL : fdopendir(fd);
    if (!folder) {
        sbx_close_fd(&fd);
        return -1;
    }
    errno = 0;
    for (const struct dirent *entry; (entry = readdir(folder)); errno = 0) {
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0 &&
            sbx_names_add(out, sbx_copy(entry->d_name), NULL) < 0)
            break;
    }
    int failure = errno;
    closedir(folder);
    errno = failure;
    return failure ? -1 : 0;
}

int sbx_list_folder(const char *path, struct sbx_names *out, struct sbx_error *err)
{
    if (!path)
        return sbx_fail_memory(err);
    if (list_open_folder(open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC), out) < 0)
        return sbx_fail_os(err, "list %s", path);
    sbx_names_sort(out);
    return 0;
}

/* A guest can nest folders deeper than any path or stack, and take away our access to them. Below
 * a fixed depth, a folder is moved to the top of the tree, for the next pass to remove. */
static int remove_entry(int parent, const char *name, int top, int depth)
{
    enum {
        DEEPEST = 64
    };
    if (unlinkat(parent, name, 0) == 0 || errno == ENOENT)
        return 0;
    if (errno != EISDIR)
        return -1;
    if (unlinkat(parent, name, AT_REMOVEDIR) == 0)
        return 0;
    /* It may have become a link since. A refusal may not matter: what follows will tell. */
    if (fchmodat(parent, name, 0700, AT_SYMLINK_NOFOLLOW) < 0 && errno == ENOENT)
        return 0;
    if (depth == DEEPEST) {
        char new_name[32];
        snprintf(new_name, sizeof new_name, "deep-%016llx", (unsigned long long)sbx_random());
        return renameat(parent, name, top, new_name);
    }
    int flags = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
    SBX_AUTO_FD int fd = openat(parent, name, flags);
    while (fd >= 0 && unlinkat(parent, name, AT_REMOVEDIR) < 0) {
        SBX_AUTO_NAMES struct sbx_names names = {0};
        if (errno != ENOTEMPTY || list_open_folder(openat(fd, ".", flags), &names) < 0)
            return errno == ENOENT ? 0 : -1;
        if (names.count == 0)
            return unlinkat(parent, name, AT_REMOVEDIR);
        for (size_t i = 0; i < names.count; i++)
            if (remove_entry(fd, names.items[i], depth ? top : fd, depth + 1) < 0)
                return -1;
    }
    return fd >= 0 || errno == ENOENT ? 0 : -1;
}

int sbx_remove_tree(const char *path, struct sbx_error *err)
{
    if (!path)
        return sbx_fail_memory(err);
    return remove_entry(AT_FDCWD, path, -1, 0) < 0 ? sbx_fail_os(err, "remove %s", path) : 0;
}

struct sbx_file_lock {
    int fd;
};

int sbx_file_try_lock(const char *path, enum sbx_lock_mode mode, struct sbx_file_lock **out,
                      struct sbx_error *err)
{
    struct stat status;
    SBX_AUTO_FD int fd = open_file(path, O_RDWR | O_CREAT | O_NOFOLLOW, &status, err);
    if (fd < 0)
        return -1;
    if (flock(fd, (mode == SBX_LOCK_SHARED ? LOCK_SH : LOCK_EX) | LOCK_NB) < 0)
        return errno == EWOULDBLOCK ? sbx_fail(err, SBX_CONFLICT, "%s is in use", path)
                                    : sbx_fail_os(err, "lock %s", path);
    struct sbx_file_lock *lock = malloc(sizeof *lock);
    if (!lock)
        return sbx_fail_memory(err);
    lock->fd = sbx_take_fd(&fd);
    *out = lock;
    return 0;
}

void sbx_file_unlock(struct sbx_file_lock **lock)
{
    if (*lock)
        close((*lock)->fd);
    free(SBX_TAKE(*lock));
}
