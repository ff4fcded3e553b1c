/* Someone who can put the question to a person: may this high-risk command run? */
#pragma once

#include "base/cancel.h"
#include "base/json.h"

enum sbx_answer {
    SBX_NO_ANSWER, /* leaves it to others */
    SBX_APPROVE,
    SBX_DENY
};

struct sbx_approver {
    /* `approval` is as in approvals.h. `moot` is requested once an answer would come too late. */
    enum sbx_answer (*ask)(void *user, const json_t *approval, struct sbx_cancel *moot);
    void *user;
    const char *name; /* for the log */
};

/* For an approver that only holds a command until it is decided by other means. */
void sbx_await_moot(struct sbx_cancel *moot);
