/* What the host had at each path when the sandbox saw it. The supervisor and any client add to one
 * file, under its lock; the last entry for a path counts. */
#pragma once

#include "base/file_tree.h"
#include "base/json.h"

enum sbx_sighting_flag {
    SBX_AGREED = 1,         /* `own` was the same as `host`, so while it stays it is no change */
    SBX_STALE = 2,          /* the sandbox may have gone by an older version than `host` */
    SBX_COVERS = 4,         /* the sandbox had removed or replaced the host's folder */
    SBX_DROPPED = 8,        /* removed from the copy by us, being unchanged */
    SBX_FORGOTTEN = 16,     /* as if there were no entry */
    SBX_GONE_AT_BIRTH = 32, /* a carried workspace's parent had removed it */
};

struct sbx_sighting {
    const char *path;
    uint64_t flags;
    uint64_t since; /* of the path "": when a command last began with nothing else running */
    struct sbx_stamp host;
    struct sbx_stamp own;
};

/* Starts zeroed. */
struct sbx_ledger {
    struct sbx_sighting *items; /* in the order of their first entry */
    size_t count;
    json_t *places; /* in `items`, by path */
    json_t *walked; /* overlay.c's shortcuts, which entries from others make void */
    uint64_t size;  /* of the file, as far as it has been read */
    struct sbx_buf unsaved;
    struct sbx_file_lock *lock;
    char *file;
};

void sbx_ledger_free(struct sbx_ledger *ledger);

/* Locks it and reads what others have added. */
int sbx_ledger_begin(struct sbx_ledger *ledger, const char *file, struct sbx_error *err);
int sbx_ledger_save(struct sbx_ledger *ledger, struct sbx_error *err);
/* Unlocks one that may have been begun, and clears the variable. */
void sbx_ledger_end(struct sbx_ledger **variable);

/* NULL if there is none. It lasts until the next sbx_ledger_put(). */
const struct sbx_sighting *sbx_ledger_find(const struct sbx_ledger *ledger, const char *path);
/* A failure shows when it is saved. */
void sbx_ledger_put(struct sbx_ledger *ledger, struct sbx_sighting sighting);

void sbx_buf_add_stamp(struct sbx_buf *buf, const struct sbx_stamp *stamp);
struct sbx_stamp sbx_read_stamp(struct sbx_reader *reader);
void sbx_buf_add_path(struct sbx_buf *buf, const char *path);
/* Points into the reader's bytes. */
const char *sbx_read_path(struct sbx_reader *reader);
