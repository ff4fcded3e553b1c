/* All that this backend asks of Windows. win32/ has the real calls; tests have their own. SIDs are
 * text, as in "S-1-15-2-1". */
#pragma once

#include "backend/appcontainer/plan.h"

#define SBX_CAPABILITY_INTERNET "S-1-15-3-1"
/* Ours, for the window station that sandboxes share. Any eight numbers would do. */
#define SBX_CAPABILITY_STATION "S-1-15-3-1024-7561848-1-2-3-4-5-6-7"

/* The guest, its job and its desktop. */
struct sbx_confined;

struct sbx_confinement {
    const char *container;
    const json_t *capabilities; /* an array */
    struct sbx_job_limits limits;
    const char *program;
    const char *log; /* a file to make, for its standard error */
    json_t *unenforced;
};

struct sbx_container_calls {
    bool (*is_open_to_all)(const char *path);
    /* As the path's own access list reads now. */
    bool (*has_grant)(const char *path, const char *capability);
    /* Both are safe to repeat, and then finish what an interrupted call began. */
    int (*grant)(const char *path, const char *capability, enum sbx_access access,
                 struct sbx_error *err);
    int (*revoke)(const char *path, const char *capability, enum sbx_access access,
                  struct sbx_error *err);

    /* Gives the container's SID, which depends on the name alone. */
    int (*create_profile)(const char *name, char **container, struct sbx_error *err);
    /* With its folder and its part of the registry. Fine if there is none. */
    int (*delete_profile)(const char *name, struct sbx_error *err);

    /* May set *out before failing. */
    int (*create_suspended)(const struct sbx_confinement *confinement, struct sbx_confined **out,
                            struct sbx_stream **channel, struct sbx_error *err);
    /* What Windows says of the process: {container, capabilities[], in_job}. */
    json_t *(*inspect)(const struct sbx_confined *confined);
    int (*resume)(struct sbx_confined *confined, struct sbx_error *err);
    /* In the job, with the guest. */
    unsigned (*count_processes)(const struct sbx_confined *confined);
    /* Ends every process in the job, waits for that, and frees it. */
    void (*end)(struct sbx_confined *confined);
};
