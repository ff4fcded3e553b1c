/* What the library's files share. */
#pragma once

#include <sbx.h>

#include "ops/op.h"

/* A public call that is under way. */
struct sbx_errand {
    sbx_engine *engine;
    sbx_sandbox *sandbox; /* or NULL */
    sbx_hooks hooks;
    struct sbx_approver approver; /* in place of the hooks', if it is set */
    struct sbx_session **heir;    /* if set, gets the connection that owns a new sandbox */
    bool is_last;                 /* it frees its sandbox, and cannot be cancelled */

    struct sbx_cancel cancel;
    struct sbx_errand *next;
};

struct sbx_engine {
    struct sbx_config config;

    struct sbx_mutex mutex;
    struct sbx_condition changed;
    size_t users; /* its own handle, and each sandbox's */
    struct sbx_errand *errands;
};

/* engine.c */
void sbx_engine_retain(sbx_engine *engine);
void sbx_engine_enlist(struct sbx_errand *errand);
void sbx_engine_dismiss(struct sbx_errand *errand);
/* Those of one sandbox, or with NULL all. */
void sbx_engine_cancel_errands(sbx_engine *engine, const sbx_sandbox *sandbox, bool waits);

/* errand.c */
sbx_hooks sbx_read_hooks(const sbx_hooks *given);
/* `hooks` must outlive it. Zeroed if they cannot approve. */
struct sbx_approver sbx_approver_from(sbx_hooks *hooks);
/* Fails as the public functions do. */
sbx_result *sbx_errand_run(struct sbx_errand errand, const char *name, sbx_words words);

/* result.c */
/* Makes it the thread's last error, and returns NULL. */
void *sbx_failed(const struct sbx_error *err);
struct sbx_error sbx_last_error(void);
/* For a handle that is NULL: likewise, unless there is an error to keep. */
void *sbx_failed_earlier(void);
/* Takes `json`. `op` may be NULL. */
sbx_result *sbx_result_new(const struct sbx_op *op, json_t *json);

/* executable.c: finds sbx itself, which a supervisor is, the first time that it is called. */
int sbx_library_prepare(struct sbx_error *err);

/* posix/ and win32/ */

/* The file that holds this code. */
char *sbx_library_file(void);
extern const char sbx_executable_name[];

/* Between these two, the thread has what sbx's code expects of a process, and the host sees none of
 * it. They nest, as a callback may call the library. */
void sbx_library_enter(void);
void sbx_library_leave(void);
