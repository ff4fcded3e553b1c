#include "backend/jail/network.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "backend/jail/firewall.h"
#include "backend/jail/inside.h"
#include "backend/jail/published.h"
#include "backend/jail/slirp.h"
#include "backend/posix/attempts.h"
#include "backend/posix/proxying.h"
#include "base/posix/fd.h"
#include "base/text.h"
#include "net/server.h"

struct sbx_jail_network {
    pid_t init;
    int init_handle;
    struct sbx_attempts attempts;
    struct sbx_firewall *firewall;
    struct sbx_proxy proxy;
    int proxy_port;
    struct sbx_server *proxy_server;
    struct sbx_published *published;
};

/* `why` is what keeps slirp4netns from running. */
static void fall_back_to_proxy(struct sbx_spec *spec, const struct sbx_error *why)
{
    sbx_json_set_bool(spec->traffic, "proxied", true);
    json_array_append_new(
        spec->notes,
        sbx_json_format("The network is on through sbx's proxy only, for HTTP and HTTPS to public "
                        "addresses: %s%s%s.",
                        why->message, *why->hint ? "; " : "", why->hint));
}

int sbx_jail_network_probe(struct sbx_spec *spec, struct sbx_error *err)
{
    struct sbx_error why;
    if (sbx_network_has_lists(spec->network) || sbx_json_bool(spec->traffic, "public_only"))
        sbx_json_set_bool(spec->traffic, "proxied", true);
    else if (spec->network == SBX_NETWORK_ON && sbx_slirp_probe(&why) < 0)
        fall_back_to_proxy(spec, &why);
    else
        return 0;
    return sbx_proxying_probe(spec, err);
}

static int open_socket(void *context, int family)
{
    const struct sbx_jail_network *self = context;
    return sbx_jail_socket(self->init_handle, family, SOCK_STREAM, 0);
}

static json_t *identify(void *context, int client_port)
{
    const struct sbx_jail_network *self = context;
    const struct sbx_witness *witness = &self->attempts.witness;
    return json_pack("{s:o, s:o?}", "commands", witness->commands(witness->context), "process",
                     sbx_jail_find_client(self->init, client_port, self->proxy_port));
}

static void record_request(void *context, const json_t *request)
{
    sbx_attempts_add_request(&((struct sbx_jail_network *)context)->attempts, request);
}

static int start_proxy(struct sbx_jail_network *self, const struct sbx_spec *spec,
                       struct sbx_machine *machine, struct sbx_error *err)
{
    if (sbx_proxying_begin(spec, &self->proxy, err) < 0)
        return -1;
    int listener = sbx_listen_on_loopback(&self->proxy.inside, &self->proxy_port, err);
    if (listener < 0)
        return sbx_fail_within(err, "the sandbox's proxy");
    json_object_set_new(machine->greeting, "proxy",
                        sbx_proxying_describe(&self->proxy, self->proxy_port));
    return sbx_server_start(listener, sbx_proxy_serve, &self->proxy, &self->proxy_server, err);
}

/* A trace has no datagrams' addresses, and a program can dodge it; its packets cannot. */
static int start_firewall(struct sbx_jail_network *self, const struct sbx_spec *spec,
                          bool has_adapter, struct sbx_error *err)
{
    bool is_asked_for = spec->network == SBX_NETWORK_FIREWALL || spec->traced;
    if ((!is_asked_for && !self->attempts.has_proxy) ||
        sbx_firewall_start(self->init_handle, !has_adapter, sbx_attempts_add_packet,
                           &self->attempts, &self->firewall, err) == 0)
        return 0;
    sbx_attempts_add_gap(&self->attempts, "what ignores the proxy is refused, but cannot be seen");
    return is_asked_for ? -1 : 0;
}

int sbx_jail_network_start(struct sbx_jail *jail, const struct sbx_boot *boot,
                           struct sbx_machine *machine, struct sbx_jail_network **out,
                           struct sbx_error *err)
{
    struct sbx_spec *spec = boot->spec;
    if (spec->network == SBX_NETWORK_ON && !sbx_json_bool(spec->traffic, "proxied")) {
        if (sbx_jail_connect(jail, err) == 0)
            machine->address = SBX_SLIRP_GUEST_ADDRESS;
        else
            fall_back_to_proxy(spec, err);
    }
    bool has_proxy = sbx_json_bool(spec->traffic, "proxied");
    bool publishes = json_object_get(spec->traffic, "publish");
    if (!sbx_spec_records_refusals(spec) && !spec->traced && !publishes)
        return 0;

    struct sbx_jail_network *self = malloc(sizeof *self);
    if (!self)
        return sbx_fail_memory(err);
    *self =
        (struct sbx_jail_network){jail->init, (int)syscall(SYS_pidfd_open, jail->init, 0),
                                  .attempts = {boot->audit, boot->log, boot->witness, has_proxy},
                                  .proxy = {.inside = {open_socket, self},
                                            .identify = identify,
                                            .record = record_request,
                                            .context = self}};
    *out = self;
    if (self->init_handle < 0)
        return sbx_fail_os(err, "reach the sandbox's network");
    if (start_firewall(self, spec, machine->address, err) < 0 ||
        (has_proxy && start_proxy(self, spec, machine, err) < 0))
        return -1;
    return publishes
               ? sbx_published_start(self->init, &self->proxy.inside, boot, &self->published, err)
               : 0;
}

void sbx_jail_network_add_activity(struct sbx_jail_network *network, json_t *record)
{
    if (network && network->firewall && !sbx_firewall_catch_up(network->firewall))
        sbx_attempts_add_gap(&network->attempts, "packets came faster than they could be recorded");
    if (network)
        sbx_attempts_copy(&network->attempts, record);
}

void sbx_jail_network_stop(struct sbx_jail_network *network)
{
    if (!network)
        return;
    sbx_published_stop(network->published);
    sbx_server_stop(network->proxy_server);
    sbx_firewall_stop(network->firewall);
    sbx_proxying_end(&network->proxy);
    sbx_activity_free(&network->attempts.activity);
    sbx_close_fd(&network->init_handle);
    free(network);
}
