/* A closed pod's way out: its loopback has the proxy's port, and the proxy itself runs here. */
#pragma once

#include "backend/backend.h"
#include "backend/kubernetes/connection.h"

struct sbx_egress;

/* Sets `proxy` in the machine's greeting. May set *out before failing. */
int sbx_egress_start(struct sbx_pod_connection *connection, const struct sbx_boot *boot,
                     struct sbx_machine *machine, struct sbx_egress **out, struct sbx_error *err);

/* These accept NULL. It is stopped before its connection is closed, and freed after. */
void sbx_egress_add_activity(struct sbx_egress *self, json_t *record);
void sbx_egress_stop(struct sbx_egress *self);
void sbx_egress_free(struct sbx_egress *self);
