/* Bearer tokens. Only their hashes are stored. */
#pragma once

#include "ops/op.h"
#include "server/store.h"

extern const struct sbx_op sbx_command_token_create, sbx_command_token_list,
    sbx_command_token_revoke;

/* Gives {id, tenant, admin}, or fails with SBX_UNAUTHORIZED. `token` may be NULL. */
int sbx_token_check(struct sbx_store *store, const char *token, json_t **holder,
                    struct sbx_error *err);

int sbx_check_tenant_name(const char *text, struct sbx_error *err);
