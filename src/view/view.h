/* The live view: a page embedded in the binary, and the actions that it asks for. `sbx serve` and
 * `sbx view` each check the token in their own way, and then come here. */
#pragma once

#include "http/server.h"
#include "sandbox/context.h"

/* Somebody's sandboxes. */
struct sbx_view_scope {
    const char *tenant; /* NULL unless the viewer can see several */
    const struct sbx_context *context;
};

struct sbx_viewer {
    const struct sbx_context *context;   /* of the sandbox or approval that a request names */
    const struct sbx_view_scope *scopes; /* all that it may see */
    size_t scope_count;
    const char *tenant; /* its own; NULL with no server */
    bool may_approve;
};

/* Answers with a file of the page, which holds nothing private; "" is the page itself. */
int sbx_view_send_file(struct sbx_exchange *exchange, const char *name, struct sbx_error *err);

/* Sets *answer, or leaves it NULL having answered with something that is not JSON. */
int sbx_view_act(const struct sbx_viewer *viewer, const char *action, const json_t *args,
                 struct sbx_exchange *exchange, json_t **answer, struct sbx_error *err);
