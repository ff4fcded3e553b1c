/* What a sandbox for commands may see and use: presets and flags, merged into one JSON object.
 *
 *   presets[]          their names
 *   workspace          a resolved folder, or null for an empty one
 *   workspace_mode     auto, overlay, copy, direct or read-only; with force_sync_large
 *   mirror_env         none, minimal or full
 *   tools[]            the programs that `minimal` looks for; empty for the usual ones
 *   more_tools[]       also looked for, unless tools are alone; may be absent
 *   tools_alone        true to hide the system's other programs too
 *   ro[], rw[]         resolved host paths, shown at the same place
 *   deny[]             absolute host paths, resolved if they exist; they outrank all else
 *   deny_names[]       patterns of file names, which the workspace turns into mounts
 *   inject[]           {from, to}: a resolved host file, and an absolute path in the sandbox or one
 *                      that starts with ~/ for its home folder
 *   env{}, secrets{}   variables with their values; no value may be stored (mask.h)
 *   network            the mode when no flag gives one, or null to leave it to the settings
 *   timeout_ms         of a command when no flag gives one, or -1
 *   cpu_millis, memory_mib, disk_mib, pids    0 is no limit
 *   unasked{}          those of them that are only defaults, so that a host may lack them
 *   agent_id, labels{}
 *   image              absent for the host's own system; see image.h
 *   gate{}             timeout_ms of an approval, and under each level of risk the user's patterns
 *   roots[]            absent if any host folder may be shown */
#pragma once

#include "policy/config.h"

extern const struct sbx_choice sbx_workspace_modes[];
extern const struct sbx_choice sbx_mirror_modes[];

struct sbx_policy_request {
    const struct sbx_config *config;
    const json_t *options;   /* the checked arguments of SBX_POLICY_PARAMS, and `network` */
    bool may_loosen;         /* only the local user may */
    const char *base_folder; /* for relative paths; NULL for the current one */
    const json_t *roots;     /* see roots.h */
};

/* Reads secrets from this process's environment. */
int sbx_policy_resolve(const struct sbx_policy_request *request, json_t **out,
                       struct sbx_error *err);

/* A copy that may be stored or shown: env and secrets are lists of names. */
json_t *sbx_policy_describe(const json_t *policy);

/* Whether one of the patterns in `deny_names` covers a file of this name. */
bool sbx_policy_denies_name(const json_t *deny_names, const char *name);
