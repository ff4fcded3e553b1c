/* Answering a request with an operation. */
#pragma once

#include "server/route.h"

/* ?wait= */
extern const struct sbx_param sbx_param_await;

/* Starts the operation on the call's sandbox, if it has one, unless the Idempotency-Key is an
 * earlier one's. Waits as long as ?wait= says, and gives {operation}. */
int sbx_answer_with_operation(struct sbx_api_call *call, const struct sbx_op *op,
                              const json_t *args, json_t **answer, struct sbx_error *err);
/* Likewise, but if the operation has an error by then, it fails with that. */
int sbx_answer_with_outcome(struct sbx_api_call *call, const struct sbx_op *op, const json_t *args,
                            json_t **answer, struct sbx_error *err);
