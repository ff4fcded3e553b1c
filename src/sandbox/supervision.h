/* What the supervisor's files share. */
#pragma once

#include "base/fs.h"
#include "base/ipc.h"
#include "sandbox/audit.h"
#include "sandbox/roster.h"
#include "sandbox/supervisor.h"
#include "wire/call.h"

enum {
    SBX_HEALTH_TIMEOUT_MS = 3000
};

enum sbx_phase {
    SBX_UNBOOTED,
    SBX_BOOTING,
    SBX_HALF_BOOTED, /* an errand's, until its command comes */
    SBX_BOOT_FAILED,
    SBX_RUNNING,
    SBX_SEALING, /* its machine is being replaced */
    SBX_STOPPED
};

struct sbx_supervisor {
    /* Set while booting, and constant afterwards but for what sealing.c replaces */
    json_t *request;
    const char *home;
    const char *id;
    const struct sbx_backend *backend;
    struct sbx_spec spec;
    struct sbx_file_lock *lock;
    struct sbx_listener *listener;
    struct sbx_machine *head_start;
    struct sbx_machine *halted; /* at the end, and yet to be released */
    struct sbx_peer *guest;
    struct sbx_call *greeting;   /* until the guest has answered it */
    struct sbx_thread *follower; /* of the guest */
    struct sbx_peer *parent;
    struct sbx_call *call_to_parent;
    json_t *guest_facts;
    json_t *machine_facts;
    json_t *sealed; /* the origin that it has made of itself, or NULL */
    bool is_errand; /* see errand.c */
    char system[64];
    char address[48]; /* or empty */

    struct sbx_audit audit;
    struct sbx_roster roster;
    struct sbx_cancel ending;
    _Atomic int64_t commands; /* so far */
    atomic_bool has_cargo;    /* a workspace or injected files were sent to its guest */

    struct sbx_mutex mutex;
    struct sbx_condition changed;
    enum sbx_phase phase;
    struct sbx_machine *machine;
    json_t *record;
    const void *owner; /* the client whose leaving ends the sandbox, or NULL */
    bool is_kept;      /* no flow is at work in it, so it can be idle */
    bool is_spare;
    bool is_held;      /* a spare that boots once a client has left, or waits for it */
    bool on_offer;     /* a spare that may still be claimed */
    char reason[1024]; /* for the end; empty until one is wanted */
    int64_t expires;
    int64_t idle_limit; /* 0 is none */
    int64_t idle_since;
    struct sbx_hearing *hearings; /* of the commands that wait for approval */
    bool is_guest_dismissed;      /* so its end is not the sandbox's */
    int children;
    int calls_in_guest;
    int machine_users;          /* who are using it without the mutex */
    struct sbx_tunnel *tunnels; /* oldest first */
    int tunnel_connections;
    int status_readers; /* who may ask the guest */
    int stop_requests;  /* that have not had their answer */
    bool ends_early;    /* ahead of its owner's `stop`, which it must be there to answer */
    bool may_exit;      /* someone has asked it to stop, or its owner has left */
};

/* One client's connection. */
struct sbx_client {
    struct sbx_supervisor *supervisor;
    struct sbx_stream *stream;
    bool is_spawner;
};

/* A method of the supervisor's own. */
typedef int sbx_supervisor_method(struct sbx_supervisor *self, struct sbx_call *call,
                                  json_t **result, struct sbx_error *err);

/* supervisor.c */
SBX_PRINTF(2, 3) void sbx_supervisor_end(struct sbx_supervisor *self, const char *reason, ...);
int sbx_supervisor_accept_clients(struct sbx_supervisor *self, struct sbx_error *err);

/* From a plan's ttl_ms and idle_ms, starting now. The mutex is held. */
void sbx_supervisor_set_deadlines(struct sbx_supervisor *self, const json_t *plan);

/* spare.c */
/* Lets one that is held boot. The mutex is held. */
void sbx_supervisor_release_spare(struct sbx_supervisor *self);
sbx_supervisor_method sbx_supervisor_ready;
sbx_supervisor_method sbx_supervisor_withdraw;
int sbx_supervisor_claim(struct sbx_supervisor *self, const void *client, struct sbx_call *call,
                         json_t **result, struct sbx_error *err);

/* boot.c */
sbx_supervisor_method sbx_supervisor_boot;
/* `call` hears of its progress, unless that is NULL. */
int sbx_supervisor_start_machine(struct sbx_supervisor *self, struct sbx_call *call,
                                 struct sbx_error *err);
