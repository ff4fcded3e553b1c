/* Like a thread, but on one that an earlier task has left idle if there is any: making and ending
 * threads would take a tenth of a short command. A few stay for as long as the process. */
#pragma once

#include "base/error.h"

struct sbx_task;

/* With `out` NULL the task is detached; otherwise it must be joined. */
int sbx_task_start(void (*run)(void *), void *argument, struct sbx_task **out,
                   struct sbx_error *err);
/* Accepts NULL. */
void sbx_task_join(struct sbx_task *task);
