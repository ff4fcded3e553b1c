/* Which requests need a virtual machine. A rule is a list of conditions, such as "confidential
 * untrusted_repo", and applies when all of them hold. The setting microvm_when replaces the table.
 */
#pragma once

#include "policy/config.h"

/* From the least sensitive to the most. */
extern const struct sbx_choice sbx_sensitivities[];
/* Its place in that list; 0 for NULL. */
int sbx_sensitivity_rank(const char *sensitivity);

/* auto, container, microvm */
extern const struct sbx_choice sbx_isolations[];

/* What was said of a sandbox's data and code holds wherever its files go. Takes that from `earlier`
 * into `declared`, where it is the stricter. */
void sbx_inherit_declarations(json_t *declared, const json_t *earlier);

/* `declared` has the request's isolation, sensitivity, untrusted_repo, generated_code and
 * needs_secrets. Gives the first rule that applies, which lives as long as the config, or NULL.
 * Fails if any rule cannot be read: one that was passed over might have applied. */
int sbx_isolation_rule(const struct sbx_config *config, const json_t *declared,
                       enum sbx_network network, const char **rule, struct sbx_error *err);
