/* The jail's first process. */
#pragma once

#include <signal.h>

#include "backend/jail/jail.h"

/* Everything is worked out beforehand: the init is cloned from a process with threads, so it may
 * only make system calls. */
struct sbx_init_plan {
    const char *addition;
    const char *base;
    struct sbx_names layers;
    const char *upper; /* with `work`, or both NULL */
    const char *work;
    const char *read_only;
    const struct sbx_hollow *hollow; /* instead of those folders */
    bool drops_root;                 /* otherwise it gets a user namespace, with these maps */
    char uid_map[32];
    char gid_map[32];
    uid_t uid;
    gid_t gid;
    char *const *bubblewrap; /* its path and arguments */
    const int *command_fds;
    int lifeline;
    int status; /* gets a report of anything amiss; closes when bubblewrap has started */
};

/* bubblewrap's arguments name these. */
#define SBX_INIT_ETC "/tmp/etc"
#define SBX_INIT_SECCOMP_FD "4"

/* When bubblewrap ends by this, the init stays for its child. */
#define SBX_INIT_DISMISSAL SIGUSR1

struct sbx_init_report {
    bool vsock_is_open; /* otherwise, set-up failed: */
    int error_number;
    char action[60];
};

/* The child's id, or -1 with errno. */
pid_t sbx_init_start(const struct sbx_init_plan *plan);
