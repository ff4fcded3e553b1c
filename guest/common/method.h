/* What the guest can be asked. docs/architecture.md lists the methods. */
#pragma once

#include "wire/call.h"

/* Runs on a thread of its own. `params` is an object; a NULL *result replies with an empty one. */
typedef int guest_method(struct sbx_call *call, const json_t *params, json_t **result,
                         struct sbx_error *err);

guest_method guest_push;
guest_method guest_pull;
guest_method guest_carry_in;
guest_method guest_carry_back;
guest_method guest_carry_leave;
guest_method guest_carry_resume;
