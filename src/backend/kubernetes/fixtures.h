/* What the sandboxes of a namespace share, made by whichever needs it first: a ConfigMap with the
 * guest, the NetworkPolicies, and a witness to prove them against. */
#pragma once

#include "backend/kubernetes/kubectl.h"
#include "wire/call.h"

/* Starts zeroed. */
struct sbx_fixtures {
    struct sbx_buf guest;
    char guest_name[32];
    json_t *policies; /* all of the namespace's */
    char *witness;    /* the address of one that was running, or NULL */
};

#define SBX_AUTO_FIXTURES SBX_AUTO(sbx_fixtures_free)
void sbx_fixtures_free(struct sbx_fixtures *self);

/* Reads the guest, and names its ConfigMap. */
int sbx_fixtures_name(struct sbx_fixtures *self, struct sbx_error *err);
/* Sees what the namespace has, and adds what it lacks but a witness. */
int sbx_fixtures_provide(struct sbx_fixtures *self, const struct sbx_kubectl *kubectl,
                         struct sbx_error *err);

/* Fails unless the pod, which `agent` is connected to, is seen to be shut in. */
int sbx_fixtures_prove(struct sbx_fixtures *self, const struct sbx_kubectl *kubectl,
                       const json_t *pod, struct sbx_peer *agent, struct sbx_error *err);
