/* The operations that cover every tenant when an admin names none. */
#pragma once

#include "server/api.h"

/* In the store, in place of a tenant. No tenant can have this name. */
#define SBX_ALL_TENANTS "*"

bool sbx_can_span_tenants(const struct sbx_op *op, const json_t *given);

/* Performs it with each tenant's config in turn: a list is joined, with a `tenant` in each item,
 * and anything else is done by the first that has what it names. */
int sbx_perform_across(struct sbx_api *api, const struct sbx_op *op,
                       const struct sbx_context *context, const json_t *given, json_t **result,
                       struct sbx_error *err);
