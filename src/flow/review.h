/* Looking back on a run, live or ended, from what it has stored. */
#pragma once

#include "base/cancel.h"
#include "base/json.h"

/* Gives {sandbox, name, backend, actions[]}: analysis/actions.h. */
int sbx_read_log(const char *home, const char *id, json_t **log, struct sbx_error *err);

/* Gives {sandbox, name, backend} and the keys of analysis/evaluation.h, with its descendants. */
int sbx_evaluate_run(const char *home, const char *id, json_t **evaluation, struct sbx_error *err);

struct sbx_judge {
    const char *command; /* a line for the host's shell */
    const char *task;    /* or NULL */
    const struct sbx_cancel *cancel;
};

/* Gives the judge that run's log, and sets `judge` in its evaluation: {kind, opinion, prompt_file}.
 */
int sbx_ask_judge(const char *home, const struct sbx_judge *judge, json_t *evaluation,
                  struct sbx_error *err);
