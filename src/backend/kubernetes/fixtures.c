#include "backend/kubernetes/fixtures.h"

#include "backend/kubernetes/judge.h"
#include "backend/kubernetes/manifests.h"
#include "backend/kubernetes/pods.h"
#include "base/clock.h"
#include "base/path.h"
#include "base/sha256.h"
#include "base/system.h"
#include "base/text.h"

enum {
    LARGEST_CONFIG_MAP = 1 << 20,
    WITNESS_START_MS = 120000,
    CALL_TIMEOUT_MS = 30000,
    /* A network may take a moment to apply its rules to a new pod. */
    SETTLING_MS = 3000,
    RETRY_MS = 200,
};

void sbx_fixtures_free(struct sbx_fixtures *self)
{
    sbx_buf_free(&self->guest);
    json_decref(self->policies);
    free(self->witness);
}

int sbx_fixtures_name(struct sbx_fixtures *self, struct sbx_error *err)
{
    SBX_AUTO_FREE char *folder = sbx_known_folder(SBX_FOLDER_GUEST);
    SBX_AUTO_FREE char *path = sbx_path_join(folder, "sbx-guest");
    if (sbx_read_file(path, LARGEST_CONFIG_MAP, &self->guest, err) < 0)
        return sbx_fail_within(err, "the guest, for a ConfigMap");
    snprintf(self->guest_name, sizeof self->guest_name, "sbx-guest-%.16s",
             sbx_sha256(self->guest.data, self->guest.size).text);
    return 0;
}

static bool has(const json_t *objects, const char *name)
{
    for (size_t i = 0; i < json_array_size(objects); i++)
        if (sbx_equal(sbx_name_of_object(json_array_get(objects, i)), name))
            return true;
    return false;
}

/* Another sandbox may be doing the same. */
static int create(const struct sbx_kubectl *kubectl, const json_t *manifest, struct sbx_error *err)
{
    if (!manifest)
        return sbx_fail_memory(err);
    return sbx_kubectl(kubectl, SBX_WORDS_OF("create", "--validate=false", "-f", "-"), manifest,
                       NULL, err) == 0 ||
                   err->code == SBX_CONFLICT
               ? 0
               : -1;
}

static int provide_guest(const struct sbx_fixtures *self, const struct sbx_kubectl *kubectl,
                         struct sbx_error *err)
{
    if (sbx_kubectl(kubectl, SBX_WORDS_OF("get", "configmap", self->guest_name), NULL, NULL, err) ==
        0)
        return 0;
    if (err->code != SBX_NOT_FOUND)
        return -1;
    SBX_AUTO_JSON json_t *manifest = sbx_manifest_guest(self->guest_name, &self->guest);
    return create(kubectl, manifest, err);
}

static int provide_policies(struct sbx_fixtures *self, const struct sbx_kubectl *kubectl,
                            struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *list = NULL;
    if (sbx_kubectl(kubectl, SBX_WORDS_OF("get", "networkpolicies", "-o=json"), NULL, &list, err) <
        0)
        return -1;
    self->policies = json_incref(json_object_get(list, "items"));
    SBX_AUTO_JSON json_t *ours = sbx_manifest_policies();
    size_t index = 0;
    const json_t *policy = NULL;
    json_array_foreach(ours, index, policy)
        if (!has(self->policies, sbx_name_of_object(policy)) && create(kubectl, policy, err) < 0)
            return -1;
    return 0;
}

/* A witness exits when it has been idle, and is then in the way of nothing but tidiness. */
static int find_witness(struct sbx_fixtures *self, const struct sbx_kubectl *kubectl,
                        struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *list = NULL;
    if (sbx_kubectl(kubectl,
                    SBX_WORDS_OF("get", "pods", "-l", SBX_ROLE_LABEL "=witness", "-o=json"), NULL,
                    &list, err) < 0)
        return -1;
    size_t index = 0;
    const json_t *pod = NULL;
    json_array_foreach(json_object_get(list, "items"), index, pod) {
        int state = sbx_judge_pod(pod, NULL);
        if (state < 0)
            sbx_pod_delete(kubectl->target, sbx_name_of_object(pod), NULL);
        else if (state > 0 && !self->witness && sbx_judge_node(pod, NULL) == 0)
            self->witness = sbx_copy(json_string_value(sbx_json_at(pod, "status", "podIP")));
    }
    return 0;
}

