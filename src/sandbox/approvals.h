/* The high-risk commands that a person may yet approve. Under sbx's home folder:
 *
 *   approvals/ID.json              {id, sandbox, state, command, cwd, env[], by, risk, reasons[],
 *                                  asked_at, expires_at}; the state is `waiting` or `refused`
 *   approvals/FINGERPRINT.granted  a refused one that has been approved since, until it is used
 *   listeners/SCOPE.PID.RANDOM/    the socket of someone who wants to be asked
 *
 * They are kept here, and not by a supervisor, because a job's is gone by the time anyone looks. */
#pragma once

#include "sandbox/approver.h"

/* Oldest first. On the way it clears those that have expired. */
int sbx_approvals_list(const char *home, json_t **approvals, struct sbx_error *err);

/* Gives the approval, with `decision`. Its state says whether the command was still waiting. */
int sbx_approvals_decide(const char *home, const char *id, bool approves, const char *by,
                         json_t **out, struct sbx_error *err);

/* Has `approver` asked, on threads of the listener's, about the commands of `sandbox` and its
 * descendants, or with NULL of all sandboxes. It is not asked what its own process is. */
struct sbx_approval_listener;
int sbx_approvals_listen(const char *home, const char *sandbox, struct sbx_approver approver,
                         struct sbx_approval_listener **out, struct sbx_error *err);
/* Makes open questions moot, and waits for their answers. Clears the variable. */
void sbx_approvals_stop_listening(struct sbx_approval_listener **listener);

/* The rest is for a supervisor. */

/* Sets `id` in `approval`, which has a `fingerprint`: that of an earlier refusal, if there is one.
 */
void sbx_approvals_name(const char *home, json_t *approval);
/* Sets its state and its expiry, `lifetime` from now or with -1 the usual one, and stores it. */
int sbx_approvals_store(const char *home, json_t *approval, const char *state, int64_t lifetime,
                        struct sbx_error *err);
void sbx_approvals_remove(const char *home, const char *id);
/* Uses up the grant for this fingerprint, and returns it; NULL if there is none. */
json_t *sbx_approvals_take_grant(const char *home, const char *fingerprint);

struct sbx_peer;

/* Of someone who is listening. */
struct sbx_ear {
    struct sbx_peer *peer; /* the caller's to close */
    bool owns_ancestor;
};
/* Connects to up to `most` of those who listen for `sandbox`, but to none of the process `but_pid`.
 * Returns how many. Each answers the call "approval" with {answer, by}. */
size_t sbx_approvals_find_ears(const char *home, const char *sandbox, int64_t but_pid,
                               struct sbx_ear *ears, size_t most);
