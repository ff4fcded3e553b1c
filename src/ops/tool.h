/* How an operation appears to an MCP client. Its arguments are the parameters that are open to
 * SBX_FOR_MCP, and its text is what the operation renders. */
#pragma once

enum sbx_toolset {
    SBX_TOOLSET_APPS = 1,
    SBX_TOOLSET_CODE = 2,
    SBX_TOOLSET_BOTH = SBX_TOOLSET_APPS | SBX_TOOLSET_CODE,
};

enum sbx_tool_trait {
    /* What a client is told, to decide whether to ask its user first */
    SBX_READ_ONLY = 1,
    SBX_DESTRUCTIVE = 2, /* it may remove or overwrite something, if only in a sandbox */
    SBX_IDEMPOTENT = 4,
    SBX_OPEN_WORLD = 8, /* it sets off code that may use the sandbox's network */

    SBX_NEEDS_ROOTS = 256,     /* it reaches the host's files though no argument names one */
    SBX_NAMES_OPERATION = 512, /* also when it has ended within the call */

    /* Each adds an argument that the server handles */
    SBX_MAY_TAKE_LONG = 16, /* wait */
    SBX_TAKES_PICTURE = 32, /* max_size */
    SBX_TAKES_POINT = 64,   /* screen; without it, x, y and `to` are in the last picture */
    SBX_TAKES_STEPS = 128,  /* steps: several sets of arguments, performed in turn */
};

struct sbx_tool {
    const char *name; /* after "sandbox_" */
    unsigned toolsets;
    unsigned traits;
    const char *advice;   /* for a model, after the operation's summary; optional */
    const char *recovery; /* what to do next when the operation's exit status is not 0 */
};

/* A key of a result. Results may have others, and an error has none of them. */
struct sbx_field {
    const char *name;
    const char *type; /* JSON Schema's name for it, with a final ? if it may be null */
};

#define SBX_TOOLS(...) ((const struct sbx_tool[]){__VA_ARGS__, {NULL}})
#define SBX_FIELDS(...) ((const struct sbx_field[]){__VA_ARGS__, {NULL}})
