/* A backend says what it can do here, starts the guest, and removes every trace. Code above this
 * layer asks a backend's traits and never tests its name. */
#pragma once

#include "base/cancel.h"
#include "base/json.h"
#include "base/stream.h"
#include "policy/network.h"

/* What a sandbox is to be. */
struct sbx_spec {
    enum sbx_network network;
    /* allow[] and block[], for the two lists; publish[]{port, host_port}; `public_only` to keep
     * `on` from private addresses. The backend adds `proxied` if its proxy is the only way out,
     * and `upstream` for where that leads. */
    json_t *traffic;
    int64_t memory_mb; /* 0 is no limit */
    bool gpu;
    bool traced; /* what its programs do is to be recorded, at some cost in speed */
    bool gpu_chosen;
    bool minimized;
    bool queue;                    /* wait for a turn, where only one can run */
    int64_t idle_ms;               /* 0 is no limit */
    const char *wsb;               /* the setting of that name, or NULL */
    const json_t *windows_sandbox; /* those of its settings that are set */
    json_t *notes;                 /* arrays of sentences, for the backend to add to */
    json_t *unenforced;
    const json_t *policy;  /* for a backend that takes one: policy/policy.h */
    const char *tools_dir; /* likewise, or NULL */
    int64_t ttl_ms;        /* -1 is no limit */
    bool revives;          /* its machine has outlived a supervisor, and is to be found again */
    const json_t *cluster; /* for one that is elsewhere: sandbox/placement.h */
    /* The files to start with, or NULL: a holding (workspace/layer_store.h) that `seal` made. */
    const json_t *origin;
    bool resumes; /* the origin is this sandbox's own, and its folders are there already */
};

/* What ties a sandbox's traffic to its commands. From any thread, until the machine is destroyed.
 */
struct sbx_witness {
    json_t *(*commands)(void *context); /* a new array of those that are running */
    void (*refused)(void *context, const char *sentence);
    /* A program has begun or ceased to listen. `tunnel` is {port, host_port, url, ready}. */
    void (*port_changed)(void *context, const json_t *tunnel);
    void *context;
};

struct sbx_boot {
    struct sbx_spec *spec;
    const char *folder; /* private to this sandbox, and removed after it */
    const char *cache;
    struct sbx_cancel *cancel;
    void (*progress)(void *context, const char *text);
    void *context;
    const char *home; /* sbx's own */
    const char *run;  /* the folder of this sandbox's evidence */
    /* Adds to the audit log, from any thread, until the machine is destroyed. Takes `details`. */
    void (*audit)(void *log, const char *event, json_t *details);
    void *log;
    struct sbx_witness witness;
};

/* A backend's own state begins with this. */
struct sbx_machine {
    char system[64];     /* what the guest runs on: "Wine 8.0" */
    const char *address; /* on its own network, or NULL */
    json_t *greeting;    /* more parameters for the guest's first `hello`, or NULL */
    json_t *facts;       /* more keys for the sandbox's status, or NULL */
};

struct sbx_backend {
    const char *name;
    const char *summary;
    const char *isolation; /* "container" or "microvm" */
    unsigned networks;     /* a bit for each mode that it has, where the host allows */
    bool publishes_ports;
    bool limits_memory;
    bool many_at_once;
    bool takes_policy;    /* it runs the host's tools on a workspace, and has no desktop */
    bool is_posix;        /* its guest has such paths, signals and terminals */
    bool is_elsewhere;    /* a cluster places its machines, which share no disk with this one */
    bool can_revive;      /* it knows what to do with a spec that `revives` */
    bool needs_debugger;  /* to learn of crashes */
    bool is_real_windows; /* otherwise, what it lacks is not the app's fault */
    bool has_dotnet_framework;
    const char *const *stub_programs; /* patterns of paths that exit 0 and do nothing */
    /* For one that runs commands: what it is instead, under the same name, when a desktop is asked
     * for; or NULL. */
    const struct sbx_backend *desktop;

    /* Quickly, and changing nothing on the host: can this run here as specified? */
    int (*probe)(struct sbx_spec *spec, struct sbx_error *err);
    /* *machine is NULL or from head_start, and may be set on failure. The channel is the caller's.
     */
    int (*start)(const struct sbx_boot *boot, struct sbx_machine **machine,
                 struct sbx_stream **channel, struct sbx_error *err);
    /* Ends everything that start began, and frees the machine. It is NULL if the supervisor died.
     */
    void (*destroy)(const char *folder, struct sbx_machine *machine);

    /* The rest are optional. */

