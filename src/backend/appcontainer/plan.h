/* What an AppContainer is to be given, worked out before anything on the host is changed. */
#pragma once

#include "backend/backend.h"
#include "base/fs.h"
#include "workspace/workspace.h"

enum sbx_access {
    SBX_ACCESS_PASS, /* a folder's own attributes, which tools ask for on the way to a file */
    SBX_ACCESS_READ, /* these two reach all that is below */
    SBX_ACCESS_WRITE,
};

struct sbx_grant {
    char *path; /* resolved */
    enum sbx_access access;
    bool is_own;      /* it goes with the sandbox's own folders, so nothing need remember it */
    bool is_optional; /* the sandbox can start without it */
};

/* In a job object's units; 0 is no limit. */
struct sbx_job_limits {
    uint64_t memory;
    uint32_t processes;
    uint32_t cpu_rate; /* of 10,000 for all processors */
};

/* Starts zeroed. */
struct sbx_container_plan {
    char *name; /* of the workspace's AppContainer */
    struct sbx_grant *grants;
    size_t grant_count;
    struct sbx_job_limits limits;
    char *folder; /* to work in */
    char *home;
    json_t *folders; /* to make in it */
    json_t *texts;   /* {path: text}: files to make in it */
    json_t *copies;  /* [{from, to}]: injected files, which replace those */
    json_t *variables;
    json_t *tools; /* {name: absolute path} */
    json_t *unenforced;
    bool failed; /* for lack of memory */
};

void sbx_container_plan_free(struct sbx_container_plan *plan);

struct sbx_container_request {
    const struct sbx_boot *boot;
    const struct sbx_workspace *workspace;
    const char *journal; /* its folder */
    const char *guest;   /* the program */
    unsigned processors;
    bool (*is_open_to_all)(const char *path); /* whether any AppContainer may read it */
};

/* Refuses what no AppContainer can enforce, as far as the policy alone shows it. */
int sbx_container_admit(const json_t *policy, struct sbx_error *err);
int sbx_container_plan(const struct sbx_container_request *request, struct sbx_container_plan *plan,
                       struct sbx_error *err);
/* Fails if a denied path lies where the plan lets the sandbox read. An access list cannot take that
 * back: Windows passes over entries that deny something to an AppContainer. */
int sbx_container_check_denied(const struct sbx_container_plan *plan, const json_t *policy,
                               struct sbx_error *err);

/* The parts of a plan */

/* paths.c. Whether `path` is `folder` or lies in it, in any case; false if either is NULL. */
bool sbx_folder_holds(const char *folder, const char *path);
/* NULL, or why the folder is more than any sandbox may have, as in "a whole drive". */
const char *sbx_why_too_wide(const char *path);
/* Likewise, with what must not be granted though it could be copied. */
const char *sbx_why_not_granted(const struct sbx_container_request *request, const char *path);
/* The resolved value of one of our variables; NULL if that names nothing. */
char *sbx_path_in_variable(const char *name);
/* Adds the way there too. Does nothing if the plan has as much already. */
void sbx_plan_grant(struct sbx_container_plan *plan, const struct sbx_container_request *request,
                    const char *path, enum sbx_access access, bool is_optional);
/* NULL unless the plan lets the sandbox do that there. */
const struct sbx_grant *sbx_plan_find(const struct sbx_container_plan *plan, const char *path,
                                      enum sbx_access access);

/* denied.c */
int sbx_plan_check_hidden(const struct sbx_container_plan *plan,
                          const struct sbx_container_request *request, struct sbx_error *err);
/* tools.c: the host's tools, and the PATH. */
void sbx_plan_tools(struct sbx_container_plan *plan, const struct sbx_container_request *request);
/* git.c */
void sbx_plan_git_settings(struct sbx_container_plan *plan);
/* variables.c */
void sbx_plan_variables(struct sbx_container_plan *plan, const json_t *policy);
/* Copies one of our variables, if it is set. */
void sbx_plan_pass_variable(struct sbx_container_plan *plan, const char *name);
