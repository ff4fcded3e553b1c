#include "linux/pod_network.h"

#include <arpa/inet.h>
#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/posix/fd.h"
#include "base/posix/tcp_table.h"
#include "linux/pod.h"
#include "wire/pod.h"
#include "wire/posix/bridge.h"

enum {
    CANCEL_CHECK_MS = 1000,
    WITNESS_TIMEOUT_MS = 3000,
    LEAST_MARGIN_MS = 100,
    WITNESS_IDLE_MS = 10 * 60 * 1000,
};

union address {
    struct sockaddr any;
    struct sockaddr_in four;
    struct sockaddr_in6 six;
};

static int proxy_listener = -1;

/* `text` is a numeric address. One that is not gives a family that no socket has. */
static union address address_of(const char *text, int64_t port)
{
    union address four = {.four = {AF_INET, htons((uint16_t)port)}};
    union address six = {.six = {AF_INET6, htons((uint16_t)port)}};
    if (inet_pton(AF_INET, text, &four.four.sin_addr) == 1)
        return four;
    return inet_pton(AF_INET6, text, &six.six.sin6_addr) == 1 ? six : (union address){0};
}

static int listen_at(const char *text, int port)
{
    union address address = address_of(text, port);
    SBX_AUTO_FD int fd =
        socket(address.any.sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    return bind(fd, &address.any, sizeof address) == 0 && listen(fd, SOMAXCONN) == 0
               ? sbx_take_fd(&fd)
               : -1;
}

static int connect_to(const char *text, int64_t port, int flags)
{
    union address address = address_of(text, port);
    SBX_AUTO_FD int fd = socket(address.any.sa_family, SOCK_STREAM | SOCK_CLOEXEC | flags, 0);
    return fd >= 0 && (connect(fd, &address.any, sizeof address) == 0 || errno == EINPROGRESS)
               ? sbx_take_fd(&fd)
               : -1;
}

/* Takes the socket. */
static int carry(struct sbx_call *call, int socket, struct sbx_error *err)
{
    SBX_AUTO_FD int owned = socket;
    SBX_AUTO_JSON json_t *event = json_pack("{s:b}", "connected", true);
    if (sbx_call_event(call, event, err) < 0)
        return -1;
    sbx_bridge(call, &owned, 1);
    return 0;
}

int pod_listen(struct sbx_call *call, const json_t *params, json_t **result, struct sbx_error *err)
{
    (void)call, (void)params;
    union address address = {0};
    socklen_t size = sizeof address;
    if (proxy_listener < 0)
        proxy_listener = listen_at("127.0.0.1", 0);
    if (proxy_listener < 0 || getsockname(proxy_listener, &address.any, &size) < 0)
        return sbx_fail_os(err, "open the proxy's port");
    return sbx_json_give(json_pack("{s:i}", "port", ntohs(address.four.sin_port)), result, err);
}

int pod_accept(struct sbx_call *call, const json_t *params, json_t **result, struct sbx_error *err)
{
    (void)params, (void)result;
    while (sbx_cancel_check(sbx_call_cancellation(call), err) == 0) {
        int client = accept4(proxy_listener, NULL, NULL, SOCK_CLOEXEC);
        if (client >= 0)
            return carry(call, client, err);
        if (errno != EAGAIN && errno != ECONNABORTED)
            return sbx_fail_os(err, "accept a client of the proxy");
        sbx_wait_readable(proxy_listener, sbx_deadline_in(CANCEL_CHECK_MS));
    }
    return -1;
}

int pod_dial(struct sbx_call *call, const json_t *params, json_t **result, struct sbx_error *err)
{
    (void)result;
    int64_t port = sbx_json_int(params, "port", 0);
    /* A server on "localhost" may have taken either. */
    int fd = connect_to("::1", port, 0);
    if (fd < 0)
        fd = connect_to("127.0.0.1", port, 0);
    return fd < 0 ? sbx_fail_os(err, "connect to port %d", (int)port) : carry(call, fd, err);
}

int pod_ports(struct sbx_call *call, const json_t *params, json_t **result, struct sbx_error *err)
{
    (void)call, (void)params;
    return sbx_json_give(json_pack("{s:o}", "ports", sbx_listening_ports(1)), result, err);
}

static bool connects_by(int fd, int64_t deadline)
{
    struct pollfd watched = {fd, POLLOUT};
    int failure = -1;
    return fd >= 0 && poll(&watched, 1, (int)sbx_time_left(deadline)) == 1 &&
           getsockopt(fd, SOL_SOCKET, SO_ERROR, &failure, &(socklen_t){sizeof failure}) == 0 &&
           !failure;
}

/* The two take the same way, the denied one first. So the other shows how long it would take. */
int pod_try_witness(struct sbx_call *call, const json_t *params, json_t **result,
                    struct sbx_error *err)
{
    (void)call;
    const char *address = sbx_json_text(params, "address");
    int64_t began = sbx_now();
    SBX_AUTO_FD int denied = connect_to(address, SBX_WITNESS_DENIED_PORT, SOCK_NONBLOCK);
    SBX_AUTO_FD int allowed = connect_to(address, SBX_WITNESS_ALLOWED_PORT, SOCK_NONBLOCK);
    bool works = connects_by(allowed, began + WITNESS_TIMEOUT_MS);
    int64_t margin = SBX_MAX(LEAST_MARGIN_MS, 3 * (sbx_now() - began));
    return sbx_json_give(json_pack("{s:b, s:b}", "allowed", works, "denied",
                                   connects_by(denied, sbx_deadline_in(works ? margin : 0))),
                         result, err);
}

int pod_witness(void)
{
    /* The denied port first, so that it is open whenever the other one is. */
    struct pollfd ports[] = {{-1, POLLIN}, {-1, POLLIN}};
    for (int i = 0; i < 2; i++) {
        int port = i ? SBX_WITNESS_ALLOWED_PORT : SBX_WITNESS_DENIED_PORT;
        if ((ports[i].fd = listen_at("::", port)) < 0 &&
            (ports[i].fd = listen_at("0.0.0.0", port)) < 0) {
            perror("sbx-guest: cannot listen");
            return 1;
        }
    }
    while (poll(ports, 2, WITNESS_IDLE_MS) != 0)
        for (int i = 0; i < 2; i++)
            sbx_close_fd(&(int){accept(ports[i].fd, NULL, NULL)});
    return 0;
}
