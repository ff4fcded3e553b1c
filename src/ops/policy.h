/* The options that say what a sandbox for commands may see and use. */
#pragma once

#include "ops/op.h"

extern const struct sbx_param sbx_params_policy[17];
#define SBX_POLICY_PARAMS                                                                   \
    sbx_params_policy, sbx_params_policy + 1, sbx_params_policy + 2, sbx_params_policy + 3, \
        sbx_params_policy + 4, sbx_params_policy + 5, sbx_params_policy + 6,                \
        sbx_params_policy + 7, sbx_params_policy + 8, sbx_params_policy + 9,                \
        sbx_params_policy + 10, sbx_params_policy + 11, sbx_params_policy + 12,             \
        sbx_params_policy + 13, sbx_params_policy + 14, sbx_params_policy + 15,             \
        sbx_params_policy + 16

extern const struct sbx_param sbx_param_image;

/* sbx_policy_resolve() for this caller, with the image. May set *policy before failing. */
int sbx_policy_for(const struct sbx_context *context, const json_t *args, json_t **policy,
                   struct sbx_error *err);
