/* Writes changes to the host so that a kill at any moment leaves each file whole, and the next
 * call can go on from there.
 *
 *   1. The journal lists the steps. New files and folders are built beside their places, under
 *      temporary names. Until the end of this, recovering means removing them.
 *   2. The journal is replaced by one that says "committed".
 *   3. Old files go and new ones are renamed into place. Recovering means doing this again, for
 *      each path where the host still has what it had. */
#pragma once

#include "workspace/scan.h"

struct sbx_step {
    struct sbx_change change; /* its path is borrowed */
    size_t outermost;         /* the step that makes the new folder it lies in, or itself */
    struct sbx_stamp made;    /* once staged */
};

struct sbx_journal {
    struct sbx_visit *visit;
    char *file;
    uint64_t token; /* in the temporary names */
    bool is_committed;
    struct sbx_step *steps;
    size_t count;
    size_t replacements; /* staged so far */
};

#define SBX_AUTO_JOURNAL SBX_AUTO(sbx_journal_close)
/* Takes back one that was not committed. */
void sbx_journal_close(struct sbx_journal *journal);

char *sbx_journal_path(const char *store);

/* Step 1, for the changes that are marked SBX_IS_TAKEN. */
int sbx_journal_stage(struct sbx_journal *journal, const char *store, struct sbx_visit *visit,
                      const struct sbx_changes *changes);
/* Steps 2 and 3, after a last look at the host. */
int sbx_journal_commit(struct sbx_journal *journal);

/* Sets `note` to what became of an earlier journal, or to NULL if there was none. */
int sbx_journal_recover(const char *store, struct sbx_visit *visit, const char **note);
