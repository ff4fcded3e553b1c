/* What a connection knows of sandboxes: those that it started, its spare, and the last picture that
 * it was shown of each. Several threads may use it. */
#pragma once

#include "mcp/picture.h"
#include "sandbox/pool.h"

struct sbx_mcp_sandboxes {
    const char *home;
    bool is_remote; /* they are a server's; false until it is set */
    struct sbx_spare spare;

    struct sbx_mutex mutex;
    struct sbx_mcp_known *known; /* newest first */
    char *fallback;              /* the default when none of its own is running */
};

/* `home` must outlive it. `fallback` may be NULL. */
void sbx_mcp_sandboxes_init(struct sbx_mcp_sandboxes *self, const char *home, const char *fallback);
/* Stops the spare, and the sandboxes whose sessions own them. */
void sbx_mcp_sandboxes_release(struct sbx_mcp_sandboxes *self);
void sbx_mcp_sandboxes_free(struct sbx_mcp_sandboxes *self);

/* Takes the session. `owner` is asked about what others run in it and in its children. */
void sbx_mcp_adopt(struct sbx_mcp_sandboxes *self, struct sbx_session *session,
                   struct sbx_approver owner);
/* The newest running sandbox that it started. Once those have all ended it is still one of them, so
 * that a call meant for it fails and does not land in the user's. NULL means the only one. */
char *sbx_mcp_default_sandbox(struct sbx_mcp_sandboxes *self);

bool sbx_mcp_started(struct sbx_mcp_sandboxes *self, const char *id);

void sbx_mcp_remember_view(struct sbx_mcp_sandboxes *self, const char *id, struct sbx_view view);
/* False if it has been shown no picture of that sandbox. */
bool sbx_mcp_recall_view(struct sbx_mcp_sandboxes *self, const char *id, struct sbx_view *out);
