#include "wire/posix/link.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/buf.h"
#include "base/clock.h"
#include "base/posix/fd.h"

enum {
    BACKLOG_SIZE = 2 << 20,
    CHUNK_SIZE = 64 << 10,
    HEADER_SIZE = 12, /* the count of bytes received, and the size of what follows */
    HEARTBEATS_IN_PATIENCE = 4,
};
static const uint32_t goodbye = UINT32_MAX; /* in place of a size */

/* What lasts as long as one transport. */
struct leg {
    struct sbx_link *link;
    struct sbx_transport transport;
    bool is_over;
    bool is_closing;

    bool has_heard; /* until then we do not know where to go on from */
    uint64_t sent;
    uint64_t announced;
    int64_t next_heartbeat;
    struct sbx_buf record;
    size_t record_done;

    int64_t give_up_at;
    uint8_t header[HEADER_SIZE];
    size_t header_size;
    size_t expected;
    char chunk[CHUNK_SIZE];
    size_t chunk_size;
    size_t chunk_done;
};

int sbx_link_open(struct sbx_link *link, struct sbx_error *err)
{
    *link = (struct sbx_link){-1, malloc(BACKLOG_SIZE), .last_heard = sbx_now()};
    if (!link->backlog)
        return sbx_fail_memory(err);
    int far = sbx_socket_pair(SOCK_STREAM, &link->near, err);
    if (far >= 0)
        fcntl(link->near, F_SETFL, O_NONBLOCK);
    return far;
}

void sbx_link_close(struct sbx_link *link)
{
    sbx_close_fd(&link->near);
    free(link->backlog);
    *link = SBX_NO_LINK;
}

/* Adds what a read or write has moved to *done. False if the descriptor is no use any more. */
static bool advance(ssize_t count, size_t *done)
{
    if (count > 0)
        *done += (size_t)count;
    return count > 0 || (count < 0 && (errno == EAGAIN || errno == EINTR));
}

/* How many bytes lie in one piece from that position, up to `most`. */
static size_t span(uint64_t position, uint64_t most)
{
    return (size_t)SBX_MIN(SBX_MIN(most, CHUNK_SIZE), BACKLOG_SIZE - position % BACKLOG_SIZE);
}

static uint64_t backlog_room(const struct sbx_link *link)
{
    return BACKLOG_SIZE - (link->taken - link->confirmed);
}

static void take_from_user(struct leg *self)
{
    struct sbx_link *link = self->link;
    size_t count = 0;
    self->is_closing = !advance(read(link->near, link->backlog + link->taken % BACKLOG_SIZE,
                                     span(link->taken, backlog_room(link))),
                                &count);
    link->taken += count;
}

static void give_to_user(struct leg *self)
{
    size_t count = 0;
    size_t left = self->chunk_size - self->chunk_done;
    if (!advance(send(self->link->near, self->chunk + self->chunk_done, left, MSG_NOSIGNAL),
                 &count))
        count = left; /* it has gone, which reading from it will show */
    self->chunk_done += count;
    self->link->received += count;
}

static void compose(struct leg *self)
{
    const struct sbx_link *link = self->link;
    size_t size = self->has_heard ? span(self->sent, link->taken - self->sent) : 0;
    bool is_last = self->is_closing && self->has_heard && !size;
    if (!size && !is_last && link->received - self->announced < BACKLOG_SIZE / 8 &&
        sbx_now() < self->next_heartbeat)
        return;
    sbx_buf_truncate(&self->record, 0);
    sbx_buf_add_number(&self->record, link->received, 8);
    sbx_buf_add_number(&self->record, is_last ? goodbye : size, 4);
    sbx_buf_add(&self->record, link->backlog + self->sent % BACKLOG_SIZE, size);
    self->record_done = 0;
    self->sent += size;
    self->announced = link->received;
    self->next_heartbeat = sbx_deadline_in(self->transport.patience / HEARTBEATS_IN_PATIENCE);
    self->is_over = is_last || self->record.failed;
}

static void read_header(struct leg *self)
{
    struct sbx_link *link = self->link;
    struct sbx_reader reader = {self->header, HEADER_SIZE};
    uint64_t confirmed = sbx_read_number(&reader, 8);
    self->expected = (size_t)sbx_read_number(&reader, 4);
    self->header_size = 0;
    if (self->expected > CHUNK_SIZE || confirmed < link->confirmed ||
        confirmed > (self->has_heard ? self->sent : link->taken)) {
        self->is_over = true; /* a goodbye is among these */
        return;
    }
    link->confirmed = confirmed;
    link->last_heard = sbx_now();
    if (!self->has_heard)
        self->sent = confirmed;
    self->has_heard = true;
}

static bool hear(struct leg *self)
{
    int in = self->transport.in;
    self->give_up_at = sbx_deadline_in(self->transport.patience);
    if (self->expected) {
        self->chunk_size = self->chunk_done = 0;
        bool is_open = advance(read(in, self->chunk, self->expected), &self->chunk_size);
        self->expected -= self->chunk_size;
        return is_open;
    }
    bool is_open =
        advance(read(in, self->header + self->header_size, HEADER_SIZE - self->header_size),
                &self->header_size);
    if (self->header_size == HEADER_SIZE)
        read_header(self);
    return is_open;
}

static bool speak(struct leg *self)
{
    return self->record_done == self->record.size ||
           advance(write(self->transport.out, self->record.data + self->record_done,
                         self->record.size - self->record_done),
                   &self->record_done);
}

/* False when the transport has broken. */
static bool step(struct leg *self)
{
    if (self->record_done == self->record.size)
        compose(self);
    if (self->is_over)
        return speak(self);
    bool speaks = self->record_done < self->record.size;
    bool gives = self->chunk_done < self->chunk_size;
    bool takes = backlog_room(self->link) && !self->is_closing;
    if (gives) /* it is we who are not listening */
        self->give_up_at = sbx_deadline_in(self->transport.patience);
    struct pollfd watched[] = {
        {self->transport.stop, POLLIN},
        {gives ? -1 : self->transport.in, POLLIN},
        {speaks ? self->transport.out : -1, POLLOUT},
        {gives ? self->link->near : -1, POLLOUT},
        {takes ? self->link->near : -1, POLLIN},
    };
    int64_t wake_at = SBX_MIN(self->give_up_at, speaks ? SBX_NEVER : self->next_heartbeat);
    poll(watched, SBX_COUNT(watched), (int)sbx_time_left(wake_at));
    if (watched[3].revents)
        give_to_user(self);
    if (watched[4].revents)
        take_from_user(self);
    return !watched[0].revents && (!watched[1].revents || hear(self)) &&
           (!watched[2].revents || speak(self)) && sbx_now() < self->give_up_at;
}

enum sbx_link_state sbx_link_run(struct sbx_link *link, struct sbx_transport transport)
{
    struct leg leg = {link, transport, .give_up_at = sbx_deadline_in(transport.patience)};
    fcntl(transport.in, F_SETFL, O_NONBLOCK);
    fcntl(transport.out, F_SETFL, O_NONBLOCK);
    while (step(&leg) && !leg.is_over)
        continue;
    sbx_buf_free(&leg.record);
    return leg.is_over || leg.is_closing ? SBX_LINK_OVER : SBX_LINK_BROKEN;
}
