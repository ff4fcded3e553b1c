/* Who is asking, and how to reach them while the work goes on. A front end fills this in. */
#pragma once

#include "base/cancel.h"
#include "base/stream.h"
#include "policy/config.h"
#include "sandbox/approver.h"

enum sbx_audience {
    SBX_FOR_LOCAL = 1,  /* the user, at the command line */
    SBX_FOR_MCP = 2,    /* an agent */
    SBX_FOR_REMOTE = 4, /* a caller of the server */
    SBX_FOR_TEST = 8,   /* a line of a .sbx file */
    SBX_FOR_ADMIN = 16, /* a caller of the server whose token is an admin's */
};

/* A server's say in every boot that is made for its callers. */
struct sbx_admission {
    /* May refuse the plan, or tighten it. The plan names the sandbox. */
    int (*admit)(const struct sbx_admission *self, json_t *plan, struct sbx_error *err);
    /* Follows each admission. `failure` is NULL if the sandbox has booted. */
    void (*settle)(const struct sbx_admission *self, const json_t *plan,
                   const struct sbx_error *failure);
    /* Optional. Refuses if it would now refuse any of `count` such plans. It reserves nothing. */
    int (*foresee)(const struct sbx_admission *self, const json_t *plan, int64_t count,
                   struct sbx_error *err);
};

struct sbx_context {
    const struct sbx_config *config;
    enum sbx_audience audience;
    struct sbx_cancel *cancel;

    const json_t *roots;     /* the host folders that may be copied in; NULL for any */
    const char *roots_hint;  /* how to allow more, if not through the setting */
    const char *base_folder; /* for relative host paths; NULL for the current one */

    const char *default_sandbox; /* when the request names none; NULL for the only one */
    struct sbx_session *session; /* if set, the only sandbox there is */

    struct sbx_spare *spare;               /* set to keep one ready after each start */
    const struct sbx_admission *admission; /* optional */

    const struct sbx_gateway *gateway; /* where a server publishes tunnels: sandbox/gateway.h */

    const char *caller;           /* who that is, for the log; NULL to go by the audience */
    struct sbx_approver approver; /* zeroed if there is nobody to ask */

    /* All optional. Without `on_output`, a command's output goes into its result. */
    void *user;
    void (*on_progress)(void *user, const char *text);
    void (*on_milestone)(void *user, const struct sbx_buf *line); /* progress that stays in sight */
    int (*on_output)(void *user, int stream, const char *data, size_t size, struct sbx_error *err);
    /* Takes the items of the result's one list that can be huge, which is then left empty. */
    void (*on_item)(void *user, const char *list, const json_t *item);
    void (*on_keep)(void *user, struct sbx_session *session); /* see sbx_session_hand_over() */
    size_t output_limit;      /* of each output in a result; the rest goes to a file */
    struct sbx_stream *input; /* a command's stdin; must outlive the process if it can block */
    bool is_foreground;       /* this process's signals and terminal are a command's too */
};

SBX_PRINTF(2, 3) void sbx_progress(const struct sbx_context *context, const char *format, ...);
