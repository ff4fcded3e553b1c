#include "base/ipc.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/posix/fd.h"
#include "base/posix/process.h"
#include "base/solo.h"
#include "base/system.h"

enum {
    HIGH_FD = 63 /* one more, and the table of descriptors would have to grow */
};

struct sbx_listener {
    int fd;
    atomic_bool interrupted; /* shutdown() alone still hands out the clients that are waiting */
};

/* A socket's address holds 108 bytes. A longer path goes through a descriptor, which is slower. So
 * does a listener's, as every user can read it in /proc/net/unix. */
static int open_socket(const char *folder, bool listening, struct sbx_error *err)
{
    if (!folder)
        return sbx_fail_memory(err);
    SBX_AUTO_FD int folder_fd = -1;
    struct sockaddr_un name = {.sun_family = AF_UNIX};
    const struct sockaddr *address = (const struct sockaddr *)&name;
    size_t room = sizeof name.sun_path;
    if (listening || (size_t)snprintf(name.sun_path, room, "%s/control", folder) >= room) {
        if ((folder_fd = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC)) < 0)
            return sbx_fail_os(err, "open %s", folder);
        snprintf(name.sun_path, room, "/proc/self/fd/%d/control", folder_fd);
    }

    SBX_AUTO_FD int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return sbx_fail_os(err, "create a socket");
    if (!listening && connect(fd, address, sizeof name) < 0)
        return sbx_fail_os(err, "connect to %s/control", folder);
    if (listening && (bind(fd, address, sizeof name) < 0 || chmod(name.sun_path, 0600) < 0 ||
                      listen(fd, SOMAXCONN) < 0))
        return sbx_fail_os(err, "listen at %s/control", folder);
    return sbx_take_fd(&fd);
}

static bool is_same_user(int fd)
{
    struct ucred peer;
    socklen_t size = sizeof peer;
    return getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == geteuid();
}

int sbx_listen(const char *folder, struct sbx_listener **out, struct sbx_error *err)
{
    SBX_AUTO_FD int fd = open_socket(folder, true, err);
    if (fd < 0)
        return -1;
    struct sbx_listener *listener = calloc(1, sizeof *listener);
    if (!listener)
        return sbx_fail_memory(err);
    listener->fd = sbx_take_fd(&fd);
    *out = listener;
    return 0;
}

int sbx_accept(struct sbx_listener *listener, struct sbx_stream **out, struct sbx_error *err)
{
    while (!listener->interrupted) {
        SBX_AUTO_FD int fd = accept4(listener->fd, NULL, NULL, SOCK_CLOEXEC);
        if (fd < 0 && errno != EINTR && errno != ECONNABORTED && !listener->interrupted)
            return sbx_fail_os(err, "accept a client");
        if (fd >= 0 && is_same_user(fd))
            return sbx_stream_from_fd(sbx_take_fd(&fd), out, err);
    }
    return sbx_fail(err, SBX_CANCELLED, "interrupted");
}

void sbx_listener_interrupt(struct sbx_listener *listener)
{
    listener->interrupted = true;
    shutdown(listener->fd, SHUT_RDWR);
}

void sbx_listener_close(struct sbx_listener *listener)
{
    if (listener)
        close(listener->fd);
    free(listener);
}

int sbx_connect(const char *folder, struct sbx_stream **out, struct sbx_error *err)
{
    SBX_AUTO_FD int fd = open_socket(folder, false, err);
    if (fd < 0)
        return -1;
    if (!is_same_user(fd))
        return sbx_fail(err, SBX_DENIED, "%s belongs to another user", folder);
    return sbx_stream_from_fd(sbx_take_fd(&fd), out, err);
}

/* Returns one end as a descriptor and the other as a stream. */
static int open_pair(struct sbx_stream **near, struct sbx_error *err)
{
    int ours = -1;
    SBX_AUTO_FD int far = sbx_socket_pair(SOCK_STREAM, &ours, err);
    return far < 0 || sbx_stream_from_fd(ours, near, err) < 0 ? -1 : sbx_take_fd(&far);
}

int sbx_spawn_self(const char *argument, bool share_stderr, struct sbx_stream **out,
                   struct sbx_error *err)
{
    SBX_AUTO_FREE char *executable = sbx_own_executable();
    if (!executable)
        return sbx_fail_os(err, "find sbx's own executable");
    SBX_AUTO_STREAM struct sbx_stream *near = NULL;
    SBX_AUTO_FD int far = open_pair(&near, err);
    int fds[] = {far, -1, share_stderr ? STDERR_FILENO : -1};
    if (far < 0 || sbx_spawn((const char *[]){executable, argument, NULL}, fds, 3, NULL, err) < 0)
        return -1;
    *out = SBX_TAKE(near);
    return 0;
}

int sbx_solo_fork(const char *argument, bool share_stderr, int (*run)(const void *context),
                  const void *context, struct sbx_stream **out, struct sbx_error *err)
{
    SBX_AUTO_STREAM struct sbx_stream *near = NULL;
    SBX_AUTO_FD int far = open_pair(&near, err);
    if (far < 0)
        return -1;
    pid_t child = fork();
    if (child < 0)
        return sbx_fail(err, SBX_NO_CAPACITY, "cannot start sbx again: %m");
    if (child == 0) {
        sbx_forget_solo();
        sbx_replace_arguments(argument);
        int fds[] = {far, -1, share_stderr ? STDERR_FILENO : -1};
        exit(setsid() < 0 || sbx_place_descriptors(fds, 3) < 0 ? 127 : run(context));
    }
    *out = SBX_TAKE(near);
    return 0;
}

int sbx_connection_to_spawner(struct sbx_stream **out, struct sbx_error *err)
{
    if (!is_same_user(STDIN_FILENO))
        return sbx_fail(err, SBX_INVALID_REQUEST, "only sbx itself starts this command");
    /* A long-lived process must not keep the user's folder busy. */
    if (chdir("/") < 0)
        return sbx_fail_os(err, "leave the current folder");
    /* The spawner waits for this to close at our exit, when Linux starts with the highest numbers.
     * Others can be slow: the last use of a deleted folder waits for the disk to free it. */
    fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, HIGH_FD);
    return sbx_stream_from_fd(STDIN_FILENO, out, err);
}

void sbx_release_stderr(void)
{
    SBX_AUTO_FD int nothing = open("/dev/null", O_WRONLY | O_CLOEXEC);
    if (nothing >= 0)
        dup2(nothing, STDERR_FILENO);
}
