/* A project that a sandbox works on. Its writes are kept with the run, apart from the host's files,
 * until someone applies them (changes.h).
 *
 *   runs/ID/workspace/workspace.json   which folder, in which mode, and where its repository is
 *                     files/           the overlay's upper folder, or the copy
 *                     files.work/      an overlay's own; removing it would slow each job down
 *                     git/             likewise for a repository that lies outside the folder
 *                     *.ledger         what the host had at each path when the sandbox saw it
 *                     carried/         marks one that was sent to the guest (carried.h)
 *                     layers.json      the sealed layers below files/ and git/ (lineage.h) */
#pragma once

#include "base/cancel.h"
#include "base/fs.h"
#include "base/json.h"

/* In a run's folder. */
#define SBX_WORKSPACE_FOLDER "workspace"
/* Where a sandbox that was given no folder has its empty one. */
#define SBX_EMPTY_WORKSPACE "/workspace"

enum sbx_mount_kind {
    SBX_MOUNT_OVERLAY, /* with the option userxattr, and without metacopy or redirect_dir */
    SBX_MOUNT_WRITABLE,
    SBX_MOUNT_READ_ONLY,
    SBX_MOUNT_HIDDEN, /* a file or folder that an earlier mount shows, to be covered */
};

/* All paths are absolute and resolved. What root makes here gets the owner of the original. */
struct sbx_mount {
    enum sbx_mount_kind kind;
    char *at;     /* in the sandbox */
    char *source; /* on the host; an overlay's lower folder */
    char *upper;  /* these two only for an overlay */
    char *work;
    struct sbx_names layers; /* these lie on `source`, top first; it may be read-only too */
};

struct sbx_workspace {
    const char *path; /* in the sandbox, and on the host unless it is the empty one */
    bool is_empty_one;
    const char *mode;         /* overlay, copy, direct or read-only */
    const char *reason;       /* a sentence if `auto` had to copy, or the copy lacks something */
    struct sbx_mount *mounts; /* in the order to make them; only after sbx_workspace_prepare() */
    size_t mount_count;
    struct sbx_workspace_store *store;
};

#define SBX_AUTO_WORKSPACE SBX_AUTO(sbx_workspace_close)

struct sbx_workspace_request {
    const json_t *policy; /* from sbx_policy_resolve() */
    const char *home;     /* sbx's own, which no sandbox may see */
    const char *run;      /* the run's folder */
    /* Set by a backend that cannot mount an overlay: why, as a clause. */
    const char *no_overlay;
    const struct sbx_cancel *cancel;
    unsigned uid; /* who is to own the sandbox's files, if that is not root */
    unsigned gid;
    const json_t *origin; /* the files to start with, from sbx_workspace_seal(); or NULL */
    bool resumes;         /* they are this workspace's own, and it is there already */
};

/* Before the sandbox starts. It looks at every file only for a copy, or to deny files by name. May
 * be called again for the same run, with `no_overlay`, after a mount has failed. */
int sbx_workspace_prepare(const struct sbx_workspace_request *request, struct sbx_workspace **out,
                          struct sbx_error *err);

/* Once the mounts have been made, and before anything runs. */
int sbx_workspace_begin(struct sbx_workspace *workspace, bool *must_remount, struct sbx_error *err);

/* Before each command of a live sandbox, from any thread: brings in the host's edits, and notes
 * that the sandbox sees them from now on if it `is_idle`: nothing is running in it that could
 * remember an older file. Overlays must be remounted afterwards. */
int sbx_workspace_refresh(struct sbx_workspace *workspace, bool is_idle, struct sbx_error *err);

/* After each such command, before its caller hears of its end: notes what the host has at the paths
 * that it wrote. */
int sbx_workspace_note(struct sbx_workspace *workspace, struct sbx_error *err);

/* When the sandbox's processes have gone: notes what the host has at the paths that they changed,
 * and drops the unchanged files of a copy. Without it, changes can still be listed and applied. */
int sbx_workspace_finish(struct sbx_workspace *workspace, struct sbx_error *err);

/* Instead of that, on Linux, with the store of layers locked: adds its files to `origin`. */
int sbx_workspace_seal(struct sbx_workspace *workspace, const char *home, json_t *origin,
                       struct sbx_error *err);
/* Takes them out again. Returns whether there were any. */
bool sbx_origin_drop_workspace(json_t *origin);

/* That of a live or ended sandbox. SBX_NOT_FOUND if it has none. */
int sbx_workspace_open(const char *run, struct sbx_workspace **out, struct sbx_error *err);
/* Keeps what is stored. Clears the variable. */
void sbx_workspace_close(struct sbx_workspace **workspace);

/* Sets `changes` in `result`: [{kind, change, path, type}] by path, but not in direct mode, where
 * nobody knows them. Sets `commits` too if there are any. */
int sbx_workspace_list_changes(struct sbx_workspace *workspace, json_t *result,
                               struct sbx_error *err);

/* A sentence, if a failed command's output shows that it ran into a limit of overlays; else NULL.
 */
const char *sbx_explain_overlay_failure(const char *output, size_t size);
