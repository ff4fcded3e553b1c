/* A preset is a named set of rules: a JSON object with the keys of sbx_rules. */
#pragma once

#include "policy/value.h"

/* What a limit's type takes, in a preset and as a flag. */
#define SBX_CPU_MILLIS_RANGE .least = 10, .most = 1 << 20
#define SBX_MEMORY_MIB_RANGE .least = 1, .most = 1 << 24
#define SBX_DISK_MIB_RANGE .least = 1, .most = 1 << 30
#define SBX_PIDS_RANGE .least = 1, .most = 1 << 22

enum sbx_rule_merge {
    SBX_JOIN,     /* a list */
    SBX_SMALLEST, /* of numbers, or the earliest of choices */
    SBX_LARGEST,
    SBX_LATEST,
};

struct sbx_rule {
    const char *key; /* in a preset, and among a command's arguments where it is a flag too */
    enum sbx_rule_merge merge;
    bool opens_host; /* so only the local user may ask for it */
    struct sbx_type type;
};

/* Ends with a NULL key. */
extern const struct sbx_rule sbx_rules[];

/* Reads one line of the user's file into `own`. `path` is "NAME.KEY", and `given` a string or an
 * array of them. */
int sbx_presets_read(json_t *own, const char *path, const json_t *given, struct sbx_error *err);

/* {NAME: preset}: the built-in ones, then those of `own`, which may be NULL. */
json_t *sbx_presets_all(const json_t *own);

/* One set of rules that shows all that any of the named presets shows, and forbids all that any of
 * them forbids. `presets` in it lists them, with those that they use. */
int sbx_presets_compose(const json_t *own, const json_t *names, json_t **out,
                        struct sbx_error *err);

/* Where a value stands among its rule's: a number, or a choice's place. */
int64_t sbx_rule_rank(const struct sbx_rule *rule, const json_t *value);
