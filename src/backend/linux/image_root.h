/* A Linux sandbox whose system is an image's, and not the host's. */
#pragma once

#include "backend/image/image.h"
#include "backend/jail/hollow_base.h"
#include "backend/linux/sight.h"

/* The name of its upper folder in the live one, and of its part in an origin. */
#define SBX_ROOT_PART "root"

struct sbx_image_root {
    struct sbx_image image;
    struct sbx_hollow_base base;
    struct sbx_names layers; /* of its origin */
    char *upper;
    char *work;
    char uid[16]; /* inside */
    char gid[16];
    bool has_workspace; /* files of its own, where an empty workspace would be */
};

/* Leaves *out NULL if the policy names no image. May set it before failing. */
int sbx_image_root_open(const struct sbx_boot *boot, struct sbx_image_root **out,
                        struct sbx_error *err);
/* Accepts NULL. */
void sbx_image_root_close(struct sbx_image_root *root);
/* For an origin, which has an `image` if it was made on one: see `hold_base` in backend.h. */
int sbx_image_root_hold(const char *cache, const json_t *origin, const char *holder,
                        struct sbx_error *err);
/* After opening: {name, digest} */
json_t *sbx_image_root_describe(const struct sbx_spec *spec);

/* What takes the place of the host's system, tools and home folder in a plan. */
void sbx_sight_add_image(struct sbx_sight *sight, const struct sbx_workspace *workspace);
/* Over the usual ones. */
void sbx_sight_set_image_variables(struct sbx_sight *sight, const struct sbx_workspace *workspace);
