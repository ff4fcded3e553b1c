/* The host's git, on the host's repository. Of a sandbox it gets only names and a bundle. */
#pragma once

#include "workspace/store.h"

struct sbx_git {
    const char *folder; /* the workspace, where it runs */
    const char *top;
    const char *git;
    const char *objects; /* if set, new objects go here instead; this and `index` not on Windows */
    const struct sbx_cancel *cancel;
    const char *index; /* if set, used instead of the repository's */
};

/* `git` is NULL if the workspace has no repository. */
struct sbx_git sbx_git_of(const struct sbx_workspace_store *store, const struct sbx_cancel *cancel);

bool sbx_has_ignore_rules(const char *folder);
/* Lets git read the .gitignore files of a folder that has no repository, through an empty one that
 * is made at `scratch`. */
int sbx_git_without_repository(const char *scratch, struct sbx_git *git, struct sbx_error *err);

/* Fails with git's own words unless it exits with 0, or with 1 and no complaint, which is how it
 * says that it found nothing. `input` and `output` may be NULL. */
int sbx_git_run(const struct sbx_git *git, const char *const *words, struct sbx_buf *output,
                struct sbx_error *err);
int sbx_git_feed(const struct sbx_git *git, const char *const *words, const struct sbx_buf *input,
                 struct sbx_buf *output, struct sbx_error *err);

/* For each system's sbx_git_feed(). */
enum {
    SBX_MOST_GIT_WORDS = 40,
    SBX_GIT_TIMEOUT_MS = 600000
};
void sbx_git_spell_out(const struct sbx_git *git, const char *program, const char *const *words,
                       const char *argv[static SBX_MOST_GIT_WORDS]);
int sbx_git_judge(const char *const *words, unsigned status, const char *complaint,
                  struct sbx_error *err);
