#include "backend/kubernetes/connection.h"

#include <sys/eventfd.h>
#include <sys/socket.h>

#include "backend/kubernetes/judge.h"
#include "backend/kubernetes/pods.h"
#include "base/clock.h"
#include "base/posix/fd.h"
#include "base/system.h"
#include "wire/posix/bridge.h"
#include "wire/posix/link.h"

enum {
    SILENCE_MS = 8000,
    FIRST_PAUSE_MS = 100,
    LONGEST_PAUSE_MS = 2000,
    GOODBYE_MS = 200,
};

/* One call's sockets, and the thread that carries them. */
struct carrier {
    struct sbx_pod_connection *connection;
    struct sbx_call *call;
    int sockets[SBX_POD_MOST_SOCKETS];
    int count;
    struct carrier *next;
};

struct sbx_pod_connection {
    struct sbx_pod_address address;
    char name[SBX_POD_NAME_SIZE + 1];
    struct sbx_link link;
    struct sbx_peer *peer;
    struct sbx_thread *keeper;
    struct sbx_cancel closing;
    int stop; /* readable once it is closing */

    struct sbx_mutex mutex;
    struct sbx_condition changed;
    struct carrier *carriers;
    bool has_ended;
    struct sbx_error why_lost; /* with no message unless it was */
};

/* 1 if the link is over, and otherwise fails with why this transport is. */
static int use_transport(struct sbx_pod_connection *self, int64_t patience, struct sbx_error *err)
{
    const struct sbx_pod_address *address = &self->address;
    SBX_AUTO_KUBECTL_STREAM struct sbx_kubectl_stream stream = SBX_NO_KUBECTL_STREAM;
    if (sbx_kubectl_open(
            &(struct sbx_kubectl){address->target},
            SBX_LIST("exec", "-i", address->pod, "-c", "sandbox", "--", SBX_POD_GUEST, "attach"),
            &stream, err) < 0)
        return -1;
    send(stream.socket, address->key, SBX_POD_KEY_SIZE, MSG_NOSIGNAL);
    send(stream.socket, self->name, SBX_POD_NAME_SIZE, MSG_NOSIGNAL);
    struct sbx_transport transport = {stream.socket, stream.socket, self->stop, patience};
    return sbx_link_run(&self->link, transport) == SBX_LINK_OVER ? 1
                                                                 : sbx_kubectl_blame(&stream, err);
}

/* `err` has why the transport broke. Fails if another one would be no use. */
static int check_is_worth_trying(struct sbx_pod_connection *self, bool has_failed_before,
                                 struct sbx_error *err)
{
    struct sbx_kubectl kubectl = {self->address.target, &self->closing};
    SBX_AUTO_JSON json_t *pod = NULL;
    if (err->code == SBX_UNSUPPORTED) /* we are not allowed to */
        return -1;
    if (sbx_pod_get(&kubectl, self->address.pod, &pod, NULL) == 0 &&
        (sbx_judge_pod(pod, err) < 0 || (has_failed_before && sbx_judge_node(pod, err) < 0)))
        return -1;
    return sbx_now() < self->link.last_heard + SBX_POD_LEASE_MS
               ? 0
               : sbx_fail_within(err, "the pod has been out of reach for %s",
                                 sbx_duration_text(SBX_POD_LEASE_MS).text);
}

static int keep_link_up(struct sbx_pod_connection *self, struct sbx_error *err)
{
    int64_t patience = SILENCE_MS;
    for (int64_t pause = 0; !sbx_wait_readable(self->stop, sbx_deadline_in(pause));) {
        int64_t heard_before = self->link.last_heard;
        int64_t began = sbx_now();
        if (use_transport(self, patience, err) > 0 || self->closing.requested)
            return 0;
        if (!self->link.received && sbx_now() - began >= patience) /* the login may be slow */
            patience *= 2;
        bool has_worked = self->link.last_heard != heard_before;
        if (has_worked)
            self->address.audit(self->address.log, "stream_broke",
                                json_pack("{s:o}", "error", sbx_error_to_json(err)));
        if (check_is_worth_trying(self, !has_worked, err) < 0)
            return -1;
        pause = has_worked ? 0 : SBX_MIN(pause * 2 + FIRST_PAUSE_MS, LONGEST_PAUSE_MS);
    }
    return 0;
}

static void keep(void *pointer)
{
    struct sbx_pod_connection *self = pointer;
    struct sbx_error why = {0};
    int status = keep_link_up(self, &why);
    SBX_LOCKED(&self->mutex);
    if (status < 0)
        self->why_lost = why;
    self->has_ended = true;
    shutdown(self->link.near, SHUT_RDWR); /* only now, so that whoever notices can learn why */
    sbx_wake_all(&self->changed);
}

