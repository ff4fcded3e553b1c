/* A connection's life, whatever carries its messages. */
#include "base/clock.h"
#include "mcp/operation.h"

enum {
    WIND_DOWN_MS = 10000
};

struct sbx_mcp *sbx_mcp_new(const struct sbx_context *context, struct sbx_mcp_catalog catalog)
{
    struct sbx_mcp *self = malloc(sizeof *self);
    if (!self)
        return NULL;
    *self = (struct sbx_mcp){.config = sbx_config_copy(context->config), .catalog = catalog};
    if (catalog.is_remote) {
        self->remote = *context;
        /* Over HTTP nothing says that a client has gone for good. */
        sbx_config_set(&self->config, SBX_SET_KEEP_ON_EXIT, json_true());
    }
    sbx_mcp_sandboxes_init(&self->sandboxes, sbx_config_text(&self->config, SBX_SET_HOME),
                           context->default_sandbox);
    self->sandboxes.is_remote = sbx_is_remote(&self->config);
    return self;
}

bool sbx_mcp_wind_down(struct sbx_mcp *self)
{
    int64_t deadline = sbx_deadline_in(WIND_DOWN_MS);
    SBX_LOCKED(&self->mutex);
    self->closing = true;
    for (struct sbx_mcp_operation *each = self->operations; each; each = each->next)
        sbx_cancel_request(&each->cancel);
    sbx_wake_all(&self->changed);
    while (self->threads && sbx_wait(&self->changed, &self->mutex, deadline))
        continue;
    return !self->threads;
}

void sbx_mcp_free(struct sbx_mcp *self)
{
    while (self->operations) {
        struct sbx_mcp_operation *first = self->operations;
        self->operations = first->next;
        sbx_mcp_operation_free(&first);
    }
    sbx_mcp_sandboxes_free(&self->sandboxes);
    json_decref(self->roots.answer);
    sbx_config_free(&self->config);
    free(self);
}

void sbx_mcp_tell(const struct sbx_mcp_request *request, json_t *message)
{
    if (!request->outlet) {
        sbx_mcp_send(request->server, message);
        return;
    }
    request->outlet->send(request->outlet, message);
    json_decref(message);
}
