/* Looking at what a sandbox did to its workspace, and bringing it to the host. Both work while the
 * sandbox lives and after it has ended. */
#pragma once

#include "workspace/workspace.h"

/* As sbx_workspace_list_changes(), with `held` on each change that this caller's apply would hold
 * back. Also sets commits[]{ref, commit} and, if asked, `patch`. */
int sbx_workspace_review(struct sbx_workspace *workspace, bool with_patch, bool may_release,
                         const struct sbx_cancel *cancel, json_t *result, struct sbx_error *err);

/* A command that must run confined, because it reads what the sandbox wrote. */
struct sbx_confined_command {
    const json_t *argv;
    const json_t *shown; /* the host folders that it may read */
    const char *input;   /* files for its stdin and its stdout */
    const char *output;
};

struct sbx_apply_request {
    const json_t *paths; /* relative, with slashes; NULL for all files and the commits */
    bool with_ignored;
    bool may_release; /* the caller is the local user, so naming a guarded path releases it */
    const struct sbx_cancel *cancel;
    int (*confine)(const void *context, const struct sbx_confined_command *command,
                   struct sbx_error *err);
    const void *context;
    bool commits_only;
    /* If set, its keys are paths to hold back, and conflicts are held back too, not refused. */
    const json_t *contested;
};

/* Sets applied[], held_back[] (each change with `held`), dropped[], commits[] and notes[]. On a
 * conflict it fails with SBX_CONFLICT and has written nothing. */
int sbx_workspace_apply(struct sbx_workspace *workspace, const struct sbx_apply_request *request,
                        json_t *result, struct sbx_error *err);

/* Whether the run has commits, or changes to files that git does not ignore, which the host lacks.
 * True also when that cannot be told. */
bool sbx_workspace_has_unapplied(const char *run);

/* Finishes or takes back an apply that was killed, if there was one. */
int sbx_workspace_recover(const char *run, struct sbx_error *err);

/* The `held` of a file that git ignores; any other says what the file is. */
#define SBX_HELD_AS_IGNORED "ignored by git"
/* These two only with `contested`. */
#define SBX_HELD_AS_OVERLAP "another child changed it too"
#define SBX_HELD_AS_CONFLICT "in conflict with the host"
