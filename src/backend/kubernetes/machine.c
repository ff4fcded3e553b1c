#include "backend/kubernetes/machine.h"

#include <string.h>

#include "backend/kubernetes/fixtures.h"
#include "backend/kubernetes/judge.h"
#include "backend/kubernetes/manifests.h"
#include "backend/kubernetes/pods.h"
#include "backend/kubernetes/proof.h"
#include "backend/kubernetes/ticket.h"
#include "backend/posix/proxying.h"
#include "base/clock.h"
#include "base/debug.h"
#include "base/path.h"
#include "base/posix/fd.h"
#include "base/sha256.h"
#include "base/system.h"
#include "base/text.h"

enum {
    CALL_TIMEOUT_MS = 30000,
    USUAL_START_MS = 3000,
    USUAL_USER = 1000,
    FIRST_OWN_USER = 1000000,
    OWN_USERS = 1000000000,
};

/* A node pulls with its own logins and from its own network, whoever asks. */
static int check_may_pull(const json_t *image, struct sbx_error *err)
{
    if (!image || sbx_equal(sbx_json_string(image, "access"), "user"))
        return 0;
    sbx_fail(err, SBX_DENIED, "the cluster would pull %.300s with rights that this caller lacks",
             sbx_json_text(image, "name"));
    return sbx_hint(err, "the operator can list its registry under trusted_registries");
}

/* A node selector has one value for a name, so a second would silently replace the first. */
static int check_labels_agree(const json_t *labels, struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *by_name = json_object();
    size_t index = 0;
    json_t *label = NULL;
    json_array_foreach(labels, index, label) {
        const char *text = json_string_value(label);
        size_t length = strcspn(text, "=");
        const json_t *earlier = json_object_getn(by_name, text, length);
        if (earlier && !json_equal(earlier, label))
            return sbx_fail(err, SBX_NO_CAPACITY, "no node can have both %.200s and %.200s",
                            json_string_value(earlier), text);
        json_object_setn(by_name, text, length, label);
    }
    return 0;
}

