#include "backend/kubernetes/machine.h"

#include "backend/kubernetes/fixtures.h"
#include "backend/kubernetes/judge.h"
#include "backend/kubernetes/manifests.h"
#include "backend/kubernetes/pods.h"
#include "backend/kubernetes/ticket.h"
#include "backend/posix/proxying.h"
#include "base/clock.h"
#include "base/debug.h"
#include "base/path.h"
#include "base/posix/fd.h"
#include "base/sha256.h"
#include "base/system.h"

enum {
    CALL_TIMEOUT_MS = 30000,
    USUAL_USER = 1000,
    FIRST_OWN_USER = 1000000,
    OWN_USERS = 1000000000,
};

int sbx_pod_machine_probe(struct sbx_spec *spec, struct sbx_error *err)
{
    if (sbx_kubectl_check(err) < 0)
        return -1;
    if (spec->network == SBX_NETWORK_ALLOWLIST || spec->network == SBX_NETWORK_BLOCKLIST ||
        sbx_json_bool(spec->traffic, "public_only"))
        sbx_json_set_bool(spec->traffic, "proxied", true);
    json_array_append_new(
        spec->unenforced,
        json_string(
            sbx_pod_is_closed(spec)
                ? "network: no NetworkPolicy keeps a pod from its own node"
                : "network: only a NetworkPolicy that has not been proved keeps the pod from "
                  "link-local addresses, and none from its own node"));
    return sbx_json_bool(spec->traffic, "proxied") ? sbx_proxying_probe(spec, err) : 0;
}

static int create_pod(struct sbx_pod_machine *self, const struct sbx_boot *boot, const char *image,
                      const char *guest, struct sbx_error *err)
{
    /* The kernel counts a user's processes across the node, so a limit takes a user of its own. */
    bool limits_processes = sbx_json_int(boot->spec->policy, "pids", 0);
    SBX_AUTO_JSON json_t *manifest = sbx_manifest_pod(&(struct sbx_pod_request){
        boot->spec, sbx_path_name(boot->folder), sbx_json_text(self->ticket, "owner"), image, guest,
        sbx_sha256(sbx_json_text(self->ticket, "key"), SBX_POD_KEY_SIZE).text,
        limits_processes ? FIRST_OWN_USER + (int64_t)(sbx_random() % OWN_USERS) : USUAL_USER});
    if (!manifest)
        return sbx_fail_memory(err);
    /* Not to be cancelled, or the pod could come to be after we had deleted it. */
    return sbx_pod_create(&(struct sbx_kubectl){self->ticket}, manifest, &self->pod, err);
}

static int connect_to_pod(struct sbx_pod_machine *self, const struct sbx_boot *boot,
                          struct sbx_error *err)
{
    struct sbx_pod_address address = {self->ticket, sbx_json_text(self->ticket, "pod"),
                                      sbx_json_text(self->ticket, "key"), boot->audit, boot->log};
    struct sbx_patience patience = {boot->cancel, sbx_deadline_in(2 * SBX_POD_LEASE_MS)};
    if (sbx_pod_connect(&address, &self->connection, err) < 0)
        return -1;
    if (sbx_peer_ask(sbx_pod_peer(self->connection), "describe", NULL, patience, &self->inside,
                     err) == 0)
        return 0;
    sbx_pod_check(self->connection, err);
    return -1;
}

static json_t *describe(const struct sbx_pod_machine *self, const char *image)
{
    const json_t *pod = self->pod;
    const json_t *container = json_array_get(sbx_json_at(pod, "status", "containerStatuses"), 0);
    json_t *runtime_class = sbx_json_at(pod, "spec", "runtimeClassName");
    return json_pack("{s:s, s:{s:O?, s:s, s:O?, s:O?, s:O*}, s:{s:s, s:O?}}", "isolation",
                     runtime_class ? "microvm" : "container", "placement", "host",
                     sbx_json_at(pod, "spec", "nodeName"), "pod", sbx_name_of_object(pod),
                     "namespace", sbx_json_at(pod, "metadata", "namespace"), "context",
                     json_object_get(self->ticket, "context"), "runtime_class", runtime_class,
                     "image", "name", image, "digest", json_object_get(container, "imageID"));
}

