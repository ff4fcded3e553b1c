/* The commands that are running in a sandbox, and what its network has to tell them. */
#pragma once

#include "backend/backend.h"
#include "wire/call.h"

struct sbx_roster_entry;

/* Starts zeroed but for `secrets`. For any thread. */
struct sbx_roster {
    const json_t *secrets; /* to mask, or NULL */
    struct sbx_mutex mutex;
    struct sbx_condition changed;
    struct sbx_roster_entry *entries;
    json_t *tunnels; /* by URL */
};

struct sbx_witness sbx_roster_witness(struct sbx_roster *roster);

/* For a call that starts a command. If that says `hears_news`, it gets an event {news} when a
 * published port becomes ready. NULL when out of memory. */
struct sbx_roster_entry *sbx_roster_enter(struct sbx_roster *roster, struct sbx_call *call);
/* Sets `refusals` in the guest's reply, which may be NULL, to sentences on what was refused
 * meanwhile. A command that outlives its call stays on the roster until its process exits. */
void sbx_roster_leave(struct sbx_roster *roster, struct sbx_roster_entry *entry, json_t *reply);
void sbx_roster_note_exit(struct sbx_roster *roster, int64_t pid);
/* When no call is under way. */
void sbx_roster_note_all_exited(struct sbx_roster *roster);

bool sbx_roster_has_commands(struct sbx_roster *roster);

/* [{port, host_port, url, ready}] */
json_t *sbx_roster_tunnels(struct sbx_roster *roster);
/* Returns when all are ready, no command is left that could make them so, or time is up. */
void sbx_roster_await_ports(struct sbx_roster *roster, int64_t deadline);
