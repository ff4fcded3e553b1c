#include "mcp/sandboxes.h"

#include "base/text.h"
#include "sandbox/approvals.h"
#include "sandbox/state.h"

struct sbx_mcp_known {
    struct sbx_mcp_known *next;
    char *id;
    struct sbx_session *session; /* if the connection started it */
    struct sbx_view view;        /* zero until there is a picture */
    struct sbx_approval_listener *listener;
};

void sbx_mcp_sandboxes_init(struct sbx_mcp_sandboxes *self, const char *home, const char *fallback)
{
    *self = (struct sbx_mcp_sandboxes){home, .fallback = sbx_copy(fallback)};
}

static void remove_entry(struct sbx_mcp_known **link)
{
    SBX_AUTO_FREE struct sbx_mcp_known *entry = *link;
    *link = entry->next;
    sbx_approvals_stop_listening(&entry->listener);
    sbx_session_close(&entry->session);
    free(entry->id);
}

void sbx_mcp_sandboxes_release(struct sbx_mcp_sandboxes *self)
{
    sbx_spare_release(&self->spare);
    SBX_LOCKED(&self->mutex);
    while (self->known)
        remove_entry(&self->known);
}

void sbx_mcp_sandboxes_free(struct sbx_mcp_sandboxes *self)
{
    sbx_mcp_sandboxes_release(self);
    free(SBX_TAKE(self->fallback));
}

/* A server's sandboxes are not among this machine's records. One that cannot be asked has ended, or
 * has lost its owner and will. */
static bool is_live(const struct sbx_mcp_known *entry, const json_t *records, bool is_remote)
{
    SBX_AUTO_JSON json_t *status = NULL;
    if (is_remote)
        return !entry->session ||
               (sbx_session_ask(entry->session, "status", NULL, &status, NULL) == 0 &&
                !sbx_equal(sbx_json_string(status, "state"), "stopping"));
    for (size_t i = 0; i < json_array_size(records); i++)
        if (sbx_equal(sbx_json_string(json_array_get(records, i), "sandbox"), entry->id))
            return true;
    return false;
}

/* Whoever stopped them, and however. The mutex is held. */
static void forget_ended(struct sbx_mcp_sandboxes *self)
{
    SBX_AUTO_JSON json_t *records = NULL;
    if (!self->known || sbx_state_list_live(self->home, &records, NULL, NULL) < 0)
        return;
    for (struct sbx_mcp_known **link = &self->known; *link;) {
        if (is_live(*link, records, self->is_remote))
            link = &(*link)->next;
        else
            remove_entry(link);
    }
}

static struct sbx_mcp_known *find(const struct sbx_mcp_sandboxes *self, const char *id)
{
    struct sbx_mcp_known *entry = self->known;
    while (entry && !sbx_equal(entry->id, id))
        entry = entry->next;
    return entry;
}

static struct sbx_mcp_known *find_or_add(struct sbx_mcp_sandboxes *self, const char *id)
{
    struct sbx_mcp_known *entry = find(self, id);
    if (!entry && (entry = malloc(sizeof *entry))) {
        *entry = (struct sbx_mcp_known){self->known, sbx_copy(id)};
        self->known = entry;
    }
    return entry;
}

void sbx_mcp_adopt(struct sbx_mcp_sandboxes *self, struct sbx_session *session,
                   struct sbx_approver owner)
{
    SBX_LOCKED(&self->mutex);
    if (!session->is_fork) {
        free(self->fallback);
        self->fallback = sbx_copy(session->id);
    }
    struct sbx_mcp_known *entry = find_or_add(self, session->id);
    if (entry && owner.ask) /* failing that, it is as if nobody listened */
        sbx_approvals_listen(self->home, session->id, owner, &entry->listener, NULL);
    if (entry)
        entry->session = session;
    else
        sbx_session_close(&session);
}

char *sbx_mcp_default_sandbox(struct sbx_mcp_sandboxes *self)
{
    SBX_LOCKED(&self->mutex);
    forget_ended(self);
    const struct sbx_mcp_known *entry = self->known;
    while (entry && (!entry->session || entry->session->is_fork))
        entry = entry->next;
    return sbx_copy(entry ? entry->id : self->fallback);
}

void sbx_mcp_remember_view(struct sbx_mcp_sandboxes *self, const char *id, struct sbx_view view)
{
    SBX_LOCKED(&self->mutex);
    struct sbx_mcp_known *entry = find_or_add(self, id);
    if (entry)
        entry->view = view;
}

bool sbx_mcp_recall_view(struct sbx_mcp_sandboxes *self, const char *id, struct sbx_view *out)
{
    SBX_LOCKED(&self->mutex);
    const struct sbx_mcp_known *entry = find(self, id);
    if (entry)
        *out = entry->view;
    return entry && entry->view.x.shown;
}

bool sbx_mcp_started(struct sbx_mcp_sandboxes *self, const char *id)
{
    SBX_LOCKED(&self->mutex);
    const struct sbx_mcp_known *entry = find(self, id);
    return entry && entry->session;
}
