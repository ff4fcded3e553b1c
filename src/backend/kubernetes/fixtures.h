/* What the sandboxes of a namespace share, made by whichever needs it first: a ConfigMap with the
 * guest, and the NetworkPolicies. */
#pragma once

#include "backend/kubernetes/kubectl.h"

/* Starts zeroed. */
struct sbx_fixtures {
    struct sbx_buf guest;
    char guest_name[32];
    json_t *policies; /* all of the namespace's */
};

#define SBX_AUTO_FIXTURES SBX_AUTO(sbx_fixtures_free)
void sbx_fixtures_free(struct sbx_fixtures *self);

/* Reads the guest, and names its ConfigMap. */
int sbx_fixtures_name(struct sbx_fixtures *self, struct sbx_error *err);
/* These see what the namespace has, and add what it lacks. */
int sbx_fixtures_provide_guest(const struct sbx_fixtures *self, const struct sbx_kubectl *kubectl,
                               struct sbx_error *err);
int sbx_fixtures_provide_policies(struct sbx_fixtures *self, const struct sbx_kubectl *kubectl,
                                  struct sbx_error *err);
/* After that: fails if the policies would give the pod more than ours do. */
int sbx_fixtures_check(const struct sbx_fixtures *self, const json_t *pod, struct sbx_error *err);
