/* Which of the host's programs a sandbox is shown. */
#pragma once

#include "base/json.h"

/* Whether the policy's `tools` has it, or lacking those, whether it is a usual one. */
bool sbx_policy_wants_tool(const json_t *policy, const char *name);
