/* A response that stays open while a page does. Meanwhile somebody counts as listening, so that a
 * high-risk command waits for a decision. A line is sent for each one that comes or goes. */
#include "base/clock.h"
#include "sandbox/approvals.h"
#include "view/actions.h"

enum {
    LONGEST_WATCH_MS = 310000, /* the page begins the next after four minutes, with its token */
    LOOK_MS = 500,             /* whether the page is still there */
    HEARTBEAT_MS = 25000,      /* for a proxy */
};

struct watch {
    struct sbx_mutex mutex;
    struct sbx_condition changed;
    bool has_news;
    atomic_int held; /* commands that would be refused if this ended */
};

static void announce(struct watch *self)
{
    SBX_LOCKED(&self->mutex);
    self->has_news = true;
    sbx_wake_all(&self->changed);
}

/* The decision comes as a request of its own. */
static enum sbx_answer hold(void *user, const json_t *approval, struct sbx_cancel *moot)
{
    (void)approval;
    struct watch *self = user;
    self->held++;
    announce(self);
    sbx_await_moot(moot);
    announce(self);
    self->held--;
    return SBX_NO_ANSWER;
}

static bool await_news(struct watch *self)
{
    SBX_LOCKED(&self->mutex);
    if (!self->has_news)
        sbx_wait(&self->changed, &self->mutex, sbx_deadline_in(LOOK_MS));
    bool had_news = self->has_news;
    self->has_news = false;
    return had_news;
}

static void pass_news(struct watch *self, struct sbx_exchange *exchange)
{
    int64_t end = sbx_deadline_in(LONGEST_WATCH_MS);
    int64_t heartbeat = 0;
    sbx_exchange_begin(exchange, 200, "text/event-stream", NULL);
    while ((sbx_now() < end || self->held) && !exchange->stopping->requested &&
           !sbx_exchange_is_abandoned(exchange)) {
        if (sbx_now() >= heartbeat || await_news(self)) {
            sbx_exchange_send(exchange, ":\n", 2, NULL);
            heartbeat = sbx_deadline_in(HEARTBEAT_MS);
        }
    }
}

int sbx_view_watch(const struct sbx_view_request *request, json_t **answer, struct sbx_error *err)
{
    (void)answer;
    const struct sbx_viewer *viewer = request->viewer;
    struct watch self = {0};
    SBX_AUTO_FREE struct ear {
        struct sbx_approval_listener *listener;
    } *ears = calloc(viewer->scope_count, sizeof *ears);
    if (!ears)
        return sbx_fail_memory(err);
    int status = 0;
    for (size_t i = 0; i < viewer->scope_count && status == 0; i++)
        status = sbx_approvals_listen(
            sbx_config_text(viewer->scopes[i].context->config, SBX_SET_HOME), NULL,
            (struct sbx_approver){hold, &self, "view"}, &ears[i].listener, err);
    if (status == 0)
        pass_news(&self, request->exchange);
    for (size_t i = 0; i < viewer->scope_count; i++)
        sbx_approvals_stop_listening(&ears[i].listener);
    return status;
}
