/* The calls of a connection to a pod. */
#include <string.h>
#include <sys/socket.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/posix/fd.h"
#include "base/text.h"
#include "linux/pod.h"
#include "linux/pod_desktop.h"
#include "linux/pod_network.h"
#include "wire/posix/bridge.h"

/* Gives {kernel, env}, which has the image's variables. */
static int describe(struct sbx_call *call, const json_t *params, json_t **result,
                    struct sbx_error *err)
{
    (void)call, (void)params;
    struct utsname kernel = {0};
    uname(&kernel);
    json_t *variables = json_object();
    for (char **entry = environ; *entry; entry++) {
        size_t length = strcspn(*entry, "=");
        if ((*entry)[length] && !sbx_starts_with(*entry, "KUBERNETES_"))
            json_object_setn_new(variables, *entry, length,
                                 sbx_json_from_text(*entry + length + 1));
    }
    return sbx_json_give(json_pack("{s:s, s:o}", "kernel", kernel.release, "env", variables),
                         result, err);
}

static void serve_channel(void *channel)
{
    SBX_AUTO_STREAM struct sbx_stream *stream = channel;
    sbx_peer_serve(stream, guest_dispatch, NULL, NULL);
}

/* Carries the usual channel of a Linux guest. */
static int channel(struct sbx_call *call, const json_t *params, json_t **result,
                   struct sbx_error *err)
{
    (void)params, (void)result;
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return sbx_fail_os(err, "create a socket pair");
    SBX_AUTO_FD int outer = ends[0];
    struct sbx_stream *inner = NULL;
    if (sbx_stream_from_fd(ends[1], &inner, err) < 0)
        return -1;
    if (sbx_thread_start(serve_channel, inner, NULL, err) < 0) {
        sbx_stream_close(&inner);
        return -1;
    }
    sbx_bridge(call, &outer, 1);
    return 0;
}

static const struct {
    const char *name;
    guest_method *run;
} methods[] = {
    {"describe", describe},           {"channel", channel}, {"listen", pod_listen},
    {"accept", pod_accept},           {"dial", pod_dial},   {"ports", pod_ports},
    {"try_witness", pod_try_witness}, {"push", guest_push}, {"describe_wine", pod_describe_wine},
    {"desktop", pod_desktop},
};

int pod_dispatch(void *context, struct sbx_call *call, json_t **result, struct sbx_error *err)
{
    (void)context;
    for (size_t i = 0; i < SBX_COUNT(methods); i++)
        if (sbx_equal(methods[i].name, sbx_call_method(call)))
            return methods[i].run(call, sbx_call_params(call), result, err);
    return sbx_fail(err, SBX_UNSUPPORTED, "a pod cannot do \"%s\"", sbx_call_method(call));
}
