/* Keeping the store true to what has happened, and small. */
#pragma once

#include "server/api.h"

/* Before any request, however the last server ended: adopts the sandboxes that live on, and gives
 * each operation that it left unfinished a true state. */
int sbx_recover(struct sbx_api *api, struct sbx_error *err);

/* Until the server is stopping: notes the sandboxes that end by themselves, and removes the
 * evidence and the operations that are older than keep_runs_days. */
void sbx_keep_up(struct sbx_api *api);
