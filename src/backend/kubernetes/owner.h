/* Which pods are a home's own. Its cluster-owner.json is {schema, owner, targets[]}: the value of
 * their label, and each {context, namespace} where it has put one. */
#pragma once

#include "base/cancel.h"
#include "base/json.h"

/* 32 hexadecimal digits that nobody can guess. */
json_t *sbx_random_name(void);

/* Before a pod is made at `target`. Gives the label's value. */
int sbx_owner_enrol(const char *home, json_t *target, json_t **owner, struct sbx_error *err);

/* An entry of struct sbx_backend. */
void sbx_owner_remove_orphans(const char *home, bool (*is_live)(const char *home, const char *id),
                              const struct sbx_cancel *cancel, json_t *result);
