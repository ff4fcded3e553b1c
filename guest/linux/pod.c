/* The first process of a pod: takes its supervisor's transports, and lives as long as they come. */
#include "linux/pod.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/posix/fd.h"
#include "base/sha256.h"
#include "base/text.h"
#include "wire/pod.h"
#include "wire/posix/link.h"

enum {
    INTRODUCTION_TIMEOUT_MS = 10000,
    SILENCE_MS = 8000
};

/* `attach` ends when `holder` is closed, and kubectl with it. */
struct arrival {
    int holder;
    int in;
    int out;
    char name[SBX_POD_NAME_SIZE];
};

static const struct sockaddr_un door_address = {AF_UNIX, "\0sbx-guest"};
static const struct arrival nobody = {-1, -1, -1};
static const char *expected_hash;
static int arrivals[2]; /* a pipe of those that had the key */

static void dismiss(struct arrival *arrival)
{
    sbx_close_fd(&arrival->in);
    sbx_close_fd(&arrival->out);
    sbx_close_fd(&arrival->holder);
}

static bool read_by(int fd, char *data, size_t size, int64_t deadline)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = sbx_wait_readable(fd, deadline) ? read(fd, data + done, size - done) : 0;
        if (count <= 0)
            return false;
        done += (size_t)count;
    }
    return true;
}

/* The user's programs can come to the door too, so each visitor has a thread. */
static void examine(void *holder)
{
    struct arrival arrival = {(int)(intptr_t)holder, -1, -1};
    int64_t deadline = sbx_deadline_in(INTRODUCTION_TIMEOUT_MS);
    char key[SBX_POD_KEY_SIZE];
    bool is_welcome = sbx_wait_readable(arrival.holder, deadline) &&
                      sbx_receive_with_fd(arrival.holder, key, 1, &arrival.in) &&
                      sbx_wait_readable(arrival.holder, deadline) &&
                      sbx_receive_with_fd(arrival.holder, key, 1, &arrival.out) &&
                      read_by(arrival.in, key, sizeof key, deadline) &&
                      sbx_equal(sbx_sha256(key, sizeof key).text, expected_hash) &&
                      read_by(arrival.in, arrival.name, sizeof arrival.name, deadline);
    if (!is_welcome || write(arrivals[1], &arrival, sizeof arrival) < 0)
        dismiss(&arrival);
}

static void keep_door(void *door)
{
    for (;;) {
        int holder = accept4((int)(intptr_t)door, NULL, NULL, SOCK_CLOEXEC);
        if (holder >= 0 && sbx_thread_start(examine, (void *)(intptr_t)holder, NULL, NULL) == 0)
            continue;
        sbx_close_fd(&holder);
        sbx_sleep(100); /* out of descriptors or threads, until a visitor leaves */
    }
}

/* The kubelet's signal, whichever the image has chosen, gives warning of an eviction. Dropping the
 * transport has the supervisor look at the pod while that still says why. */
static void heed_kubelet(void *unused)
{
    (void)unused;
    sigset_t signals;
    sigfillset(&signals);
    sigdelset(&signals, SIGCHLD);
    for (siginfo_t signal;;)
        if (sigwaitinfo(&signals, &signal) > 0 && signal.si_pid == 0 &&
            write(arrivals[1], &nobody, sizeof nobody) < 0)
            return;
}

static int open_door(struct sbx_error *err)
{
    int door = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (pipe2(arrivals, O_CLOEXEC) < 0 ||
        bind(door, (const struct sockaddr *)&door_address, sizeof door_address) < 0 ||
        listen(door, SOMAXCONN) < 0)
        return sbx_fail_os(err, "listen for the supervisor");
    return sbx_thread_start(heed_kubelet, NULL, NULL, err) < 0
               ? -1
               : sbx_thread_start(keep_door, (void *)(intptr_t)door, NULL, err);
}

static void serve(void *connection)
{
    SBX_AUTO_STREAM struct sbx_stream *stream = connection;
    sbx_peer_serve(stream, pod_dispatch, NULL, NULL);
}

/* The calls of the last connection are cancelled, and its background processes live on. */
static int connect_anew(struct sbx_link *link, struct sbx_error *err)
{
    struct sbx_stream *stream = NULL;
    sbx_link_close(link);
    int fd = sbx_link_open(link, err);
    return fd < 0 || sbx_stream_from_fd(fd, &stream, err) < 0
               ? -1
               : sbx_thread_start(serve, stream, NULL, err);
}

static int hold_lease(struct sbx_error *err)
{
    struct sbx_link link = {.near = -1, .last_heard = sbx_now()};
    char name[SBX_POD_NAME_SIZE] = "";
    while (sbx_wait_readable(arrivals[0], link.last_heard + SBX_POD_LEASE_MS)) {
        SBX_AUTO(dismiss) struct arrival arrival = nobody;
        if (read(arrivals[0], &arrival, sizeof arrival) != sizeof arrival)
            return sbx_fail_os(err, "take a transport");
        if (arrival.holder < 0)
            continue;
        if (memcmp(name, arrival.name, sizeof name) != 0 && connect_anew(&link, err) < 0)
            return -1;
        memcpy(name, arrival.name, sizeof name);
        struct sbx_transport transport = {arrival.in, arrival.out, arrivals[0], SILENCE_MS};
        if (sbx_link_run(&link, transport) == SBX_LINK_OVER)
            return 0;
    }
    return sbx_fail(err, SBX_TIMEOUT, "its supervisor has been away for %s",
                    sbx_duration_text(SBX_POD_LEASE_MS).text);
}

int pod_main(const char *key_hash)
{
    struct sbx_error err;
    expected_hash = key_hash;
    if (open_door(&err) == 0 && hold_lease(&err) == 0)
        return 0;
    fprintf(stderr, "sbx-guest: %s\n", err.message);
    return 1;
}

int pod_attach(void)
{
    SBX_AUTO_FD int holder = socket(AF_UNIX, SOCK_SEQPACKET, 0);
    if (connect(holder, (const struct sockaddr *)&door_address, sizeof door_address) < 0 ||
        !sbx_send_with_fd(holder, "", 1, STDIN_FILENO) ||
        !sbx_send_with_fd(holder, "", 1, STDOUT_FILENO)) {
        perror("sbx-guest: cannot reach the pod's first process");
        return 1;
    }
    sbx_wait_readable(holder, SBX_NEVER);
    return 0;
}
