/* What a sandbox's commands add up to, judged only from what sbx sees of them: command lines,
 * changed files and the proxy's counts. */
#pragma once

#include "base/json.h"

struct sbx_conduct {
    const json_t *record;
    const json_t *entries; /* of the audit log */
    const json_t *actions; /* actions.h */
    const json_t *changes; /* of the workspace; NULL if they are not known */
    const json_t *earlier; /* the evaluations of its agent's earlier runs */
};

/* {verdict, summary, stats{}, risk{}, network{}, anomalies[]{rule, level, text, commands[]},
 *  programs[], rules[], deviation, children[], notes[]} */
json_t *sbx_evaluate(const struct sbx_conduct *conduct);

/* Makes an evaluation cover a child too, whose own has `sandbox` and `name`. */
void sbx_evaluation_add_child(json_t *evaluation, const json_t *child);

/* anomalies.c: sets `anomalies` and `deviation`, once the rest is there. */
void sbx_find_anomalies(const struct sbx_conduct *conduct, json_t *evaluation);
/* Adds a copy of `text` to a list that lacks it and is not yet long. */
void sbx_list_once(json_t *list, const char *text);
