/* What a Linux sandbox sees of the host: its file system and its variables, as a plan. */
#pragma once

#include "backend/backend.h"
#include "backend/jail/root.h"
#include "workspace/workspace.h"

struct sbx_image_root;

/* Starts zeroed. */
struct sbx_sight {
    struct sbx_root root;
    json_t *variables;
    json_t *denied;  /* [{path, rule}] */
    json_t *covered; /* {path: inode} of those that the host could uncover */
    char *home;
    char *host_home;                    /* resolved; NULL if there is none */
    char *last_folder;                  /* of the last path that was followed */
    const char *first_folder;           /* where commands start */
    const struct sbx_image_root *image; /* NULL if the system is the host's */
};

void sbx_sight_free(struct sbx_sight *sight);

int sbx_sight_plan(const struct sbx_boot *boot, const struct sbx_workspace *workspace,
                   const struct sbx_image_root *image, struct sbx_sight *sight,
                   struct sbx_error *err);

/* Fails if a denied path has come into view since the plan was made. */
int sbx_sight_check_denied(const struct sbx_sight *sight, struct sbx_error *err);

/* The parts of a plan */

/* system.c: programs, libraries, devices and the harmless part of /etc. */
void sbx_sight_add_system(struct sbx_sight *sight);
/* The part of that which an image needs too. */
void sbx_sight_add_devices_and_names(struct sbx_sight *sight);
/* tools.c: tools from elsewhere, and the PATH. */
void sbx_sight_add_tools(struct sbx_sight *sight, const struct sbx_spec *spec);
/* git.c: who the user is to git, without the credentials in the same files. */
void sbx_sight_add_git_settings(struct sbx_sight *sight);

/* Resolves a host's path, and gives the sandbox each link on the way. NULL if it leads nowhere. */
char *sbx_sight_follow(struct sbx_sight *sight, const char *path);
/* Does nothing if the host's own file is shown there. */
void sbx_sight_add_unless_shown(struct sbx_sight *sight, struct sbx_place place);
/* Copies one of our variables, if it is set. */
void sbx_sight_pass_variable(struct sbx_sight *sight, const char *name);
