/* An operation is declared once. Its flags and help, its MCP tool, its validation and its entry in
 * the reference all come from that declaration. */
#pragma once

#include "ops/tool.h"
#include "policy/value.h"
#include "sandbox/session.h"

enum sbx_param_trait {
    SBX_REQUIRED = 1,
    SBX_POSITIONAL = 2,
    SBX_REPEATED = 4,       /* an array; on the command line, the flag again and again */
    SBX_HOST_INPUT = 8,     /* a host path to read, which must lie within the allowed roots */
    SBX_OR_GUEST_FILE = 16, /* or one that can only be the guest's */
    SBX_COMMAND_WORDS = 32, /* the rest of the command line, joined */
    SBX_AFTER_DASHES = 64,  /* the rest of the command line after `--`, as an array */
    SBX_MAY_BE_EMPTY = 128,
    SBX_OR_NUMBER = 256,     /* text that JSON may also give as an integer */
    SBX_HOME_AS_TILDE = 512, /* in a host path of the user's, even where no shell has expanded it */
};

/* The local user may always use an operation or a parameter; `audience` names who else may. */
struct sbx_param {
    const char *name; /* snake_case; the flag has dashes */
    const char *placeholder;
    const char *help;
    struct sbx_type type;
    unsigned traits;
    unsigned audience;
    const char *fallback;   /* the default, as a user would type it */
    const char *other_name; /* accepted too */
    const char *json_name;  /* likewise, but not as a flag */
    /* Set if a value is an object: this one's arguments. As text, they are joined by colons. */
    const struct sbx_op *shape;
};

struct sbx_request {
    const struct sbx_context *context;
    const json_t *args;          /* checked, with defaults; durations are in milliseconds */
    struct sbx_session *session; /* for an operation on a sandbox */
};

enum sbx_op_group {
    SBX_GROUP_TESTING,
    SBX_GROUP_COMMANDS,
    SBX_GROUP_SANDBOXES,
    SBX_GROUP_INSIDE,
    SBX_GROUP_OVERSIGHT,
    SBX_GROUP_SERVING,
    SBX_GROUP_HOUSEKEEPING
};

struct sbx_op {
    const char *name; /* the command; NULL for one that is only a tool */
    const char *other_name;
    enum sbx_op_group group;
    const char *summary;
    const char *details;
    const char *const *examples; /* both end with NULL */
    const struct sbx_param *const *params;
    unsigned audience;
    bool on_sandbox;       /* it gets a session */
    bool passes_status;    /* its exit status is a command's, so wrong usage cannot be 2 */
    bool clears_abandoned; /* sandboxes, when it succeeds: it has a moment of waiting for that */
    bool on_server;        /* if a server is set, that performs all of it: it needs its disk */

    /* Optional: refuses a combination of arguments, before any sandbox is needed. */
    int (*check)(const json_t *args, struct sbx_error *err);
    int (*run)(const struct sbx_request *request, json_t **result, struct sbx_error *err);
    void (*render)(const json_t *result, struct sbx_buf *out); /* NULL for a server */
    int (*exit_status)(const json_t *result);                  /* optional; otherwise 0 */

    /* For MCP; optional. Both end with a NULL name. */
    const struct sbx_tool *tools;
    const struct sbx_field *fields;
};

/* Ends with NULL. */
extern const struct sbx_op *const sbx_ops[];

/* Fails with a suggestion. */
int sbx_op_find(const char *name, const struct sbx_op **out, struct sbx_error *err);

/* Checks `given` against the declaration and what this caller may do, and makes the arguments that
 * the operation gets. Reads no file but to resolve host paths. */
int sbx_op_validate(const struct sbx_op *op, const struct sbx_context *context, const json_t *given,
                    json_t **out, struct sbx_error *err);
/* Validates and runs. The result starts with `schema`. */
typedef int sbx_op_performer(const struct sbx_op *op, const struct sbx_context *context,
                             const json_t *given, json_t **result, struct sbx_error *err);
sbx_op_performer sbx_op_perform;
/* For a caller that knows that no server is meant. It links no other operation. */
sbx_op_performer sbx_op_perform_locally;

static inline bool sbx_is_open_to(unsigned declared, enum sbx_audience audience)
{
    return audience == SBX_FOR_LOCAL || declared & audience;
}
