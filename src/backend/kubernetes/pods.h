/* Making, awaiting and deleting pods. */
#pragma once

#include "backend/kubernetes/kubectl.h"

/* Gives the pod as the API server has it. */
int sbx_pod_create(const struct sbx_kubectl *kubectl, const json_t *manifest, json_t **out,
                   struct sbx_error *err);

struct sbx_pod_wait {
    int64_t timeout;
    bool queues; /* for a node with room, without that counting */
    /* If set, gets the witness if the same watch shows one. The time is up early unless that runs.
     */
    json_t **witness;
};
/* Replaces *pod with its state once it runs, or fails with why it will not. */
int sbx_pod_await(const struct sbx_kubectl *kubectl, struct sbx_pod_wait wait, json_t **pod,
                  struct sbx_error *err);

/* JSON's null if it is gone. */
int sbx_pod_get(const struct sbx_kubectl *kubectl, const char *name, json_t **out,
                struct sbx_error *err);
/* The one with these labels, or JSON's null. */
int sbx_pod_find(const struct sbx_kubectl *kubectl, const char *owner, const char *sandbox,
                 json_t **out, struct sbx_error *err);
/* At once, and whether or not its node answers. It cannot be cancelled. */
int sbx_pod_delete(const json_t *target, const char *name, struct sbx_error *err);
/* Likewise, unless another has taken its name since. */
void sbx_pod_delete_exactly(const json_t *target, const json_t *pod);
