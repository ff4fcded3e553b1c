/* What risk.c, which finds the commands in a line, shares with risk_judge.c, which judges one. */
#pragma once

#include "policy/risk_rules.h"
#include "policy/shell.h"

/* What a command is fed, or prints: a bit for each. */
enum sbx_stuff {
    SBX_DOWNLOADED = 1,
    SBX_DECODED = 2,
    SBX_PIPED_IN = 4,
    SBX_FILE_READ = 8,
};

struct sbx_walk {
    const struct sbx_scene *scene;
    struct sbx_assessment *assessment;
    enum sbx_dialect dialect;
    const char *folder; /* NULL if there is no telling */
    int depth;
    const char *allowed_by; /* a rule of the user's that outranks the table for this command */
};

/* One program with its arguments. */
struct sbx_step {
    char name[64]; /* without folder or extension */
    char *const *arguments;
    size_t count;
    bool has_more;     /* arguments, which come from its input */
    unsigned fed;      /* through its input */
    unsigned inserted; /* into its arguments */
    const char *input; /* its text, if that is known */
};

void sbx_note_hazard(const struct sbx_walk *walk, enum sbx_hazard hazard);
/* Notes the user's rules that fit, and sets `allowed_by`. */
void sbx_judge_by_user(struct sbx_walk *walk, const struct sbx_step *step);
/* Notes the table's rules that fit. Returns what the step prints. */
unsigned sbx_judge_step(const struct sbx_walk *walk, const struct sbx_step *step);
void sbx_judge_path(const struct sbx_walk *walk, enum sbx_effect effect, const char *word);
