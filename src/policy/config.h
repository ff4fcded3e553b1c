/* The settings in force. The environment overrides the user's config.yaml, and a repository's
 * .sbx.yaml can only set the working folder and tighten what those two allow. */
#pragma once

#include "base/debug.h"
#include "policy/network.h"
#include "policy/settings.h"

/* Starts zeroed. */
struct sbx_config {
    json_t *values[SBX_SETTINGS]; /* NULL where unset; home and cache are always set */
    json_t *presets;              /* the user's own, by name; may be NULL */
    bool repository_limits_network;
    bool network_is_only_a_limit; /* a repository set it and the user did not */
};

#define SBX_AUTO_CONFIG SBX_AUTO(sbx_config_free)
void sbx_config_free(struct sbx_config *config);

int sbx_config_load(struct sbx_config *config, struct sbx_error *err);

/* Takes `value`, which must be of the setting's type; NULL unsets it. */
void sbx_config_set(struct sbx_config *config, enum sbx_setting_id id, json_t *value);

/* Sets one over all that has been read, from text as its variable would have. */
int sbx_config_override(struct sbx_config *config, const char *key, const char *text,
                        struct sbx_error *err);

/* Applies each .sbx.yaml from the repository's root down to `folder`. */
int sbx_config_read_repository(struct sbx_config *config, const char *folder,
                               struct sbx_error *err);
struct sbx_config sbx_config_copy(const struct sbx_config *config);

enum sbx_trust {
    SBX_TRUST_USER,
    SBX_TRUST_REPOSITORY
};
/* One step of that. A file that is not there changes nothing. */
int sbx_config_read_file(struct sbx_config *config, const char *path, enum sbx_trust trust,
                         struct sbx_error *err);

const char *sbx_config_text(const struct sbx_config *config, enum sbx_setting_id id);
int64_t sbx_config_int(const struct sbx_config *config, enum sbx_setting_id id);
bool sbx_config_bool(const struct sbx_config *config, enum sbx_setting_id id);
enum sbx_debug_level sbx_config_debug_level(const struct sbx_config *config);

/* False if no setting names a mode. */
bool sbx_config_network(const struct sbx_config *config, enum sbx_network *out);