int sbx_pod_connect(const struct sbx_pod_address *address, struct sbx_pod_connection **out,
                    struct sbx_error *err)
{
    struct sbx_pod_connection *self = malloc(sizeof *self);
    if (!self)
        return sbx_fail_memory(err);
    *self =
        (struct sbx_pod_connection){*address, .link = SBX_NO_LINK, .stop = eventfd(0, EFD_CLOEXEC)};
    *out = self;
    snprintf(self->name, sizeof self->name, "%016llx", (unsigned long long)sbx_random());
    if (self->stop < 0)
        return sbx_fail_os(err, "connect to the pod");
    struct sbx_stream *stream = NULL;
    int fd = sbx_link_open(&self->link, err);
    if (fd < 0 || sbx_stream_from_fd(fd, &stream, err) < 0 ||
        sbx_peer_connect(stream, "the pod", &self->peer, err) < 0)
        return -1;
    return sbx_thread_start(keep, self, &self->keeper, err);
}

void sbx_pod_disconnect(struct sbx_pod_connection *self)
{
    if (!self)
        return;
    sbx_cancel_request(&self->closing);
    if (self->peer)
        sbx_peer_interrupt(self->peer);
    int64_t deadline = sbx_deadline_in(GOODBYE_MS);
    sbx_lock(&self->mutex);
    for (const struct carrier *carrier = self->carriers; carrier; carrier = carrier->next)
        shutdown(carrier->sockets[0], SHUT_RDWR);
    while (self->keeper && !self->has_ended && sbx_wait(&self->changed, &self->mutex, deadline))
        continue;
    eventfd_write(self->stop, 1);
    while (self->carriers)
        sbx_wait(&self->changed, &self->mutex, SBX_NEVER);
    sbx_unlock(&self->mutex);
    sbx_thread_join(self->keeper);
    sbx_peer_close(self->peer);
    sbx_link_close(&self->link);
    sbx_close_fd(&self->stop);
    free(self);
}

struct sbx_peer *sbx_pod_peer(struct sbx_pod_connection *self)
{
    return self->peer;
}

int sbx_pod_check(struct sbx_pod_connection *self, struct sbx_error *err)
{
    SBX_LOCKED(&self->mutex);
    if (!*self->why_lost.message)
        return 0;
    *err = self->why_lost;
    return -1;
}

static void retire(struct carrier *carrier)
{
    struct sbx_pod_connection *self = carrier->connection;
    sbx_call_close(&carrier->call);
    SBX_LOCKED(&self->mutex);
    struct carrier **link = &self->carriers;
    while (*link != carrier)
        link = &(*link)->next;
    *link = carrier->next;
    while (carrier->count)
        sbx_close_fd(&carrier->sockets[--carrier->count]);
    free(carrier);
    sbx_wake_all(&self->changed);
}

static void carry(void *pointer)
{
    struct carrier *carrier = pointer;
    sbx_bridge(carrier->call, carrier->sockets, carrier->count);
    sbx_call_finish(carrier->call, NULL, NULL); /* cancelling could drop what is still on its way */
    retire(carrier);
}

int sbx_pod_carry(struct sbx_pod_connection *self, struct sbx_call *call, int *sockets, int count,
                  struct sbx_error *err)
{
    struct carrier *carrier = malloc(sizeof *carrier);
    if (!carrier) {
        sbx_call_close(&call);
        return sbx_fail_memory(err);
    }
    int made = 0;
    *carrier = (struct carrier){self, call, {-1}};
    for (int ends[2]; made < count && socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0;
         made++) {
        carrier->sockets[made] = ends[0];
        sockets[made] = ends[1];
    }
    int status = made < count ? sbx_fail_os(err, "create a socket pair") : 0;
    carrier->count = made;
    sbx_lock(&self->mutex);
    carrier->next = self->carriers;
    self->carriers = carrier;
    sbx_unlock(&self->mutex);
    if (status == 0 && sbx_thread_start(carry, carrier, NULL, err) == 0)
        return 0;
    retire(carrier);
    while (made)
        sbx_close_fd(&sockets[--made]);
    return -1;
}

int sbx_pod_open_socket(struct sbx_pod_connection *self, const char *method, json_t *params,
                        struct sbx_cancel *cancel, struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *owned = params;
    SBX_AUTO_CALL struct sbx_call *call = NULL;
    struct sbx_message message;
    int socket = -1;
    if (sbx_call_start(self->peer, method, params, (struct sbx_patience){cancel, SBX_NEVER}, &call,
                       err) < 0 ||
        sbx_call_next(call, &message, err) < 0)
        return -1;
    if (message.kind != SBX_MESSAGE_EVENT)
        return sbx_fail(err, SBX_INTERNAL, "the pod answered \"%s\" out of turn", method);
    return sbx_pod_carry(self, SBX_TAKE(call), &socket, 1, err) < 0 ? -1 : socket;
}
