#pragma once

#include "ops/op.h"

/* The sandbox, live or ended, that the request names; or else the running one, this folder's
 * latest, or the latest of all. */
int sbx_find_subject(const struct sbx_request *request, char **id, struct sbx_error *err);
