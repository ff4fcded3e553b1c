/* A backend as a server describes it, for a client whose own build may not have it. */
#pragma once

#include "backend/backend.h"

json_t *sbx_backend_to_json(const struct sbx_backend *backend);

/* One that has the traits and can start nothing. It lasts as long as the process. */
int sbx_backend_from_json(const json_t *traits, const struct sbx_backend **out,
                          struct sbx_error *err);
