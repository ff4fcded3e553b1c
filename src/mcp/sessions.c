#include "mcp/sessions.h"

#include "base/clock.h"
#include "base/system.h"
#include "base/text.h"
#include "ops/op.h"

enum {
    MOST_PER_CALLER = 64,
    FORGOTTEN_AFTER_MS = 24 * 60 * 60 * 1000,
};

static void session_free(struct sbx_mcp_session *session)
{
    if (session->server && !sbx_mcp_wind_down(session->server))
        return; /* a thread is stuck, and may still use it */
    if (session->server)
        sbx_mcp_free(session->server);
    free(session->caller);
    free(session);
}

/* The endpoint's mutex is held for these five. */

static bool is_at_rest(const struct sbx_mcp_session *session)
{
    SBX_LOCKED(&session->server->mutex);
    return session->holders == 1 && !session->server->threads;
}

/* Clients seldom say goodbye, so a new session takes the place of the one longest unused. */
static int make_room(struct sbx_mcp_endpoint *endpoint, const char *caller, struct sbx_error *err)
{
    size_t kept = 0;
    for (struct sbx_mcp_session **link = &endpoint->sessions; *link;) {
        struct sbx_mcp_session *each = *link;
        bool is_callers = sbx_equal(each->caller, caller);
        bool is_surplus = is_callers && kept + 1 >= MOST_PER_CALLER;
        if ((is_surplus || sbx_now() - each->last_used > FORGOTTEN_AFTER_MS) && is_at_rest(each)) {
            *link = each->next;
            session_free(each);
        } else {
            kept += is_callers;
            link = &each->next;
        }
    }
    return kept < MOST_PER_CALLER
               ? 0
               : sbx_fail(err, SBX_NO_CAPACITY, "this token has %d sessions already; end one",
                          MOST_PER_CALLER);
}

static struct sbx_mcp_session *take_out(struct sbx_mcp_endpoint *endpoint, const char *caller,
                                        const char *id)
{
    struct sbx_mcp_session **link = &endpoint->sessions;
    while (*link && !(sbx_equal((*link)->id, id) && sbx_equal((*link)->caller, caller)))
        link = &(*link)->next;
    struct sbx_mcp_session *found = *link;
    if (found)
        *link = found->next;
    return found;
}

/* So that more sessions give a caller no more threads. */
static void count_threads_elsewhere(const struct sbx_mcp_session *session)
{
    size_t count = 0;
    for (const struct sbx_mcp_session *each = session->endpoint->sessions; each;
         each = each->next) {
        SBX_LOCKED(&each->server->mutex);
        count += sbx_equal(each->caller, session->caller) ? each->server->threads : 0;
    }
    SBX_LOCKED(&session->server->mutex);
    session->server->threads_elsewhere = count;
}

static int create(struct sbx_mcp_endpoint *endpoint, const struct sbx_context *context,
                  const char *caller, struct sbx_mcp_session **out, struct sbx_error *err)
{
    if (make_room(endpoint, caller, err) < 0)
        return -1;
    struct sbx_mcp_session *session = malloc(sizeof *session);
    if (!session)
        return sbx_fail_memory(err);
    struct sbx_mcp_catalog catalog = {sbx_ops, SBX_TOOLSET_BOTH, .is_remote = true};
    *session = (struct sbx_mcp_session){endpoint, sbx_mcp_new(context, catalog), sbx_copy(caller),
                                        .holders = 1};
    if (!session->server || !session->caller) {
        session_free(session);
        return sbx_fail_memory(err);
    }
    session->server->remote.caller = session->caller;
    session->server->ledger = endpoint->ledger;
    *out = session;
    return 0;
}

int sbx_mcp_session_hold(struct sbx_mcp_endpoint *endpoint, const struct sbx_context *context,
                         const char *caller, const char *id, struct sbx_mcp_session **out,
                         struct sbx_error *err)
{
    SBX_LOCKED(&endpoint->mutex);
    struct sbx_mcp_session *session = take_out(endpoint, caller, id);
    if (!session && id && *id)
        return sbx_fail(err, SBX_NOT_FOUND, "there is no such session; send initialize again");
    if (!session && create(endpoint, context, caller, &session, err) < 0)
        return -1;
    if (!id)
        snprintf(session->id, sizeof session->id, "%016llx%016llx",
                 (unsigned long long)sbx_random(), (unsigned long long)sbx_random());
    count_threads_elsewhere(session);
    session->holders++;
    session->last_used = sbx_now();
    session->next = endpoint->sessions;
    *out = endpoint->sessions = session;
    return 0;
}

void sbx_mcp_session_release(struct sbx_mcp_session **variable)
{
    struct sbx_mcp_session *session = SBX_TAKE(*variable);
    if (!session)
        return;
    sbx_lock(&session->endpoint->mutex);
    bool was_last = --session->holders == 0;
    sbx_unlock(&session->endpoint->mutex);
    if (was_last)
        session_free(session);
}

void sbx_mcp_session_end(struct sbx_mcp_session *session)
{
    sbx_lock(&session->endpoint->mutex);
    if (take_out(session->endpoint, session->caller, session->id))
        session->holders--;
    sbx_unlock(&session->endpoint->mutex);
    sbx_mcp_wind_down(session->server);
}

void sbx_mcp_endpoint_interrupt(struct sbx_mcp_endpoint *endpoint)
{
    SBX_LOCKED(&endpoint->mutex);
    for (struct sbx_mcp_session *each = endpoint->sessions; each; each = each->next)
        sbx_mcp_wind_down(each->server);
}

void sbx_mcp_endpoint_close(struct sbx_mcp_endpoint *endpoint)
{
    while (endpoint->sessions) {
        struct sbx_mcp_session *first = endpoint->sessions;
        endpoint->sessions = first->next;
        session_free(first);
    }
}