int sbx_pod_machine_probe(struct sbx_spec *spec, struct sbx_error *err)
{
    if (sbx_kubectl_check(err) < 0 ||
        check_labels_agree(json_object_get(spec->cluster, "required_labels"), err) < 0 ||
        check_may_pull(json_object_get(spec->policy, "image"), err) < 0)
        return -1;
    if (sbx_network_has_lists(spec->network) || sbx_json_bool(spec->traffic, "public_only"))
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

/* Runtimes give the repository, an @ and the digest, or only the digest of its configuration. */
static const char *digest_of(const json_t *pod)
{
    const json_t *container = json_array_get(sbx_json_at(pod, "status", "containerStatuses"), 0);
    return strstr(sbx_json_text(container, "imageID"), "sha256:");
}

/* A cluster may give a pod a RuntimeClass of its own choosing, which need make no machine. */
static bool is_in_virtual_machine(const json_t *pod, const struct sbx_spec *spec)
{
    return json_equal(sbx_json_at(pod, "spec", "runtimeClassName"),
                      json_object_get(spec->cluster, "runtime_class"));
}

static int check_runtime_class(const json_t *pod, const struct sbx_spec *spec,
                               struct sbx_error *err)
{
    const char *asked = sbx_json_string(spec->cluster, "runtime_class");
    return !asked || is_in_virtual_machine(pod, spec)
               ? 0
               : sbx_fail(err, SBX_NO_CAPACITY,
                          "the cluster did not give the pod the RuntimeClass %s", asked);
}

static json_t *describe(const struct sbx_pod_machine *self, const struct sbx_spec *spec,
                        const char *image)
{
    const json_t *pod = self->pod;
    json_t *node = sbx_json_at(pod, "spec", "nodeName");
    json_t *runtime_class = sbx_json_at(pod, "spec", "runtimeClassName");
    return json_pack("{s:s, s:{s:O?, s:O?, s:s, s:O?, s:O?, s:O*}, s:{s:s, s:s?}}", "isolation",
                     is_in_virtual_machine(pod, spec) ? "microvm" : "container", "placement",
                     "host", node, "node", node, "pod", sbx_name_of_object(pod), "namespace",
                     sbx_json_at(pod, "metadata", "namespace"), "context",
                     json_object_get(self->ticket, "context"), "runtime_class", runtime_class,
                     "image", "name", image, "digest", digest_of(pod));
}

/* Each kubectl is dear, and usually the witness and the ConfigMap are there. So a closed pod is
 * first watched together with the witness, and they are asked for only if that is not enough.
 * `proof` is NULL for an open pod. */
static int await_pod(struct sbx_pod_machine *self, const struct sbx_boot *boot,
                     const struct sbx_fixtures *fixtures, struct sbx_proof *proof,
                     struct sbx_error *err)
{
    struct sbx_kubectl kubectl = {self->ticket, boot->cancel};
    struct sbx_pod_wait wait = {sbx_json_int(boot->spec->cluster, "boot_timeout_ms", -1),
                                boot->spec->queue};
    if (proof && !wait.queues) {
        struct sbx_pod_wait briefly = {USUAL_START_MS, .witness = &proof->witness};
        if (sbx_pod_await(&kubectl, briefly, &self->pod, err) == 0)
            return sbx_proof_prepare(proof, err);
        if (err->code != SBX_TIMEOUT)
            return -1;
    }
    return (proof && sbx_proof_prepare(proof, err) < 0) ||
                   sbx_fixtures_provide_guest(fixtures, &kubectl, err) < 0
               ? -1
               : sbx_pod_await(&kubectl, wait, &self->pod, err);
}

static int start_anew(struct sbx_pod_machine *self, const struct sbx_boot *boot, const char *image,
                      struct sbx_error *err)
{
    const struct sbx_spec *spec = boot->spec;
    SBX_AUTO_FIXTURES struct sbx_fixtures fixtures = {0};
    if (sbx_fixtures_name(&fixtures, err) < 0 || sbx_ticket_issue(boot, &self->ticket, err) < 0)
        return -1;
    boot->progress(boot->context, "waiting for a pod");
    struct sbx_kubectl kubectl = {self->ticket, boot->cancel};
    SBX_AUTO_PROOF struct sbx_proof proof = {&kubectl, image, fixtures.guest_name};
    bool is_closed = sbx_pod_is_closed(spec);
    /* The rest is seen to while the pod starts: the kubelet waits for a ConfigMap that is late. */
    if (create_pod(self, boot, image, fixtures.guest_name, err) < 0 ||
        check_runtime_class(self->pod, spec, err) < 0 ||
        sbx_fixtures_provide_policies(&fixtures, &kubectl, err) < 0 ||
        (is_closed && sbx_fixtures_check(&fixtures, self->pod, err) < 0) ||
        await_pod(self, boot, &fixtures, is_closed ? &proof : NULL, err) < 0 ||
        connect_to_pod(self, boot, err) < 0)
        return -1;
    return is_closed ? sbx_proof_give(&proof, sbx_pod_peer(self->connection), err) : 0;
}

/* Its network was proved when it began; by now the user's programs could sway the outcome. */
static int find_again(struct sbx_pod_machine *self, const struct sbx_boot *boot,
                      struct sbx_error *err)
{
    self->ticket = sbx_ticket_read(boot->folder);
    if (!self->ticket)
        return sbx_fail(err, SBX_NOT_FOUND, "nothing says where its pod is");
    if (sbx_pod_find(&(struct sbx_kubectl){self->ticket, boot->cancel},
                     sbx_json_text(self->ticket, "owner"), sbx_path_name(boot->folder), &self->pod,
                     err) < 0 ||
        sbx_judge_pod(self->pod, err) < 0 || sbx_judge_node(self->pod, err) < 0)
        return -1;
    return connect_to_pod(self, boot, err);
}

int sbx_pod_machine_start(struct sbx_pod_machine *self, const struct sbx_boot *boot,
                          const char *image, struct sbx_error *err)
{
    const struct sbx_spec *spec = boot->spec;
    self->machine.greeting = json_object();
    if ((spec->revives ? find_again(self, boot, err) : start_anew(self, boot, image, err)) < 0)
        return -1;
    if (!sbx_pod_is_closed(spec))
        self->machine.address = json_string_value(sbx_json_at(self->pod, "status", "podIP"));
    self->machine.facts = describe(self, spec, image);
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

void sbx_pod_machine_diagnose(const char *cache, json_t *checks)
{
    (void)cache;
    SBX_AUTO_FIXTURES struct sbx_fixtures fixtures = {0};
    SBX_AUTO_JSON json_t *versions = NULL;
    struct sbx_error err;
    if (sbx_kubectl_check(&err) < 0 ||
        sbx_kubectl(&(struct sbx_kubectl){0}, SBX_LIST("version", "--client", "-o=json"), NULL,
                    &versions, &err) < 0)
        sbx_add_check(checks, "kubectl", SBX_CHECK_FAILED, err.message, err.hint);
    else
        sbx_add_check(checks, "kubectl", SBX_CHECK_OK,
                      sbx_json_text(json_object_get(versions, "clientVersion"), "gitVersion"),
                      NULL);
    if (sbx_fixtures_name(&fixtures, &err) < 0)
        sbx_add_check(checks, "guest", SBX_CHECK_FAILED, err.message, "install sbx again");
    else
        sbx_add_check(checks, "guest", SBX_CHECK_OK, fixtures.guest_name, NULL);
}
