/* One command on its way through the supervisor: the gate's verdict on it, and its two entries in
 * the audit log, which analysis/actions.h reads. */
#pragma once

#include "policy/risk.h"
#include "sandbox/supervision.h"

/* Starts zeroed but for the first two. */
struct sbx_action {
    struct sbx_supervisor *supervisor;
    struct sbx_call *call;
    int64_t number; /* from 1, in this sandbox */
    int64_t began;
    struct sbx_assessment assessment;
    json_t *approval; /* {id, outcome, by}, if one was needed */
    bool is_refused;
    bool is_told;   /* its caller has had the verdict */
    json_t *hidden; /* the values that are masked in its output */
    size_t longest_hidden;
    struct sbx_buf tails[2];
    uint64_t sizes[2];
};

#define SBX_AUTO_ACTION SBX_AUTO(sbx_action_free)
void sbx_action_free(struct sbx_action *action);

/* Assesses it and logs `entry`, which it takes. Fails with SBX_DENIED if the gate refuses it, which
 * may take as long as a person does. */
int sbx_action_begin(struct sbx_action *action, json_t *entry, struct sbx_error *err);
/* As an event, unless its caller has had it. */
void sbx_action_tell_verdict(struct sbx_action *action);
void sbx_action_add_output(struct sbx_action *action, const struct sbx_message *message);
/* Adds to `entry`, for the log, and gives the caller the verdict: in `reply`, unless that is NULL.
 */
void sbx_action_end(struct sbx_action *action, json_t *reply, json_t *entry);

/* The guest's folder that it is to run in. */
json_t *sbx_action_folder(const struct sbx_action *action);

/* gate.c: waits for a person's answer, and sets `approval`. */
int sbx_action_seek_approval(struct sbx_action *action, struct sbx_error *err);
