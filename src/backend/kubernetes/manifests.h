/* The objects that sbx makes in a cluster, as functions of their input. */
#pragma once

#include "backend/backend.h"

/* Labels. The role is sandbox, witness, guest or network. */
#define SBX_ROLE_LABEL "sbx/role"
#define SBX_OWNER_LABEL "sbx/owner"
#define SBX_SANDBOX_LABEL "sbx/sandbox"
#define SBX_NETWORK_LABEL "sbx/network"

#define SBX_POD_NAME "sbx-%s" /* of the sandbox's id */
#define SBX_WITNESS_NAME "sbx-witness"
/* In place of an id, so that one selector can name a sandbox's pod and the witness. */
#define SBX_WITNESS_ID "witness"

struct sbx_pod_request {
    const struct sbx_spec *spec;
    const char *sandbox;
    const char *owner; /* the home that it belongs to */
    const char *image;
    const char *guest; /* the ConfigMap's name */
    const char *key_hash;
    int64_t user;
};

json_t *sbx_manifest_pod(const struct sbx_pod_request *request);
json_t *sbx_manifest_witness(const char *image, const char *guest);
json_t *sbx_manifest_guest(const char *name, const struct sbx_buf *program);
/* An array of the NetworkPolicies. */
json_t *sbx_manifest_policies(void);

/* Whether a sandbox's pod is to reach nothing by itself. */
bool sbx_pod_is_closed(const struct sbx_spec *spec);
