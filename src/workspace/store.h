/* What the workspace's files share. */
#pragma once

#include "base/thread.h"
#include "workspace/ledger.h"
#include "workspace/shortlist.h"
#include "workspace/workspace.h"

enum {
    SBX_WORKSPACE_SCHEMA = 1
};

/* A folder of the host's, with the sandbox's own version of it. */
struct sbx_part {
    const char *host;       /* NULL for the empty workspace */
    char *own;              /* NULL where the sandbox has no version of its own */
    bool is_copy;           /* otherwise an overlay's upper folder */
    const json_t *left_out; /* paths in it that the sandbox neither gets nor changes */
    const json_t *deny_names;
    struct sbx_ledger ledger;
    const json_t *pinned; /* its keys are paths at which a copy does not follow the host */
    const char *name;
};

#define SBX_RECORD_FILE "workspace.json"

/* That file holds
 *
 *   schema, path, mode, reason
 *   source, inode     the host's folder, or null
 *   since             when the sandbox began, in nanoseconds
 *   left_out[], deny_names[]
 *   repository        {top, git, common}, or null: see sbx_find_repository()
 *   nested[]          likewise, those within the folder that hold something which is left out
 *   git_mode          overlay or copy if the repository is a part of its own
 *   family            the run that first sealed these files; absent in that one (descent.h)
 *   denied_in_layers[]  paths that a pattern denies, and that only its layers have
 *
 * All but `path` have slashes, on Windows too. */
struct sbx_workspace_store {
    char *folder;
    json_t *record;
    struct sbx_part files;
    struct sbx_part git;
    json_t *head; /* checkout.c's: {path: text} of HEAD and its branch, as the sandbox saw them */
    struct sbx_mutex mutex;
};

/* A part, open on both sides, with its ledger locked. */
struct sbx_visit {
    struct sbx_part *part;
    struct sbx_ledger *ledger;
    struct sbx_folder host;
    struct sbx_folder own;
    bool is_busy; /* a process in the sandbox may remember what the host had earlier */
    const struct sbx_cancel *cancel;
    struct sbx_error *err;
    struct sbx_descent *descent; /* or NULL */
};

#define SBX_NO_VISIT ((struct sbx_visit){.host = SBX_NO_FOLDER, .own = SBX_NO_FOLDER})
#define SBX_AUTO_VISIT SBX_AUTO(sbx_visit_end)

/* store.c */
char *sbx_store_folder(const char *run);
/* Takes `record`. */
int sbx_store_load(const char *folder, json_t *record, struct sbx_workspace **out,
                   struct sbx_error *err);
int sbx_visit_begin(struct sbx_part *part, struct sbx_visit *visit, struct sbx_error *err);
void sbx_visit_end(struct sbx_visit *visit);
bool sbx_is_left_out(const struct sbx_part *part, const char *path);
/* Whether a pattern denies this file or folder. */
bool sbx_is_denied_by_name(const json_t *deny_names, const struct sbx_folder *folder,
                           const char *name);
/* sbx_fail_os(), for the path in the host's folder. */
int sbx_fail_at(const struct sbx_visit *visit, const char *action, const char *path);

/* record.c */
/* A path as the record has it. */
json_t *sbx_path_for_record(const char *path);
/* All of it but the modes. */
int sbx_begin_record(const json_t *policy, json_t **out, struct sbx_error *err);
int sbx_refuse_own_folder(const char *source, const char *home, struct sbx_error *err);

/* receive.c: whether a carried workspace's latest changes have yet to arrive. */
bool sbx_lacks_changes(const struct sbx_workspace_store *store);
#define SBX_LACKS_CHANGES "the sandbox's latest changes did not all come back"

/* repository.c: {top, git, common, borrowed[]}, the work tree that `folder` lies in, its git
 * folder, the one that it shares with other work trees, and other folders of objects. NULL if there
 * is none that the sandbox may see. */
json_t *sbx_find_repository(const char *folder, const json_t *roots);

/* masks.c: git inside must neither try to read what is left out nor take it for deleted. These are
 * its index and its info/exclude, made in the store's folder if they are needed. */
#define SBX_MASKED_INDEX "index"
#define SBX_MASKED_EXCLUDE "exclude"
/* Those of a nested repository have a folder there, by its place in the record's list. */
#define SBX_NESTED_MASKS "%s/nested-%zu"
int sbx_make_masks(const struct sbx_workspace_store *store, const struct sbx_cancel *cancel,
                   struct sbx_error *err);

/* checkout.c */
/* Notes the commit that the sandbox is on, unless that is known. */
int sbx_checkout_note(struct sbx_workspace_store *store, struct sbx_error *err);
/* Before the host's edits come in: holds the sandbox to that commit if it has its own index. */
int sbx_checkout_pin(struct sbx_workspace_store *store, struct sbx_error *err);
/* Gives the sandbox its masks. Returns how many there are, or -1. */
int sbx_checkout_mask(struct sbx_workspace_store *store, struct sbx_error *err);

/* overlay.c */
/* Adds a clause to `why` if `lower` cannot be overlaid with changes kept in `store`. */
void sbx_find_overlay_obstacle(const char *lower, const char *home, const char *store,
                               struct sbx_buf *why);
/* The part of that which concerns `store` alone. */
void sbx_find_upper_obstacle(const char *home, const char *store, struct sbx_buf *why);
/* Whether this upper folder hides the lower one, rather than add to it. */
bool sbx_is_opaque(const struct sbx_folder *upper);
/* Enters in the ledger the paths that are new in the upper folder. */
int sbx_overlay_note(struct sbx_visit *visit, uint64_t began);

/* uncover.c: lets the host's files show again where the upper folder has no change to them. */
void sbx_overlay_uncover(struct sbx_visit *visit);

/* Also there: gives the top layer of `parent` a folder, unless something else has that name. */
void sbx_raise_folder(const struct sbx_folder *parent, const char *name);

/* copy.c */
/* Refuses a part that is too large to copy unasked. */
int sbx_copy_check_size(struct sbx_visit *visit);
/* Brings in all that the host has changed and the sandbox has not. */
int sbx_copy_update(struct sbx_visit *visit);
/* Enters as unchanged the files that the sandbox has only touched, or has put back. */
int sbx_copy_note(struct sbx_visit *visit);
int sbx_copy_drop_unchanged(struct sbx_visit *visit);
/* What a new copy could not take. */
void sbx_copy_name_missing(const struct sbx_part *part, struct sbx_shortlist *missing);
