/* From a request to its route: the checks that all must pass, the answer, and the line in the log.
 */
#pragma once

#include "server/route.h"

struct sbx_http_service sbx_router(struct sbx_api *api);
