/* What every sandbox that a tenant boots must pass, whichever route or tool asked for it. */
#pragma once

#include "sandbox/context.h"

/* For the first member of a struct sbx_tenant. */
extern const struct sbx_admission sbx_tenant_admission;