int sbx_pod_machine_start(struct sbx_pod_machine *self, const struct sbx_boot *boot,
                          const char *image, struct sbx_error *err)
{
    const struct sbx_spec *spec = boot->spec;
    SBX_AUTO_FIXTURES struct sbx_fixtures fixtures = {0};
    self->machine.greeting = json_object();
    if (sbx_fixtures_name(&fixtures, err) < 0 || sbx_ticket_issue(boot, &self->ticket, err) < 0)
        return -1;
    boot->progress(boot->context, "waiting for a pod");
    /* The pod first: the rest is usually there, and the kubelet waits for its ConfigMap if not. */
    struct sbx_kubectl kubectl = {self->ticket, boot->cancel};
    struct sbx_pod_wait wait = {sbx_json_int(spec->cluster, "boot_timeout_ms", -1), spec->queue};
    if (create_pod(self, boot, image, fixtures.guest_name, err) < 0 ||
        sbx_fixtures_provide(&fixtures, &kubectl, err) < 0 ||
        sbx_pod_await(&kubectl, wait, &self->pod, err) < 0 || connect_to_pod(self, boot, err) < 0)
        return -1;
    if (sbx_pod_is_closed(spec) &&
        sbx_fixtures_prove(&fixtures, &kubectl, self->pod, sbx_pod_peer(self->connection), err) < 0)
        return -1;
    self->machine.address = json_string_value(sbx_json_at(self->pod, "status", "podIP"));
    self->machine.facts = describe(self, image);
    return sbx_json_bool(spec->traffic, "proxied")
               ? sbx_egress_start(self->connection, boot, &self->machine, &self->egress, err)
               : 0;
}

void sbx_pod_machine_stop(const char *folder, struct sbx_pod_machine *self)
{
    SBX_AUTO_JSON json_t *ticket = self ? self->ticket : sbx_ticket_read(folder);
    struct sbx_error err;
    if (self) {
        sbx_egress_stop(self->egress);
        sbx_cancel_request(&self->closing);
        sbx_pod_disconnect(self->connection);
        sbx_egress_free(self->egress);
        json_decref(self->pod);
        json_decref(self->inside);
        json_decref(self->machine.greeting);
        json_decref(self->machine.facts);
    }
    /* If this fails, the guest's lease ends the pod, and `sbx gc` removes it. */
    if (ticket && sbx_pod_delete(ticket, sbx_json_text(ticket, "pod"), &err) < 0)
        sbx_debug(SBX_DEBUG_INFO, "%s", err.message);
}

int sbx_pod_machine_dial(struct sbx_machine *machine, int port, struct sbx_stream **out,
                         struct sbx_error *err)
{
    struct sbx_pod_machine *self = (struct sbx_pod_machine *)machine;
    int socket = sbx_pod_open_socket(self->connection, "dial", json_pack("{s:i}", "port", port),
                                     &self->closing, err);
    return socket < 0 ? -1 : sbx_stream_from_fd(socket, out, err);
}

json_t *sbx_pod_machine_listening_ports(struct sbx_machine *machine)
{
    struct sbx_pod_machine *self = (struct sbx_pod_machine *)machine;
    SBX_AUTO_JSON json_t *answer = NULL;
    sbx_peer_ask(sbx_pod_peer(self->connection), "ports", NULL,
                 (struct sbx_patience){&self->closing, sbx_deadline_in(CALL_TIMEOUT_MS)}, &answer,
                 NULL);
    json_t *ports = json_object_get(answer, "ports");
    return json_is_array(ports) ? json_incref(ports) : json_array();
}

int sbx_pod_machine_check(struct sbx_machine *machine, struct sbx_error *err)
{
    struct sbx_pod_machine *self = (struct sbx_pod_machine *)machine;
    return self->connection ? sbx_pod_check(self->connection, err) : 0;
}
