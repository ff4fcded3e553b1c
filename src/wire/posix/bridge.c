#include "wire/posix/bridge.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

#include "wire/frame.h"

struct lane {
    struct sbx_call *call;
    int stream;
    int socket;
    struct sbx_thread *sender;
};

static void send_all_read(void *pointer)
{
    const struct lane *lane = pointer;
    char chunk[SBX_LARGEST_CHUNK];
    for (ssize_t count; (count = TEMP_FAILURE_RETRY(read(lane->socket, chunk, sizeof chunk))) > 0;)
        if (sbx_call_write(lane->call, lane->stream, chunk, (size_t)count, NULL) < 0)
            return;
    sbx_call_end(lane->call, lane->stream, NULL);
}

static bool write_all(int socket, const char *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = TEMP_FAILURE_RETRY(send(socket, data + done, size - done, MSG_NOSIGNAL));
        if (count < 0)
            return false;
        done += (size_t)count;
    }
    return true;
}

/* True if the first stream ended in good order. */
static bool write_all_received(struct sbx_call *call, const int *sockets, int count)
{
    for (struct sbx_message message; sbx_call_next(call, &message, NULL) == 0;) {
        if (message.kind == SBX_MESSAGE_EVENT)
            continue;
        if (message.kind == SBX_MESSAGE_REPLY || message.stream >= count)
            return false;
        if (message.kind == SBX_MESSAGE_END)
            shutdown(sockets[message.stream], SHUT_WR);
        else if (!write_all(sockets[message.stream], message.data, message.size) && !message.stream)
            return false;
        if (message.kind == SBX_MESSAGE_END && !message.stream)
            return true;
    }
    return false;
}

static void hang_up(void *socket)
{
    shutdown(*(const int *)socket, SHUT_RDWR);
}

void sbx_bridge(struct sbx_call *call, const int *sockets, int count)
{
    struct lane lanes[SBX_DATA_STREAMS] = {0};
    struct sbx_cancel_watch watch = {hang_up, (void *)sockets};
    sbx_cancel_watch(sbx_call_cancellation(call), &watch);
    bool started = true;
    for (int i = 0; i < count && started; i++) {
        lanes[i] = (struct lane){call, i, sockets[i]};
        started = sbx_thread_start(send_all_read, &lanes[i], &lanes[i].sender, NULL) == 0;
    }
    bool is_orderly = started && write_all_received(call, sockets, count);
    if (is_orderly)
        sbx_thread_join(SBX_TAKE(lanes[0].sender));
    if (!is_orderly || count > 1) /* a sender may be waiting for credit */
        sbx_call_abandon(call);
    for (int i = 0; i < count; i++) {
        shutdown(sockets[i], SHUT_RDWR);
        sbx_thread_join(lanes[i].sender);
    }
    sbx_cancel_unwatch(sbx_call_cancellation(call), &watch);
}
