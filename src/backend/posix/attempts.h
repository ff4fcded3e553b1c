/* The record of a sandbox's attempts to reach out, as its firewall and its proxy report them: in
 * the audit log, in its activity, and to the commands that are running. */
#pragma once

#include "backend/backend.h"
#include "wire/activity.h"

struct sbx_attempts {
    void (*audit)(void *log, const char *event, json_t *details);
    void *log;
    struct sbx_witness witness;
    bool has_proxy;

    struct sbx_mutex mutex;
    struct sbx_activity activity;
    int audited_packets;
    int audited_requests;
};

/* Takes `event`, from backend/jail/firewall.h. `context` is an sbx_attempts. */
void sbx_attempts_add_packet(void *context, json_t *event);
/* From net/proxy.h. */
void sbx_attempts_add_request(struct sbx_attempts *attempts, const json_t *request);
void sbx_attempts_add_gap(struct sbx_attempts *attempts, const char *gap);
void sbx_attempts_copy(struct sbx_attempts *attempts, json_t *record);
