/* The connection to a pod's first process (wire/pod.h), over one `kubectl exec` after another. */
#pragma once

#include "backend/kubernetes/kubectl.h"
#include "wire/call.h"
#include "wire/pod.h"

struct sbx_pod_connection;

struct sbx_pod_address {
    const json_t *target; /* as for sbx_kubectl; it must outlive the connection, like `pod` */
    const char *pod;
    const char *key;
    /* Told of each break, from another thread. Takes `details`. */
    void (*audit)(void *log, const char *event, json_t *details);
    void *log;
};

/* May set *out before failing. */
int sbx_pod_connect(const struct sbx_pod_address *address, struct sbx_pod_connection **out,
                    struct sbx_error *err);
/* The pod's first process exits when it hears of this. Accepts NULL. */
void sbx_pod_disconnect(struct sbx_pod_connection *self);

struct sbx_peer *sbx_pod_peer(struct sbx_pod_connection *self);
/* Fails with why the pod was lost, if it was. */
int sbx_pod_check(struct sbx_pod_connection *self, struct sbx_error *err);

/* Takes a call that carries `count` sockets (wire/posix/bridge.h), and gives our ends of them. */
int sbx_pod_carry(struct sbx_pod_connection *self, struct sbx_call *call, int *sockets, int count,
                  struct sbx_error *err);
/* Makes such a call, for one socket, and returns that when the call's first event has come. Takes
 * `params`. `cancel` must outlive the connection. */
int sbx_pod_open_socket(struct sbx_pod_connection *self, const char *method, json_t *params,
                        struct sbx_cancel *cancel, struct sbx_error *err);
