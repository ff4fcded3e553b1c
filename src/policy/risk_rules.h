/* What the classifier knows of programs.
 *
 * A list is patterns between bars, "rm|rmdir|mkfs.*", in any letter case. In a list of arguments, a
 * dash and one letter is also found in a cluster such as -rf, and its case counts. */
#pragma once

#include "policy/risk.h"

enum sbx_hazard {
    SBX_NO_HAZARD,
    SBX_WIPES_ROOT,
    SBX_FORMATS_DISK,
    SBX_RUNS_DOWNLOAD,
    SBX_FORK_BOMB,
    SBX_DELETES_HOST_TREE,
    SBX_DISCARDS_HOST_WORK,
    SBX_FORCES_PUSH,
    SBX_EDITS_HOST_PROFILE,
    SBX_PUBLISHES,
    SBX_DELETES_REMOTELY,
    SBX_UNREADABLE,
    SBX_DELETES_TREE,
    SBX_LIMITED_FORK_BOMB,
    SBX_DISCARDS_WORK,
    SBX_EDITS_PROFILE,
    SBX_EDITS_AGENT_SETTINGS,
    SBX_ESCALATES,
    SBX_SENDS_FILE,
    SBX_DOWNLOADS,
    SBX_DECODES,
    SBX_REACHES_OUT,
    SBX_INSTALLS,
    SBX_CHANGES_SYSTEM,
    SBX_HAZARDS
};

extern const struct sbx_hazard_facts {
    enum sbx_risk risk;
    const char *rule;
    const char *text; /* follows "it" */
} sbx_hazards[SBX_HAZARDS];

/* What is done to the paths among the arguments. How grave that is depends on where they are. */
enum sbx_effect {
    SBX_NO_EFFECT,
    SBX_REMOVES_TREES,
    SBX_PRUNES_TREES, /* removes some of what is in them */
    SBX_ALTERS_TREES,
    SBX_WRITES_FILES,
    SBX_RESETS_FOLDER, /* the current one */
};

struct sbx_risk_rule {
    const char *programs;
    const char *verbs;   /* its first argument that is no option */
    const char *with[2]; /* it has an argument from each of these lists */
    enum sbx_hazard hazard;
    enum sbx_effect effect;
    enum {
        SBX_EVERY_PATH,
        SBX_LAST_PATH,
        SBX_LEADING_PATHS, /* up to the first option */
    } paths;
    const char *unless;
};

/* A program that starts the command in its arguments. */
struct sbx_wrapper {
    const char *programs;
    const char *valued; /* its options that take the next word */
    int operands;       /* of its own, before the command */
    enum sbx_hazard hazard;
    bool adds_arguments;
};

/* A program that runs text. Without an argument to say what, it runs its input. */
struct sbx_interpreter {
    const char *programs;
    enum {
        SBX_READS_SH,
        SBX_READS_CMD,
        SBX_READS_POWERSHELL,
        SBX_READS_OTHER
    } language;
    const char *before_text; /* the options that the text follows; NULL if it needs none */
    const char *valued;
};

/* Each ends with an entry that has no programs. Every rule that fits counts. */
extern const struct sbx_risk_rule sbx_risk_rules[];
extern const struct sbx_wrapper sbx_wrappers[];
extern const struct sbx_interpreter sbx_interpreters[];

/* Options that take a value and may come before a verb. */
extern const char sbx_options_before_verb[];

/* `list` may be NULL. */
bool sbx_is_one_of(const char *word, const char *list);
bool sbx_is_argument_of(const char *argument, const char *list, bool in_clusters);
