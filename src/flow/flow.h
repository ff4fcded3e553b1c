/* What every one-shot flow does: boot a machine, work in it, keep the evidence, destroy it. */
#pragma once

#include "flow/timeline.h"

struct sbx_flow {
    const struct sbx_context *context;
    const json_t *options; /* the operation's */
    struct sbx_session *session;
    json_t *result;
    struct sbx_timeline timeline;
    json_t *known_problems;
    bool holds_next_spare; /* until it calls sbx_replace_spare(), or is freed */
};

/* Starts the flow's clock. */
struct sbx_flow sbx_flow_new(const struct sbx_context *context, const json_t *options);
void sbx_flow_free(struct sbx_flow *flow);

/* Makes the result and boots the machine that the options describe. `name` is the command, and
 * `subject` the file that it is about. Takes `own_keys`, which join those that every flow has. */
int sbx_flow_boot(struct sbx_flow *flow, const char *name, const char *subject, json_t *own_keys,
                  struct sbx_error *err);

/* Whether programs are to run under the guest's debugger, which is how some backends see crashes.
 */
bool sbx_flow_debugs(const struct sbx_flow *flow);

/* The sandbox's crashes and the like, less those that an earlier call gave. */
int sbx_flow_new_problems(struct sbx_flow *flow, json_t **problems, struct sbx_error *err);

/* Adds the controls on the screen to the result. They only help the reader, so it is no failure if
 * they cannot be read. */
void sbx_flow_add_control_tree(struct sbx_flow *flow);

/* Ends a flow that has booted: keeps or stops the machine, and writes the reports. `status` is that
 * of the flow's work. With 0, the result has its verdict and reason. With -1, `err` makes the
 * verdict inconclusive; this function then fails too, unless the fault is the guest's (SBX_FAILED)
 * or a limit of the backend (SBX_UNSUPPORTED). */
int sbx_flow_finish(struct sbx_flow *flow, int status, json_t **result, struct sbx_error *err);