int sbx_fixtures_provide(struct sbx_fixtures *self, const struct sbx_kubectl *kubectl,
                         struct sbx_error *err)
{
    return provide_guest(self, kubectl, err) < 0 || provide_policies(self, kubectl, err) < 0
               ? -1
               : find_witness(self, kubectl, err);
}

/* Of the sandbox's image, which is known to start here. */
static int start_witness(struct sbx_fixtures *self, const struct sbx_kubectl *kubectl,
                         const json_t *pod, struct sbx_error *err)
{
    const json_t *container = json_array_get(sbx_json_at(pod, "spec", "containers"), 0);
    SBX_AUTO_JSON json_t *manifest =
        sbx_manifest_witness(sbx_json_text(container, "image"), self->guest_name);
    SBX_AUTO_JSON json_t *witness = NULL;
    if (sbx_pod_create(kubectl, manifest, &witness, err) == 0 &&
        sbx_pod_await(kubectl, (struct sbx_pod_wait){WITNESS_START_MS}, &witness, err) == 0) {
        free(self->witness);
        self->witness = sbx_copy(json_string_value(sbx_json_at(witness, "status", "podIP")));
        return 0;
    }
    if (witness)
        sbx_pod_delete(kubectl->target, sbx_name_of_object(witness), NULL);
    return sbx_fail_within(err, "the pod that the network mode is proved against");
}

enum finding {
    SHUT_IN,
    GETS_THROUGH,
    NO_TELLING /* not even the allowed port answered */
};

static int try_witness(const struct sbx_fixtures *self, const struct sbx_kubectl *kubectl,
                       struct sbx_peer *agent, struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *params = json_pack("{s:s?}", "address", self->witness);
    for (int64_t settled = sbx_deadline_in(SETTLING_MS);; sbx_sleep(RETRY_MS)) {
        SBX_AUTO_JSON json_t *answer = NULL;
        struct sbx_patience patience = {(struct sbx_cancel *)kubectl->cancel,
                                        sbx_deadline_in(CALL_TIMEOUT_MS)};
        if (sbx_peer_ask(agent, "try_witness", params, patience, &answer, err) < 0)
            return -1;
        int finding = !json_is_false(json_object_get(answer, "denied")) ? GETS_THROUGH
                      : sbx_json_bool(answer, "allowed")                ? SHUT_IN
                                                                        : NO_TELLING;
        if (finding == SHUT_IN || sbx_now() >= settled)
            return finding;
    }
}

int sbx_fixtures_prove(struct sbx_fixtures *self, const struct sbx_kubectl *kubectl,
                       const json_t *pod, struct sbx_peer *agent, struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *ours = sbx_manifest_policies();
    if (sbx_judge_policies(self->policies, ours, sbx_json_at(pod, "metadata", "labels"), err) < 0)
        return -1;
    int finding = self->witness ? try_witness(self, kubectl, agent, err) : NO_TELLING;
    if (finding == NO_TELLING)
        finding = start_witness(self, kubectl, pod, err) < 0
                      ? -1
                      : try_witness(self, kubectl, agent, err);
    if (finding == SHUT_IN || finding < 0)
        return finding < 0 ? -1 : 0;
    sbx_fail(
        err, SBX_UNSUPPORTED, "the network mode cannot be enforced: %s",
        finding == GETS_THROUGH
            ? "this cluster accepts a NetworkPolicy, yet the pod reached a port that it denies"
            : "the pod cannot reach a port that its NetworkPolicy allows, so nothing is proved");
    return sbx_hint(err, "the cluster needs a network plug-in that enforces NetworkPolicy, such as "
                         "Calico or Cilium; --network on does without");
}
