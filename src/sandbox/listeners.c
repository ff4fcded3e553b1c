/* Those who want to be asked for approvals. Each has a socket, which a supervisor calls, so that it
 * knows at once whether anybody is there, and when they leave. */
#include <string.h>

#include "base/clock.h"
#include "base/ipc.h"
#include "base/path.h"
#include "base/system.h"
#include "base/text.h"
#include "sandbox/approvals.h"
#include "sandbox/state.h"
#include "wire/call.h"

enum {
    ACCEPT_RETRY_MS = 100,
    STALE_MS = 60000,
    MOST_ANCESTORS = 64,
};

static const char everything[] = "all";

struct visit {
    struct visit *next;
    struct sbx_approval_listener *listener;
    struct sbx_stream *stream;
};

struct sbx_approval_listener {
    struct sbx_approver approver;
    char *folder;
    struct sbx_listener *socket;
    struct sbx_thread *acceptor;
    atomic_bool is_stopping;

    struct sbx_mutex mutex;
    struct sbx_condition changed;
    struct visit *visits;
};

struct sleeper {
    struct sbx_mutex mutex;
    struct sbx_condition woken;
};

static void wake(void *pointer)
{
    struct sleeper *sleeper = pointer;
    SBX_LOCKED(&sleeper->mutex);
    sbx_wake_all(&sleeper->woken);
}

void sbx_await_moot(struct sbx_cancel *moot)
{
    struct sleeper sleeper = {0};
    struct sbx_cancel_watch watch = {wake, &sleeper};
    sbx_cancel_watch(moot, &watch);
    sbx_lock(&sleeper.mutex);
    while (!moot->requested)
        sbx_wait(&sleeper.woken, &sleeper.mutex, SBX_NEVER);
    sbx_unlock(&sleeper.mutex);
    sbx_cancel_unwatch(moot, &watch);
}

static int answer(void *pointer, struct sbx_call *call, json_t **result, struct sbx_error *err)
{
    const struct sbx_approver *approver = pointer;
    enum sbx_answer said =
        approver->ask(approver->user, sbx_call_params(call), sbx_call_cancellation(call));
    return sbx_json_give(json_pack("{s:i, s:s?}", "answer", said, "by", approver->name), result,
                         err);
}

static void end_visit(struct visit *visit)
{
    struct sbx_approval_listener *self = visit->listener;
    SBX_LOCKED(&self->mutex);
    struct visit **link = &self->visits;
    while (*link != visit)
        link = &(*link)->next;
    *link = visit->next;
    sbx_stream_close(&visit->stream);
    free(visit);
    sbx_wake_all(&self->changed);
}

static void serve(void *pointer)
{
    struct visit *visit = pointer;
    sbx_peer_serve(visit->stream, answer, &visit->listener->approver, NULL);
    end_visit(visit);
}

static void accept_visits(void *pointer)
{
    struct sbx_approval_listener *self = pointer;
    while (!self->is_stopping) {
        struct visit *visit = calloc(1, sizeof *visit);
        if (!visit || sbx_accept(self->socket, &visit->stream, NULL) < 0) {
            free(visit);
            sbx_sleep(self->is_stopping ? 0 : ACCEPT_RETRY_MS);
            continue;
        }
        sbx_lock(&self->mutex);
        *visit = (struct visit){self->visits, self, visit->stream};
        self->visits = visit;
        sbx_unlock(&self->mutex);
        if (sbx_thread_start(serve, visit, NULL, NULL) < 0)
            end_visit(visit);
    }
}

void sbx_approvals_stop_listening(struct sbx_approval_listener **listener)
{
    SBX_AUTO_FREE struct sbx_approval_listener *self = SBX_TAKE(*listener);
    if (!self)
        return;
    self->is_stopping = true;
    if (self->socket)
        sbx_listener_interrupt(self->socket);
    sbx_thread_join(self->acceptor);
    sbx_listener_close(self->socket);
    sbx_remove_tree(self->folder, NULL);
    free(self->folder);
    SBX_LOCKED(&self->mutex);
    for (struct visit *visit = self->visits; visit; visit = visit->next)
        visit->stream->interrupt(visit->stream);
    while (self->visits)
        sbx_wait(&self->changed, &self->mutex, SBX_NEVER);
}

