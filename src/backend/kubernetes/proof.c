#include "backend/kubernetes/proof.h"

#include "backend/kubernetes/judge.h"
#include "backend/kubernetes/manifests.h"
#include "backend/kubernetes/pods.h"
#include "base/clock.h"

enum {
    WITNESS_START_MS = 120000,
    MOST_WITNESSES = 3,
    CALL_TIMEOUT_MS = 30000,
    /* A network may take a moment to apply its rules to a new pod. */
    SETTLING_MS = 3000,
    RETRY_MS = 200,
};

enum finding {
    SHUT_IN,
    GETS_THROUGH,
    NO_TELLING,
};

static void dismiss_witness(struct sbx_proof *self)
{
    if (json_is_object(self->witness))
        sbx_pod_delete_exactly(self->kubectl->target, self->witness);
    json_decref(SBX_TAKE(self->witness));
    self->is_untried = false;
}

void sbx_proof_end(struct sbx_proof *self)
{
    if (self->is_untried)
        dismiss_witness(self);
    json_decref(SBX_TAKE(self->witness));
}

int sbx_proof_prepare(struct sbx_proof *self, struct sbx_error *err)
{
    if (!self->witness && sbx_pod_get(self->kubectl, SBX_WITNESS_NAME, &self->witness, err) < 0)
        return -1;
    int state = sbx_judge_pod(self->witness, NULL);
    if (state == 0 || (state > 0 && sbx_judge_node(self->witness, NULL) == 0))
        return 0;
    dismiss_witness(self); /* one exits when it has been idle */
    SBX_AUTO_JSON json_t *manifest = sbx_manifest_witness(self->image, self->guest);
    if (!manifest)
        return sbx_fail_memory(err);
    self->is_untried = sbx_pod_create(self->kubectl, manifest, &self->witness, err) == 0;
    if (self->is_untried)
        return 0;
    return err->code == SBX_CONFLICT /* another sandbox was quicker */
               ? sbx_pod_get(self->kubectl, SBX_WITNESS_NAME, &self->witness, err)
               : sbx_fail_within(err, "the pod that the network mode is proved against");
}

/* A finding, or -1. With NO_TELLING, `err` says why. */
static int try_witness(struct sbx_proof *self, struct sbx_peer *pod, struct sbx_error *err)
{
    if (!json_is_object(self->witness)
            ? sbx_judge_pod(self->witness, err) < 0
            : sbx_pod_await(self->kubectl, (struct sbx_pod_wait){WITNESS_START_MS}, &self->witness,
                            err) < 0) {
        sbx_fail_within(err, "the pod that the network mode is proved against");
        return err->code == SBX_CANCELLED || err->code == SBX_TIMEOUT ? -1 : NO_TELLING;
    }
    self->is_untried = false;
    SBX_AUTO_JSON json_t *params =
        json_pack("{s:O?}", "address", sbx_json_at(self->witness, "status", "podIP"));
    for (int64_t settled = sbx_deadline_in(SETTLING_MS);; sbx_sleep(RETRY_MS)) {
        SBX_AUTO_JSON json_t *answer = NULL;
        struct sbx_patience patience = {(struct sbx_cancel *)self->kubectl->cancel,
                                        sbx_deadline_in(CALL_TIMEOUT_MS)};
        if (sbx_peer_ask(pod, "try_witness", params, patience, &answer, err) < 0)
            return -1;
        bool gets_through = !json_is_false(json_object_get(answer, "denied"));
        if (!gets_through && sbx_json_bool(answer, "allowed"))
            return SHUT_IN;
        if (sbx_now() < settled)
            continue;
        sbx_fail(
            err, SBX_UNSUPPORTED, "the network mode cannot be enforced: %s",
            gets_through
                ? "this cluster accepts a NetworkPolicy, yet the pod reached a port that it denies"
                : "the pod cannot reach a port that its NetworkPolicy allows, so nothing is "
                  "proved");
        sbx_hint(err, "the cluster needs a network plug-in that enforces NetworkPolicy, such as "
                      "Calico or Cilium");
        return gets_through ? GETS_THROUGH : NO_TELLING;
    }
}

int sbx_proof_give(struct sbx_proof *self, struct sbx_peer *pod, struct sbx_error *err)
{
    int finding = try_witness(self, pod, err);
    /* Its node may have died without the cluster knowing yet. */
    for (int tried = 1; finding == NO_TELLING && tried < MOST_WITNESSES; tried++) {
        dismiss_witness(self);
        finding = sbx_proof_prepare(self, err) < 0 ? -1 : try_witness(self, pod, err);
    }
    return finding == SHUT_IN ? 0 : -1;
}
