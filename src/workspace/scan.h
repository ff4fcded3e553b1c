/* What differs between the sandbox's files and the host's, by the sandbox's doing. */
#pragma once

#include "workspace/store.h"

enum sbx_change_flag {
    SBX_CONFLICTS = 1,  /* the host has changed it since the sandbox saw it */
    SBX_IS_SPECIAL = 2, /* a device, pipe or socket, or a folder nested too deep */
    SBX_IS_IMPLIED = 4, /* a folder that comes or goes with the files in it */
    SBX_HOLDS_MORE = 8, /* a folder to be removed, in which the host has something else */
    SBX_IS_NAMED = 16,  /* these two are for apply to set */
    SBX_IS_TAKEN = 32,
    SBX_IS_INHERITED = 64, /* the sandbox started with it */
};

/* At least one of the two is there, and at most one is a folder. */
struct sbx_change {
    char *path;
    unsigned flags;
    struct sbx_stamp host;
    struct sbx_stamp own;
    const char *held; /* see holds.h */
};

/* A folder comes directly before what is in it. Starts zeroed. */
struct sbx_changes {
    struct sbx_change *items;
    size_t count;
    json_t *reasons; /* owns some of the `held` */
};

#define SBX_AUTO_CHANGES SBX_AUTO(sbx_changes_free)
void sbx_changes_free(struct sbx_changes *changes);

/* Begins `visit`, which stays open, and lists its changes. Nothing under any .git counts. */
int sbx_scan(struct sbx_workspace_store *store, struct sbx_visit *visit, struct sbx_changes *out,
             struct sbx_error *err);

/* {kind, change, path, type}, with `held`, `conflict` and `inherited` where they apply. */
json_t *sbx_change_to_json(const struct sbx_change *change);
