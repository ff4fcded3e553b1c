#include "backend/jail/inside.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/posix/fd.h"
#include "base/posix/tcp_table.h"
#include "base/text.h"
#include "net/sockets.h"

enum {
    LARGEST_PROC_FILE = 1 << 20,
    MOST_ENTRIES = 20000, /* of /proc, for one search */
};

/* A process with threads cannot enter a user namespace, so a child that shares our descriptors
 * does, and opens the thing over one of ours. */
int sbx_jail_open(int init, int (*open_it)(const void *context), const void *context)
{
    SBX_AUTO_FD int number = fcntl(init, F_DUPFD_CLOEXEC, 0);
    pid_t child = number < 0 ? -1 : (pid_t)syscall(SYS_clone, CLONE_FILES | SIGCHLD, 0, 0, 0, 0);
    if (child == 0) {
        int fd = setns(init, CLONE_NEWNET) == 0 || setns(init, CLONE_NEWUSER | CLONE_NEWNET) == 0
                     ? open_it(context)
                     : -1;
        int failure = fd >= 0 && dup3(fd, number, O_CLOEXEC) >= 0 ? 0 : errno;
        sbx_close_fd(&fd);
        _exit(failure);
    }
    int status = -1;
    while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    if (status > 0)
        errno = WIFEXITED(status) ? WEXITSTATUS(status) : EINTR;
    return status == 0 ? sbx_take_fd(&number) : -1;
}

static int make_socket(const void *arguments)
{
    const int *each = arguments;
    return socket(each[0], each[1] | SOCK_CLOEXEC | SOCK_NONBLOCK, each[2]);
}

int sbx_jail_socket(int init, int family, int type, int protocol)
{
    return sbx_jail_open(init, make_socket, (int[]){family, type, protocol});
}

static int open_socket(void *init, int family)
{
    return sbx_jail_socket(*(int *)init, family, SOCK_STREAM, 0);
}

int sbx_jail_dial(pid_t init, int port, struct sbx_stream **out, struct sbx_error *err)
{
    SBX_AUTO_FD int handle = (int)syscall(SYS_pidfd_open, init, 0);
    if (handle < 0)
        return sbx_fail_os(err, "reach the sandbox's network");
    /* A server on "localhost" may have taken either. */
    struct sbx_addresses loopbacks = {2, {sbx_loopbacks[0], sbx_loopbacks[1]}};
    int fd = sbx_dial(&(struct sbx_inside){open_socket, &handle}, &loopbacks, port, -1, NULL, err);
    if (fd < 0)
        return -1;
    fcntl(fd, F_SETFL, 0); /* a stream blocks */
    return sbx_stream_from_fd(fd, out, err);
}

struct search {
    int from;
    int to;
    char link[40]; /* what a descriptor of that socket points to */
    size_t entries;
};

static bool find_socket(void *context, const struct sbx_tcp_row *row)
{
    struct search *search = context;
    if (row->port == search->from && row->peer_port == search->to)
        snprintf(search->link, sizeof search->link, "socket:[%s]", row->inode);
    return !*search->link;
}

static bool holds_socket(struct search *search, long pid)
{
    SBX_AUTO_FREE char *folder = sbx_format("/proc/%ld/fd", pid);
    SBX_AUTO_NAMES struct sbx_names numbers = {0};
    sbx_list_folder(folder, &numbers, NULL);
    for (size_t i = 0; i < numbers.count && search->entries++ < MOST_ENTRIES; i++) {
        SBX_AUTO_FREE char *path = sbx_path_join(folder, numbers.items[i]);
        char link[sizeof search->link] = "";
        if (path && readlink(path, link, sizeof link - 1) > 0 && sbx_equal(link, search->link))
            return true;
    }
    return false;
}

/* Adds their ids, each with a space after it. */
static void add_children(struct search *search, long pid, struct sbx_buf *pids)
{
    SBX_AUTO_FREE char *folder = sbx_format("/proc/%ld/task", pid);
    SBX_AUTO_NAMES struct sbx_names threads = {0};
    sbx_list_folder(folder, &threads, NULL);
    for (size_t i = 0; i < threads.count && search->entries++ < MOST_ENTRIES; i++) {
        SBX_AUTO_FREE char *path = sbx_format("%s/%s/children", folder, threads.items[i]);
        SBX_AUTO_BUF struct sbx_buf children = {0};
        sbx_read_file(path, LARGEST_PROC_FILE, &children, NULL);
        sbx_buf_add_text(pids, sbx_buf_text(&children));
    }
}

/* NULL for Wine's server, which has a copy of every Windows program's sockets. */
static json_t *name_of(long pid)
{
    SBX_AUTO_FREE char *path = sbx_format("/proc/%ld/comm", pid);
    SBX_AUTO_BUF struct sbx_buf name = {0};
    if (sbx_read_file(path, LARGEST_PROC_FILE, &name, NULL) < 0 ||
        sbx_starts_with(name.data, "wineserver"))
        return NULL;
    return sbx_json_from_bytes(name.data, strcspn(name.data, "\n"));
}

json_t *sbx_jail_find_client(pid_t init, int from, int to)
{
    struct search search = {from, to};
    sbx_read_tcp_table(init, "tcp", find_socket, &search);
    if (!*search.link)
        sbx_read_tcp_table(init, "tcp6", find_socket, &search);
    SBX_AUTO_BUF struct sbx_buf pids = {0};
    if (*search.link)
        add_children(&search, init, &pids);
    json_t *name = NULL;
    for (size_t at = 0; !name && at < pids.size && search.entries < MOST_ENTRIES;) {
        long pid = strtol(pids.data + at, NULL, 10);
        at += strcspn(pids.data + at, " ") + 1;
        name = holds_socket(&search, pid) ? name_of(pid) : NULL;
        add_children(&search, pid, &pids);
    }
    return name;
}
