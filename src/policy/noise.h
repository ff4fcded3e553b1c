/* What a system changes by itself, or on any installer's behalf, and so says nothing of a program.
 * Every list ends with NULL. */
#pragma once

#include "base/core.h"

struct sbx_noise_rule {
    const char *name;         /* for the count in a report */
    const char *const *paths; /* in any case; a * stays within one name, and # is a digit */
    bool alone;               /* just that folder or key; otherwise also all that it holds */
};

struct sbx_noise_table {
    const struct sbx_noise_rule *const *rules;
    const char *const *skipped; /* not even looked at */
    bool saves_registry_as_text;
};

extern const struct sbx_noise_table sbx_wine_noise, sbx_windows_noise;
const struct sbx_noise_table *sbx_noise_of(bool is_real_windows);

/* The name of the rule that covers exactly this path, among those that are `alone` or those that
 * are not; or NULL. A rule for a key covers both of its views. */
const char *sbx_noise_rule_for(const struct sbx_noise_table *table, const char *path, bool alone);
