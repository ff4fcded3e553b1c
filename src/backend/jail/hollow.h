/* A hollow jail starts with one static program as its whole root, and is furnished from outside
 * while bubblewrap is still at work: its root receives what is mounted on the init's.
 *
 * bubblewrap could take each mount as an argument, but it reads the mount table anew for each one,
 * has no overlays before 0.11, and runs after root has been given up. */
#pragma once

#include "backend/jail/hollow_base.h"
#include "backend/jail/root.h"
#include "base/error.h"

/* The jail's memory, in the init's namespace. It covers a folder that no sandbox is shown. */
#define SBX_HOLLOW_MEMORY "/dev/pts"
#define SBX_HOLLOW_ROOT "/dev/pts/root"
/* The root's own files: it is a read-only view of this folder, or has it as its topmost layer. */
#define SBX_HOLLOW_FRAME "/dev/pts/frame"
#define SBX_HOLLOW_PROGRAM "/run/sbx/sbx-guest"
/* There, a place's writes are in a folder with one of these names and the place's index. */
#define SBX_HOLLOW_UPPER "upper"
#define SBX_HOLLOW_SCRATCH "scratch"

enum {
    SBX_HOLLOW_MOST_LISTED = 64
};

struct sbx_hollow {
    const char *program; /* appears as SBX_HOLLOW_PROGRAM */
    int64_t most_mib;    /* of all that is written to memory; 0 is the kernel's default */
    const struct sbx_hollow_base *base; /* NULL for a root that is empty and read-only */
};

/* In the init. False, with errno, on failure. */
bool sbx_hollow_prepare(const struct sbx_hollow *hollow);

/* Starts as SBX_NO_FURNITURE, and points into the root that it was built from. */
struct sbx_furniture {
    int memory;                     /* the folder that holds all that is written to memory */
    const struct sbx_place *failed; /* if one place is to blame for a failure */
    struct {
        int handle;
        bool read_only;
    } fresh[SBX_HOLLOW_MOST_LISTED];
    size_t fresh_count;
    const struct sbx_place *unsealed[SBX_HOLLOW_MOST_LISTED]; /* these are merely read-only */
    size_t unsealed_count;
};
#define SBX_NO_FURNITURE ((struct sbx_furniture){.memory = -1})

/* `init` is the jail's, once that has been set up. Its program must run nothing until this has
 * succeeded, as the network is set up here too. */
int sbx_hollow_furnish(pid_t init, const struct sbx_root *root, struct sbx_furniture *out,
                       struct sbx_error *err);
/* An overlay goes on showing what it once saw of the host, until this. One thread at a time. */
int sbx_hollow_refresh(const struct sbx_furniture *furniture, struct sbx_error *err);
void sbx_furniture_release(struct sbx_furniture *furniture);