/* What an errand's boot left undone. Cancelling `call` cancels it. */
int sbx_supervisor_finish_boot(struct sbx_supervisor *self, struct sbx_call *call,
                               struct sbx_error *err);

/* greeting.c */
/* Takes the channel. The second must follow the first, on any thread. */
int sbx_supervisor_greet(struct sbx_supervisor *self, struct sbx_stream *channel,
                         struct sbx_error *err);
int sbx_supervisor_await_answer(struct sbx_supervisor *self, struct sbx_error *err);
/* Starts the thread that audits its events, and notices when it is gone. */
int sbx_supervisor_follow_guest(struct sbx_supervisor *self, struct sbx_error *err);
/* Ends the sandbox, with what the machine knows of the cause. */
void sbx_supervisor_lose_guest(struct sbx_supervisor *self, struct sbx_error why);

/* errand.c: the reply to its boot, and its owner's `exec` */
sbx_supervisor_method sbx_supervisor_offer_errand, sbx_supervisor_run_errand;
/* Once a command is on its way. Does nothing in another kind of sandbox. */
void sbx_supervisor_prepare_end(struct sbx_supervisor *self);

/* methods.c; the context is an sbx_client */
sbx_call_handler sbx_supervisor_dispatch;
sbx_supervisor_method sbx_supervisor_status;
/* What that will say of a machine that has started, but for what only its guest knows. */
int sbx_supervisor_forecast(struct sbx_supervisor *self, json_t **result, struct sbx_error *err);

/* sealing.c */
sbx_supervisor_method sbx_supervisor_seal;
/* Refuses if it has files that only a remote client knows of. */
int sbx_supervisor_check_cargo(const struct sbx_supervisor *self, struct sbx_error *err);
/* Has a new guest go on with the workspace that was carried into its origin, or remove it: the
 * origin's `cargo` is "kept" or "left_out". */
int sbx_supervisor_resume_cargo(struct sbx_supervisor *self, struct sbx_error *err);
/* Returns when it is not being sealed. The mutex is held. */
void sbx_supervisor_await_sealing(struct sbx_supervisor *self);
/* Keeps the layers that it lies on from being collected, while its live folder lasts. */
int sbx_supervisor_hold_origin(struct sbx_supervisor *self, struct sbx_error *err);
/* After that: removes those that nothing else needs. */
void sbx_supervisor_release_layers(struct sbx_supervisor *self);

/* kinship.c */
sbx_supervisor_method sbx_supervisor_bequeath;
sbx_supervisor_method sbx_supervisor_adopt;
int sbx_supervisor_join_parent(struct sbx_supervisor *self, struct sbx_error *err);
/* Once it is ending. */
void sbx_supervisor_await_children(struct sbx_supervisor *self);

/* revival.c */
/* Once it is kept with no owner. */
void sbx_supervisor_allow_revival(struct sbx_supervisor *self);
/* Takes up where the last supervisor left off, before any client is let in. */
int sbx_supervisor_resume(struct sbx_supervisor *self, struct sbx_error *err);

/* activity.c */
sbx_supervisor_method sbx_supervisor_activity;
/* Where only the guest can see what its firewall blocks, has it start looking. */
int sbx_supervisor_record_firewall(struct sbx_supervisor *self, struct sbx_error *err);
/* Returns when every attempt so far has been recorded. */
void sbx_supervisor_catch_up(struct sbx_supervisor *self);
void sbx_supervisor_add_blocked(struct sbx_supervisor *self, json_t *status);

/* tunnels.c */
sbx_supervisor_method sbx_supervisor_open_tunnel, sbx_supervisor_close_tunnel,
    sbx_supervisor_dial_tunnel;
void sbx_supervisor_add_tunnels(struct sbx_supervisor *self, json_t *tunnels);
/* One of a gateway's, as the last supervisor described it. */
int sbx_supervisor_restore_tunnel(struct sbx_supervisor *self, json_t *facts,
                                  struct sbx_error *err);
/* As sbx_roster_await_ports(). */
void sbx_supervisor_await_tunnels(struct sbx_supervisor *self, int64_t deadline);

/* gate.c: takes {id, answer, by} */
sbx_supervisor_method sbx_supervisor_decide;

/* relay.c: passes a call to the guest and back, if it is one that a client may make. */
sbx_supervisor_method sbx_supervisor_relay;
