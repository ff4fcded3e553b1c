/* A jail's processes, as /proc shows them. */
#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "backend/jail/init.h"
#include "base/posix/fd.h"
#include "base/posix/process.h"
#include "base/text.h"

/* The init is the first process in /proc, and the dozens of entries before it are read only once.
 */
int sbx_jail_count_processes(struct sbx_jail *jail)
{
    SBX_AUTO_FREE char *path = sbx_format("/proc/%d/root/proc", jail->init);
    SBX_AUTO_FD int folder = path ? open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (folder < 0 || lseek(folder, jail->processes_at, SEEK_SET) < 0)
        return -1;
    _Alignas(struct dirent64) char entries[4096];
    int count = 0;
    ssize_t size = 0;
    while ((size = getdents64(folder, entries, sizeof entries)) > 0) {
        for (ssize_t at = 0; at < size;) {
            const struct dirent64 *entry = (const struct dirent64 *)(entries + at);
            count += isdigit((uint8_t)entry->d_name[0]) != 0;
            if (count == 0)
                jail->processes_at = entry->d_off;
            at += entry->d_reclen;
        }
    }
    return size < 0 ? -1 : count;
}

struct beginning {
    char text[16];
};

/* Of a file about the process's main thread; empty on failure. */
static struct beginning read_about(long pid, const char *name)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%ld/task/%ld/%s", pid, pid, name);
    SBX_AUTO_FD int file = open(path, O_RDONLY | O_CLOEXEC);
    struct beginning beginning = {""};
    return file >= 0 && read(file, beginning.text, sizeof beginning.text - 1) > 0
               ? beginning
               : (struct beginning){""};
}

static long first_child_of(long pid)
{
    return strtol(read_about(pid, "children").text, NULL, 10);
}

/* Returns a descriptor of the process that is still that child once it has been opened. */
static int open_child(long parent, long *child)
{
    *child = first_child_of(parent);
    SBX_AUTO_FD int handle = *child > 0 ? (int)syscall(SYS_pidfd_open, *child, 0) : -1;
    return handle >= 0 && first_child_of(parent) == *child ? sbx_take_fd(&handle) : -1;
}

/* The init and bubblewrap have one child each, unless a script stands in for bubblewrap. */
void sbx_jail_dismiss_bubblewrap(struct sbx_jail *jail)
{
    long pid = 0;
    if (jail->command >= 0 || !sbx_proc_has_our_numbers())
        return;
    SBX_AUTO_FD int bubblewrap = open_child(jail->init, &pid);
    SBX_AUTO_FD int command = bubblewrap < 0 ? -1 : open_child(pid, &pid);
    if (command < 0 || !sbx_equal(read_about(pid, "comm").text, "sbx-guest\n"))
        return;
    jail->command = sbx_take_fd(&command);
    syscall(SYS_pidfd_send_signal, bubblewrap, SBX_INIT_DISMISSAL, NULL, 0);
}
