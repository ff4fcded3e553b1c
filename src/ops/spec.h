/* What a request says of itself and of where it may run (sandbox/placement.h). */
#pragma once

#include "ops/op.h"

extern const struct sbx_param sbx_params_spec[12];
#define SBX_SPEC_PARAMS                                                                     \
    sbx_params_spec, sbx_params_spec + 1, sbx_params_spec + 2, sbx_params_spec + 3,         \
        sbx_params_spec + 4, sbx_params_spec + 5, sbx_params_spec + 6, sbx_params_spec + 7, \
        sbx_params_spec + 8, sbx_params_spec + 9, sbx_params_spec + 10, sbx_params_spec + 11

/* Whose it is, and those that decide its isolation. */
#define SBX_RISK_PARAMS                                                             \
    sbx_params_spec, sbx_params_spec + 4, sbx_params_spec + 5, sbx_params_spec + 6, \
        sbx_params_spec + 7, sbx_params_spec + 8

/* A copy of the arguments in which `ttl_seconds`, `labels` and `windows_sandbox_networking` have
 * become `ttl`, `label` and `network`. */
int sbx_spec_to_options(const json_t *args, json_t **out, struct sbx_error *err);
