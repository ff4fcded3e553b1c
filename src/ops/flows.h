/* What the operations that are flows share. */
#pragma once

#include "flow/trial.h"
#include "ops/table.h"

extern const struct sbx_param sbx_param_keep, sbx_param_keep_on_failure, sbx_param_open,
    sbx_param_junit;

typedef int sbx_testing_flow(const struct sbx_context *context, const json_t *options,
                             const struct sbx_test *test, json_t **result, struct sbx_error *err);
/* Runs a flow that takes --test, --junit and --open. The first two are checked before the boot. */
int sbx_perform_testing_flow(sbx_testing_flow *flow, const struct sbx_request *request,
                             json_t **result, struct sbx_error *err);

/* A report that will not open becomes a note. */
void sbx_open_report_if_asked(const json_t *args, json_t *result);

int sbx_status_of_verdict(const json_t *result);
