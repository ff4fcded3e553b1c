/* Confinement on Linux, in two layers:
 *
 *   supervisor ── init ── bubblewrap ── the command
 *                 └ our mount, PID and network namespaces; mounts the overlay
 *                         └ its own user, mount, PID, IPC and UTS namespaces; a root built from an
 *                           allow-list; seccomp
 *
 * The init holds a pipe from the supervisor and exits when that closes, and the kernel then kills
 * all below it. bubblewrap's own --die-with-parent has a race that leaves orphans. */
#pragma once

#include <sys/types.h>

#include "backend/jail/hollow.h"
#include "base/fs.h"

/* The init puts the plan's folders here, for bubblewrap's arguments to name. */
#define SBX_JAIL_WRITABLE "/tmp/writable"
#define SBX_JAIL_READ_ONLY "/tmp/read-only"
#define SBX_JAIL_ADDITION "/tmp/addition"
#define SBX_JAIL_HOME "/home/user"
/* In a plan's `scratch`. The upper folder may be there already. */
#define SBX_JAIL_UPPER "upper"
#define SBX_JAIL_WORK "work"

enum {
    SBX_JAIL_MOST_FDS = 4
};

struct sbx_jail_plan {
    /* Appears as SBX_JAIL_WRITABLE. With `scratch`, an existing folder, writes go there instead. */
    const char *base;
    const char *scratch;
    const char *read_only;           /* appears as SBX_JAIL_READ_ONLY; may be NULL, like `base` */
    const struct sbx_hollow *hollow; /* instead of those folders, and of the usual root */
    /* More arguments for bubblewrap, ending with the command and NULL. */
    const char *const *arguments;
    int fds[SBX_JAIL_MOST_FDS]; /* the command's descriptors 0 to 3; -1 is /dev/null */
    const char *addition;       /* another like `read_only`, as SBX_JAIL_ADDITION */
    struct sbx_names layers;    /* with `scratch`: these lie on `base`, top first */
};

/* Starts as SBX_NO_JAIL. */
struct sbx_jail {
    pid_t init;
    pid_t slirp;
    const char *unenforced; /* what this host kept us from closing, or NULL */
    int lifeline;           /* the end that we hold */
    int lifeline_end;       /* the end that others watch */
    int status;             /* open until it has been set up */
    int command;            /* its process, once bubblewrap has been dismissed */
    off_t processes_at;     /* where they begin in the listing of its /proc, once that is known */
};
#define SBX_NO_JAIL \
    ((struct sbx_jail){.lifeline = -1, .lifeline_end = -1, .status = -1, .command = -1})

/* The jail has only a loopback adapter until sbx_jail_connect(). */
int sbx_jail_start(const struct sbx_jail_plan *plan, struct sbx_jail *jail, struct sbx_error *err);
/* The same in two steps, for a caller with something to do in between. */
int sbx_jail_begin(const struct sbx_jail_plan *plan, struct sbx_jail *jail, struct sbx_error *err);
int sbx_jail_await(struct sbx_jail *jail, struct sbx_error *err);
/* With the init and bubblewrap; -1 if there is no telling. */
int sbx_jail_count_processes(struct sbx_jail *jail);
/* Once its command runs, bubblewrap only waits. This ends it, so that the jail's end has less to
 * do. */
void sbx_jail_dismiss_bubblewrap(struct sbx_jail *jail);
/* Returns when the command and all below it have gone, which after that is sooner than the mounts.
 * sbx_jail_destroy() must follow. */
void sbx_jail_empty(struct sbx_jail *jail);
/* Returns when every process in it has gone, and with them its mounts. */
void sbx_jail_destroy(struct sbx_jail *jail);

/* Runs the plan's command to its end, and fails, with the end of its output, unless it exits 0.
 * `keep_going`, if given, is asked a few times a second and stops the run by failing. */
int sbx_jail_run(struct sbx_jail_plan plan, int64_t deadline,
                 int (*keep_going)(void *context, struct sbx_error *err), void *context,
                 struct sbx_error *err);

int sbx_jail_find_bubblewrap(char **program, struct sbx_error *err);
/* Makes a folder that the jail's user can write in. */
int sbx_jail_make_folder(const char *path, struct sbx_error *err);
/* The host's ids for the jail's user: ours, or nobody's if we are root. */
uid_t sbx_jail_uid(void);
gid_t sbx_jail_gid(void);
