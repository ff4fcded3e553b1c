#include "base/posix/fd.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/solo.h"

enum {
    SOCKET_ROOM = 8 << 10
};

struct fd_stream {
    struct sbx_stream stream;
    int fd;
    bool is_socket;
};

void sbx_close_fd(int *fd)
{
    int saved = errno;
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
    errno = saved;
}

int sbx_take_fd(int *fd)
{
    int taken = *fd;
    *fd = -1;
    return taken;
}

int sbx_open_plainly(int folder, const char *path, int flags)
{
    struct open_how how = {.flags = (unsigned)flags | O_CLOEXEC, .resolve = RESOLVE_NO_SYMLINKS};
    return (int)syscall(SYS_openat2, folder, path, &how, sizeof how);
}

int sbx_socket_pair(int type, int *ours, struct sbx_error *err)
{
    int ends[2];
    if (socketpair(AF_UNIX, type | SOCK_CLOEXEC, 0, ends) < 0)
        return sbx_fail_os(err, "create a socket pair");
    *ours = ends[0];
    return ends[1];
}

int sbx_flush_to_disk(const char *folder, struct sbx_error *err)
{
    SBX_AUTO_FD int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return fd < 0 || syncfs(fd) < 0 ? sbx_fail_os(err, "write %s", folder) : 0;
}

static bool wait_for(int fd, short events, int64_t deadline)
{
    for (;;) {
        int64_t left = sbx_time_left(deadline);
        int ready =
            poll(&(struct pollfd){.fd = fd, .events = events}, 1, (int)SBX_MIN(left, INT_MAX));
        if (ready > 0 || (ready < 0 && errno != EINTR))
            return true;
        if (left == 0)
            return false;
    }
}

bool sbx_wait_readable(int fd, int64_t deadline)
{
    return wait_for(fd, POLLIN, deadline);
}

union one_descriptor {
    struct cmsghdr header;
    char space[CMSG_SPACE(sizeof(int))];
};

bool sbx_send_with_fd(int socket, const void *data, size_t size, int fd)
{
    union one_descriptor control = {.space = {0}};
    control.header = (struct cmsghdr){CMSG_LEN(sizeof fd), SOL_SOCKET, SCM_RIGHTS};
    memcpy(CMSG_DATA(&control.header), &fd, sizeof fd);
    struct msghdr message = {.msg_iov = &(struct iovec){(void *)data, size},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = fd < 0 ? 0 : sizeof control};
    return sendmsg(socket, &message, MSG_NOSIGNAL) == (ssize_t)size;
}

bool sbx_receive_with_fd(int socket, void *data, size_t size, int *fd)
{
    union one_descriptor control = {.space = {0}};
    struct msghdr message = {.msg_iov = &(struct iovec){data, size},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    ssize_t count = TEMP_FAILURE_RETRY(recvmsg(socket, &message, MSG_CMSG_CLOEXEC));
    *fd = -1;
    if (count > 0 && control.header.cmsg_type == SCM_RIGHTS)
        memcpy(fd, CMSG_DATA(&control.header), sizeof *fd);
    return count == (ssize_t)size;
}

/* EAGAIN: whoever gave us a standard stream may have left it non-blocking. */
static bool should_retry(const struct fd_stream *self, short events)
{
    return errno == EINTR ||
           (errno == EAGAIN && !self->is_socket && wait_for(self->fd, events, SBX_NEVER));
}

static ptrdiff_t fd_read(struct sbx_stream *stream, void *data, size_t size, struct sbx_error *err)
{
    struct fd_stream *self = (struct fd_stream *)stream;
    for (;;) {
        ssize_t count = read(self->fd, data, size);
        if (count >= 0)
            return count;
        if (!should_retry(self, POLLIN))
            return sbx_fail_os(err, "read");
    }
}

static int fd_write(struct sbx_stream *stream, const void *data, size_t size, struct sbx_error *err)
{
    struct fd_stream *self = (struct fd_stream *)stream;
    for (size_t done = 0; done < size;) {
        const char *rest = (const char *)data + done;
        ssize_t count = self->is_socket ? send(self->fd, rest, size - done, MSG_NOSIGNAL)
                                        : write(self->fd, rest, size - done);
        if (count >= 0)
            done += (size_t)count;
        else if (!should_retry(self, POLLOUT))
            return sbx_fail_os(err, "write");
    }
    return 0;
}

static int log_write(struct sbx_stream *stream, const void *data, size_t size,
                     struct sbx_error *err)
{
    int fd = ((struct fd_stream *)stream)->fd;
    off_t end = lseek(fd, 0, SEEK_END);
    if (fd_write(stream, data, size, err) == 0)
        return 0;
    return end >= 0 && ftruncate(fd, end) == 0 ? -1 : sbx_hint(err, "the log's last line is cut");
}

int sbx_fd_of_stream(const struct sbx_stream *stream)
{
    return ((const struct fd_stream *)stream)->fd;
}

static void fd_interrupt(struct sbx_stream *stream)
{
    shutdown(((struct fd_stream *)stream)->fd, SHUT_RDWR);
}

static void fd_close(struct sbx_stream *stream)
{
    sbx_close_fd(&((struct fd_stream *)stream)->fd);
    free(stream);
}

int sbx_stream_from_fd(int fd, struct sbx_stream **out, struct sbx_error *err)
{
    struct fd_stream *self = malloc(sizeof *self);
    if (!self) {
        close(fd);
        return sbx_fail_memory(err);
    }
    struct stat status;
    *self = (struct fd_stream){
        .stream = {fd_read, fd_write, fd_interrupt, fd_close},
        .fd = fd,
        .is_socket = fstat(fd, &status) == 0 && S_ISSOCK(status.st_mode),
    };
    self->stream.room = self->is_socket ? SOCKET_ROOM : 0;
    *out = &self->stream;
    return 0;
}

bool sbx_solo_wait(struct sbx_stream *connection, int64_t deadline)
{
    return sbx_wait_readable(((struct fd_stream *)connection)->fd, deadline);
}

int sbx_stream_from_log_fd(int fd, struct sbx_stream **out, struct sbx_error *err)
{
    if (sbx_stream_from_fd(fd, out, err) < 0)
        return -1;
    (*out)->write = log_write;
    return 0;
}

struct sbx_stream *sbx_standard_stream(enum sbx_standard_stream which)
{
    static struct fd_stream streams[] = {
        [SBX_STDIN] = {{fd_read, fd_write}, STDIN_FILENO},
        [SBX_STDOUT] = {{fd_read, fd_write}, STDOUT_FILENO},
        [SBX_STDERR] = {{fd_read, fd_write}, STDERR_FILENO},
    };
    return &streams[which].stream;
}

bool sbx_is_terminal(enum sbx_standard_stream which)
{
    return isatty((int)which);
}

bool sbx_is_null(enum sbx_standard_stream which)
{
    struct stat status;
    return fstat((int)which, &status) == 0 && S_ISCHR(status.st_mode) &&
           status.st_rdev == makedev(1, 3);
}
