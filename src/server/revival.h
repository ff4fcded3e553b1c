/* In a container, the supervisors end with the server, while their pods live on. */
#pragma once

#include "server/api.h"

/* Gives each such sandbox a new supervisor, before anything takes it for abandoned. */
int sbx_revive_sandboxes(struct sbx_api *api, struct sbx_error *err);