    /* Sets going what takes longest and needs only the spec, before the sandbox has a folder. It
     * ends with this process if `start` never follows. On failure, `start` does it all. */
    void (*head_start)(const struct sbx_spec *spec, struct sbx_machine **machine);
    /* While a machine's last command runs: gets rid of what that does not need. */
    void (*prepare_end)(struct sbx_machine *machine);
    /* Both or neither: `destroy` in two steps. After the first nothing runs in the machine, and its
     * folders are left alone; the second waits for the system to take apart the rest. */
    void (*halt)(const char *folder, struct sbx_machine *machine);
    void (*release)(struct sbx_machine *machine);
    /* Brings a sandbox that has been in use up to date with the host. From any thread. */
    int (*before_command)(struct sbx_machine *machine, struct sbx_error *err);
    /* Likewise when that command has ended, before its caller knows. */
    int (*after_command)(struct sbx_machine *machine, struct sbx_error *err);
    /* Adds what it has seen go wrong from outside the guest, in the form of the guest's errors. */
    int (*add_problems)(struct sbx_machine *machine, json_t *problems, struct sbx_error *err);
    /* Adds what it has seen programs do, if traced or if refusals are recorded, to the `events` and
     * `gaps` of `record` (wire/activity.h). Without this, the guest must do the watching. */
    void (*add_activity)(struct sbx_machine *machine, json_t *record);
    /* Both or neither; tunnels need them. The first connects to a port of the guest's loopback,
     * whatever its network, and the second gives the array of ports where that would work. */
    int (*dial)(struct sbx_machine *machine, int port, struct sbx_stream **out,
                struct sbx_error *err);
    json_t *(*listening_ports)(struct sbx_machine *machine);
    /* Fails with what has become of a machine whose guest is gone, if it knows. */
    int (*check_machine)(struct sbx_machine *machine, struct sbx_error *err);
    /* Both or neither; checkpoints and forks need them. The first changes nothing. The second is
     * `destroy`, but adds the machine's files to `origin` as layers, with the store locked. If it
     * fails, a machine can still resume from `origin`. */
    int (*check_seal)(const struct sbx_boot *boot, struct sbx_machine *machine,
                      struct sbx_error *err);
    int (*seal)(const struct sbx_boot *boot, struct sbx_machine *machine, json_t *origin,
                struct sbx_error *err);
    /* What layers would lie on today, which must be an origin's `base`. NULL if there is none. */
    char *(*name_base)(void);
    /* Keeps in the cache what an origin's layers lie on, for as long as the path `holder` exists.
     */
    int (*hold_base)(const char *cache, const json_t *origin, const char *holder,
                     struct sbx_error *err);
    /* The end of its log, to explain a guest that died. */
    void (*add_last_words)(struct sbx_machine *machine, struct sbx_buf *out);
    /* What to do about the last words of a machine that did not boot, or NULL. */
    const char *(*remedy_for)(const char *last_words);
    /* Adds sentences on what a failed command ran into. `state` is the guest's reply, if it gave
     * one, and `output` the end of what it printed. */
    void (*explain_failure)(const json_t *status, const json_t *state, const char *output,
                            json_t *notes);
    /* Why this kind of system can never have it, which is then nothing to mend; or NULL. */
    const char *(*why_absent)(void);
    /* Takes back what it has let sandboxes reach on the host, unless one is using it. Adds to
     * `grants_revoked` and `notes` in `result`. */
    int (*revoke_grants)(const struct sbx_cancel *cancel, json_t *result, struct sbx_error *err);
    /* Removes the machines elsewhere that this home has started, and for which `is_live` is false.
     * Adds to `orphans_removed` and `notes` in `result`. */
    void (*remove_orphans)(const char *home, bool (*is_live)(const char *home, const char *id),
                           const struct sbx_cancel *cancel, json_t *result);
    /* Adds checks for `sbx doctor`, through sbx_add_check(). */
    void (*diagnose)(const char *cache, json_t *checks);
    /* Builds what its machines start from, in the cache or else in the boot's folder, if that is
     * set. Gives {path, version, loader, recipe, powershell}. */
    int (*make_base)(const struct sbx_boot *boot, json_t **result, struct sbx_error *err);
    /* Removes what is out of date and unused in the cache, adding each path to `removed`. */
    int (*prune_cache)(const char *cache, json_t *removed, struct sbx_error *err);
    /* For one that lacks PowerShell. `source` is a zip, a folder, or NULL to fetch it. Gives
     * {version, path}. */
    int (*add_powershell)(const char *cache, const char *source, struct sbx_cancel *cancel,
                          json_t **result, struct sbx_error *err);
    bool (*has_powershell)(const char *cache);
};

/* Those of this build, ending with NULL; the first is the default for apps. */
extern const struct sbx_backend *const sbx_backends[];

/* Every backend's name on any host, and their other names. */
extern const struct sbx_choice sbx_backend_choices[];

/* NULL means the default. */
int sbx_backend_find(const char *name, const struct sbx_backend **out, struct sbx_error *err);

/* That of a plan or a sandbox's record: {backend, desktop}. */
int sbx_backend_of(const json_t *record, const struct sbx_backend **out, struct sbx_error *err);

/* As sbx_backend_find(), but the default is the first that takes a policy. */
int sbx_backend_find_for_commands(const char *name, const struct sbx_backend **out,
                                  struct sbx_error *err);

/* Refuses a spec that the backend or this host would have to weaken. */
int sbx_backend_admit(const struct sbx_backend *backend, struct sbx_spec *spec,
                      struct sbx_error *err);

/* Otherwise it is carried in (workspace/carried.h). */
bool sbx_backend_mounts_workspace(const struct sbx_backend *backend);

int sbx_backend_check_seals(const struct sbx_backend *backend, struct sbx_error *err);

/* By what a machine says of itself, which its backend may not expect. */
bool sbx_system_imitates_windows(const char *system);

/* Whether what it stops is recorded: behind a firewall or a proxy. */
bool sbx_spec_records_refusals(const struct sbx_spec *spec);

enum sbx_check_status {
    SBX_CHECK_OK,
    SBX_CHECK_WARNING,
    SBX_CHECK_FAILED
};
/* {name, status, detail, remedy} */
void sbx_add_check(json_t *checks, const char *name, enum sbx_check_status status,
                   const char *detail, const char *remedy);
