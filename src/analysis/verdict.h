/* From what was seen of an app to its verdict. */
#pragma once

#include "backend/backend.h"

/* The JSON comes from the guest and may hold anything. */
struct sbx_observation {
    const struct sbx_backend *backend;
    const char *name;       /* of the program */
    const json_t *deps;     /* NULL for a program that the guest already had */
    const json_t *state;    /* of its processes at the end */
    const json_t *problems; /* of the sandbox, since it started */
    const json_t *hung;     /* a window that did not answer, or NULL */
    bool provisioned;
    bool console;
    bool showed_window; /* one that answered */
    bool lost_window;   /* and then had none, not even a hidden one that answered */
    bool timed_out;
    int64_t timeout;
    int64_t wait;

    const char *test;         /* its name, if one ran */
    const char *test_failure; /* NULL if it passed */
    const char *test_advice;
    const char *test_stub; /* a program that it ran and the backend only pretends to have */
};

/* Sets verdict, cause, reason, hint, crashes and missing in `result`, and may add to its notes. */
void sbx_judge(const struct sbx_observation *seen, json_t *result);

/* Of a family's `state`: the root, or the child that it handed over to, whichever speaks for it. */
const json_t *sbx_deciding_process(const json_t *state);

/* The first of `processes` that the backend only pretends to have, or NULL. */
const char *sbx_find_stub(const struct sbx_backend *backend, const json_t *processes);

/* The crashes of a family's `state`, and those among the sandbox's `problems` that only the backend
 * saw. */
json_t *sbx_find_crashes(const json_t *state, const json_t *problems);

/* Wine 8 says 0, and Wine 10 says 1, of a process that ended without an exit code of its own. */
bool sbx_may_hide_a_death(int64_t exit_code);
/* The first of `problems` since that wall-clock time which says that a host's signal ended one of
 * `processes`, whose exit code then means nothing; or NULL. */
const json_t *sbx_find_kill(const json_t *processes, const json_t *problems, int64_t since);

/* "access violation (0xC0000005) in hello.exe at offset 0x1234" */
void sbx_buf_add_crash(struct sbx_buf *buf, const json_t *crash);
