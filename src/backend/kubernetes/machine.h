/* A sandbox's pod, whichever guest it is for. */
#pragma once

#include "backend/backend.h"
#include "backend/kubernetes/connection.h"
#include "backend/kubernetes/egress.h"

#define SBX_POD_NETWORKS (((1U << SBX_NETWORK_MODES) - 1) & ~(1U << SBX_NETWORK_FIREWALL))

/* Starts zeroed. */
struct sbx_pod_machine {
    struct sbx_machine machine;
    json_t *ticket; /* ticket.h, which the live folder has too */
    json_t *pod;    /* as it was when it began to run */
    json_t *inside; /* the answer to `describe` */
    struct sbx_pod_connection *connection;
    struct sbx_egress *egress;
    struct sbx_cancel closing;
};

int sbx_pod_machine_probe(struct sbx_spec *spec, struct sbx_error *err);
/* Returns when the pod runs and its network mode has been proved. Nothing else has run in it,
 * unless the spec revives it. */
int sbx_pod_machine_start(struct sbx_pod_machine *self, const struct sbx_boot *boot,
                          const char *image, struct sbx_error *err);
/* Deletes the pod, which `folder` names if `self` is NULL. Does not free `self` itself. */
void sbx_pod_machine_stop(const char *folder, struct sbx_pod_machine *self);

/* Entries of struct sbx_backend. */
int sbx_pod_machine_dial(struct sbx_machine *machine, int port, struct sbx_stream **out,
                         struct sbx_error *err);
json_t *sbx_pod_machine_listening_ports(struct sbx_machine *machine);
int sbx_pod_machine_check(struct sbx_machine *machine, struct sbx_error *err);
void sbx_pod_machine_diagnose(const char *cache, json_t *checks);
