/* A cluster may accept a NetworkPolicy and not enforce it. So a closed pod tries two ports of the
 * witness, a pod that the namespace shares: one that the policy allows, and one that it denies. */
#pragma once

#include "backend/kubernetes/kubectl.h"
#include "wire/call.h"

struct sbx_proof {
    const struct sbx_kubectl *kubectl;
    const char *image; /* and ConfigMap, for a witness if there is none */
    const char *guest;
    json_t *witness; /* NULL until it has been seen or asked for */
    bool is_untried; /* we have made it, of an image that may never start */
};

#define SBX_AUTO_PROOF SBX_AUTO(sbx_proof_end)
void sbx_proof_end(struct sbx_proof *self);

/* Finds the witness or has one start, without waiting for it. */
int sbx_proof_prepare(struct sbx_proof *self, struct sbx_error *err);
/* Fails unless the pod at the other end is seen to be shut in. */
int sbx_proof_give(struct sbx_proof *self, struct sbx_peer *pod, struct sbx_error *err);
