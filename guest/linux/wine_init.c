/* sbx-wine-init LOADER X_SERVER [OPTION]…: the parent of a Wine sandbox's processes.
 *
 * Starts the X server and the guest side by side, and ends with either. As the parent of every Wine
 * process it also sees what Wine cannot: one that a Linux signal killed, which Wine says just
 * exited.
 *
 * Descriptor 3 is a socket to the supervisor. The X server writes a line to it when it is ready.
 * After that, each 32-bit number from the supervisor is logged once every death so far has been.
 * When the supervisor stops writing, everything is ended, and a byte says that the registry is
 * saved.
 *
 * With SBX_WINE_SERVER set, that program starts before the guest, whose loader would start it
 * later. With SBX_START_DESKTOP set, the first number also starts Wine's desktop, beside the guest.
 */
#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "linux/kernel_text.h"

#define EXPLORER "C:\\windows\\system32\\explorer.exe"

enum {
    SUPERVISOR_FD = 3
};

enum role {
    GUEST,
    DESKTOP,
    WINE_SERVER,
    X_SERVER
};

static void raise_limit(int resource)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) == 0)
        setrlimit(resource, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

static pid_t spawn(const char *const *argv, enum role role)
{
    pid_t pid = fork();
    if (pid != 0)
        return pid;
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    /* Wine's loader lies just below a page that must be at 0x7ffe0000. A heap at a random place
     * behind it covers that page in one process of some thousands, which then cannot start. */
    if (role != X_SERVER)
        personality(ADDR_NO_RANDOMIZE);
    /* Wine's loader does this for a server that it starts, which holds every program's files. */
    if (role == WINE_SERVER) {
        raise_limit(RLIMIT_NOFILE);
        raise_limit(RLIMIT_AS);
        raise_limit(RLIMIT_NICE);
    }
    /* Standard input and output are the guest's channel. */
    if ((role == X_SERVER || close(SUPERVISOR_FD) == 0) &&
        (role == GUEST || (dup2(open("/dev/null", O_RDONLY), STDIN_FILENO) >= 0 &&
                           dup2(STDERR_FILENO, STDOUT_FILENO) >= 0)))
        execvp(argv[0], (char *const *)argv);
    perror(argv[0]);
    _exit(127);
}

static void for_each_process(void (*visit)(pid_t))
{
    DIR *processes = opendir("/proc");
    for (const struct dirent *entry; processes && (entry = readdir(processes));)
        if (*entry->d_name >= '1' && *entry->d_name <= '9')
            visit((pid_t)strtol(entry->d_name, NULL, 10));
    if (processes)
        closedir(processes);
}

/* Empty if the process has gone. */
static struct fact {
    char text[1024];
} read_fact(pid_t pid, const char *name)
{
    struct fact fact;
    snprintf(fact.text, sizeof fact.text, "/proc/%d/%s", pid, name);
    int fd = open(fact.text, O_RDONLY | O_CLOEXEC);
    ssize_t size = fd < 0 ? 0 : read(fd, fact.text, sizeof fact.text - 1);
    if (fd >= 0)
        close(fd);
    fact.text[size > 0 ? size : 0] = '\0';
    return fact;
}

/* /proc has a process's exit status before its files close, and so before Wine can know. */
static void log_if_killed(pid_t pid)
{
    struct fact stat = read_fact(pid, "stat");
    struct killing killing;
    if (read_killing(stat.text, &killing))
        dprintf(STDERR_FILENO, "\nsbx-wine-init: signal %d killed %.*s\n", killing.signal,
                killing.name_length, killing.name);
}

static bool is_wine_server(pid_t pid)
{
    return strncmp(read_fact(pid, "comm").text, "wineserver", strlen("wineserver")) == 0;
}

/* False once the guest or the X server is among them, or Wine's server has been killed: its clients
 * would wait for it forever. */
static bool reap(pid_t guest, pid_t x_server)
{
    for (;;) {
        siginfo_t child = {0};
        if (waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) < 0 || !child.si_pid)
            return true;
        log_if_killed(child.si_pid);
        bool lost_server = child.si_code != CLD_EXITED && is_wine_server(child.si_pid);
        waitpid(child.si_pid, NULL, 0);
        if (lost_server || child.si_pid == guest || child.si_pid == x_server)
            return false;
    }
}

static bool answer_supervisor(void)
{
    uint32_t number = 0;
    if (recv(SUPERVISOR_FD, &number, sizeof number, MSG_WAITALL) != sizeof number)
        return false;
    for_each_process(log_if_killed);
    return dprintf(STDERR_FILENO, "\nsbx-wine-init: caught up with %u\n", number) > 0;
}

static bool has_ended_server;

/* Wine's server keeps the registry in memory. On SIGTERM it writes that out, and exits. */
static void end_process(pid_t pid)
{
    bool is_server = is_wine_server(pid);
    if (pid > 1)
        kill(pid, is_server ? SIGTERM : SIGKILL);
    has_ended_server |= is_server;
}

static void halt(void)
{
    kill(-1, SIGSTOP);
    for_each_process(end_process);
    kill(-1, SIGCONT);
    while (wait(NULL) > 0)
        continue;
    if (has_ended_server)
        dprintf(SUPERVISOR_FD, ".");
}

/* It returns as soon as it listens, and then reads the registry while the guest is loading. */
static void start_wine_server(void)
{
    const char *program = getenv("SBX_WINE_SERVER");
    pid_t pid = program ? spawn((const char *[]){program, "--persistent", NULL}, WINE_SERVER) : -1;
    unsetenv("SBX_WINE_SERVER");
    if (pid > 0)
        waitpid(pid, NULL, 0);
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    sigset_t child_signal;
    sigemptyset(&child_signal);
    sigaddset(&child_signal, SIGCHLD);
    sigprocmask(SIG_BLOCK, &child_signal, NULL);
    prctl(PR_SET_CHILD_SUBREAPER, 1); /* in a pod, another process is the first */
    mkdir("/tmp/.X11-unix", 0700);
    bool owes_desktop = getenv("SBX_START_DESKTOP");
    unsetenv("SBX_START_DESKTOP");
    start_wine_server();
    pid_t guest = spawn((const char *[]){argv[1], "C:\\sbx\\sbx-guest.exe", NULL}, GUEST);
    pid_t x_server = spawn((const char *const *)argv + 2, X_SERVER);
    prctl(PR_SET_DUMPABLE, 0); /* so that nothing inside can trace us */

    struct pollfd watched[] = {{signalfd(-1, &child_signal, SFD_CLOEXEC), POLLIN},
                               {SUPERVISOR_FD, POLLIN}};
    while (guest > 0 && x_server > 0 && watched[0].fd >= 0 && reap(guest, x_server)) {
        struct signalfd_siginfo signal_info;
        if (poll(watched, 2, -1) < 0 ||
            (watched[0].revents && read(watched[0].fd, &signal_info, sizeof signal_info) < 0))
            continue;
        if (owes_desktop && watched[1].revents) {
            spawn((const char *[]){argv[1], EXPLORER, "/desktop", NULL}, DESKTOP);
            owes_desktop = false;
        }
        if (watched[1].revents && !answer_supervisor()) {
            halt();
            break;
        }
    }
    return 1;
}