int sbx_approvals_listen(const char *home, const char *sandbox, struct sbx_approver approver,
                         struct sbx_approval_listener **out, struct sbx_error *err)
{
    SBX_AUTO(sbx_approvals_stop_listening)
    struct sbx_approval_listener *self = calloc(1, sizeof *self);
    SBX_AUTO_FREE char *name = sbx_format("listeners/%s.%lld.%08x", sandbox ? sandbox : everything,
                                          (long long)sbx_own_pid(), (unsigned)sbx_random());
    if (!self || !name)
        return sbx_fail_memory(err);
    self->approver = approver;
    self->folder = sbx_path_join(home, name);
    if (sbx_make_folders(self->folder, err) < 0 ||
        sbx_listen(self->folder, &self->socket, err) < 0 ||
        sbx_thread_start(accept_visits, self, &self->acceptor, err) < 0)
        return -1;
    *out = SBX_TAKE(self);
    return 0;
}

/* The sandbox, its parent, and so on. */
static void list_lineage(const char *home, const char *sandbox, struct sbx_names *lineage)
{
    char *id = sbx_copy(sandbox);
    while (id && sbx_names_add(lineage, id, NULL) == 0 && lineage->count < MOST_ANCESTORS) {
        SBX_AUTO_JSON json_t *record = sbx_state_read_record(home, id);
        id = sbx_copy(sbx_json_string(record, "parent"));
    }
}

static struct sbx_peer *call_at(const char *folder)
{
    struct sbx_stream *stream = NULL;
    struct sbx_peer *peer = NULL;
    struct sbx_error err;
    struct sbx_file_info info;
    if (sbx_connect(folder, &stream, &err) == 0)
        sbx_peer_connect(stream, "a listener", &peer, NULL);
    else if (err.code == SBX_NOT_FOUND && sbx_file_info(folder, &info, NULL) == 0 &&
             sbx_wall_clock() - info.modified > STALE_MS) /* or it may be about to listen */
        sbx_remove_tree(folder, NULL);
    return peer;
}

size_t sbx_approvals_find_ears(const char *home, const char *sandbox, int64_t but_pid,
                               struct sbx_ear *ears, size_t most)
{
    SBX_AUTO_FREE char *folder = sbx_path_join(home, "listeners");
    SBX_AUTO_NAMES struct sbx_names names = {0};
    SBX_AUTO_NAMES struct sbx_names lineage = {0};
    size_t count = 0;
    if (sbx_list_folder(folder, &names, NULL) < 0)
        return 0;
    list_lineage(home, sandbox, &lineage);
    /* A process is asked once, as the owner of the furthest ancestor that it listens for. */
    SBX_AUTO_JSON json_t *asked = json_object();
    for (size_t generation = lineage.count + 1; generation-- > 0;) {
        const char *scope = generation ? lineage.items[generation - 1] : everything;
        for (size_t i = 0; i < names.count && count < most; i++) {
            const char *dot = strchr(names.items[i], '.');
            size_t length = dot ? strcspn(dot + 1, ".") : 0;
            if (!dot || !sbx_starts_with(names.items[i], scope) ||
                strtoll(dot + 1, NULL, 10) == but_pid || json_object_getn(asked, dot + 1, length))
                continue;
            SBX_AUTO_FREE char *path = sbx_path_join(folder, names.items[i]);
            ears[count] = (struct sbx_ear){call_at(path), generation > 1};
            if (!ears[count].peer)
                continue;
            json_object_setn_new(asked, dot + 1, length, json_true());
            count++;
        }
    }
    return count;
}
